"""Synthesized snapshot folders of two cores, each with its own code. The true flows are known."""
import json
import struct

import pytest

from ini_spellings import each_spelling
from support import ENGINES, export, problem_kinds, report, tracemill
from synth import (Etm, branch_counts, exports, instruction_counts, instruction_order, instruction_total,
                   random_flow, random_program, write_snapshot)

PROGRAMS = [random_program(1, start=0x8000_0000), random_program(2, start=0xFFFF_0000_1000_0000)]
FLOWS = [random_flow(core, {1: program}, 800) for core, program in enumerate(PROGRAMS)]
DUMPS = [program.mapping._replace(path=f"dumps/{core}.bin@{program.mapping.start:#x}")
         for core, program in enumerate(PROGRAMS)]
BOTH = [*FLOWS[0], *FLOWS[1]]

both_engines = pytest.mark.parametrize("engine", ENGINES)


@pytest.fixture(name="folder")
def two_buffers(tmp_path):
    return write_snapshot(tmp_path / "snapshot", Etm(), PROGRAMS, FLOWS, is_framed=False)


def counts(*arguments):
    return exports.instructions(export("instructions", *arguments))


@both_engines
@pytest.mark.parametrize("is_framed", [True, False], ids=["coresight", "source_data"])
@pytest.mark.parametrize("etm", [Etm(thread_id=None), Etm(ete=True, return_stack=True, variety=1)],
                         ids=["ETM4", "ETE"])
def test_each_cores_flow_is_exact(etm, is_framed, engine, tmp_path):
    arguments = write_snapshot(tmp_path, etm, PROGRAMS, FLOWS, is_framed=is_framed), "--engine", engine
    assert counts(*arguments) == instruction_counts(BOTH, DUMPS)
    assert exports.branches(export("branches", *arguments)) == branch_counts(BOTH, DUMPS)
    rows = export("flow", *arguments)
    for core, flow in enumerate(FLOWS):
        decoded = exports.order({**row, "tid": 1} for row in rows if row["cpu"] == str(core))
        assert decoded == instruction_order(flow)


def test_the_report_says_that_a_snapshot_is_a_part_of_the_run(folder, tmp_path):
    summary = report(tmp_path / "out", folder / "snapshot.ini")
    assert problem_kinds(summary) == {"snapshot"}
    assert summary["trace"]["instructions"] == instruction_total(BOTH)


@pytest.mark.parametrize("options", [[], ["--repeats"]])
def test_every_buffer_belongs_to_the_snapshots_run(folder, options, tmp_path):
    other = write_snapshot(tmp_path / "other", Etm(), PROGRAMS, FLOWS[:1], is_framed=False)
    report(tmp_path / "out", f"--run=both={folder}", f"--run=one={other}", *options)
    rows = json.loads(tracemill("query", tmp_path / "out", "--by=run", "--format=json").stdout)
    assert {row["run"]: row["instructions"] for row in rows} == {
        "both": instruction_total(BOTH), "one": instruction_total(FLOWS[0])}


def test_shards_of_a_snapshot_add_up(folder, tmp_path):
    for number in "12":
        report(tmp_path / number, folder, f"--shard={number}/2")
    summary = report(tmp_path / "out", tmp_path / "1", tmp_path / "2")
    assert (summary["trace"]["instructions"], problem_kinds(summary)) == (instruction_total(BOTH), {"snapshot"})


@each_spelling
def test_the_spelling_of_ini_files_changes_nothing(folder, change):
    for path in folder.glob("*.ini"):
        path.write_bytes(change(path.read_text()).encode())
    assert counts(folder) == instruction_counts(BOTH, DUMPS)


def test_load_hides_the_dump_beneath_it(folder, tmp_path):
    file = PROGRAMS[0].install(tmp_path)
    assert counts(folder, "--load", f"{file}@{DUMPS[0].start:#x}") == instruction_counts(
        BOTH, [DUMPS[0]._replace(path=str(file)), DUMPS[1]])


@pytest.mark.parametrize("name", ["dumps/1.bin", "buffer1.bin", "source1.ini"])
def test_a_missing_file_is_named_and_the_other_core_is_exact(folder, name, tmp_path):
    (folder / name).unlink()
    summary = report(tmp_path / "out", folder)
    assert summary["verdict"] == "partial"
    assert name in " ".join(problem["message"] for problem in summary["problems"])
    assert counts(folder) == instruction_counts(FLOWS[0], DUMPS)


@both_engines
def test_a_dump_of_other_code_is_withdrawn(folder, engine, tmp_path):
    words = random_program(3, start=DUMPS[1].start).words
    (folder / "dumps/1.bin").write_bytes(struct.pack(f"<{len(words)}I", *words))
    remedies = [problem["remedy"] for problem in report(tmp_path / "out", folder, "--engine", engine)["problems"]
                if problem["kind"] == "contradiction"]
    assert remedies and all("--no-checks" in remedy and "perf record" not in remedy for remedy in remedies)
    assert counts(folder, "--engine", engine) == instruction_counts(FLOWS[0], DUMPS)


@both_engines
def test_a_buffer_that_wrapped_gives_the_end_of_the_flow(engine, tmp_path):
    write_snapshot(tmp_path, Etm(sync_every=100), PROGRAMS, FLOWS[:1], is_framed=False)
    trace = (tmp_path / "buffer0.bin").read_bytes()
    (tmp_path / "buffer0.bin").write_bytes(trace[len(trace) // 3:])
    decoded = exports.order({**row, "tid": 1} for row in export("flow", tmp_path, "--engine", engine))
    truth = instruction_order(FLOWS[0])
    assert len(truth) / 3 < len(decoded) < len(truth) and decoded == truth[-len(decoded):]


@pytest.mark.parametrize("name", ["trace.ini", "buffer0.bin"])
def test_a_snapshot_with_no_trace_names_the_file(name, tmp_path):
    folder = write_snapshot(tmp_path / "snapshot", Etm(), PROGRAMS, FLOWS)
    (folder / name).unlink()
    assert name in tracemill("report", folder, "-o", tmp_path / "out", expect=1).stderr


def test_a_buffer_format_that_is_not_read_is_the_cause_even_if_dumps_are_missing(tmp_path):
    folder = write_snapshot(tmp_path, Etm(), PROGRAMS, FLOWS, is_framed=True)
    for path in folder.glob("*.ini"):
        path.write_text(path.read_text().replace("=coresight", "=dstream_coresight"))
    (folder / "dumps/0.bin").unlink()
    said = tracemill("info", folder, expect=1).stderr
    assert "dstream_coresight" in said and "again" not in said
