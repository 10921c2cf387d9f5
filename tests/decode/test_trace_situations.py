"""What boards and programs do to a trace: restarts, windows, emptiness, signals and forks."""
import struct

import pytest

from programs import RECORDED_AS, build
from support import ENGINES, export, problem_kinds, report, tracemill
from synth import (Block, Context, Etm, Event, Gap, Mode, Recording, Trap, TrapKind, emulate, exports,
                   instruction_counts, instruction_order, random_flow, random_program,
                   write_snapshot)
from synth.coresight import IDLE_FRAME
from synth.perf_file import words

PROGRAM, TID = random_program(3), 100
SAMPLE_AUX, ATTR_AUX_ACTION, AUX_START_PAUSED, AUX_RESUME = 1 << 20, 116, 1, 4


def started(folder, etm=Etm(), **how):
    PROGRAM.install(folder)
    recording = Recording(etm=etm, **how)
    recording.start_process(TID, "random", [PROGRAM.mapping])
    return recording


def arguments_of(recording, folder):
    return recording.write(folder / "perf.data"), "--symfs", folder


def counts_of(*arguments):
    return exports.instructions(export("instructions", *arguments))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("options", [{}, {"return_stack": True}, {"cycle_counts": True, "variety": 1}], ids=str)
def test_a_unit_that_restarts_elsewhere_contradicts_nothing(options, engine, tmp_path):
    flow = [Gap() if isinstance(step, Gap) else step
            for step in random_flow(1, {TID: PROGRAM}, 2000, overflows=0.03)]
    recording = started(tmp_path, Etm(restarts=True, **options))
    recording.trace(flow)
    arguments = *arguments_of(recording, tmp_path), "--engine", engine
    assert report(tmp_path / "out", *arguments)["problems"] == []
    assert counts_of(*arguments) == instruction_counts(flow, [PROGRAM.mapping])


@pytest.mark.parametrize("engine", ENGINES)
def test_an_address_after_trace_info_is_still_checked_if_the_unit_goes_on(engine, tmp_path):
    walk = [step for step in random_flow(1, {TID: PROGRAM}, 2000, interrupts=0) if not isinstance(step, Gap)]
    at = next(i for i, step in enumerate(walk) if isinstance(step, Block) and not step.taken)
    elsewhere = next(i for i in range(at, len(walk)) if abs(walk[i].start - walk[at].end) > 1000)
    recording = started(tmp_path, Etm(sync_every=0))
    recording.trace(walk[:at + 1] + walk[elsewhere:])
    assert "contradiction" in problem_kinds(report(tmp_path / "out", *arguments_of(recording, tmp_path),
                                                   "--engine", engine))


def give_aux_action(event, action):
    attr = event.attr
    event.attr = lambda: attr()[:ATTR_AUX_ACTION] + struct.pack("<I", action) + attr()[ATTR_AUX_ACTION + 4:]


@pytest.mark.parametrize("starts_paused", [True, False])
def test_code_outside_the_windows_of_an_aux_action_is_only_not_seen(starts_paused, tmp_path):
    recording = started(tmp_path)
    if starts_paused:
        give_aux_action(recording.etm_event, AUX_START_PAUSED)
    else:
        give_aux_action(recording.add_event(Event("syscalls:sys_enter_getpid", type=2)), AUX_RESUME)
    recording.trace(random_flow(1, {TID: PROGRAM}, 10))
    summary = report(tmp_path / "out", *arguments_of(recording, tmp_path), "--strict")
    assert (summary["verdict"], problem_kinds(summary)) == ("complete", {"aux-action"})
    for name in "summary.txt", "index.html":
        text = (tmp_path / "out" / name).read_text()
        assert "not seen" in text and "functions never ran" not in text


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("data", [bytes(4096), IDLE_FRAME * 8], ids=["zeros", "idle"])
def test_trace_with_no_instruction_is_not_complete(data, engine, tmp_path):
    recording = started(tmp_path)
    recording.add_aux(recording.etm_event, data, tid=TID)
    arguments = *arguments_of(recording, tmp_path), "--engine", engine
    summary = report(tmp_path / "out", *arguments, "--strict", expect=4)
    [problem] = summary["problems"]
    assert (summary["verdict"], problem["kind"]) == ("partial", "empty-trace") and "sink" in problem["remedy"]


def test_an_empty_recording_is_not_hidden_by_a_whole_one(tmp_path):
    empty, whole = started(tmp_path), started(tmp_path)
    empty.add_aux(empty.etm_event, bytes(64), tid=TID)
    whole.trace(random_flow(1, {TID: PROGRAM}, 10))
    summary = report(tmp_path / "out", empty.write(tmp_path / "empty.data"), *arguments_of(whole, tmp_path))
    assert problem_kinds(summary) == {"empty-trace"}


@pytest.mark.parametrize("steps, kinds", [(0, {"empty-trace"}), (10, set())])
def test_a_shard_with_no_instruction_is_judged_with_the_others(steps, kinds, tmp_path):
    recording = started(tmp_path)
    recording.trace(random_flow(1, {TID: PROGRAM}, steps))
    recording.add_aux(recording.etm_event, bytes(64), tid=TID)
    arguments = arguments_of(recording, tmp_path)
    for shard in 1, 2:
        assert "empty-trace" not in problem_kinds(report(tmp_path / str(shard), *arguments, "--shard", f"{shard}/2"))
    assert problem_kinds(report(tmp_path / "out", tmp_path / "1/profile.tmr", tmp_path / "2/profile.tmr")) == kinds


