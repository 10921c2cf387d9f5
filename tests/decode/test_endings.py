"""Threads that died, in synthesized trace; and faults that are no crash."""
import json

import pytest
from call_inputs import TID, VISITS_ARGUMENTS, Server, line_of
from support import BIN, ENGINES, RECORDINGS, needs_shared, report, run, tracemill
from synth import AuxFlag, Branch, Context, CoreSight, Etm, Gap, Trap, TrapKind, cut

SNAPSHOT = {"snapshot": 256, "coresight": CoreSight(raw_cpus={0})}


@pytest.fixture(scope="module", name="server")
def built_server(tmp_path_factory):
    return Server(tmp_path_factory.mktemp("endings"))


def endings(folder, arguments, *options):
    return report(folder, *arguments, "--no-source", *options).get("endings", [])


def decoded_endings(arguments, *options):
    """The same without a report, which takes longer."""
    extracted = run([BIN / "tracemill-extract", arguments[0]], text=False).stdout
    decoded = run([BIN / "tracemill-decode", *arguments[1:], *options], stdin=extracted, text=False).stdout
    records = map(json.loads, tracemill("dump", "-", stdin=decoded).stdout.splitlines())
    return [record for record in records if record["type"] == "ending"]


def test_a_call_through_a_damaged_pointer_is_the_first_finding(server, tmp_path):
    flow = server.wild_call()
    summary = report(tmp_path, *server.traced(flow, exits=False))
    [ending] = summary["endings"]
    assert (ending["tid"], ending["exception"], ending["fault_address"]) == (TID, "iabort", "0x44444444")
    assert int(ending["address"], 16) == flow[-2].end - 4
    assert ending["stack"][0] == "_start" and ending["stack_is_whole"]
    assert ending["stack"][-4:] == ["main", "serve", "finish", "notify"]
    assert [(frame["line"], frame["is_inlined"]) for frame in ending["frames"][-2:]] == [
        (line_of("notify(); sink"), False), (line_of("the call"), True)]
    assert [(call["name"], call["depth"]) for call in ending["last_calls"][-4:]] == [
        ("bill", 2), ("serve", 0), ("lookup", 1), ("finish", 1)]
    place = f"notify at server.c:{line_of('the call')}"
    assert summary["findings"][0]["kind"] == "crash" and place in summary["findings"][0]["title"]
    assert place in (tmp_path / "summary.txt").read_text().splitlines()[2]
    assert report(tmp_path / "again", tmp_path / "profile.tmr")["endings"] == [ending]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("etm", [Etm(), Etm(ete=True, variety=1), Etm(return_stack=True, timestamp_every=90)])
def test_a_fault_is_a_crash_only_if_the_thread_exits_next(server, engine, etm):
    before, after = server.bad_access()

    def found(*flows, **how):
        return [(each["exception"], int(each["address"], 16))
                for each in decoded_endings(server.traced(*flows, etm=etm, **how), "--engine", engine)]

    crash = [("dabort", before[-1].end)]
    assert found(before) == crash
    assert found(before, [Trap(before[-1].end, before[-1].end, TrapKind.DATA_FAULT)]) == crash
    assert found(before, exits=False) == []
    assert found([*before, Gap(), *after]) == []
    assert found(before, after) == []
    assert found([*before, Gap(overflow=True)]) == []
    assert found([*before, Gap(overflow=True), *after[50:]]) == []


def test_trace_that_was_cut_at_a_fault_is_no_crash(server):
    before, after = server.bad_access()
    recording = server.recording()
    recording.trace(before, flags=AuxFlag.TRUNCATED)
    recording.exit(TID)
    assert decoded_endings(server.arguments(recording)) == []
    recording = server.recording(snapshot=1 << 16)
    recording.trace(before)
    recording.time += 10**9
    recording.exit(TID)
    assert decoded_endings(server.arguments(recording)) == []
    assert decoded_endings(server.traced(before, after), "--cpu", 0) == []
    for shard in "1/2", "2/2":
        assert decoded_endings(server.traced(before, after), "--shard", shard) == []


def test_shards_find_what_the_whole_does(server):
    flow = server.bad_access()[0]
    arguments = server.traced(flow)
    whole = decoded_endings(arguments)
    assert whole and [each for shard in ("1/2", "2/2") for each in decoded_endings(arguments, "--shard", shard)] == whole


def test_a_trapped_instruction_that_the_kernel_skips_is_no_crash(server):
    before, after = server.bad_access(TrapKind.TRAP)
    skipped = [Gap(), after[0]._replace(start=after[0].start + 4), *after[1:]]
    assert [each["exception"] for each in decoded_endings(server.traced(before))] == ["trap"]
    arguments = server.traced([*before, *skipped])
    assert decoded_endings(arguments) == []
    assert "[callers" not in tracemill("export", "folded", "--calls", *arguments).stdout


def test_a_fault_that_enters_a_signal_handler(server, tmp_path):
    before, after = server.bad_access()
    [ending] = endings(tmp_path, server.traced(before, server.handler()))
    assert (ending["handler"], ending["stack"][-1], int(ending["address"], 16)) == ("on_signal", "lookup", before[-1].end)
    assert decoded_endings(server.traced(before, server.handler(), after)) == []
    moved_elsewhere = [server.whole[server.step_at("bill")]]
    assert decoded_endings(server.traced(before, server.handler(), moved_elsewhere)) == []


