"""Cycles from trace. Totals are those of OpenCSD's packet lister; shares are the synthesizer's."""
import re
from collections import Counter
from decimal import Decimal
from random import Random

import pytest

from support import BIN, ENGINES, RECORDINGS, export, needs_shared, report, run
from synth import (AuxFlag, Block, Context, CoreSight, Etm, Gap, Mode, Recording, encode, instruction_total,
                   random_flow, random_program, write_snapshot)

PROGRAM, TID = random_program(7), 100


def stall(block):
    """Most blocks have none, and a few are long enough for each format of the packet."""
    return {0: 9, 1: 40, 2: 700, 3: 20_000}.get(block.start // 4 % 23, 0)


def timed(threshold, **more):
    return Etm(cycle_counts=True, cycle_threshold=threshold, stall=stall, **more)


def listed_cycles(snapshot, scratch):
    listing = run(["env", "-C", scratch, "trc_pkt_lister", "-ss_dir", snapshot, "-logstdout"]).stdout
    counts = re.findall(r"Cycle Count format \d\.; Count=(\w+)|Cycles=(\d+)", listing)
    assert len(counts) > 20
    return sum(int(newer or older, 0) for newer, older in counts)


def cycles_by_address(*arguments):
    return {int(row["address"], 16): (Decimal(row["cycles"]), int(row["timed"]))
            for row in export("instructions", *arguments)}


def recorded(folder, etm, *flows):
    PROGRAM.install(folder)
    recording = Recording(etm=etm, mode=Mode.SYSTEM_WIDE)
    for tid in TID, TID + 1:
        recording.start_process(tid, "random", [PROGRAM.mapping])
    for flow in flows:
        recording.trace(flow)
    return recording.write(folder / "perf.data"), "--symfs", folder


def unbroken_flow(steps, seed=1):
    """Its system calls stay in, and so does all that it runs."""
    return [step for step in random_flow(seed, {TID: PROGRAM}, steps, interrupts=0) if step != Gap()]


def shards_of(data, *options, count, folder):
    extracted = run([BIN / "tracemill-extract", data], text=False).stdout
    for number in range(1, count + 1):
        run([BIN / "tracemill-decode", *options, "--shard", f"{number}/{count}", "-o", folder / f"{number}.tmr"],
            stdin=extracted)
    return [folder / f"{number}.tmr" for number in range(1, count + 1)]


def assert_adds_up(trace, rows):
    counts = trace["cycle_counts"]
    assert counts["placed"] == round(sum(cycles for cycles, _ in rows.values()))
    assert trace["cycles"] == counts["placed"] + counts["after_gaps"] + counts["unplaced"]
    assert trace["instructions"] == counts["untimed_instructions"] + sum(runs for _, runs in rows.values())


@needs_shared
@pytest.mark.parametrize("name", ["src_addr", "maxspec78_commopt0", "TC2"])
def test_a_snapshot_has_the_cycles_of_its_packets(name, tmp_path):
    snapshot = RECORDINGS / "snapshots" / name
    expected = listed_cycles(snapshot, tmp_path)
    for options in (["--engine", "opencsd", "--no-checks"], ["--jobs", 3]):
        trace = report(tmp_path / "out", snapshot, *options)["trace"]
        assert trace["cycles"] == expected
        assert_adds_up(trace, cycles_by_address(snapshot, *options))
    assert report(tmp_path / "out", *shards_of(snapshot, count=2, folder=tmp_path))["trace"]["cycles"] == expected


@pytest.mark.parametrize("seed", range(10))
def test_both_engines_share_out_the_cycles_of_the_packets_alike(seed, tmp_path):
    random = Random(seed)
    etm = timed(random.choice([4, 16, 256, 4095]), ete=seed % 2 == 1, return_stack=seed % 5 == 4,
                branch_broadcast=seed == 3, timestamp_every=random.choice([0, 90_000]),
                sync_every=random.choice([200, 4096]), variety=seed if seed % 3 else None)
    flows = [random_flow(seed + core, {TID: PROGRAM}, 6000, interrupts=random.choice([0, 0.01]))
             for core in range(2)]
    snapshot = write_snapshot(tmp_path / "snapshot", etm, [PROGRAM], flows)
    trace = report(tmp_path / "out", snapshot)["trace"]
    assert trace["cycles"] == listed_cycles(snapshot, tmp_path)
    assert trace["cycle_counts"]["threshold"] == etm.cycle_threshold
    fast, reference = (cycles_by_address(snapshot, "--engine", engine) for engine in ENGINES)
    assert fast == reference
    assert_adds_up(trace, fast)


def test_runs_that_are_too_long_for_one_entry(tmp_path):
    flow = []
    for step in unbroken_flow(3000):
        is_loop = isinstance(step, Block) and step.taken and PROGRAM.targets.get(step.end - 4) == step.start
        flow += [step] * (len(flow) % 150 + 1 if is_loop else 1)
    assert len(flow) > 20_000
    arguments = recorded(tmp_path, timed(16), flow)
    assert cycles_by_address(*arguments) == cycles_by_address(*arguments, "--engine", "opencsd")


@pytest.mark.parametrize("engine", ENGINES)
def test_with_a_count_at_each_branch_every_function_has_its_true_cycles(engine, tmp_path):
    flow = unbroken_flow(3000)
    while not isinstance(flow[-2], Block) or not isinstance(flow[-1], Block):
        flow.pop()
    truth = Counter()
    # The first count follows a gap, and none follows the last block.
    for step in flow[2:-1]:
        number = next(n for n, span in enumerate(PROGRAM.functions) if step.start in span)
        truth[f"function_{number}"] += (step.end - step.start) // 4 + (stall(step) if isinstance(step, Block) else 0)
    summary = report(tmp_path / "out", *recorded(tmp_path, timed(1), flow), "--engine", engine)
    assert {row["name"]: row["cycles"] for row in summary["functions"] if "cycles" in row} == truth
    assert summary["images"][0]["cycles"] == truth.total()
    assert summary["functions"][0]["name"] == truth.most_common(1)[0][0]


def test_what_passes_the_threshold_belongs_to_the_last_block(tmp_path):
    flow = unbroken_flow(3000)
    slow, runs = next((step, runs) for step, runs in Counter(flow).most_common() if runs < 30)
    etm = Etm(cycle_counts=True, cycle_threshold=64, stall=lambda block: 50_000 * (block == slow))
    rows = cycles_by_address(*recorded(tmp_path, etm, flow))
    cycles = sum(rows[address][0] for address in range(slow.start, slow.end, 4))
    assert (runs - 1) * (50_000 - 64) <= cycles <= runs * 50_000 + instruction_total(flow)
    assert sum(each for each, _ in rows.values()) - cycles <= instruction_total(flow) + 64 * runs


@pytest.mark.parametrize("engine", ENGINES)
def test_time_with_trace_off_is_kept_apart(engine, tmp_path):
    flow = unbroken_flow(400)
    at = next(i for i in range(200, 400) if isinstance(flow[i], Block))
    last = flow[at] = Block(*flow[at])
    etm = Etm(cycle_counts=True, cycle_threshold=4, stall=lambda block: 10**6 * (block is last))
    trace = report(tmp_path / "out", *recorded(tmp_path, etm, [*flow[:at + 1], Gap(), *flow[at + 1:]]),
                   "--engine", engine)["trace"]
    assert trace["cycle_counts"]["after_gaps"] > 10**6
    assert 0.9 * trace["instructions"] < trace["cycle_counts"]["placed"] <= trace["instructions"]
    assert trace["cycles_per_instruction"] == 1


@pytest.mark.parametrize("engine", ENGINES)
def test_an_unknown_count_is_not_guessed_and_leaves_the_pace_true(engine, tmp_path):
    etm = Etm(cycle_counts=True, cycle_threshold=16, variety=1)
    snapshot = write_snapshot(tmp_path / "snapshot", etm, [PROGRAM], [unbroken_flow(3000)])
    trace = report(tmp_path / "out", snapshot, "--engine", engine)["trace"]
    counts = trace["cycle_counts"]
    assert counts["unknown"] > 20 and counts["untimed_instructions"] >= 16 * counts["unknown"]
    assert counts["placed"] == trace["instructions"] - counts["untimed_instructions"]
    assert f"{counts['unknown']} counts unknown" in (tmp_path / "out/summary.txt").read_text()


def test_pieces_jobs_and_shards_add_up_to_the_whole(tmp_path):
    etm, flow = timed(256, ete=True, sync_every=300), unbroken_flow(20_000)
    once = listed_cycles(write_snapshot(tmp_path / "snapshot", etm, [PROGRAM], [flow]), tmp_path)
    alone = cycles_by_address(*recorded(tmp_path, etm, flow))
    data = encode(flow, etm)
    copies = (4 << 20) // len(data) + 2
    recording = Recording(etm=etm, coresight=CoreSight(raw_cpus=[0]))
    recording.start_process(TID, "random", [PROGRAM.mapping])
    recording.add_aux(recording.etm_event, data * copies, tid=TID, flags=AuxFlag.RAW)
    long, files = recording.write(tmp_path / "long.data"), ("--symfs", tmp_path)
    for inputs in ([long, "--jobs", 1], [long, "--jobs", 3], shards_of(long, *files, count=3, folder=tmp_path)):
        assert report(tmp_path / "out", *inputs, *files)["trace"]["cycles"] == copies * once
        assert cycles_by_address(tmp_path / "out/profile.tmr") == {
            address: (copies * cycles, copies * runs) for address, (cycles, runs) in alone.items()}


def test_chosen_threads_share_the_cycles_between_them(tmp_path):
    flow = random_flow(2, {TID: PROGRAM, TID + 1: PROGRAM}, 4000)
    assert Context(TID + 1) in flow
    arguments = recorded(tmp_path, timed(16), flow)
    whole, first, second = (sum(cycles for cycles, _ in cycles_by_address(*arguments, *choice).values())
                            for choice in ([], ["--tid", TID], ["--tid", TID + 1]))
    assert first and second and first + second == whole


def test_trace_without_counts_says_nothing_of_cycles(tmp_path):
    arguments = recorded(tmp_path, Etm(), unbroken_flow(100))
    assert "cycles" not in report(tmp_path / "out", *arguments)["trace"]
    assert list(export("instructions", *arguments)[0]) == ["image", "address", "count"]
