"""jobs/slurm.sh on a real Slurm. The expected report is that of one plain `tracemill report`."""
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from slurm_cluster import Unavailable, running_cluster
from support import BIN, ROOT, SAMPLE, folder_bytes, report, run

SCRIPT = ROOT / "jobs/slurm.sh"
OPTIONS = "--symfs", "my files/symfs", "--source-map=/build/wordfreq=my files/src"
ETM, SPE = "my files/etm.data", "my files/spe.data"


@pytest.fixture(scope="module")
def cluster():
    try:
        with running_cluster() as running:
            yield running
    except Unavailable as reason:
        pytest.skip(str(reason))


@pytest.fixture(autouse=True)
def in_a_folder_with_an_awkward_name(tmp_path, monkeypatch):
    folder = tmp_path / "it's 100%j $HOME"
    shutil.copytree(SAMPLE, folder / "my files")
    monkeypatch.chdir(folder)


def call(cluster, *arguments, expect=0):
    done = subprocess.run([SCRIPT, "-o", "the report", *arguments], capture_output=True, text=True,
                          env={**cluster.environment, "TRACEMILL": str(BIN / "tracemill"),
                               "HOME": os.getcwd()},  # a change in the user's ~/.debug would rerun every task
                          timeout=300, check=False)
    assert done.returncode == expect, done.stderr
    return done


def array_job(done):
    found = re.search(r"Job (\d+) runs", done.stdout)
    return found and found[1]


def tasks_run(cluster, *arguments):
    """Calls the script, and returns the tasks that Slurm itself says it completed."""
    job = array_job(call(cluster, *arguments))
    assert cluster.drain()
    listed = job and cluster.ask("squeue", "--array", "--states=CD", f"--jobs={job}", "-ho", "%K")
    return sorted(map(int, (listed or "").split()))


def assert_equals_plain_report(*arguments):
    report("plain", *arguments)
    assert folder_bytes("the report") == folder_bytes("plain")


def test_the_cluster_listens_only_on_loopback(cluster):
    sockets = [line.split() for name in ("tcp", "tcp6") if Path("/proc/net", name).exists()
               for line in Path("/proc/net", name).read_text().splitlines()[1:]]
    for port in cluster.ports:
        addresses = [row[1] for row in sockets if row[3] == "0A" and row[1].endswith(f":{port:04X}")]
        assert addresses and all(address.endswith(f"7F:{port:04X}") for address in addresses)


def test_only_the_failed_shard_runs_again(cluster):
    arguments = "--shards", "3", ETM, "--", *OPTIONS
    held = call(cluster, "--sbatch", "--hold", *arguments)
    assert "still queued" in call(cluster, *arguments, expect=1).stderr
    cluster.ask("scancel", f"{array_job(held)}_2")
    for job in cluster.ask("squeue", "--array", "--states=PD", "-ho", "%i").split():
        cluster.ask("scontrol", "release", job)
    assert cluster.drain()
    assert "shard 2/3" in Path("the report.work/logs/merge.log").read_text()
    assert not folder_bytes("the report")

    assert tasks_run(cluster, *arguments) == [2]
    assert_equals_plain_report(ETM, *OPTIONS)


def test_changed_options_and_files_run_the_shards_again(cluster):
    sharded = "--shards", "2", ETM, "--", *OPTIONS
    assert tasks_run(cluster, *sharded) == [1, 2]
    assert tasks_run(cluster, *sharded) == []
    choice = "--exclude", "*/table.c"
    assert tasks_run(cluster, *sharded, *choice) == [1, 2]
    assert_equals_plain_report(ETM, *OPTIONS, *choice)

    source = Path("my files/src/main.c")
    source.write_text(source.read_text().replace("count", "COUNT"))
    assert tasks_run(cluster, *sharded, *choice) == [1, 2]
    assert_equals_plain_report(ETM, *OPTIONS, *choice)
    assert len(list(Path("the report.work/results").iterdir())) == 2


