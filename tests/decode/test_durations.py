"""Durations of calls and exceptions. In synthesized trace an instruction takes one cycle and one tick."""
import json
import lzma
from collections import defaultdict

import pytest
from call_inputs import REQUESTS, SLOW_REQUEST, TID, Server, line_of
from support import RECORDINGS, folder_bytes, needs_shared, problem_kinds, report, tracemill
from synth import Block, Branch, Context, CoreSight, Etm, Gap, Trap, TrapKind, cut, instruction_total
from synth.etm import CYCLE_THRESHOLD

ON_PERF_CLOCK = CoreSight(on_perf_clock=True)
TIMED = "serve", "lookup", "finish", "bill", "rehash"


@pytest.fixture(scope="module", name="server")
def built_server(tmp_path_factory):
    return Server(tmp_path_factory.mktemp("durations"))


def true_durations(server):
    """Of each call of these functions, in order."""
    names = {server.execution.symbol(name).start: name for name in TIMED}
    durations, open_calls, now, return_to = defaultdict(list), [], 0, None
    for step in server.flow:
        if not isinstance(step, (Block, Trap)):
            continue
        if open_calls and open_calls[-1][0] == step.start:
            _, name, start = open_calls.pop()
            durations[name].append(now - start)
        if return_to and step.start in names:
            open_calls.append((return_to, names[step.start], now))
        now += instruction_total([step])
        return_to = isinstance(step, Block) and step.branch in (Branch.CALL, Branch.INDIRECT_CALL) and step.end
    return durations


def timed(folder, arguments, *options):
    return report(folder, *arguments, "--calls", "--no-source", *options)


def by_name(rows):
    return {row["name"]: row for row in rows}


@pytest.mark.parametrize("unit, etm, coresight, error", [
    ("instruction", Etm(), CoreSight(), 0),
    ("cycle", Etm(cycle_counts=True), CoreSight(), 8),
    ("tick", Etm(timestamp_every=300), CoreSight(), 2),
    ("nanosecond", Etm(timestamp_every=300, ete=True, return_stack=True), ON_PERF_CLOCK, 2)])
