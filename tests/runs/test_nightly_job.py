"""The jobs in jobs/, run with a stand-in for perf, and `make report`'s nightly variables."""
import json
import os
import re
import shutil

import pytest
from nightly_inputs import night
from support import BIN, BUILD, ROOT, SAMPLE, run

JOBS = ROOT / "jobs"
# Runs the command, and gives out the recording that the test has prepared.
PERF = """#!/bin/sh
[ "$1 $2 $3 $4 $6" = "record -e cs_etm//u -o --" ] || exit 129
cp "$HOME/tonight" "$5" && shift 6 && exec "$@"
"""


def script(path, text):
    path.write_text(text)
    path.chmod(0o755)


@pytest.fixture(name="home")
def home_with_a_project(tmp_path):
    home = tmp_path / "a home"
    shutil.copytree(JOBS, home / "app/jobs")
    (home / "bin").mkdir()
    script(home / "bin/perf", PERF)
    script(home / "bin/git", "#!/bin/sh\necho 1a2b3c4\n")
    script(home / "app/run-tests", "#!/bin/sh\n")
    (home / "app/Makefile").write_text("all:\n")
    return home


def run_night(home, command, name, runs, expect=0, **variables):
    (home / "tonight").write_bytes(night(name, runs))
    return run(["sh", "-ec", f'cd "$HOME/app"; {command}'], expect=expect, env={
        "HOME": str(home), "PATH": f"{home / 'bin'}:{BIN}:{os.environ['PATH']}",
        "TRACEMILL_GATES": "jobs/gates.json", **variables})


def test_a_red_night_stays_red_until_it_is_accepted(home):
    command, state = "jobs/nightly.sh ./run-tests", dict(TRACEMILL_STATE=str(home / "state"))
    for name, count, expect, accept in [("a", 1000, 0, ""), ("b", 1010, 0, ""), ("c", 2000, 3, ""),
                                        ("c", 2000, 3, "false"), ("c", 2000, 3, "true"), ("d", 2000, 0, "")]:
        run_night(home, command, name, {"main": count}, expect, TRACEMILL_ACCEPT=accept, **state)
    summary = json.loads((home / "app/report/summary.json").read_text())
    assert (summary["label"], summary["history"]["nights"]) == ("1a2b3c4", 4)
    run_night(home, "jobs/nightly.sh false", "e", {"main": 1}, 1, **state)
    assert not (home / "app/report/junit.xml").exists()
    assert sorted(path.name for path in (home / "state").iterdir()) == ["baseline", "history"]
    assert len(list((home / "state/history").glob("*.json"))) == 4


def test_the_script_takes_a_recording_made_elsewhere(home):
    shutil.copytree(SAMPLE / "symfs", home / "app/rootfs")
    run_night(home, "jobs/nightly.sh", "unused", {"main": 1}, TRACEMILL_STATE="state",
              TRACEMILL_DATA=str(SAMPLE / "etm.data"), TRACEMILL_OPTIONS="--symfs rootfs --strict")
    assert "6 of 6 gates passed" in (home / "app/report/summary.md").read_text()


def test_a_folder_is_a_suite_and_a_missing_test_keeps_the_baseline(home):
    folder, baseline = home / "app/recordings", home / "app/state/baseline/profile.tmr"
    for name in "parse", "unit/print":
        (folder / name).mkdir(parents=True)
        shutil.copy(SAMPLE / "etm.data", folder / name / "perf.data")
    shutil.copytree(SAMPLE / "symfs", home / "app/rootfs")
    variables = dict(TRACEMILL_STATE="state", TRACEMILL_DATA="recordings", TRACEMILL_OPTIONS="--symfs rootfs")
    run_night(home, "jobs/nightly.sh", "unused", {"main": 1}, **variables)
    run(["make", "-C", ROOT, "-o", "all", f"BUILD={BUILD}", "report", f"DATA={folder}", f"OUT={home / 'made'}",
         f"SYMFS={SAMPLE / 'symfs'}"])
    for out in home / "app/report", home / "made":
        runs = json.loads((out / "summary.json").read_text())["suite"]["runs"]
        assert [item["name"] for item in runs] == ["parse", "unit/print"]
    kept = baseline.read_bytes()
    shutil.rmtree(folder / "unit")
    assert "unit/print is missing" in run_night(home, "jobs/nightly.sh", "unused", {"main": 1}, 4, **variables).stderr
    assert baseline.read_bytes() == kept


def test_the_script_repeats_the_command(home):
    script(home / "app/run-tests", '#!/bin/sh\necho >>"$HOME/count"\n')
    for name, repeats, expect in ("a", "1", 0), ("b", "3", 0), ("c", "three", 2):
        run_night(home, "jobs/nightly.sh ./run-tests", name, {"main": 1000}, expect, TRACEMILL_STATE="state",
                  TRACEMILL_REPEATS=repeats)
    assert (home / "count").read_text() == "\n" * 4


def test_the_cron_job_speaks_only_when_red(home):
    command = (JOBS / "crontab").read_text().splitlines()[-1].split(maxsplit=5)[5]
    assert "%" not in command
    assert run_night(home, command, "a", {"main": 1000}).stdout == ""
    assert "2 of 6 gates failed" in run_night(home, command, "b", {"main": 2000}).stdout


def test_the_github_job_fills_its_page(home):
    steps = re.findall(r"run: (.*)", (JOBS / "github-actions.yml").read_text())
    run_night(home, "\n".join(steps), "a", {"main": 1000}, GITHUB_STEP_SUMMARY=str(home / "page"))
    assert "6 of 6 gates passed" in (home / "page").read_text()


def test_the_gitlab_job_finds_its_coverage_and_junit_file(home):
    job = (JOBS / "gitlab-ci.yml").read_text()
    steps = re.findall(r"- (.*)", job.split("script:")[1].split("coverage:")[0])
    log = run_night(home, "\n".join(steps), "a", {"a": 1, "b": 1, "c": 1, "d": 0}).stdout
    assert re.search(re.search(r"coverage: '/(.*)/'", job)[1], log, re.M)[0].endswith("75.0%")
    assert (home / "app" / re.search(r"junit: (.*)", job)[1]).is_file()


@pytest.mark.parametrize("name", ["crontab", "github-actions.yml", "gitlab-ci.yml", "gates.json"])
def test_the_docs_lead_to_the_files_that_are_tested(name):
    page = (ROOT / "docs/nightly.md").read_text()
    assert (JOBS / name).read_text() in page if name == "gates.json" else f"(../jobs/{name})" in page


def test_make_report_passes_the_nightly_variables_on(tmp_path):
    out = tmp_path / "the report"
    command = ["make", "-s", "-C", ROOT, "-o", "all", f"BUILD={BUILD}", "report", f"OUT={out}",
               f"BASELINE={out}", f"HISTORY={tmp_path / 'the history'}", f"GATES={JOBS / 'gates.json'}"]
    for baseline in ("absent", "read"):
        run(command)
        summary = json.loads((out / "summary.json").read_text())
        assert summary["comparison"]["baseline"] == baseline
        assert summary["history"]["nights"] == 1 and len(summary["gates"]) == 6
    assert "--vmlinux 'absent'" in run([*command, "VMLINUX=absent"], expect=2).stderr

def test_the_script_deletes_only_what_tracemill_wrote(home):
    (home / "app/report").mkdir()
    (home / "app/report/junit.xml").write_text("theirs")
    run_night(home, "jobs/nightly.sh false", "a", {"main": 1}, 1, TRACEMILL_STATE=str(home / "state"))
    assert (home / "app/report/junit.xml").read_text() == "theirs"
