"""Merging recordings and stored profiles, and telling their runs apart."""
import itertools
import random
from collections import Counter

from report_inputs import only_page, report_stage
from programs import Demo, Profile, build, stage
from suite_inputs import run_of
from support import (LEDGER, export, folder_bytes, needs_shared, read_csv, report, tracemill)

CASES = ["etm-thread", "etm-thread-second-run"]
SYMFS = ["--symfs", LEDGER / "symfs", "--source-map", f"/build/ledger={LEDGER / 'src'}"]


def sums(rows, column):
    counts = Counter()
    for row in rows:
        counts[row["image"], row["address"]] += int(row[column])
    return counts


@needs_shared
def test_ledger_runs_add_up_from_recordings_and_profiles_alike(tmp_path):
    recordings = [LEDGER / case / "perf.data" for case in CASES]
    stored = [tmp_path / case / "profile.tmr" for case in CASES]
    alone = [report(profile.parent, data, *SYMFS) for data, profile in zip(recordings, stored)]
    for name, columns in {"instructions": ["count"], "branches": ["taken", "not_taken"]}.items():
        expected = [row for case in CASES for row in read_csv(LEDGER / case / f"{name}.csv")]
        for inputs, column in itertools.product([[*recordings, *SYMFS], stored], columns):
            assert sums(export(name, *inputs), column) == sums(expected, column)

    summary = report(tmp_path / "merged", *recordings, *SYMFS)
    mixes = [recordings[::-1], stored, [stored[1], recordings[0]], [tmp_path / "merged/profile.tmr"]]
    for number, inputs in enumerate(mixes):
        report(tmp_path / str(number), *inputs, *SYMFS)
        assert folder_bytes(tmp_path / str(number)) == folder_bytes(tmp_path / "merged")

    runs = {run["label"]: run for run in summary["runs"]}
    first, second = (runs[case] for case in CASES)
    for run, own in zip((first, second), alone):
        for figure in ("lines", "instructions"):
            assert run[figure]["hit"] == own["coverage"][figure]["hit"]
    assert first["lines"]["alone"] == summary["coverage"]["lines"]["hit"] - second["lines"]["hit"] > 0
    rates = only_page(tmp_path / "merged", "files/rates_c-*")
    fee = next(number for number, text in enumerate((LEDGER / "src/rates.c").read_text().splitlines(), 1)
               if "fee(" in text)
    assert "only etm-thread" in rates.rows[f"L{fee}"]


def test_many_runs_in_any_grouping(tmp_path):
    chance = random.Random(1)
    covered = [{1, *(line for line in range(2, 39) if chance.random() < 1 / line**1.5)}
               for _ in range(300)]
    streams = [run_of(number, lines) for number, lines in enumerate(covered, 1)]
    merged = stage("aggregate", b"".join(streams))
    chance.shuffle(streams)
    groups = [stage("aggregate", b"".join(streams[at:at + 70])) for at in range(0, 300, 70)]
    assert stage("aggregate", b"".join(groups)) == merged

    runs = report(tmp_path, "-", stdin=merged)["runs"]
    hits = Counter(line for lines in covered for line in lines)
    assert 1 in hits.values()
    for number, (run, lines) in enumerate(zip(runs, covered, strict=True), 1):
        own = {line for line in lines if hits[line] == 1}
        assert (run["number"], run["label"]) == (number, f"test{number}")
        assert run["lines"] == run["instructions"] == {"hit": len(lines), "total": 40, "alone": len(own)}
        assert own == {line for place in run["alone_at"] for line in hits
                       if place["line"] <= line <= place.get("last_line", place["line"])}


def test_file_pages_name_the_runs_of_each_line(tmp_path):
    lines = {1: range(1, 11), 2: [4], 3: [1, 2, 3, 7], 4: [1, 3, 5, 7, 9]}
    streams = [run_of(run, [line for line in lines if run in lines[line]]) for run in range(1, 11)]
    report_stage(stage("aggregate", b"".join(streams)), "-o", tmp_path)
    rows = only_page(tmp_path, "files/app_c-*").rows
    for line, text in {1: "all", 2: "only test4", 3: "#1-3, 7", 4: "5 runs"}.items():
        assert text in rows[f"L{line}"]


def test_parts_of_one_recording_are_one_run():
    whole = stage("aggregate", run_of(1, [1, 2, 3, 9]) + run_of(2, [3, 4]))
    pieces = stage("aggregate", run_of(1, [2, 9]) + run_of(2, [3, 4])) + run_of(1, [1, 3])
    assert stage("aggregate", pieces) == whole
    assert not Profile(run_of(1, [1]), run_of(1, [2])).all("run_coverage")


def test_runs_of_different_builds_join_by_line(tmp_path):
    plain = Demo(build(tmp_path, flags=["-O0", "-g"]), "1", name="plain")
    optimized = Demo(build(tmp_path), "1", "more", name="optimized")
    summary = report(tmp_path / "report", plain.data, optimized.data,
                     "--symfs", plain.symfs, "--symfs", optimized.symfs)
    [run] = [run for run in summary["runs"] if run["label"] == "optimized.data"]
    own = {line for place in run["alone_at"] if place["file"].endswith("demo.c")
           for line in range(place["line"], place.get("last_line", place["line"]) + 1)}
    assert 9 in own and 19 not in own  # the bodies of unused() and even()
    refusal = tracemill("export", "bolt", tmp_path / "report/profile.tmr", expect=1)
    assert refusal.stderr.count("give its ID") == 2
