"""`--last` and `export calls`, against the flows that were synthesized."""
import re

import pytest
from call_inputs import REQUESTS, TID, Server
from support import export, tracemill
from synth import (Context, CoreSight, Etm, Mode, Recording, cut, exports, instruction_order, random_flow,
                   random_program)


@pytest.fixture(scope="module", name="server")
def built_server(tmp_path_factory):
    return Server(tmp_path_factory.mktemp("last"))


def listing(*arguments):
    """The duration and the indented text of each line."""
    lines = tracemill("export", "calls", *arguments).stdout.splitlines()
    return [re.fullmatch(r"server 1000 +(?:tick )?[-.\d]+ +(.*?) ?\| (.*)", line).groups() for line in lines]


@pytest.mark.parametrize("seed, etm, mode", [
    (1, Etm(), Mode.PER_CPU), (2, Etm(timestamp_every=200, variety=2), Mode.SYSTEM_WIDE),
    (3, Etm(ete=True, return_stack=True, timestamp_every=5000), Mode.PER_CPU)])
def test_each_threads_last_instructions(tmp_path, seed, etm, mode):
    """One thread ends early, one is rare, and one never runs."""
    program = random_program(seed)
    program.install(tmp_path / "symfs")
    recording = Recording(etm=etm, mode=mode, cpus=(0, 1))
    for tid in 1, 2, 3, 4, 5:
        recording.start_process(tid, "random", [program.mapping])
    flows = [random_flow(seed, {1: program, 2: program}, 30_000), random_flow(seed, {3: program}, 10),
             random_flow(seed + 9, {2: program, 4: program}, 60_000)]
    for number, flow in enumerate(flows):
        for turn, piece in enumerate(cut(flow, range(25_000, len(flow), 25_000))):
            recording.trace(piece, cpu=(number + turn) % 2)
    arguments = recording.write(tmp_path / "perf.data"), "--symfs", tmp_path / "symfs"
    ran = [step for flow in flows for step in instruction_order(flow)]
    for last in 1, 777, 40_000:
        listed = exports.order(export("flow", *arguments, "--last", last))
        for tid in 1, 2, 3, 4, 5:
            assert [step for step in listed if step[0] == tid] == [step for step in ran if step[0] == tid][-last:]


def test_only_the_end_of_the_trace_is_read(server):
    """Garbage in the first fragments would be reported if it were."""
    recording = server.recording(coresight=CoreSight(raw_cpus={0}))
    for _ in range(3):
        recording.add_aux(recording.etm_event, b"\x05" * 4096, tid=TID, flags=0x100)
    recording.trace(server.flow)
    arguments = server.arguments(recording)
    assert "trace-lost" in tracemill("disasm", *arguments, "-o", "/dev/null").stderr
    done = tracemill("disasm", *arguments, "--last", 50, "--strict")
    addresses = [int(line.split()[0], 16) for line in done.stdout.splitlines() if line.startswith("    ")]
    assert addresses == [address for _, address in instruction_order(server.flow)[-50:]]


def test_calls_are_indented_with_their_durations(server):
    lines = listing(*server.traced(server.flow), "--function", "serve")
    assert [text for _, text in lines[:6]] == ["serve {", "  lookup", "  finish {", "    bill", "  } finish", "} serve"]
    assert sum(text == "serve {" for _, text in lines) == REQUESTS
    assert lines[3][0] == f"{len(server.execution.symbol('bill')) // 4} instructions"
    assert len(listing(*server.traced(server.flow), "--limit", 7)) == 7
    assert "no function" in tracemill("export", "calls", *server.traced(server.flow), "--function", "absent", expect=1).stderr


def test_the_last_calls_before_a_crash(server):
    lines = listing(*server.traced(server.wild_call()), "--last", 3)
    first = next(at for at, (_, text) in enumerate(lines) if text.strip() == "serve {")
    assert lines[first - 1][1].strip() == "main {  (entered earlier)"
    assert [(duration == "?", text.strip()) for duration, text in lines[first + 1:first + 5]] == [
        (False, "lookup"), (False, "finish {"), (True, "[iabort]"), (True, "} finish")]


def test_a_tail_does_not_guess_its_callers(server):
    rounds = server.flow[server.step_at("serve", 1):server.step_at("serve", 19)]
    flow = [*server.flow[:server.step_at("serve", 1)], *rounds * 400]
    texts = [text for _, text in listing(*server.traced([Context(TID), *flow], etm=Etm(sync_every=512)), "--last", 8)]
    assert texts[:2] == ["[callers not read] {", "  main {  (entered earlier)"]
    assert [text.strip() for text in texts].count("bill") == 2
