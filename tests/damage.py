"""Ways to cut and damage a recording, and what a report on the result must never do.

DAMAGE_PLACES sets how many cuts and how many damaged copies each recording gets.
"""
import json
import os
import resource
import struct
import subprocess

from support import BIN, IS_SANITIZED

PLACES = int(os.environ.get("DAMAGE_PLACES", 4))
MEMORY, SECONDS = 2 << 30, 20
AUXTRACE, TRACING_DATA, PIPE_HEADER = 71, 66, 16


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


def stand_in(source, folder):
    """The file to write, and the path to give. perf's folders keep their other files."""
    if source.name != "data":
        return folder / "copy.data", folder / "copy.data"
    (folder / "copy.data").mkdir()
    for other in source.parent.iterdir():
        if other != source:
            (folder / "copy.data" / other.name).symlink_to(other)
    return folder / "copy.data/data", folder / "copy.data"


def check_cuts(source, options, dice, folder):
    content = source.read_bytes()
    unseen = record_ends(content) if content[8] == PIPE_HEADER else set()
    file, data = stand_in(source, folder)
    for size in [len(content) - 1, *(dice.randrange(len(content)) for _ in range(PLACES - 1))]:
        file.write_bytes(content[:size])
        assert verdict(data, options, folder / "out") != "complete" or size in unseen, size


def check_damage(source, options, dice, folder):
    content = source.read_bytes()
    file, data = stand_in(source, folder)
    for _ in range(PLACES):
        file.write_bytes(damaged(content, dice))
        verdict(data, options, folder / "out")


def check_files(files, data, options, dice, out):
    """Cuts or damages one of the `files` at a time, and puts it back."""
    for turn in range(2 * PLACES):
        file = dice.choice(files)
        content = file.read_bytes()
        file.write_bytes(damaged(content, dice) if turn % 2 else content[:dice.randrange(len(content) + 1)])
        verdict(data, options, out)
        file.write_bytes(content)
