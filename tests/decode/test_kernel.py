"""A real kernel's flow: its code from kcore, its names from vmlinux, and doubt without kcore."""
import json
import lzma
import shutil
from collections import Counter

import pytest

from support import (ENGINES, RECORDINGS, export, needs_shared, read_csv, report, tracemill)

KERNEL = RECORDINGS / "kernel"
WITH_KCORE, WITHOUT_KCORE = KERNEL / "etm-kcore/perf.data", KERNEL / "etm-no-kcore/perf.data"
SYMFS = "--symfs", RECORDINGS / "stacks/symfs"
FILES = *SYMFS, "--vmlinux", KERNEL / "vmlinux"
INSTRUCTIONS = 576_857

pytestmark = needs_shared
both_engines = pytest.mark.parametrize("engine", ENGINES)


@pytest.fixture(name="quick_files")
def files_without_lines(vmlinux_without_lines):
    return *SYMFS, "--vmlinux", vmlinux_without_lines


def true_flow():
    return lzma.decompress((KERNEL / "flow.txt.xz").read_bytes()).decode().split()


def stretches(flow):
    """The instructions and exceptions between one gap and the next."""
    result = [[]]
    for row in flow:
        if row["kind"] == "range":
            result[-1] += map(hex, range(int(row["start"], 16), int(row["end"], 16), 4))
        elif row["kind"] == "exception":
            result[-1].append(row["detail"])
        elif row["kind"] == "gap":
            result.append([])
    return result


def messages(summary, kind):
    return " ".join(f"{each['message']} {each['remedy']}"
                    for each in summary["problems"] if each["kind"] == kind)


@both_engines
def test_with_kcore_the_flow_is_exact(engine):
    arguments = WITH_KCORE, *FILES, "--engine", engine
    assert export("instructions", *arguments) == read_csv(KERNEL / "instructions.csv")
    assert sum(stretches(export("flow", *arguments)), []) == true_flow()


def test_the_report_has_kernel_lines_and_exceptions(tmp_path):
    summary = report(tmp_path, WITH_KCORE, *FILES)
    assert summary["verdict"] == "complete"
    assert summary["trace"]["exceptions"] == json.loads((KERNEL / "exceptions.json").read_text())
    assert "kernel/sched/core.c" in (tmp_path / "coverage.info").read_text()


@both_engines
def test_without_kcore_nothing_is_invented(engine, quick_files, tmp_path):
    arguments = WITHOUT_KCORE, *quick_files, "--engine", engine
    summary = report(tmp_path, *arguments)
    assert summary["verdict"] == "partial" and "--kcore" in messages(summary, "contradiction")
    assert summary["trace"]["instructions"] >= 0.7 * INSTRUCTIONS
    truth, at = " ".join(true_flow()), 0
    for stretch in map(" ".join, stretches(export("flow", *arguments))):
        at = truth.index(stretch, at) + len(stretch)


def test_kcore_alone_gives_the_flow_and_names(tmp_path):
    summary = report(tmp_path, WITH_KCORE, *SYMFS)
    assert (summary["verdict"], summary["trace"]["instructions"]) == ("complete", INSTRUCTIONS)
    assert "__schedule" in {function["name"] for function in summary["functions"]}


def test_the_data_file_finds_the_kcore_beside_it(quick_files, tmp_path):
    assert report(tmp_path, WITH_KCORE / "data", *quick_files)["trace"]["instructions"] == INSTRUCTIONS


def test_without_any_kernel_the_program_is_still_reported():
    done = tracemill("export", "instructions", WITHOUT_KCORE, *SYMFS)
    assert "--vmlinux" in done.stderr
    counts = Counter(row["image"] for row in export("instructions", WITHOUT_KCORE, *SYMFS))
    assert counts == {"/opt/wl/kload": 276}


@pytest.mark.parametrize("data", [WITH_KCORE, WITHOUT_KCORE])
def test_a_vmlinux_of_another_build_is_refused_by_name(data, tmp_path):
    recorded = bytes.fromhex("e55baf9821d444641a709282e8043c085a4fce33")
    other = tmp_path / "other-vmlinux"
    other.write_bytes((KERNEL / "vmlinux").read_bytes().replace(recorded, recorded[::-1]))
    summary = report(tmp_path / "out", data, *SYMFS, "--vmlinux", other)
    assert "other-vmlinux" in messages(summary, "wrong-image")
    assert "kernel/sched" not in (tmp_path / "out/coverage.info").read_text()


def another_boot(folder):
    shutil.copyfile(RECORDINGS / "stacks/kallsyms", folder / "kallsyms")


def another_build(folder):
    core = (folder / "kcore").read_bytes()
    (folder / "kcore").write_bytes(core[:4096] + core[4160:] + bytes(64))


def cut_short(folder):
    (folder / "kcore").write_bytes((folder / "kcore").read_bytes()[:2000])


@pytest.mark.parametrize("spoil", [another_boot, another_build, cut_short])
def test_a_wrong_kcore_is_refused_by_name(spoil, quick_files, tmp_path):
    data = tmp_path / "perf.data"
    (data / "kcore_dir").mkdir(parents=True)
    for name in ("data", "kcore_dir/kcore", "kcore_dir/kallsyms"):
        shutil.copyfile(WITH_KCORE / name, data / name)
    spoil(data / "kcore_dir")
    summary = report(tmp_path / "out", data, *quick_files)
    assert "kcore_dir/kcore was not used" in messages(summary, "wrong-image")
    assert 0.7 * INSTRUCTIONS <= summary["trace"]["instructions"] < INSTRUCTIONS
