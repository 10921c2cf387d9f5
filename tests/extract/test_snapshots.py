"""Debuggers' snapshot folders. The counts are those of OpenCSD 1.8.0's trc_pkt_lister."""
import re
import shutil

import pytest

from ini_spellings import each_spelling
from support import ENGINES, RECORDINGS, export, needs_shared, problem_kinds, report, tracemill

SNAPSHOTS = RECORDINGS / "snapshots"
COUNTS = {"juno_r1_1": 40_246, "TC2": 26_171, "tc2-ptm-rstk-t32": 192_073, "001-ack_test": 90_654,
          "ete-wfet": 718, "ete_spec_1": 254, "src_addr": 12_625, "tme_test": 83_033,
          "ts_bit64_set": 611, "maxspec78_commopt0": 6_759, "pauth_lr": 1_329}
COUNTS_OF_OPENCSD_1_3_3 = {("maxspec78_commopt0", "fast"): 6_286,
                           ("maxspec78_commopt0", "opencsd"): 6_286, ("pauth_lr", "opencsd"): 1_344}

pytestmark = needs_shared


def copy(name, folder):
    shutil.copytree(SNAPSHOTS / name, folder / name, copy_function=shutil.copyfile)
    for path in (folder / name, *(folder / name).rglob("*")):
        path.chmod(0o755)
    return folder / name


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", COUNTS)
def test_the_count_is_right_or_there_is_a_warning(name, engine, tmp_path):
    summary = report(tmp_path, SNAPSHOTS / name, "--no-checks", "--engine", engine)
    count = summary["trace"]["instructions"]
    if count != COUNTS[name]:
        assert count == COUNTS_OF_OPENCSD_1_3_3[name, engine]
        assert "decoder-limit" in problem_kinds(summary)
    rows = export("instructions", SNAPSHOTS / name, "--no-checks", "--engine", engine)
    assert sum(int(row["count"]) for row in rows) == count


def test_a_dump_that_contradicts_its_trace_is_withdrawn(tmp_path):
    summary = report(tmp_path, SNAPSHOTS / "juno_r1_1")
    assert "contradiction" in problem_kinds(summary) and summary["trace"]["instructions"] == 0


def test_thumb_code_is_listed_whole():
    listing = tracemill("disasm", SNAPSHOTS / "tc2-ptm-rstk-t32").stdout
    assert len(re.findall(r"^ +[0-9a-f]+", listing, re.MULTILINE)) == COUNTS["tc2-ptm-rstk-t32"]


@each_spelling
@pytest.mark.parametrize("name", ["TC2", "pauth_lr"])
def test_the_spelling_of_ini_files_changes_nothing(name, change, tmp_path):
    folder = copy(name, tmp_path)
    for path in folder.glob("*.ini"):
        path.write_bytes(change(path.read_text()).encode())
    assert export("instructions", folder) == export("instructions", SNAPSHOTS / name)


def test_a_missing_dump_or_buffer_is_named_and_the_rest_is_reported(tmp_path):
    folder = copy("pauth_lr", tmp_path)
    (folder / "session2.bin").unlink()
    (folder / "bindir_64/OTHERS_exec").unlink()
    summary = report(tmp_path / "out", folder)
    text = " ".join(problem["message"] for problem in summary["problems"])
    assert "session2.bin" in text and "bindir_64/OTHERS_exec" in text
    assert summary["verdict"] == "partial" and 0 < summary["trace"]["instructions"] < COUNTS["pauth_lr"]


@pytest.mark.parametrize("name", ["trace.ini", "cstrace.bin"])
def test_a_snapshot_with_no_trace_names_the_file(name, tmp_path):
    folder = copy("TC2", tmp_path)
    (folder / name).unlink()
    assert name in tracemill("report", folder, "-o", tmp_path / "out", expect=1).stderr
