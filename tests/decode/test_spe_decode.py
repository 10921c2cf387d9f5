"""SPE packets, owners and bad input, as `export spe` shows them."""
import re
from collections import Counter
from random import Random

import pytest
from spe_inputs import BIAS, HIT, PATH, PID, Demo
from support import (LEDGER, RECORDINGS, export, needs_shared, problem_kinds, read_csv, report,
                     tracemill)
from synth import AuxFlag, Mapping, Mode, Operation, Recording, Spe, SpeSample
from synth.perf_file import Feature, feature_string
from synth.recording import NOBODY

CASES = ["context", "partial", "pipe", "switches", "thread", "threads", "v2"]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return Demo(tmp_path_factory.mktemp("demo"))


def rows_of(demo, recording, folder, *options):
    return export("spe", recording.write(folder / "perf.data"), *demo.find, *options)


def raw(demo, *fragments, flags=0, **setup):
    recording = demo.recording(**setup)
    for data in fragments:
        recording.add_aux(recording.spe_event, data, tid=PID, flags=flags)
    return recording


def records(demo, count, **setup):
    """Record N has a total latency of N + 1."""
    spe = demo.recording(**setup).spe
    return [spe.encode(demo.load(total_latency=n + 1), 600_000_000 + n) for n in range(count)]


def latencies(rows):
    return [int(row["total_latency"]) for row in rows]


def assert_same_samples(rows, expected):
    assert (Counter(tuple(row[column] for column in expected[0]) for row in rows)
            == Counter(tuple(row.values()) for row in expected))


@needs_shared
@pytest.mark.parametrize("case", CASES)
def test_ledger(case):
    folder = LEDGER / f"spe-{case}"
    assert_same_samples(export("spe", folder / "perf.data", "--symfs", LEDGER / "symfs"),
                        read_csv(folder / "samples.csv"))


@needs_shared
def test_from_a_pipe():
    data = (LEDGER / "spe-pipe/perf.data").read_bytes()
    assert_same_samples(export("spe", "-", "--symfs", LEDGER / "symfs", stdin=data),
                        read_csv(LEDGER / "spe-pipe/samples.csv"))


@needs_shared
def test_kernel():
    kernel = RECORDINGS / "kernel"
    rows = export("spe", kernel / "spe/perf.data", "--symfs", RECORDINGS / "stacks/symfs",
                  "--vmlinux", kernel / "vmlinux")
    assert_same_samples(rows, read_csv(kernel / "spe/samples.csv"))
    assert any(row["physical_address"] for row in rows)


def parse_dump(text):
    """The whole records in perf's dump of some packets, by the columns of the export."""
    def extended(word):
        address = int(word, 16) % (1 << 56)
        return hex(address | 0xFF << 56 if address >> 55 else address)

    rows, row = [], {}
    for payload, name, rest in re.findall(r"^\.  \w+:  ((?:\w\w )+) *(\S+) ?(.*)$", text, re.M):
        words = rest.split()
        if name == "PC":
            row |= {"address": extended(words[0]), "level": words[1][2]}
        elif name in ("TGT", "VA"):
            row["target" if name == "TGT" else "data_address"] = extended(words[0])
        elif name == "PA":
            row["physical_address"] = words[0]
        elif name == "LAT" and len(words) == 2:
            kind = {"TOT": "total", "ISSUE": "issue", "XLAT": "translation"}[words[1]]
            row[f"{kind}_latency"] = words[0]
        elif name in ("LD", "ST", "B", "OTHER"):
            row["operation"] = {"LD": "load", "ST": "store", "B": "branch", "OTHER": "other"}[name]
        elif name == "EV":
            row["events"] = hex(int.from_bytes(bytes.fromhex(payload)[1:], "little"))
        elif name == "CONTEXT":
            row["tid"] = str(int(words[0], 16))
        elif name == "DATA-SOURCE":
            row["data_source"] = f"code {int(words[0]):#x}"
        elif name in ("TS", "END"):
            rows += [row | ({"ticks": words[0]} if words else {})] if "address" in row else []
            row = {}
    return rows