def test_each_functions_durations(server, tmp_path, unit, etm, coresight, error):
    summary = timed(tmp_path, server.traced(server.flow, etm=etm, coresight=coresight))
    rows, truth = by_name(summary["durations"]["functions"]), true_durations(server)
    for name in TIMED:
        row, calls = rows[name], sorted(truth[name])
        untimed = summary["durations"]["untimed_calls"] if unit == "cycle" else 0
        assert row["unit"] == unit and len(calls) - untimed <= row["calls"] <= len(calls)
        assert sum(bar["calls"] for bar in row["histogram"]) == row["calls"]
        if unit == "cycle" and name != "rehash":  # a count is spread over far more than one of these calls
            assert abs(row["worst"] - calls[-1]) <= 2 * CYCLE_THRESHOLD
            continue
        assert abs(row["worst"] - calls[-1]) <= error + calls[-1] * bool(error) / 50
        for figure, percent in ("median", 50), ("p99", 99):
            expected = calls[-(-len(calls) * percent // 100) - 1]
            assert abs(row[figure] - expected) <= error + expected / 32

    slow = summary["durations"]["slowest_calls"][0]
    assert (slow["name"], slow["tid"], slow["path"][-1:]) == ("serve", TID, ["main"])
    assert slow["instructions"] == truth["serve"][SLOW_REQUEST]
    code = slow["ran"][0]
    assert (code["function"], code["line"], code["is_new"]) == ("rehash", line_of("void rehash"), True)
    assert (code["instructions"], code["usual_instructions"]) == (truth["rehash"][0], 0)
    assert "lookup" not in by_name(summary["durations"]["slowest_calls"])
    assert any(each["kind"] == "slow-call" and "rehash" in each["evidence"] for each in summary["findings"])
    stated = {each["unit"]: each.get("resolution") for each in summary["durations"]["units"]}[unit]
    assert {"instruction": stated is None, "cycle": stated == CYCLE_THRESHOLD}.get(unit) or 200 < stated < 320
    assert ("time" in slow, "ticks" in slow) == (unit == "nanosecond", unit == "tick")


def test_threads_that_take_turns_in_one_sink(server, tmp_path):
    """Only the first runs the slow request, in the middle one of three fragments."""
    places = [server.step_at("serve", number) for number in (60, 150)]
    other = [Context(TID + 1), *server.flow[1:server.step_at("serve", 120)]]
    recording = server.recording(Etm(timestamp_every=100))
    recording.fork(TID, TID + 1, is_thread=True)
    for own, beside in zip(cut(server.flow, places), cut(other, [500, 1000])):
        recording.trace(own, beside={1: beside})
    summary = timed(tmp_path, server.arguments(recording))
    slow, truth = by_name(summary["durations"]["slowest_calls"])["serve"], true_durations(server)
    assert (slow["name"], slow["tid"], slow["instructions"]) == ("serve", TID, truth["serve"][SLOW_REQUEST])
    assert abs(slow["usual_instructions"] - slow["median"]) <= 3
    [graph] = summary["call_graphs"]
    assert {row["tid"]: row["samples"] for row in graph["by_thread"]} == {
        TID: instruction_total(server.flow), TID + 1: instruction_total(other)}


def test_stored_profiles_add_up(server, tmp_path):
    arguments = server.traced(server.flow, etm=Etm(timestamp_every=300))
    one = timed(tmp_path / "one", arguments, "--jobs", 1)
    timed(tmp_path / "again", arguments, "--jobs", 3)
    assert folder_bytes(tmp_path / "one") == folder_bytes(tmp_path / "again")
    timed(tmp_path / "two", server.traced(server.flow[:server.step_at("serve", 50) + 1], etm=Etm(timestamp_every=300)))
    both = report(tmp_path / "both", tmp_path / "one/profile.tmr", tmp_path / "two/profile.tmr")
    lookups = [by_name(each["durations"]["functions"])["lookup"] for each in (one, both)]
    assert (lookups[1]["calls"], lookups[1]["worst"]) == (REQUESTS + 50, lookups[0]["worst"])


def test_a_call_with_a_loss_inside_is_not_timed(server, tmp_path):
    at = server.step_at("rehash")
    flow = [*server.flow[:at + 100], Gap(overflow=True), *server.flow[at + 200:]]
    rows = by_name(timed(tmp_path, server.traced(flow))["durations"]["functions"])
    others = [each for number, each in enumerate(true_durations(server)["lookup"]) if number != SLOW_REQUEST]
    assert "rehash" not in rows and (rows["lookup"]["calls"], rows["lookup"]["worst"]) == (len(others), max(others))


def test_cycles_on_call_paths_and_in_the_timeline(server):
    arguments = server.traced(server.flow, etm=Etm(cycle_counts=True))
    truth = true_durations(server)["rehash"][0]
    folded = tracemill("export", "folded", "--calls", "--event", "trace-cycles", *arguments).stdout.splitlines()
    [line] = [line for line in folded if ";main;serve;lookup;rehash " in line]
    assert abs(int(line.split()[-1]) - truth) <= 2 * CYCLE_THRESHOLD
    events = json.loads(tracemill("export", "perfetto", *arguments).stdout)["traceEvents"]
    start, end = [event for event in events if event["name"] == "rehash"]
    assert abs(end["args"]["cycles"] - truth) <= 2 * CYCLE_THRESHOLD
    assert abs(1000 * (end["ts"] - start["ts"]) - end["args"]["cycles"]) <= 1.5


def test_timestamps_that_are_not_on_perfs_clock(server, tmp_path):
    recording = server.recording(Etm(timestamp_every=300))
    start = recording.time
    recording.trace(server.flow)
    arguments = server.arguments(recording)
    timeline = json.loads(tracemill("export", "perfetto", *arguments).stdout)
    times = [1000 * event["ts"] for event in timeline["traceEvents"] if event["name"] == "rehash"]
    assert times[1] - times[0] == pytest.approx(true_durations(server)["rehash"][0], abs=2)
    assert "tick" in timeline["otherData"]["clock"]
    window = f"{(start + 2000) / 1e9:.9f},{(start + 9000) / 1e9:.9f}"
    assert "no-time" in problem_kinds(report(tmp_path, *arguments, "--time", window))


def test_system_calls_whose_handlers_are_not_traced(server, tmp_path):
    """The thread waits in its sixth getppid(), and comes back on another CPU."""
    inside = server.execution.symbol("getppid")
    calls = [at for at, step in enumerate(server.flow) if isinstance(step, Trap) and step.start in inside]
    recording = server.recording(Etm(timestamp_every=300, cycle_counts=True), coresight=ON_PERF_CLOCK)
    before, after = cut(server.flow, [calls[5] + 1])
    recording.trace(before)
    recording.time += 5_000_000
    recording.trace(after, cpu=1)
    durations = timed(tmp_path, server.arguments(recording))["durations"]
    row = by_name(durations["exceptions"])["svc getppid"]
    assert (row["unit"], row["calls"], row["median"]) == ("nanosecond", len(calls), 0)
    assert 5_000_000 <= row["worst"] <= 5_003_000 and row["slowest"]["path"][-2:] == ["main", "getppid"]
    # No count covers the few instructions around a gap: their cycles are unknown, not 0.
    assert "getppid" not in by_name(durations["functions"]) and durations["untimed_calls"] >= len(calls)
    assert min(row["least"] for row in durations["functions"]) > 0


def test_interrupts_and_system_calls_with_the_kernel_traced(tmp_path):
    server = Server(tmp_path).add_kernel()
    timer = [server.in_kernel("handle_percpu_devid_irq", Branch.INDIRECT_CALL, 0, 0),
             server.in_kernel("timer", Branch.RETURN),
             server.in_kernel("handle_percpu_devid_irq", Branch.RETURN, 1)]
    interrupt = server.kernel_entry(*timer)
    call = server.kernel_entry(server.in_kernel("__arm64_sys_getppid", Branch.RETURN))
    flow, serve, inside = [Context(TID)], server.execution.symbol("serve").start, server.execution.symbol("getppid")
    for step in server.flow[server.step_at("main"):]:
        if isinstance(step, Block) and step.start == serve:
            flow += [Trap(serve, serve, TrapKind.IRQ), *interrupt]
        flow += [] if isinstance(step, Gap) else [step]
        flow += call if isinstance(step, Trap) and step.start in inside else []
    rows = by_name(timed(tmp_path / "report", server.traced(flow))["durations"]["exceptions"])
    assert {name: (row["calls"], row["least"], row["worst"]) for name, row in rows.items()} == {
        "irq in timer": (REQUESTS, *2 * [instruction_total(interrupt)]),
        "svc getppid": (REQUESTS // 20, *2 * [instruction_total(call)])}


def test_a_system_call_in_which_the_thread_is_switched_out(tmp_path):
    """Its trace stops in one call of the scheduler's, and starts again in the middle of another."""
    server = Server(tmp_path).add_kernel()
    inside = server.execution.symbol("getppid")
    at = next(at for at, step in enumerate(server.flow) if isinstance(step, Trap) and step.start in inside)
    recording = server.recording(Etm(timestamp_every=300), coresight=ON_PERF_CLOCK)
    recording.trace([*server.flow[:at + 1], *server.kernel_entry(
        server.in_kernel("__schedule", Branch.CALL, 0, 0), server.in_kernel("stop_trace", Branch.BARRIER, 0, 0),
        returns=False)])
    recording.time += 5_000_000
    recording.trace([Context(TID, 1), server.in_kernel("start_trace", Branch.RETURN, 2),
                     server.in_kernel("__schedule", Branch.RETURN, 2), *server.kernel_entry()[2:],
                     *server.flow[at + 2:]], cpu=1)
    durations = timed(tmp_path / "report", server.arguments(recording))["durations"]
    rows = by_name(durations["functions"] + durations["exceptions"])
    for name in "svc getppid", "getppid", "__schedule":
        assert 5_000_000 <= rows[name]["worst"] <= 5_003_000
    assert "stop_trace" not in rows and rows["serve"]["calls"] == REQUESTS


@needs_shared
def test_the_system_calls_of_a_real_kernel(tmp_path, vmlinux_without_lines):
    """In the emulator's log, each lasts until the next instruction of user code."""
    kernel, truth, since = RECORDINGS / "kernel", [], None
    for line in lzma.decompress((kernel / "flow.txt.xz").read_bytes()).decode().splitlines():
        if line == "svc":
            since = 0
        elif since is not None and line.startswith("0x"):
            if int(line, 16) >> 63:
                since += 1
            else:
                truth.append(since)
                since = None
    truth.remove(max(truth))  # in it, a kernel thread runs under the same ID, so its end cannot be told
    summary = timed(tmp_path, [kernel / "etm-kcore/perf.data", "--symfs", RECORDINGS / "stacks/symfs",
                               "--vmlinux", vmlinux_without_lines], "--max-files", 1)
    rows = [row for row in summary["durations"]["exceptions"] if row["exception"] == "svc"]
    assert all(row["system_call"] for row in rows) and "endings" not in summary
    assert (sum(row["calls"] for row in rows), sum(row["total"] for row in rows), max(row["worst"] for row in rows)) == (
        len(truth), sum(truth), max(truth))
