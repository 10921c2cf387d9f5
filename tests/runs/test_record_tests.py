"""jobs/record-tests.sh with the real CTest. A stand-in for perf gives out the synthesized sample."""
import os
import shutil

import pytest
from report_inputs import SAMPLE_FILES
from support import ROOT, SAMPLE, report, run

PERF = f"""#!/bin/sh
[ "$1 $2 $3 $4 $5 $7" = "record -q -e cs_etm//u -o --" ] || exit 129
cp '{SAMPLE}/etm.data' "$6" && shift 7 && exec "$@"
"""
PROJECT = """
cmake_minimum_required(VERSION 3.20)
project(suite NONE)
enable_testing()
add_test(NAME setup COMMAND sh -c "echo ready >fixture")
add_test(NAME "Group/Case.two words" COMMAND sh -c [[printf '<%s>' "$@" $WORD `cat fixture`]] sh "a;b" "" "$x \\"")
set_tests_properties(setup PROPERTIES FIXTURES_SETUP files)
set_tests_properties("Group/Case.two words" PROPERTIES FIXTURES_REQUIRED files ENVIRONMENT WORD=w
                     PASS_REGULAR_EXPRESSION [[^<a.b><><.x "><w><ready>]])
add_test(NAME fails COMMAND false)
set_tests_properties(fails PROPERTIES WILL_FAIL TRUE)
add_subdirectory(below)
"""


@pytest.fixture(name="record")
def wrapper_with_a_stand_in(tmp_path):
    (tmp_path / "perf").write_text(PERF)
    (tmp_path / "perf").chmod(0o755)
    return lambda *words, expect=0, **variables: run(
        [ROOT / "jobs/record-tests.sh", tmp_path / "the runs", *words], expect=expect,
        env={"PATH": f"{tmp_path}:{os.environ['PATH']}", **variables})


def names_of_runs(folder):
    return {each["run"] for each in report(folder / "report", folder / "the runs", *SAMPLE_FILES)["runs"]}


@pytest.mark.skipif(not shutil.which("ctest"), reason="cmake is not installed")
def test_each_test_of_ctest_is_a_run_of_its_name(tmp_path, record):
    (tmp_path / "src/below").mkdir(parents=True)
    (tmp_path / "src/CMakeLists.txt").write_text(PROJECT)
    (tmp_path / "src/below/CMakeLists.txt").write_text("add_test(perf beside)\nadd_test(red false)\n")
    run(["cmake", "-S", tmp_path / "src", "-B", tmp_path / "build"])
    shutil.copy(shutil.which("true"), tmp_path / "build/below/beside")
    assert "1 tests failed out of 5" in record("--ctest", tmp_path / "build", "-j2", expect=8).stdout
    assert names_of_runs(tmp_path) == {"setup", "Group/Case.two words", "fails", "perf", "red"}
    assert "is not empty" in record("--ctest", tmp_path / "build", expect=2).stderr


def test_a_plain_runner_keeps_each_tests_output_and_exit_code(tmp_path, record):
    assert record(shutil.which("echo"), "a  b").stdout == "a  b\n"
    record("--name", "unit/red.data", "sh", "-c", "exit 77", expect=77)
    assert names_of_runs(tmp_path) == {"echo", "unit/red.data"}


def test_no_recording_is_replaced_lost_or_hidden(tmp_path, record):
    record("true")
    assert "is there already" in record("true", expect=2).stderr
    assert "did not record date" in record("date", expect=2, TRACEMILL_RECORD="-e other").stderr
    assert "cannot name a run" in record("--name", "../up", "true", expect=2).stderr
    assert "no CTestTestfile" in record("--ctest", tmp_path, expect=2).stderr
    assert "Usage" in record("--name", "x", expect=2).stderr