@needs_shared
@pytest.mark.parametrize("name", ["arm-frame", "hiperf-192", "quipper", "wperf-b1-ts0", "wperf-b1-ts1"])
def test_hardware_bytes(demo, tmp_path, name):
    folder = RECORDINGS / "public/spe-fragments"
    # One excerpt stops short of its record's end, so each gets an End packet.
    expected = parse_dump((folder / f"{name}.perf61.txt").read_text() + "\n.  0:  01  END\n")
    data = (folder / f"{name}.spe").read_bytes() + b"\x01"
    rows = rows_of(demo, raw(demo, data, midrs={0: 0x410FFFF0}), tmp_path)
    optional = ["target", "data_address", "physical_address", "translation_latency", "data_source", "ticks"]
    expected = [dict.fromkeys(optional, "") | row for row in expected]
    assert len(rows) == len(expected) > 0
    assert [{key: row[key] for key in wanted} for row, wanted in zip(rows, expected)] == expected


def test_every_form_of_packet(demo, tmp_path):
    pc = "b0 0010000000000080"
    data = bytes.fromhex(
        f"{pc} 4800 42 02 01"
        f"{pc} 4906 62 16000200 53 0e00 01"
        f"{pc} 49b9 72 0200000000000100 73 0b00000000000000 01"
        # Extended headers; indices and a context that mean nothing yet.
        "20b0 0020000000000080 4a13 2098 3412 2198 ffff 21b2 1111111111111111"
        "b5 2222222222222222 9c 0100 66 01000000 b4 0030000000000080 01"
        # A tagged user address and a physical one; a tagged kernel address.
        f"{pc} 4901 b2 08100000ffff00b4 b3 08500000080000cb 01"
        "b0 001000080080ffc0 4900 b2 080000000000fff3 01"
        # No instruction address.
        "4900 98 0700 01")
    data += bytes(-len(data) % 8) + bytes.fromhex(f"{pc} 2200 eeeeeeeeee 482a 01")
    expected = [
        {"operation": "other", "events": "0x2", "total_latency": "", "data_source": "", "ticks": ""},
        {"operation": "load", "detail": "atomic", "events": "0x20016", "data_source": "DRAM"},
        {"operation": "store", "detail": "sve gather-scatter 256-bit", "events": "0x1000000000002",
         "data_source": "system cache"},
        {"address": "0x2000", "operation": "branch", "detail": "conditional indirect return", "events": "",
         "total_latency": "4660", "issue_latency": "", "data_address": "", "previous_target": "0x3000"},
        {"data_address": "0xffff00001008", "physical_address": "0x800005008"},
        {"address": "0xffff800008001000", "level": "2", "data_address": "0xffff000000000008"},
        {"address": "", "total_latency": "7"},
        {"address": "0x1000", "detail": "sve floating-point 128-bit"},
    ]
    rows = rows_of(demo, raw(demo, data), tmp_path)
    assert len(rows) == len(expected)
    assert [{key: row[key] for key in wanted} for row, wanted in zip(rows, expected)] == expected


@pytest.mark.parametrize("midr, codes", [
    (0x413FD0C1, {0: "L1D", 8: "L2", 12: "peer cluster", 13: "remote chip", 14: "DRAM", 3: "code 0x3"}),
    (0x410FD830, {0: "L1D", 9: "peer core", 14: "DRAM"}),
    (0xC00FAC40, {0: "on-chip cache or device", 8: "L1D", 7: "DRAM"}),
    (0x480FD060, {0: "peer core", 8: "DRAM", 18: "L1D"}),
    (0xC00FAC30, {0: "code 0x0", 8: "code 0x8"}),
])
def test_data_sources_follow_each_cpu(demo, tmp_path, midr, codes):
    recording = demo.recording(header=2, midrs={1: midr})
    recording.spe_samples([demo.load(data_source=8), demo.load()], cpu=0)
    recording.spe_samples([demo.load(data_source=code) for code in codes], cpu=1)
    assert [row["data_source"] for row in rows_of(demo, recording, tmp_path)] == ["L2", "", *codes.values()]
    summary = report(tmp_path / "report", tmp_path / "perf.data", *demo.find)
    assert ("unknown-core" in problem_kinds(summary)) == any("code" in name for name in codes.values())
    assert summary["verdict"] == "complete"


