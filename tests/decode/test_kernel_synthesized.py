"""Trace of a synthesized kernel that was moved and patched at boot. The true flow is known."""
import re
import shutil
from collections import Counter

import pytest

from kernel_inputs import System
from support import ENGINES, export, problem_kinds, report, tracemill
from synth import (Etm, Kernel, Trap, TrapKind, branch_counts, exports, instruction_counts,
                   instruction_order, instruction_total)
from synth.kernel import SOURCE

KERNEL = "[kernel.kallsyms]"
both_engines = pytest.mark.parametrize("engine", ENGINES)


@pytest.fixture(scope="module", name="system")
def recorded_system(tmp_path_factory):
    return System(tmp_path_factory.mktemp("kernel"))


def kernel_counts(system):
    return Counter({address: count for (image, address), count
                    in instruction_counts(system.flow, system.mappings).items() if image == KERNEL})


def messages(summary, kind):
    return " ".join(f"{each['message']} {each['remedy']}"
                    for each in summary["problems"] if each["kind"] == kind)


@both_engines
@pytest.mark.parametrize("seed, etm", enumerate([
    Etm(), Etm(ete=True, variety=1), Etm(return_stack=True, sync_every=64, timestamp_every=50)], 1))
def test_with_kcore_the_flow_is_exact(seed, etm, engine, tmp_path):
    system = System(tmp_path, seed, etm)
    arguments = system.with_kcore, *system.files, "--engine", engine, "--strict"
    assert exports.order(export("flow", *arguments)) == instruction_order(system.flow)
    assert exports.instructions(export("instructions", *arguments)) == instruction_counts(
        system.flow, system.mappings)
    assert exports.branches(export("branches", *arguments)) == branch_counts(system.flow, system.mappings)


def test_the_report_has_lines_exceptions_and_patched_words(system, tmp_path):
    summary, counts = report(tmp_path, system.with_kcore, *system.files), kernel_counts(system)
    assert summary["verdict"] == "complete"

    [record] = [part for part in (tmp_path / "coverage.info").read_text().split("SF:") if SOURCE in part]
    lines = {int(line): int(count) for line, count in re.findall(r"^DA:(\d+),(\d+)", record, re.M)}
    assert lines == {line: counts[address] for address, line in system.kernel.lines.items()}

    traps = Counter(step.kind for step in system.flow if isinstance(step, Trap))
    assert sum(summary["trace"]["exceptions"].values()) == traps.total()
    for kind in TrapKind.SVC, TrapKind.IRQ, TrapKind.FIQ:
        assert summary["trace"]["exceptions"][kind.name.lower()] == traps[kind] > 0

    kernel = system.kernel
    assert all(any(map(counts.get, sites)) for sites in (kernel.keys, kernel.alternatives))
    assert sorted((int(site["was_word"], 16), int(site["is_word"], 16), site["count"])
                  for site in summary["patched_sites"]) == sorted(
        (word, kernel.program.word_at(address + kernel.slide), counts[address])
        for address, word in kernel.patched.items() if counts[address])


@pytest.mark.parametrize("name", ["", "data"], ids=["folder", "file"])
def test_kcore_alone_gives_the_flow_and_names(system, name, tmp_path):
    summary = report(tmp_path, system.with_kcore / name, *system.symfs)
    assert (summary["verdict"], summary["trace"]["instructions"]) == ("complete", instruction_total(system.flow))
    counts, kernel = kernel_counts(system), system.kernel
    executed = {row["name"]: row["executed"] for row in summary["functions"] if row["image"] == KERNEL}
    for number, function in enumerate(kernel.program.functions[1:], 1):  # the first is also _stext
        assert executed[f"function_{number}"] == sum(counts[address - kernel.slide] for address in function)


@both_engines
def test_without_kcore_the_flow_stops_at_patched_words(system, engine, tmp_path):
    arguments = system.without_kcore, *system.files, "--engine", engine
    summary = report(tmp_path, *arguments)
    assert summary["verdict"] == "partial" and "--kcore" in messages(summary, "contradiction")
    assert summary["trace"]["instructions"] > instruction_total(system.flow) / 2
    decoded, truth = exports.order(export("flow", *arguments)), iter(instruction_order(system.flow))
    assert all(instruction in truth for instruction in decoded)  # in order, and none invented
    assert not {address - system.kernel.slide for _, address in decoded} & system.kernel.patched.keys()


@both_engines
def test_without_any_kernel_the_program_is_still_exact(system, engine):
    arguments = system.without_kcore, *system.symfs, "--engine", engine
    assert "--vmlinux" in tracemill("export", "instructions", *arguments).stderr
    assert exports.instructions(export("instructions", *arguments)) == instruction_counts(
        system.flow, [system.program.mapping])


def test_a_vmlinux_of_another_build_is_refused_by_name(system, tmp_path):
    other = Kernel(2, tmp_path / "other-vmlinux")
    summary = report(tmp_path / "out", system.with_kcore, *system.symfs, "--vmlinux", other.vmlinux)
    assert "other-vmlinux" in messages(summary, "wrong-image")
    assert summary["trace"]["instructions"] == instruction_total(system.flow)
    assert SOURCE not in (tmp_path / "out/coverage.info").read_text()


@pytest.mark.parametrize("target, kinds", [("../kept", set()), ("../gone", {"wrong-image", "missing-image"})])
def test_a_link_that_became_a_file_still_leads_to_kcore(system, target, kinds, tmp_path):
    data = shutil.copytree(system.with_kcore, tmp_path / "perf.data")
    (data / "kcore_dir").rename(tmp_path / "kept")
    (data / "kcore_dir").write_text(target)
    problems = report(tmp_path / "out", data, *system.symfs)["problems"]
    assert {each["kind"] for each in problems if each["severity"] == "loss"} == kinds


def another_boot(folder):
    (folder / "kallsyms").write_text(Kernel(1, folder.parent.parent / "moved", slide=1 << 21).kallsyms())


def another_build(folder):
    core = (folder / "kcore").read_bytes()
    (folder / "kcore").write_bytes(core[:4096] + bytes(byte ^ 1 for byte in core[4096:]))


def cut_short(folder):
    (folder / "kcore").write_bytes((folder / "kcore").read_bytes()[:2000])


@pytest.mark.parametrize("spoil", [another_boot, another_build, cut_short])
def test_a_wrong_kcore_is_refused_by_name_and_counts_as_none(system, spoil, tmp_path):
    data = shutil.copytree(system.with_kcore, tmp_path / "perf.data")
    spoil(data / "kcore_dir")
    summary = report(tmp_path / "out", data, *system.files)
    assert "kcore_dir/kcore was not used" in messages(summary, "wrong-image")
    assert "contradiction" in problem_kinds(summary)
    counts = exports.instructions(export("instructions", data, *system.files))
    assert counts < instruction_counts(system.flow, system.mappings)
    assert counts == exports.instructions(export("instructions", system.without_kcore, *system.files))
