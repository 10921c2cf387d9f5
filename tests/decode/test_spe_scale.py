"""SPE at sizes that fill pieces, lanes and caps, against the samples that were synthesized."""
import json
from collections import Counter
from random import Random

import pytest
from spe_inputs import BIAS, HIT, L1D_MISS, PID, Demo
from support import BIN, export, report, run, tracemill

HEAP = 0xFFFF_0000_0000 - (1 << 40)
TOUCH = 52


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return Demo(tmp_path_factory.mktemp("demo"))


def records_of(profile):
    records = {}
    for line in tracemill("dump", profile).stdout.splitlines():
        if line.startswith('{"type":"spe_'):
            pairs = json.loads(line, object_pairs_hook=list)
            records.setdefault(pairs[0][1], []).append(dict(pairs[1:]))
    return records


def decoded(data, demo, *options):
    stream = run([BIN / "tracemill-extract", data], text=False).stdout
    out = data.with_suffix(".decoded")
    run([BIN / "tracemill-decode", *demo.find, *options, "-o", out], stdin=stream)
    return records_of(out)


@pytest.mark.parametrize("timestamps, padding", [(True, 0), (False, 0), (True, 64)])
def test_one_long_fragment_is_shared_out(demo, tmp_path, timestamps, padding):
    """Payloads are full of the bytes that start and end records, and some records are damaged."""
    random, recording = Random(1), demo.recording(timestamps=timestamps)
    parts, expected = [], []
    for number in range(40_000):
        address = int.from_bytes(bytes(random.choices(b"\xb0\x01\x49\x52\x71\x00", k=6)), "little")
        record = recording.spe.encode(demo.load(data=address, total_latency=number), 600_000_000 + number)
        is_damaged = number % 997 == 5
        parts.append((record[:14] + b"\xff" + record[15:] if is_damaged else record).ljust(padding, b"\0"))
        expected += [] if is_damaged else [(number, address)]
    recording.add_aux(recording.spe_event, b"".join(parts), tid=PID)
    data = recording.write(tmp_path / "perf.data")

    def samples(*options):
        return [(int(row["total_latency"]), int(row["data_address"], 16))
                for row in export("spe", data, *demo.find, *options)]

    assert samples() == expected
    shards = [samples("--shard", f"{number}/3") for number in (1, 2, 3)]
    assert sorted(sum(shards, [])) == expected
    assert min(map(len, shards)) > len(expected) / 5
    assert decoded(data, demo, "--jobs", 1) == decoded(data, demo, "--jobs", 4)
    summary = report(tmp_path / "report", data, *demo.find)
    assert summary["spe"]["samples"] == len(expected)
    assert [each["count"] for each in summary["problems"]] == [40_000 - len(expected)]


def test_sums_pass_sixteen_bits(demo, tmp_path):
    recording, count = demo.recording(timestamps=False), 1_200_000
    record = recording.spe.encode(demo.load(L1D_MISS, total_latency=65535))
    recording.add_aux(recording.spe_event, record * count, tid=PID)
    records = decoded(recording.write(tmp_path / "perf.data"), demo, "--jobs", 1)
    for kind in "instruction", "thread_instruction", "thread", "cpu", "use", "mapping", "touch", "page":
        rows = records[f"spe_{kind}"]
        assert sum(row["l1d_miss"] for row in rows) == count, kind
        assert sum(row.get("latency", row.get("load_latency")) for row in rows) == count * 65535, kind


def test_by_thread_and_instruction(demo, tmp_path):
    random, recording = Random(2), demo.recording()
    recording.fork(PID, 101, is_thread=True)
    recording.fork(PID, 200)
    recording.comm(200, "child")
    owners = {PID: (PID, "demo"), 101: (PID, "demo"), 200: (200, "child")}
    samples, latency = Counter(), Counter()
    for turn in range(20):
        loads = [demo.load(HIT, random.choice(["walk", "bump", "main"]), tid=random.choice(list(owners)),
                           total_latency=random.randrange(500)) for _ in range(50)]
        recording.spe_samples(loads, cpu=turn % 2)
        for load in loads:
            key = (hex(load.pc - BIAS), load.tid, *owners[load.tid])
            samples[key] += 1
            latency[key] += load.total_latency
    report(tmp_path / "report", recording.write(tmp_path / "perf.data"), *demo.find, "--jobs", 3)
    assert {(row["address"], row["tid"], row["pid"], row["comm"]): (row["samples"], row["total_latency"])
            for row in records_of(tmp_path / "report/profile.tmr")["spe_thread_instruction"]
            } == {key: (samples[key], latency[key]) for key in samples}


@pytest.mark.parametrize("crowd", ["misses", "busy lines"])
def test_a_line_that_misses_now_and_then_outlasts_the_cap(demo, tmp_path, crowd):
    random, recording = Random(3), demo.recording(timestamps=False)
    encode, marker = recording.spe.encode, 0x1122_3344_5566
    forms = {events: [encode(demo.load(events, function, marker)).split(marker.to_bytes(8, "little"))
                      for function in ("walk", "bump", "main")] for events in (HIT, L1D_MISS)}
    truth = Counter()

    def access(events, address):
        truth[address // 64] += events == L1D_MISS
        return address.to_bytes(8, "little").join(random.choice(forms[events]))

    for _ in range(200):
        others = [access(L1D_MISS, HEAP + random.randrange(1 << 28)) if crowd == "misses"
                  else access(HIT, HEAP + random.randrange(900 * 64)) for _ in range(2000)]
        recording.add_aux(recording.spe_event, b"".join(others) + access(L1D_MISS, demo.at("pair")), tid=PID)
    records = decoded(recording.write(tmp_path / "perf.data"), demo)
    floors = {row["type"]: row["heat"] for row in records["spe_floor"]}
    assert TOUCH in floors
    spe = report(tmp_path / "report", tmp_path / "perf.data", *demo.find)["spe"]
    for name, kind, size in ("cache_lines", "spe_touch", 64), ("pages", "spe_page", 4096):
        bound = spe.get(f"{name}_most_misses_dropped", 0)
        kept, whole = Counter(), Counter()
        for row in records[kind]:
            kept[int(row["start"], 16) // size] += row["l1d_miss"]
        for line, misses in truth.items():
            whole[line * 64 // size] += misses
        assert kept.most_common(1) == [(demo.at("pair") // size, 200)]
        assert all(0 <= misses - kept[block] <= bound for block, misses in whole.items())
        assert bound < 100
