"""Recordings as CI hands them over: compressed, in archives and in folders. And the names of runs."""
import bz2
import gzip
import json
import lzma
import os
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pytest

from support import BIN, SAMPLE, folder_bytes, report, run, tracemill

ETM, SYMFS = SAMPLE / "etm.data", ("--symfs", SAMPLE / "symfs")


def instructions(*inputs, **how):
    return tracemill("export", "instructions", *inputs, *SYMFS, **how).stdout


def runs(*inputs):
    stream = run([BIN / "tracemill-extract", *inputs], text=False).stdout
    records = map(json.loads, tracemill("dump", "-", stdin=stream).stdout.splitlines())
    return [(record["run"], record["id"]) for record in records if record["type"] == "recording"]


def place(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ETM, folder / name)
    return [folder / name for name in names]


def as_tar(path, folder):
    with tarfile.open(path, "w:gz") as archive:
        archive.add(folder, ".")
    return path


def as_zip(path, folder):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in folder_bytes(folder).items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress,
                                  lambda data: run(["zstd"], stdin=data, text=False).stdout])
def test_a_compressed_recording_is_the_recording(pack, tmp_path):
    (tmp_path / "packed").write_bytes(packed := pack(ETM.read_bytes()))
    assert instructions(tmp_path / "packed") == instructions("-", stdin=packed) == instructions(ETM)


@pytest.mark.parametrize("pack", [as_tar, as_zip, lambda path, folder: folder])
def test_an_archive_or_folder_is_all_its_recordings(pack, tmp_path):
    place(tmp_path / "in", "a.data", "b/perf.data", "perf.data.old", "odd-name")
    (tmp_path / "in/c.data.gz").write_bytes(gzip.compress(ETM.read_bytes()))
    (tmp_path / "in/._a.data").write_bytes(bytes(100))
    (tmp_path / "in/test.log").write_text("passed")
    packed = pack(tmp_path / "packed", tmp_path / "in")
    assert instructions(packed) == instructions(*[ETM] * 4)
    assert sorted(name for name, _ in runs(packed)) == ["a", "b", "c", "odd-name"]


@pytest.mark.parametrize("pack", [as_tar, as_zip, lambda path, folder: folder])
def test_a_report_folder_is_its_profile(pack, tmp_path):
    first = report(tmp_path / "first", ETM, *SYMFS)
    shutil.copy(tmp_path / "first/profile.tmr", tmp_path / "first/baseline.tmr")
    assert report(tmp_path / "again", pack(tmp_path / "packed", tmp_path / "first"))["trace"] == first["trace"]


def test_a_report_without_its_dot_files_is_baseline_and_output_at_once(tmp_path):
    before = report(tmp_path, ETM, *SYMFS)["trace"]["instructions"]
    (tmp_path / ".tracemill-files").unlink()
    totals = report(tmp_path, ETM, ETM, *SYMFS, "--baseline", tmp_path)["comparison"]["totals"]
    assert [total["before"] for total in totals if total["metric"] == "instructions"] == [before]


@pytest.mark.parametrize("name, cause", [("readme", "no recording"), ("perf.data/data", "unpack it first"),
                                         ("empty.data", "is empty")])
def test_an_archive_that_cannot_serve_says_why(name, cause, tmp_path):
    (tmp_path / "in" / name).parent.mkdir(parents=True)
    (tmp_path / "in" / name).touch()
    assert cause in tracemill("info", as_tar(tmp_path / "in.tgz", tmp_path / "in"), expect=1).stderr


def test_what_unpacks_hugely_is_refused_with_the_limit(tmp_path):
    (tmp_path / "zeros").write_bytes(run(["zstd"], stdin=b"PERFILE2" + bytes(80 << 20), text=False).stdout)
    assert "limit of 1000 times" in tracemill("info", tmp_path / "zeros", expect=1).stderr


def test_a_scratch_file_that_cannot_be_written_is_no_loss_of_trace(tmp_path):
    (tmp_path / "packed").write_bytes(gzip.compress(ETM.read_bytes()))
    assert "TMPDIR" in tracemill("info", tmp_path / "packed", env={"TMPDIR": "/absent"}, expect=1).stderr


@pytest.mark.parametrize("night", ["monday", "2030-01-02"])
def test_a_path_names_its_run_alike_on_every_night(night, tmp_path):
    paths = place(tmp_path / night, "print.data", "minify/perf.data", "unit/parse.data", "fuzz/parse.data")
    listed = runs(*paths)
    assert [name for name, _ in listed] == ["print", "minify", "unit/parse", "fuzz/parse"]
    assert len({identity for _, identity in listed}) == 4
    assert sorted(name for name, _ in runs(tmp_path / night)) == sorted(name for name, _ in listed)


def test_run_names_a_file_a_folder_or_a_stored_profile(tmp_path):
    place(tmp_path / "in", "one.data", "two.data")
    report(tmp_path / "out", ETM, *SYMFS)
    listed = runs("--run", f"a b={ETM}", f"--run=many={tmp_path / 'in'}", "--run", f"old={tmp_path / 'out'}")
    assert [name for name, _ in listed] == ["a b", "many", "many", "old"]


def test_a_recording_that_shrinks_is_named(tmp_path):
    """Decode maps the recording at its first fragment, and reads it when the stream has ended."""
    data, = place(tmp_path, "shrinks.data")
    stream = run([BIN / "tracemill-extract", "--by-reference", data], text=False).stdout
    with subprocess.Popen([BIN / "tracemill-decode", *SYMFS], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE) as decode:
        decode.stdin.write(stream)
        decode.stdin.flush()
        while decode.poll() is None and str(data) not in Path(f"/proc/{decode.pid}/maps").read_text():
            os.sched_yield()
        os.truncate(data, 0)
        said = decode.communicate()[1].decode()
    assert decode.returncode == 1 and f"{data}: shrank" in said
