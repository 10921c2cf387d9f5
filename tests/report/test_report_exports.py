"""The export formats, from streams written by hand and from the sample."""
import csv
import io
import random
import shutil
import subprocess
from collections import Counter

import pytest
from report_inputs import (DECODED, SAMPLE_ARGUMENTS, SAMPLE_FILES, image, problem, profile, ran,
                           report_stage, small_program, stream)
from support import BIN, SAMPLE, report, run, tracemill


def rows_of(format_name, records):
    done = report_stage(stream(DECODED, records), "--export", format_name)
    return list(csv.reader(io.StringIO(done.stdout)))


def test_overlapping_ranges_are_summed_and_sorted_by_path_then_address():
    dice, expected = random.Random(1), Counter()
    records = image("/z", "a") + image("/b", "b") + image("/thumb", "c")
    for _ in range(300):
        identity, path, width = dice.choice([("a", "/z", 4), ("b", "/b", 4), ("c", "/thumb", 2)])
        start, length, count = width * dice.randrange(900), dice.randrange(9), dice.randrange(1, 99)
        records += ran(start, length, count, identity, width)
        expected.update({(path, start + i * width): count for i in range(length)})
    assert rows_of("instructions", records) == [["image", "address", "count"]] + [
        [path, hex(address), str(count)] for (path, address), count in sorted(expected.items())]


@pytest.mark.parametrize("path, cell", [
    ('/a,"b"', '/a,"b"'), ("=1+1", "'=1+1"), ("+x", "'+x"), ("-x", "'-x"), ("@x", "'@x"),
    ("/a\nb", "/a\ufffdb"), (b"/\xff\x1b[2J", "/\ufffd\ufffd[2J")])
def test_a_path_stays_one_harmless_cell(path, cell):
    records = image(path) + ran(8, 1, 5) + [("branch", dict(image="a", address=8, not_taken=5))]
    assert rows_of("instructions", records)[1:] == [[cell, "0x8", "5"]]
    assert rows_of("branches", records)[1:] == [[cell, "0x8", "0", "5"]]


def test_flow_keeps_its_order():
    steps = [dict(kind=0, cpu=1, tid=7, start=0x20, end=0x28),
             dict(kind=1, cpu=1, tid=7, start=0x28, detail="irq"), dict(kind=2, cpu=1, tid=7),
             dict(kind=3, cpu=0, tid=2**32 - 1), dict(kind=0, cpu=0, tid=8, start=0, end=4)]
    assert [",".join(row) for row in rows_of("flow", [("flow", step) for step in steps])] == [
        "cpu,tid,kind,start,end,detail", "1,7,range,0x20,0x28,", "1,7,exception,0x28,,irq",
        "1,7,exception-return,,,", "0,,gap,,,", "0,8,range,0x0,0x4,"]


def test_a_stored_profile_has_no_flow():
    done = report_stage(profile(small_program()), "--export", "flow", expect=1)
    assert "give `export flow` the recording itself" in done.stderr and not done.stdout


def test_lcov_of_a_small_program():
    assert report_stage(profile(small_program()), "--export", "lcov").stdout.split() == [
        "TN:", "SF:/project/app.c", "FN:4,idle", "FN:5,last", "FN:1,work", "FNDA:0,idle",
        "FNDA:0,last", "FNDA:3,work", "FNF:3", "FNH:1", "BRDA:1,0,0,0", "BRDA:1,0,1,3", "BRF:2",
        "BRH:1", "DA:1,3", "DA:2,0", "DA:3,3", "DA:4,0", "DA:5,0", "LF:5", "LH:2", "end_of_record"]


@pytest.mark.skipif(not shutil.which("genhtml"), reason="lcov is not installed")
def test_genhtml_accepts_the_sample_and_agrees_with_the_summary(tmp_path):
    coverage = report(tmp_path / "report", *SAMPLE_ARGUMENTS)["coverage"]
    exported = tracemill("export", "lcov", *SAMPLE_ARGUMENTS).stdout
    assert exported == (tmp_path / "report/coverage.info").read_text()
    (tmp_path / "x.info").write_text(exported.replace("/build/wordfreq", str(SAMPLE / "src")))
    done = run(["genhtml", "--branch-coverage", "-o", tmp_path / "html", tmp_path / "x.info"])
    assert "WARNING" not in done.stderr
    assert "({hit} of {total} lines)".format(**coverage["lines"]) in done.stdout


def test_lcov_holds_only_what_is_in_scope():
    def files(*more):
        lines = tracemill("export", "lcov", *SAMPLE_ARGUMENTS, *more).stdout.splitlines()
        return [line[3:] for line in lines if line.startswith("SF:")]

    first, *rest = files()
    assert rest and files("--exclude", first) == rest


def test_info_says_which_images_were_found_and_where(tmp_path):
    found = tracemill("info", SAMPLE / "etm.data", *SAMPLE_FILES).stdout
    assert "cs_etm" in found and f"found at {SAMPLE / 'symfs'}" in found
    absent = tracemill("info", SAMPLE / "etm.data", "--buildid-dir", tmp_path).stdout
    assert "Images: 0 of" in absent and "--symfs" in absent


@pytest.mark.parametrize("severity, code", [(0, 4), (1, 0), (2, 0)])
def test_problems_are_warnings_and_only_loss_fails_strict(severity, code):
    data = stream(DECODED, image() + ran(0, 1, 1) + problem(severity, unit="byte"))
    assert "(2 bytes): Trace was lost." in report_stage(data, "--export", "branches").stderr
    assert not report_stage(data, "--export", "branches", "--strict", "--quiet", expect=code).stderr


def test_nothing_usable_is_an_error_that_keeps_the_earlier_file(tmp_path):
    (tmp_path / "out").write_text("earlier")
    data = stream(DECODED, [("recording", dict(id="1", name="idle.data"))])
    done = report_stage(data, "--export", "instructions", "-o", tmp_path / "out", expect=1)
    assert "idle.data" in done.stderr and "perf record -e" in done.stderr
    assert (tmp_path / "out").read_text() == "earlier"


def test_a_closed_pipe_is_no_error(tmp_path):
    (tmp_path / "in").write_bytes(stream(DECODED, image() + ran(0, 2**40, 1)))
    with subprocess.Popen([BIN / "tracemill-report", "--export", "instructions", tmp_path / "in"],
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (0, b"")
