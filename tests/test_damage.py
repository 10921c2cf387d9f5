"""Every public recording, cut and damaged: no crash, no hang, and no cut file called complete.

DAMAGE_PLACES sets how many cuts and how many damaged copies each gets.
"""
import json
import os
import random
import resource
import shutil
import struct
import subprocess

import pytest

from support import BIN, IS_SANITIZED, RECORDINGS, needs_shared

PLACES = int(os.environ.get("DAMAGE_PLACES", 4))
MEMORY, SECONDS = 2 << 30, 20
AUXTRACE, TRACING_DATA, PIPE_HEADER = 71, 66, 16

FILES = sorted(str(path.relative_to(RECORDINGS)) for path in RECORDINGS.rglob("*")
               if path.is_file() and (path.suffix == ".data" or path.name == "data"))
SNAPSHOTS = sorted(path.parent.name for path in RECORDINGS.glob("snapshots/*/snapshot.ini"))

pytestmark = needs_shared


def files_for(name):
    group = RECORDINGS / name.split("/")[0]
    if group.name == "kernel":
        return ["--symfs", RECORDINGS / "stacks/symfs", "--vmlinux", group / "vmlinux"]
    kallsyms = ["--kallsyms", group / "kallsyms"] if group.name == "stacks" else []
    return ["--symfs", group / "symfs", *kallsyms] if (group / "symfs").is_dir() else []


def verdict(data, options, out):
    """None if the input is refused, which must then say why."""
    def limit():
        if not IS_SANITIZED:  # the sanitizers reserve terabytes
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))

    done = subprocess.run([BIN / "tracemill", "report", data, *options, "-o", out], preexec_fn=limit,
                          capture_output=True, timeout=SECONDS * (10 if IS_SANITIZED else 1), check=False)
    message = done.stderr.decode(errors="replace")
    assert done.returncode in (0, 1), message
    assert not any(word in message for word in (" died (", "out of memory", "Sanitizer", "runtime error")), message
    if done.returncode:
        assert data.name in message
        return None
    return json.loads((out / "summary.json").read_text())["verdict"]


def record_ends(pipe):
    """A pipe states no length, so a cut between two records cannot be seen."""
    at, ends = PIPE_HEADER, set()
    while at + 12 <= len(pipe):
        ends.add(at)
        kind, _, size, payload = struct.unpack_from("<IHHI", pipe, at)
        at += size + (payload if kind in (AUXTRACE, TRACING_DATA) else 0)
    return ends | {at}


def damaged(content, dice):
    content = bytearray(content)
    reach = dice.choice([min(len(content), 4096), len(content)])
    for _ in range(dice.choice([1, 8, 64]) if content else 0):
        content[dice.randrange(reach)] = dice.choice([0, 0xFF, dice.randrange(256)])
    return content


def stand_in(name, folder):
    """The file to write, and the path to give. perf's folders keep their other files."""
    source = RECORDINGS / name
    if source.name != "data":
        return folder / "copy.data", folder / "copy.data"
    (folder / "copy.data").mkdir()
    for other in source.parent.iterdir():
        if other != source:
            (folder / "copy.data" / other.name).symlink_to(other)
    return folder / "copy.data/data", folder / "copy.data"


@pytest.mark.parametrize("name", FILES)
def test_a_cut_recording_is_never_complete(name, tmp_path):
    content, dice = (RECORDINGS / name).read_bytes(), random.Random(name)
    unseen = record_ends(content) if content[8] == PIPE_HEADER else set()
    file, data = stand_in(name, tmp_path)
    for size in [len(content) - 1, *(dice.randrange(len(content)) for _ in range(PLACES - 1))]:
        file.write_bytes(content[:size])
        assert verdict(data, files_for(name), tmp_path / "out") != "complete" or size in unseen, size


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_recording_does_no_harm(name, tmp_path):
    content, dice = (RECORDINGS / name).read_bytes(), random.Random(name)
    file, data = stand_in(name, tmp_path)
    for _ in range(PLACES):
        file.write_bytes(damaged(content, dice))
        verdict(data, files_for(name), tmp_path / "out")


@pytest.mark.parametrize("name", SNAPSHOTS)
def test_a_cut_or_damaged_snapshot_does_no_harm(name, tmp_path):
    dice, folder = random.Random(name), tmp_path / name
    shutil.copytree(RECORDINGS / "snapshots" / name, folder, copy_function=shutil.copyfile)
    files = sorted(path for path in folder.iterdir() if path.suffix in (".ini", ".bin"))
    for turn in range(2 * PLACES):
        file = dice.choice(files)
        content = file.read_bytes()
        file.write_bytes(damaged(content, dice) if turn % 2 else content[:dice.randrange(len(content) + 1)])
        verdict(folder, [], tmp_path / "out")
        file.write_bytes(content)