def test_a_thread_that_waits_for_a_page_while_another_crashes_did_not_crash(server):
    recording = server.recording()
    recording.fork(TID, TID + 1, is_thread=True)
    recording.trace([Context(TID + 1), *server.bad_access()[0][1:]], cpu=1)
    recording.trace(server.wild_call())
    recording.exit(TID)
    recording.exit(TID + 1)
    assert [each["tid"] for each in decoded_endings(server.arguments(recording))] == [TID]


def test_the_exit_of_a_process_stands_for_those_of_its_threads(server):
    flow = [Context(TID + 1), *server.bad_access()[0][1:]]
    for exits_first in True, False:
        recording = server.recording()
        recording.fork(TID, TID + 1, is_thread=True)
        steps = [lambda: recording.trace(flow), lambda: recording.exit(TID)]
        for step in steps[::-1] if exits_first else steps:
            step()
        assert [each["tid"] for each in decoded_endings(server.arguments(recording))] == [TID + 1] * (not exits_first)


def test_a_return_through_an_overwritten_stack(server, tmp_path):
    at = server.step_at("bill", 40)
    flow = [*server.whole[:at + 1], Trap(0x41414140, 0x41414140, TrapKind.INSTRUCTION_FAULT)]
    summary = report(tmp_path, *server.traced(flow), "--no-source")
    assert summary["endings"][0]["stack"][-5:] == ["main", "serve", "finish", "notify", "bill"]
    assert "a return to 0x41414140" in summary["findings"][0]["evidence"]


def test_the_bundled_sample(tmp_path):
    """Its last name, "rhododendron", ends in the pointer."""
    summary = report(tmp_path, *VISITS_ARGUMENTS, "--calls")
    [ending] = summary["endings"]
    assert ending["stack"] == ["start", "handle", "answer"]
    assert int(ending["fault_address"], 16) == int.from_bytes(b"dron", "little")
    slow = summary["durations"]["slowest_calls"][0]
    assert (slow["name"], slow["ran"][0]["function"]) == ("handle", "compact_log")


def test_abort(server, tmp_path):
    [ending] = endings(tmp_path, server.traced(server.whole))
    assert (ending["exception"], ending["stack"][-2:]) == ("abort", ["main", "give_up"])
    assert ending["line"] == line_of("gives up")
    assert decoded_endings(server.traced(server.flow)) == []


def test_a_snapshot_says_that_it_lacks_the_outer_stack(server, tmp_path):
    [ending] = endings(tmp_path, server.traced(server.wild_call(), etm=Etm(sync_every=64), **SNAPSHOT))
    assert ending["stack"] == ["[callers not traced]", "main", "serve", "finish", "notify"]
    assert not ending["stack_is_whole"]
    assert "The outer part of the stack was not traced" in (tmp_path / "summary.txt").read_text()


def test_no_frame_is_carried_from_one_snapshot_to_the_next(server, tmp_path):
    flow, recording = server.wild_call(), server.recording(Etm(sync_every=64), **SNAPSHOT)
    recording.trace(server.bad_access()[0])
    recording.drain()
    recording.trace(cut(flow, [server.step_at("serve", 3)])[1])
    [ending] = endings(tmp_path, server.arguments(recording))
    assert ending["stack"][:2] == ["[callers not traced]", "main"]


def test_with_the_kernel_traced(tmp_path):
    server = Server(tmp_path).add_kernel()
    [ending] = endings(tmp_path / "oops", server.traced(server.oops(), exits=False))
    assert (ending["exception"], ending["reached"], ending["place"]) == ("dabort", "die", "buggy+0x4")
    assert ending["stack"][-4:] == ["serve", "[irq]", "_stext", "buggy"]

    before, after = server.bad_access()
    served = server.in_kernel("timer", Branch.RETURN)
    for etm in Etm(), Etm(ete=True, variety=2):
        assert decoded_endings(server.traced([*before, *server.kernel_entry(served), *after], etm=etm)) == []
        [died] = decoded_endings(server.traced([*before, *server.kernel_entry(served, returns=False)], etm=etm))
        assert (int(died["address"], 16), died["handler_image"]) == (before[-1].end, "")

    panic = server.kernel_entry(server.in_kernel("panic", Branch.JUMP), returns=False)
    interrupted = [*before[:-1], before[-1]._replace(kind=TrapKind.IRQ)]
    assert [each["reached"] for each in decoded_endings(server.traced([*interrupted, *panic]))] == ["panic"]


@needs_shared
def test_the_shared_crash(tmp_path):
    case = RECORDINGS.parent / "cases/crash"
    summary = report(tmp_path, case / "perf.data", "--symfs", case / "symfs")
    [ending] = summary["endings"]
    assert (ending["tid"], ending["exception"], ending["address"]) == (4101, "iabort", "0x400728")
    assert ending["stack"][-3:] == ["main", "serve", "finish"]
    assert "finish at orders.c:11" in summary["findings"][0]["title"]