def test_an_empty_snapshot_is_not_told_about_perf(tmp_path):
    snapshot = write_snapshot(tmp_path / "snapshot", Etm(), [PROGRAM], [[Context(TID)]])
    (snapshot / "buffer0.bin").write_bytes(bytes(64))
    [remedy] = [problem["remedy"] for problem in report(tmp_path / "out", snapshot)["problems"]
                if problem["kind"] == "empty-trace"]
    assert "perf" not in remedy and "cs_etm" not in remedy


def test_a_snapshot_that_contradicts_its_dump_is_told_about_no_checks(tmp_path):
    snapshot = write_snapshot(tmp_path / "snapshot", Etm(), [random_program(4)], [random_flow(1, {TID: PROGRAM}, 500)])
    remedies = [problem["remedy"] for problem in report(tmp_path / "out", snapshot)["problems"]
                if problem["kind"] == "contradiction"]
    assert remedies and all("--no-checks" in remedy and "perf" not in remedy for remedy in remedies)


def test_samples_that_carry_trace_are_counted_and_the_trace_is_named_as_unread(tmp_path):
    recording = started(tmp_path)
    event = recording.add_event(Event("branch-misses:u", type=0, config=5, sample_type=SAMPLE_AUX))
    for size in 0, 64, 4096:
        recording.add_sample(event, TID, PROGRAM.functions[1].start, rest=words(size) + b"\xff" * size)
    arguments = arguments_of(recording, tmp_path)
    assert tracemill("export", "folded", *arguments).stdout == "random;function_1 3\n"
    summary = report(tmp_path / "out", *arguments)
    [problem] = [problem for problem in summary["problems"] if problem["severity"] == "loss"]
    assert problem["kind"] == "unsupported-trace" and "--aux-sample" in problem["message"]


SIGNALS = r"""#define CALL(number) __asm__ volatile("mov x0, 0; mov x8, " #number "; svc 0" ::: "x0", "x8", "memory")
volatile int sink;
__attribute__((noipa)) void handler(void) { for (int i = 0; i < 5; i++) sink += i; }
__attribute__((noipa)) void child(void) { for (int i = 0; i < 7; i++) sink ^= i; }
__attribute__((noipa)) void work(void) { for (int i = 0; i < 50; i++) sink += sink / 3 + i; }
void _start(void) { work(); CALL(173); handler(); CALL(173); child(); CALL(93); }
"""


@pytest.fixture(scope="module", name="real")
def emulate_the_program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("signals")
    execution = emulate(build(folder, {"demo.c": SIGNALS}, ["-O1", "-g", "-static", "-nostdlib"]),
                        recorded_as=RECORDED_AS, tid=TID)
    execution.install(folder / "symfs")
    return execution, folder / "symfs"


def steps_in(execution, name):
    return [number for number, step in enumerate(execution.flow)
            if isinstance(step, Block) and step.start in execution.symbol(name)]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("return_stack", [False, True])
def test_a_signal_handler_runs_in_the_middle_of_a_block(real, return_stack, engine, tmp_path):
    """The kernel enters it with no call, and it returns to a system call that no call led from."""
    execution, symfs = real
    flow, at, handler = execution.flow, steps_in(execution, "work")[9], steps_in(execution, "handler")
    sigreturn = next(step.end for step in flow if isinstance(step, Trap))
    stop = flow[at].start + 8
    before = [*flow[:at], Trap(flow[at].start, stop, TrapKind.IRQ), Gap(), *flow[handler[0]:handler[-1] + 1],
              Trap(sigreturn - 4, sigreturn, TrapKind.SVC), Gap()]
    whole = [*before, flow[at]._replace(start=stop), *flow[at + 1:]]
    recording = Recording(etm=Etm(return_stack=return_stack))
    recording.start_process(TID, "demo", execution.mappings)
    recording.trace(whole)
    arguments = recording.write(tmp_path / "perf.data"), "--symfs", symfs, "--engine", engine
    assert exports.order(export("flow", *arguments)) == instruction_order(whole)
    assert counts_of(*arguments) == instruction_counts(whole, execution.mappings)
    summary = report(tmp_path / "out", *arguments, "--strict")
    calls = {row["name"]: row["entries"] for row in summary["functions"]}
    assert (calls["handler"], calls["work"]) == (2, 1) and not summary.get("endings")


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("mode", [Mode.PER_CPU, Mode.SYSTEM_WIDE], ids=str)
def test_a_child_that_never_execs_keeps_the_code_that_its_parent_gave_up(real, mode, engine, tmp_path):
    execution, _ = real
    flow, child = execution.flow, TID + 1
    fork = max(n for n in range(steps_in(execution, "child")[0]) if isinstance(flow[n], Gap))
    other = random_program(5, start=execution.mappings[0].start)
    other.install(tmp_path / "symfs")
    execution.install(tmp_path / "symfs")
    recording = Recording(etm=Etm(), mode=mode, cpus=(0, 1))
    recording.start_process(TID, "demo", execution.mappings)
    recording.trace(flow[:fork], cpu=0)
    recording.fork(TID, child)
    recording.start_process(TID, "other", [other.mapping])
    recording.trace(after_exec := random_flow(1, {TID: other}, 200), cpu=0)
    recording.trace(of_child := [Context(child), *flow[fork + 1:]], cpu=1)
    arguments = recording.write(tmp_path / "perf.data"), "--symfs", tmp_path / "symfs", "--engine", engine, "--strict"
    assert counts_of(*arguments, "--pid", child) == instruction_counts(of_child, execution.mappings)
    assert counts_of(*arguments) == (instruction_counts(flow, execution.mappings)
                                     + instruction_counts(after_exec, [other.mapping]))