@pytest.mark.parametrize("timestamps", [True, False])
def test_a_bad_packet_costs_one_record(demo, tmp_path, timestamps):
    one, two, three = records(demo, 3, timestamps=timestamps)
    headers = [0, 9, 14, 16, 19, 22, 31]
    fragments = [one + two[:at] + b"\xff" + two[at + 1:] + three for at in headers]
    assert latencies(rows_of(demo, raw(demo, *fragments), tmp_path)) == [1, 3] * len(headers)
    summary = report(tmp_path / "report", tmp_path / "perf.data", *demo.find)
    assert [(each["kind"], each["count"]) for each in summary["problems"]] == [("damaged-trace", len(headers))]
    assert summary["verdict"] == "partial"


@pytest.mark.parametrize("timestamps", [True, False])
def test_a_cut_record_is_never_joined_to_the_next(demo, tmp_path, timestamps):
    one, two, three = records(demo, 3, timestamps=timestamps)
    cuts = range(1, len(two))
    fragments = [part for at in cuts for part in (one + two[:at], three)]
    assert latencies(rows_of(demo, raw(demo, *fragments, flags=AuxFlag.PARTIAL), tmp_path)) == [1, 3] * len(cuts)
    summary = report(tmp_path / "report", tmp_path / "perf.data", *demo.find)
    assert [(each["kind"], each["count"]) for each in summary["problems"]] == [("lost-samples", len(cuts))]
    for padding in (b"", bytes(16)):
        cuts = range(1, 32)  # up to the header of its last packet
        inside = raw(demo, *(one + two[:at] + padding + three for at in cuts))
        assert latencies(rows_of(demo, inside, tmp_path)) == [1, 3] * len(cuts)


def test_a_snapshot_starts_anywhere(demo, tmp_path):
    whole = records(demo, 4)
    size = len(whole[0])
    for kept in range(2 * size, 3 * size, 3):
        assert latencies(rows_of(demo, raw(demo, b"".join(whole), snapshot=kept), tmp_path)) == [3, 4]
    assert report(tmp_path / "report", tmp_path / "perf.data", *demo.find)["verdict"] == "complete"


def test_noise_is_reported(demo, tmp_path):
    random = Random(1)
    noise = [random.randbytes(4000), b"\xb0" * 9000, b"\x20" * 999, b"\x9c" * 9000, b"\xb0" + bytes(9000)]
    data = raw(demo, *noise, b"".join(records(demo, 5))).write(tmp_path / "perf.data")
    summary = report(tmp_path / "report", data, *demo.find)
    assert summary["spe"]["samples"] == 5
    assert "damaged-trace" in problem_kinds(summary)


def test_nothing_but_noise_fails(demo, tmp_path):
    data = raw(demo, b"\xff" * 64).write(tmp_path / "perf.data")
    assert "perf.data: " in tracemill("report", data, "-o", tmp_path / "report", expect=1).stderr


def test_collisions_and_truncation_are_losses(demo, tmp_path):
    data = raw(demo, b"".join(records(demo, 2)), flags=AuxFlag.COLLISION | AuxFlag.TRUNCATED)
    summary = report(tmp_path / "report", data.write(tmp_path / "perf.data"), *demo.find)
    assert (summary["verdict"], problem_kinds(summary)) == ("partial", {"spe-collision", "lost-samples"})


@pytest.mark.parametrize("mode", [Mode.SYSTEM_WIDE, Mode.PER_CPU])
def test_owners_follow_switches(demo, tmp_path, mode):
    recording = demo.recording(mode, context_packets=False)
    recording.fork(PID, 101, is_thread=True)
    recording.spe_samples([demo.load()] * 2)
    recording.switch(0, PID, 101)
    recording.spe_samples([demo.load()] * 3)
    recording.switch(0, 101, PID)
    recording.spe_samples([demo.load()])
    assert [int(row["tid"]) for row in rows_of(demo, recording, tmp_path)] == [PID] * 2 + [101] * 3 + [PID]


