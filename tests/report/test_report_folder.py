"""Nothing that the user had is lost when a report is written, or fails to be."""
import os
import resource
import shutil
import signal
import subprocess

import pytest
from report_inputs import DECODED, every_topic, profile, report_stage, small_program, stream
from support import BIN, IS_SANITIZED, folder_bytes, run, tracemill


def state(folder):
    return folder_bytes(folder), sorted(path.relative_to(folder) for path in folder.rglob("*"))


@pytest.fixture(name="out")
def earlier_report(tmp_path):
    report_stage(profile(small_program("earlier")), "-o", tmp_path / "out")
    return tmp_path / "out"


@pytest.fixture(name="later")
def later_profile(tmp_path):
    (tmp_path / "later.tmr").write_bytes(profile(small_program("later")))
    return tmp_path / "later.tmr"


def fresh_state(stored):
    report_stage(None, stored, "-o", stored.with_suffix("") / "deep")
    return state(stored.with_suffix("") / "deep")


def test_stale_pages_go_and_foreign_files_stay(out, later):
    foreign = {"notes.txt": b"mine", "functions/mine.html": b"mine too"}
    for name, content in foreign.items():
        (out / name).write_bytes(content)
    report_stage(None, later, "-o", out)
    assert folder_bytes(out) == {**fresh_state(later)[0], **foreign}


@pytest.mark.parametrize("name", ["index.html", "functions"])
def test_a_foreign_file_in_the_way_stops_the_report(tmp_path, later, name):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / name).write_text("mine")
    before = state(tmp_path / "site")
    assert name in report_stage(None, later, "-o", tmp_path / "site", expect=1).stderr
    assert state(tmp_path / "site") == before


def test_neither_a_link_nor_the_manifest_leads_outside(tmp_path, out, later):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/kept").write_text("kept")
    (out / "link").symlink_to(tmp_path / "outside")
    with open(out / ".tracemill-files", "a") as manifest:
        manifest.write(f"../outside/kept\nlink/kept\n{tmp_path}/outside/kept\n")
    report_stage(None, later, "-o", out)
    (out / "files").rename(out / "moved")
    (out / "files").symlink_to(tmp_path / "outside")
    report_stage(None, later, "-o", out, expect=1)
    assert folder_bytes(tmp_path / "outside") == {"kept": b"kept"}


def test_bad_input_leaves_the_earlier_report_whole(tmp_path, out, later):
    before, good = state(out), later.read_bytes()
    for data in [b"", good[:-5], good + good, profile([]), stream(DECODED, small_program())]:
        assert report_stage(data, "-o", out, expect=1).stderr
    (tmp_path / "junk").write_text("not a recording")
    tracemill("report", tmp_path / "junk", "-o", out, expect=1)
    assert state(out) == before


@pytest.mark.parametrize("limit", [0, 2000, 12000])
def test_a_failed_write_leaves_the_earlier_report_whole(out, later, limit):
    before = state(out)
    done = subprocess.run(
        [BIN / "tracemill-report", later, "-o", out], capture_output=True, check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert done.returncode == 1 and b"cannot write" in done.stderr
    assert state(out) == before


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
@pytest.mark.parametrize("name", [".", "images"])
def test_a_read_only_folder_is_left_whole(out, later, name):
    before = state(out)
    (out / name).chmod(0o555)
    assert "Permission denied" in report_stage(None, later, "-o", out, expect=1).stderr
    (out / name).chmod(0o755)
    assert state(out) == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_the_earlier_report_whole(tmp_path, out, later, number):
    before = state(out)
    # This stands in for gnuplot, which starts while the new report is being drafted.
    (tmp_path / "gnuplot").write_text(f"#!/bin/sh\nkill -{int(number)} $PPID\n")
    (tmp_path / "gnuplot").chmod(0o755)
    done = subprocess.run([BIN / "tracemill-report", later, "-o", out], env={"PATH": str(tmp_path)},
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
                          check=False)
    assert done.returncode == -number
    assert before[0].items() <= folder_bytes(out).items()
    assert number == signal.SIGKILL or state(out) == before
    report_stage(None, later, "-o", out)
    assert state(out) == fresh_state(later)


def test_jobs_that_share_a_folder_leave_one_whole_report(tmp_path):
    inputs = [tmp_path / f"{number}.tmr" for number in range(6)]
    for path in inputs:
        path.write_bytes(profile(small_program(f"job{path.stem}")))
    jobs = [subprocess.Popen([BIN / "tracemill-report", path, "--quiet", "-o", tmp_path / "out"])
            for path in inputs]
    assert [job.wait(120) for job in jobs] == [0] * len(jobs)
    assert state(tmp_path / "out") in [fresh_state(path) for path in inputs]


def test_a_report_that_lost_its_dot_files_is_still_replaced(out, later):
    (out / ".tracemill-files").unlink()
    (out / "functions/mine.html").write_text("mine")
    report_stage(None, later, "-o", out)
    assert (out / "functions/mine.html").read_text() == "mine"
    (out / "functions/mine.html").unlink()
    assert state(out) == fresh_state(later)


def test_nor_does_it_keep_the_pages_and_plots_that_the_next_one_lacks(tmp_path, later):
    out = tmp_path / "out"
    report_stage(profile(every_topic(b"name")), "-o", out)
    (out / ".tracemill-files").unlink()
    report_stage(None, later, "-o", out)
    assert state(out) == fresh_state(later)


@pytest.mark.skipif(not shutil.which("strace") or IS_SANITIZED, reason="needs strace, and no leak checker")
@pytest.mark.parametrize("turn", [2, 3, 5])
def test_a_failure_while_files_move_brings_the_earlier_report_back(out, later, turn):
    before = folder_bytes(out)
    run(["strace", "-o", "/dev/null", "-e", f"inject=/^renameat:error=EIO:when={turn}", BIN / "tracemill-report",
         later, "-o", out], expect=1)
    after = folder_bytes(out)
    del before[".tracemill-files"], after[".tracemill-files"]
    assert after == before
