"""Trace whose true flow an emulator logged, and trace from hardware."""
import os

import pytest

from support import (ENGINES, LEDGER, RECORDINGS, export, needs_shared, problem_kinds, read_csv,
                     report, tracemill)

CASES = {
    "etm-thread": set(), "etm-thread-second-run": set(), "etm-return-stack": set(),
    "etm-pipe": set(), "etm-cpus": set(), "etm-exec": set(), "ete-trbe": set(),
    "ete-trbe-v2": set(), "ete-trbe-sinks": set(), "etm-snapshot": {"snapshot"},
    "etm-truncated": {"trace-lost"}, "etm-barriers": {"trace-lost"},
}
JUNO, N1 = RECORDINGS / "juno-cc1", RECORDINGS / "public" / "n1-sort"

pytestmark = [needs_shared, pytest.mark.parametrize("engine", ENGINES)]


def ledger(case, engine):
    return LEDGER / case / "perf.data", "--symfs", LEDGER / "symfs", "--engine", engine


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("table", ["instructions", "branches"])
def test_counts_are_the_emulators(case, table, engine):
    assert export(table, *ledger(case, engine)) == read_csv(LEDGER / case / f"{table}.csv")


@pytest.mark.parametrize("case", CASES)
def test_only_real_loss_is_a_problem(case, engine, tmp_path):
    summary = report(tmp_path, *ledger(case, engine))
    assert problem_kinds(summary) - {"missing-source"} == CASES[case]
    assert summary["verdict"] == ("partial" if "trace-lost" in CASES[case] else "complete")
    assert summary["trace"]["engine"] == engine


@pytest.mark.parametrize("case", ["etm-cpus", "etm-barriers", "ete-trbe"])
def test_the_flow_holds_every_instruction_in_the_same_order_with_either_engine(case, engine):
    flow = export("flow", *ledger(case, engine))
    size = sum(int(row["end"], 16) - int(row["start"], 16) for row in flow if row["kind"] == "range")
    assert size // 4 == sum(int(row["count"]) for row in read_csv(LEDGER / case / "instructions.csv"))
    assert flow == export("flow", *ledger(case, "fast"))


def test_trace_with_barriers_keeps_its_order(engine):
    """It is the run of etm-thread with parts lost, and its thread changes CPU inside a fragment."""
    def stretches(case):
        result = [[]]
        for row in export("flow", *ledger(case, engine)):
            if row["kind"] == "range":
                result[-1] += range(int(row["start"], 16), int(row["end"], 16), 4)
            elif row["kind"] == "gap":
                result.append([])
        return ["".join(map(hex, stretch)) for stretch in result]

    whole, at = "".join(stretches("etm-thread")), 0
    for stretch in stretches("etm-barriers"):
        at = whole.index(stretch, at) + len(stretch)


def test_each_barrier_is_a_gap(engine, tmp_path):
    summary = report(tmp_path, *ledger("etm-barriers", engine))
    barriers = (LEDGER / "etm-barriers/perf.data").read_bytes().count(b"\xff\xff\xff\x7f" * 4)
    flow = export("flow", *ledger("etm-barriers", engine))
    assert sum(row["detail"] == "trace-lost" for row in flow) == barriers
    assert [each["count"] for each in summary["problems"] if each["kind"] == "trace-lost"] == [barriers]


def test_juno_equals_opencsd(engine, tmp_path):
    arguments = JUNO / "perf.data", "--symfs", JUNO / "symfs", "--engine", engine
    assert export("instructions", *arguments) == read_csv(JUNO / "instructions.csv")
    summary = report(tmp_path, *arguments)
    assert (summary["trace"]["instructions"], summary["verdict"]) == (7_581_457, "partial")
    assert "contradiction" not in problem_kinds(summary)


@pytest.mark.skipif("TRACEMILL_N1_ARCHIVE" not in os.environ,
                    reason="TRACEMILL_N1_ARCHIVE does not name the perf archive of n1-sort")
def test_n1_equals_perf(engine):
    arguments = N1 / "perf.data", "--archive", os.environ["TRACEMILL_N1_ARCHIVE"], "--engine", engine
    assert export("instructions", *arguments) == read_csv(N1 / "instructions.csv")
    tracemill("export", "branches", *arguments, "--strict")
