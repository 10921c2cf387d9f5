"""Every public recording, cut and damaged: no crash, no hang, and no cut file called complete."""
import shutil
from random import Random

import pytest

from damage import check_cuts, check_damage, check_files
from support import RECORDINGS, needs_shared

FILES = sorted(str(path.relative_to(RECORDINGS)) for path in RECORDINGS.rglob("*")
               if path.is_file() and (path.suffix == ".data" or path.name == "data"))
SNAPSHOTS = sorted(path.parent.name for path in RECORDINGS.glob("snapshots/*/snapshot.ini"))

pytestmark = needs_shared


def files_for(name, vmlinux):
    group = RECORDINGS / name.split("/")[0]
    if group.name == "kernel":
        return ["--symfs", RECORDINGS / "stacks/symfs", "--vmlinux", vmlinux]
    kallsyms = ["--kallsyms", group / "kallsyms"] if group.name == "stacks" else []
    return ["--symfs", group / "symfs", *kallsyms] if (group / "symfs").is_dir() else []


@pytest.mark.parametrize("name", FILES)
def test_a_cut_recording_is_never_complete(name, vmlinux_without_lines, tmp_path):
    check_cuts(RECORDINGS / name, files_for(name, vmlinux_without_lines), Random(name), tmp_path)


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_recording_does_no_harm(name, vmlinux_without_lines, tmp_path):
    check_damage(RECORDINGS / name, files_for(name, vmlinux_without_lines), Random(name), tmp_path)


@pytest.mark.parametrize("name", SNAPSHOTS)
def test_a_cut_or_damaged_snapshot_does_no_harm(name, tmp_path):
    folder = shutil.copytree(RECORDINGS / "snapshots" / name, tmp_path / name, copy_function=shutil.copyfile)
    files = sorted(path for path in folder.iterdir() if path.suffix in (".ini", ".bin"))
    check_files(files, folder, [], Random(name), tmp_path / "out")
