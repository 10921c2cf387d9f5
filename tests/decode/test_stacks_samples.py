"""Synthesized samples: their layouts, weights, filters and faults."""
import struct

import pytest
from sample_inputs import AT, KERNEL_TEXT, PID, Scene, problem_count
from support import problem_kinds, tracemill
from synth import Mode, Record, Sampled
from synth.perf_file import Feature, feature_string, halves, pack_record, padded, words
from synth.sampling import BRANCH_STACK, KERNEL, RAW, READ, USER, USER_DEFERRED

ADDR, STREAM_ID, WEIGHT = 1 << 3, 1 << 9, 1 << 14


@pytest.fixture(name="scene")
def new_scene(tmp_path):
    return Scene(tmp_path)


def test_periods_weigh_and_recursion_counts_once(scene):
    event = scene.event(fields=Sampled.CALLCHAIN | Sampled.PERIOD)
    for event.period, chain in ((700, ["main", "walk", "walk", "walk", "leaf"]),
                                (200, ["main", "walk", "walk"]), (100, ["main", "leaf"])):
        scene.sample(event, *chain)
    rows = {row["name"]: row for row in scene.report()["call_graphs"][0]["functions"]}
    assert {name: (row["self"]["share"], row["children"]["share"]) for name, row in rows.items()} \
        == {"main": (0, 1), "walk": (0.2, 0.9), "leaf": (0.8, 0.8)}
    assert [(each["name"], each["period"]) for each in rows["walk"]["callees"]] == [
        ("walk", 900), ("leaf", 700)]
    assert rows["walk"]["deepest"] == 3
    assert "demo;main;walk;walk 1" in scene.folded()


@pytest.mark.parametrize("pipe", [False, True])
def test_events_with_different_layouts_stay_apart(scene, pipe):
    cycles, bare = scene.event("cycles:u"), scene.event("instructions", fields=0, config=1)
    scene.event("branch-misses", config=5)
    scene.sample(cycles, "main", "leaf")
    scene.sample(bare, "other")
    scene.sample(bare, "other")
    assert scene.folded(pipe=pipe) == scene.folded("--event", "cycles") == ["demo;main;leaf 1"]
    assert scene.folded("--event", "instructions", pipe=pipe) == ["demo;other 2"]
    assert {each["name"]: each["samples"] for each in scene.report()["events"]} == {
        "cycles:u": 1, "instructions": 2, "branch-misses": 0}
    refusal = tracemill("export", "folded", *scene.arguments(), "--event", "cyc", expect=1)
    assert "cycles:u, instructions" in refusal.stderr and not refusal.stdout


@pytest.mark.parametrize("index, counters", [(0, 0), (1, 0), (1, 1)])
def test_a_sample_with_every_field(scene, index, counters):
    event = scene.event(fields=ADDR | STREAM_ID | Sampled.PERIOD | Sampled.CALLCHAIN | RAW
                        | BRANCH_STACK | WEIGHT, branch_type=index << 17 | counters << 19)
    body = (words(event.ids[0], AT["leaf"]) + halves(PID, PID) + words(2 * 10**9, 0xdead, 7, 1, 55)
            + words(3, USER, AT["leaf"], AT["main"]) + halves(4, 9) + words(2, *[5] * index)
            + words(AT["main"], AT["leaf"] - 0x40, 1, AT["main"], AT["leaf"] - 0x40, 2)
            + words(*[0, 0] * counters, 99))
    scene.recording.file.records.append(pack_record(Record.SAMPLE, body, 2))
    graph, = scene.report()["call_graphs"]
    branch, = graph["branches"]["hottest"]
    assert (branch["from"]["name"], branch["to"]["name"]) == ("main+0x40", "leaf")
    assert (branch["count"], branch["mispredicted"], graph["period"]) == (2, 1, 55)
    assert scene.folded("--cpu", "1") == ["demo;main;leaf 1"]


def test_counters_read_with_the_leader_get_their_own_periods(scene):
    how = {"fields": READ, "read_format": 1 | 4 | 8 | 16}
    leader, member = scene.event(**how), scene.event("instructions", config=1, **how)
    for name, first, second in (("leaf", 10, 300), ("walk", 20, 300), ("walk", 30, 400)):
        scene.sample(leader, name,
                     rest=words(2, 1234, first, leader.ids[0], 0, second, member.ids[0], 0))
    assert scene.report()["events"] == [{"name": "cycles", "samples": 3, "period": 30},
                                        {"name": "instructions", "samples": 2, "period": 400}]


def test_a_deferred_user_chain_is_joined_to_its_sample(scene):
    event = scene.event()
    for cookie in (7, 7, 8):
        scene.recording.add_sample(event, PID, KERNEL_TEXT,
                                   callchain=[KERNEL, KERNEL_TEXT, USER_DEFERRED, cookie])
    scene.recording.add_record(22, words(7, 2, AT["leaf"], AT["main"]), tid=PID)
    assert scene.folded() == ["demo;[cut: user chain not recorded];[kernel.kallsyms] 1",
                              "demo;main;leaf;[kernel.kallsyms] 2"]


@pytest.mark.parametrize("chain, expected, is_loss", [
    ([USER, 0, AT["leaf"], AT["main"]], "demo;main;leaf;[address not recorded] 1", True),
    ([KERNEL, KERNEL_TEXT, USER, AT["leaf"], AT["main"]], "demo;main;leaf;[kernel.kallsyms] 1",
     False),
    ([KERNEL, 0, KERNEL_TEXT], "demo;[kernel.kallsyms] 1", False),
    ([], "demo;[address not recorded] 1", True),
])
def test_an_address_of_zero(scene, chain, expected, is_loss):
    scene.recording.add_sample(scene.event("irq:softirq_entry", 2), PID, 0, callchain=chain)
    assert scene.folded() == [expected]
    assert problem_count(scene.report(), "no-sample-address") == is_loss