def test_samples_without_an_owner_say_so(demo, tmp_path):
    recording = demo.recording(context_packets=False)
    recording.spe_samples([demo.load()])
    [row] = rows_of(demo, recording, tmp_path)
    assert (row["tid"], row["image"], row["address"]) == ("", "[unknown]", hex(demo.at("walk")))
    assert "spe-no-owner" in problem_kinds(report(tmp_path / "report", tmp_path / "perf.data", *demo.find))


@pytest.mark.parametrize("timestamps, images", [(True, [PATH, "/opt/other"]), (False, ["[remapped]"] * 2)])
def test_an_exec_inside_a_fragment(demo, tmp_path, timestamps, images):
    recording = demo.recording(timestamps=timestamps)

    def encode_now():
        recording.time += 5000
        return recording.spe.encode(demo.load(), recording.time - 500_000_000)

    before = encode_now()
    recording.start_process(PID, "other", [Mapping(start=BIAS, size=1 << 20, offset=0, path="/opt/other")])
    recording.add_aux(recording.spe_event, before + encode_now(), tid=PID)
    rows = rows_of(demo, recording, tmp_path)
    assert [row["image"] for row in rows] == images
    assert not timestamps or [row["comm"] for row in rows] == ["demo", "other"]


def test_choosing(demo, tmp_path):
    recording = demo.recording()
    recording.fork(PID, 101, is_thread=True)
    recording.fork(PID, 200)
    recording.comm(200, "child")
    for number, (tid, cpu) in enumerate([(PID, 0), (101, 1), (200, 1)]):
        recording.time = (2 + number) * 10**9
        recording.spe_samples([SpeSample(tid, demo.at("walk"), Operation.OTHER, HIT, total_latency=number)], cpu=cpu)
    for options, chosen in [(["--pid", PID], [0, 1]), (["--tid", 101], [1]), (["--cpu", 1], [1, 2]),
                            (["--comm", "child"], [2]), (["--time", "2.5,3.5"], [1])]:
        rows = rows_of(demo, recording, tmp_path, *options)
        assert (latencies(rows), {row["image"] for row in rows}) == (chosen, {PATH})
        summary = report(tmp_path / "report", tmp_path / "perf.data", *demo.find, *options)
        assert summary["spe"]["samples"] == len(chosen)


def test_a_threads_own_buffer_ignores_the_switches_of_others(demo, tmp_path):
    recording = demo.recording(Mode.PER_THREAD, cpus=(0,), context_packets=False)
    recording.fork(PID, 101, is_thread=True)
    recording.switch(NOBODY, 0, 101)
    recording.spe_samples([demo.load()], cpu=NOBODY)
    assert [(row["cpu"], row["tid"]) for row in rows_of(demo, recording, tmp_path)] == [("", str(PID))]


@pytest.mark.parametrize("release, asked, minimum, period, doubt", [
    ("6.12.0", 4100, 1024, 4096, None), ("6.12.0", 256, 1024, 1024, "too high"),
    ("6.17.0-rc1", 256, 1024, 256, None), ("7.0.1", 100, 1024, 256, None),
    ("", 256, 1024, 256, "4 times too low"), ("6.1.0", 1024, None, 1024, "cannot be known")])
def test_the_period_is_the_one_that_this_kernel_used(demo, tmp_path, monkeypatch, release, asked, minimum, period, doubt):
    monkeypatch.setattr("synth.spe.MINIMUM_INTERVAL", minimum)
    recording = Recording(spe=Spe(header=2 if minimum else 1, period=asked), command=["-c", str(asked)])
    recording.file.features[Feature.OS_RELEASE] = feature_string(release)
    recording.start_process(PID, "demo", [demo.mapping])
    recording.spe_samples([demo.load()] * 2)
    summary = report(tmp_path / "report", recording.write(tmp_path / "perf.data"), *demo.find, "--strict")
    assert (summary["spe"]["period"], summary["spe"]["estimates"]["operations"]) == (period, 2 * period)
    assert [doubt in problem["message"] for problem in summary["problems"] if "period" in problem["kind"]] == (
        [True] if doubt else [])
