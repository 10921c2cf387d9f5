"""Where a recording was made, its files need no flags; but only those that ran are used."""
import os
import re
import shutil
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest

from file_inputs import Samples, leaves, said
from support import report, run, tracemill
from synth import Mapping, random_program

DAY = 24 * 3600


def local_run(folder, is_local=True, suffix=""):
    program = random_program(1, str(folder / "app"))
    path = program.install(Path("/"))
    recording = Samples(is_local)
    recording.comm(100, "app", is_exec=True)
    recording.map_file(100, program.mapping._replace(path=f"{path}{suffix}"), path.stat().st_dev, path.stat().st_ino)
    recording.sample(100, program.functions[3].start, 5)
    return path, recording.write(folder / "perf.data")


@pytest.mark.parametrize("suffix", ["", " (deleted)"])
def test_an_unchanged_file_is_used_and_unverified(suffix, tmp_path):
    _, data = local_run(tmp_path, suffix=suffix)
    summary = report(tmp_path / "out", data, "--strict")
    assert [(image["status"], image.get("build_id")) for image in summary["images"]] == [("unverified", None)]
    assert leaves("-", stdin=data.read_bytes()) == {"function_3": 5}


def test_another_machines_recording_does_not_use_it(tmp_path):
    _, data = local_run(tmp_path, is_local=False)
    assert "no build ID" in said(report(tmp_path / "out", data), "missing-image")
    assert leaves(data, "--symfs", "/") == {"function_3": 5}


@pytest.mark.parametrize("how", ["in place", "in place, with its old date", "replaced"])
def test_a_file_that_changed_is_not_used(how, tmp_path):
    path, data = local_run(tmp_path)
    before = path.stat()
    time.sleep(0.02)
    target = tmp_path / "new" if how == "replaced" else path
    target.write_bytes(random_program(2).elf)
    target.replace(path)
    if how != "in place":
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    if how == "replaced":
        data.touch()
    assert not any(name.startswith("function_") for name in leaves(data))
    assert "has changed" in said(report(tmp_path / "out", data), "missing-image")


def test_of_two_files_at_one_path_only_the_one_that_is_here_has_names(tmp_path):
    program = random_program(1, str(tmp_path / "app"))
    status = program.install(Path("/")).stat()
    for is_local, named in (True, 5), (False, 0):
        recording = Samples(is_local)
        recording.file.build_ids[program.mapping.path] = program.mapping.build_id
        for pid, inode, count in (100, status.st_ino, 5), (200, status.st_ino + 1, 7):
            recording.comm(pid, "app", is_exec=True)
            recording.map_file(pid, program.mapping, status.st_dev, inode)
            recording.sample(pid, program.functions[3].start, count)
        data = recording.write(tmp_path / "perf.data")
        assert leaves(data, "--symfs", "/")["function_3"] == named
        assert "--buildid-mmap" in said(report(tmp_path / "out", data, "--symfs", "/"), "missing-image")


def test_a_perf_map_is_used_if_that_process_wrote_it(tmp_path):
    pid = os.getpid()  # so that the name in /tmp is no other process's
    recording, path = Samples(is_local=True), Path(f"/tmp/perf-{pid}.map")
    recording.time = time.monotonic_ns()
    recording.start_process(pid, "vm", [Mapping("//anon", 0x7000_0000, 0x1000)])
    recording.sample(pid, 0x7000_0010, 3)
    try:
        path.write_text("70000000 40 compiled\n")
        data = recording.write(tmp_path / "perf.data")
        assert leaves(data) == {"compiled": 3}
        os.utime(path, (time.time() - DAY,) * 2)
        assert "compiled" not in leaves(data)
    finally:
        path.unlink()


def test_this_boots_kallsyms_names_the_kernel(tmp_path):
    lines = [line.split() for line in Path("/proc/kallsyms").read_text().splitlines()]
    addresses = {fields[2]: int(fields[0], 16) for fields in lines}
    if not addresses.get("_stext") or "schedule" not in addresses:
        pytest.skip("the kernel hides its addresses")
    for slide, is_named in (0, True), (0x200000, False):
        recording, start = Samples(is_local=True), addresses["_stext"] + slide
        recording.mmap(-1, Mapping("[kernel.kallsyms]_stext", start, 1 << 26, start))
        recording.comm(100, "app")
        recording.sample(100, addresses["schedule"] + slide + 4, 2)
        counts = leaves(recording.write(tmp_path / "perf.data"), env={"HOME": str(tmp_path)})
        has_vmlinux = any(Path("/usr/lib/debug").glob("**/vmlinux*"))
        assert any(name.startswith("schedule") for name in counts) == (is_named or has_vmlinux)


SOURCE = """
#include <stdlib.h>
#include <time.h>
static volatile long sink;
__attribute__((noinline)) static int compare(const void *a, const void *b) { return *(int *)a - *(int *)b; }
__attribute__((noinline)) void spin(void) { for (int i = 0; i < 100000; i++) sink += i; }
int main(void) {
    static int numbers[2000];
    while (clock() < CLOCKS_PER_SEC / 5) {
        for (int i = 0; i < 2000; i++) numbers[i] = rand() % 999;
        qsort(numbers, 2000, sizeof *numbers, compare);
        spin();
    }
}
"""


def test_a_compressed_recording_of_a_local_program_names_what_perf_names(tmp_path):
    program, data, home = tmp_path / "app", tmp_path / "perf.data", {"HOME": str(tmp_path)}
    run(["cc", "-O1", "-g", "-fno-omit-frame-pointer", "-xc", "-", "-o", program], stdin=SOURCE.encode())
    if not shutil.which("perf") or subprocess.run(
            ["perf", "record", "-e", "cpu-clock", "-g", "-z", "-o", data, program],
            capture_output=True, env={**os.environ, **home}, check=False).returncode:
        pytest.skip("perf cannot record here")
    script = run(["perf", "script", "-f", "-G", "-F", "ip,sym,dso", "-i", data], env=home).stdout
    theirs = Counter(re.findall(r"^ *\w+ (\S+) \((.*)\)$", script, re.M))
    ours = leaves(data, "--no-inline", env=home)
    own = {name: count for (name, image), count in theirs.items() if image == str(program) and "@" not in name}
    assert {"spin", "compare"} <= own.keys() and own == {name: ours[name] for name in own}
    unnamed = sum(count for (name, _), count in theirs.items() if name == "[unknown]")
    assert sum(count for name, count in ours.items() if re.match(r"\[|.*\+0x", name)) <= unnamed
    tracemill("pack", data, env=home)
    program.unlink()
    assert leaves(data, "--no-inline", env=home) == ours