def test_many_recordings_merge_and_a_bad_one_keeps_the_earlier_report(cluster):
    arguments = "--at-once", "2", ETM, SPE, "--", *OPTIONS
    assert tasks_run(cluster, *arguments) == [1, 2]
    assert_equals_plain_report(ETM, SPE, *OPTIONS)

    Path(SPE).write_text("not a recording")
    assert tasks_run(cluster, *arguments) == []
    assert f"Task 2 failed: {SPE}" in Path("the report.work/logs/merge.log").read_text()
    assert "spe.data" in Path("the report.work/logs/2.log").read_text()
    assert folder_bytes("the report") == folder_bytes("plain")

    shutil.copy(SAMPLE / "spe.data", SPE)
    assert tasks_run(cluster, *arguments) == [2]


def test_gates_judge_only_the_merged_report(cluster):
    """Each shard alone is partial, and would fail --strict."""
    arguments = "--wait", "--shards", "2", ETM, "--", *OPTIONS, "--strict"
    assert Path(ETM).name in call(cluster, *arguments).stdout
    assert_equals_plain_report(ETM, *OPTIONS, "--strict")
    assert not array_job(call(cluster, *arguments, "--fail-under-lines", "100", expect=3))


def test_refusals_submit_and_delete_nothing(cluster):
    before = folder_bytes("my files"), cluster.ask("squeue", "--states=all", "-ho", "%i").split()
    assert "twice" in call(cluster, ETM, f"./{ETM}", expect=2).stderr
    assert "other files" in call(cluster, "--work", "my files", ETM, expect=1).stderr
    assert "refused" in call(cluster, "--sbatch", "--partition=absent", ETM, expect=1).stderr
    assert folder_bytes("my files") == before[0]
    assert set(cluster.ask("squeue", "--states=all", "-ho", "%i").split()) <= set(before[1])


def test_a_long_array_fits_what_slurmctld_takes():
    """These stand-ins only note what is asked: a real cluster would have to run 1,200 tasks."""
    Path("bin").mkdir()
    for name, script in ("squeue", ""), ("sbatch", 'printf "%s\\n" "$@" >>asked; echo 7'):
        Path("bin", name).write_text(f"#!/bin/sh\n{script}\n")
        Path("bin", name).chmod(0o755)
    environment = {"TRACEMILL": str(BIN / "tracemill"), "PATH": f"{Path('bin').resolve()}:{os.environ['PATH']}"}

    def array_after(done):
        for task in done:
            (folder := Path(f"report.work/results/{key}-{task}-of-1200")).mkdir(exist_ok=True)
            for name in "done", "profile.tmr":
                (folder / name).touch()
        run([SCRIPT, "--shards", "1200", "--at-once", "9", ETM], env=environment)
        return re.findall("^--array=(.*)", Path("asked").read_text(), re.M)[-1]

    assert array_after([]) == "1-1200%9"
    key = re.search(r"results/(\w+)-1-of", Path("report.work/plan").read_text())[1]
    assert array_after([1, 3, 600]) == "2-2,4-599,601-1200%9"
    assert array_after(range(5, 1200, 2)) == "2-1200%9"
    done_already = {**environment, "SLURM_ARRAY_TASK_ID": "5"}
    run([SCRIPT, "--run-task", "report.work/plan"], env=done_already)
    assert not Path(f"report.work/results/{key}-5-of-1200/profile.tmr").read_bytes()


@pytest.mark.parametrize("arguments, named", [
    ([], "recording"), (["absent.data"], "absent.data"), (["--shards", "0", ETM], "--shards"),
    ([ETM, "--symfs", "."], "after --"), ([ETM, "--", "--symfs", "absent"], "absent"),
    ([ETM, "--", "--shard=1/2"], "--shard"), ([ETM, "--", SPE], "before --"),
    (["--shards", "2", ETM, "--", "--calls"], "--calls")])
def test_wrong_usage_shows_before_slurm_is_asked(arguments, named):
    Path("empty.conf").touch()
    environment = {"TRACEMILL": str(BIN / "tracemill"), "SLURM_CONF": str(Path("empty.conf").resolve())}
    assert named in run([SCRIPT, *arguments], expect=2, env=environment).stderr
    assert not Path("report.work").exists()