def test_chains_that_were_cut_say_so(scene):
    event = scene.event(longest_chain=4)
    scene.sample(event, "walk", "walk", "walk", "leaf")
    scene.sample(event, "main", 0x1234, "leaf")
    scene.sample(event, "main", "leaf")
    assert scene.folded() == ["demo;[cut: bad frame pointer];leaf 1",
                              "demo;[cut: chain too long];walk;walk;walk;leaf 1",
                              "demo;main;leaf 1"]
    summary = scene.report()
    assert problem_count(summary, "stack-cut") == problem_count(summary, "damaged-stack") == 1


@pytest.mark.parametrize("kind, body", [(Record.LOST, words(1, 41)), (13, words(41))])
def test_lost_samples_are_under_can_i_trust_this(scene, kind, body):
    scene.sample(scene.event(), "main")
    scene.recording.add_record(kind, body)
    summary = scene.report()
    assert summary["verdict"] == "partial" and problem_count(summary, "lost-samples") == 41
    assert "lost-samples" in (scene.folder / "report/index.html").read_text().split("<h2>")[1]


def test_a_sample_shorter_than_its_chain_is_counted(scene):
    event = scene.event()
    scene.sample(event, "main")
    scene.recording.file.records.append(pack_record(
        Record.SAMPLE, words(event.ids[0], AT["leaf"], 0, 0, 0, 1 << 61), 2))
    summary = scene.report()
    assert summary["events"][0]["samples"] == problem_count(summary, "damaged-sample") == 1


def test_options_choose_samples(scene):
    event = scene.event()
    scene.recording.fork(PID, 101, is_thread=True)
    scene.recording.comm(101, "second")
    scene.recording.fork(PID, 200)
    for second, tid, cpu, name in (2, PID, 0, "main"), (3, 101, 1, "walk"), (4, 200, 0, "leaf"):
        scene.recording.time = second * 10**9
        scene.sample(event, name, tid=tid, cpu=cpu)
    for options, expected in {"--pid 100": ["demo;main 1", "second;walk 1"],
                              "--tid 200": ["demo;leaf 1"], "--cpu 1": ["second;walk 1"],
                              "--comm second": ["second;walk 1"],
                              "--time 3.5,5": ["demo;leaf 1"]}.items():
        assert scene.folded(*options.split()) == expected


def test_other_architectures_get_their_chains_as_recorded(scene):
    scene.recording.file.features[Feature.ARCHITECTURE] = feature_string("x86_64")
    scene.sample(scene.event(), AT["main"] + 1, AT["leaf"] - 0x40 + 1, AT["other"] - 0x40)
    dwarf = scene.event("cpu-clock", 1, fields=1 << 12 | 1 << 13, register_mask=1)
    scene.sample(dwarf, "leaf", rest=words(2, 0, 8, 0, 8))
    assert scene.folded("--event", "cycles") == ["demo;main;leaf;other 1"]
    assert scene.folded("--event", "cpu-clock") == ["demo;[cut: not arm64];leaf 1"]
    assert "unsupported-unwinding" in problem_kinds(scene.report())


@pytest.mark.parametrize("mode", [Mode.PER_CPU, Mode.SYSTEM_WIDE])
def test_switch_records_end_the_waits(tmp_path, mode):
    scene = Scene(tmp_path, mode=mode)
    event, recording = scene.event("context-switches", 1, config=3), scene.recording
    for name, milliseconds in (("leaf", 30), ("walk", 5), ("leaf", 10)):
        scene.sample(event, "main", name)
        recording.switch(0, PID, 0)
        recording.time += milliseconds * 10**6
        recording.switch(1, 0, PID)
        recording.time += 10**9
    times = dict(line.split() for line in scene.folded("--event", "off-cpu"))
    assert {stack: round(int(time) / 1000) for stack, time in times.items()} == {
        "demo;main;leaf": 40, "demo;main;walk": 5}


def tracing_data(text):
    return (b"\x17\x08\x44tracing0.6\0\0\x08" + halves(4096) + b"header_page\0" + words(0)
            + b"header_event\0" + words(0) + halves(0, 1) + b"demo\0" + halves(1)
            + words(len(text)) + text)


def test_tracepoint_fields_of_each_kind(scene):
    text = b"""name: open\nID: 77\nformat:
\tfield:int common_pid;\toffset:0;\tsize:4;\tsigned:1;
\tfield:short result;\toffset:4;\tsize:2;\tsigned:1;
\tfield:void * where;\toffset:4;\tsize:8;\tsigned:0;
\tfield:__data_loc char[] path;\toffset:8;\tsize:4;\tsigned:0;
\tfield:u32 bytes;\toffset:12;\tsize:4;\tsigned:0;
\tfield:int beyond;\toffset:4000;\tsize:4;\tsigned:1;
"""
    event = scene.event("demo:open", 2, fields=RAW, config=77)
    for size in (70_000, 100_000):
        raw = struct.pack("<IhxxHHI", PID, -2, 16, 4, size) + b"/ab\0"
        scene.sample(event, "leaf", rest=padded(halves(len(raw)) + raw))
    whole = tracing_data(text)
    scene.recording.file.features[1] = whole
    assert {field["name"]: [(item["value"], item["samples"]) for item in field["values"]]
            for field in scene.report()["call_graphs"][0]["fields"]} == {
        "result": [("-2", 2)], "path": [("/ab", 2)], "bytes": [("65536 to 131071", 2)]}
    for size in range(5, len(whole), 17):
        scene.recording.file.features[1] = whole[:size]
        assert scene.folded() == ["demo;leaf 2"]
