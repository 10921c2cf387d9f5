"""A file that is there is used, or refused with its true cause."""
import bz2
import gzip
import io
import lzma
import os
import tarfile

import pytest

from file_inputs import Samples, leaves, said
from kernel_inputs import System
from programs import RECORDED_AS, Demo, binutils, build
from support import BIN, IS_SANITIZED, export, report, run, tracemill
from synth import (Etm, Mapping, Recording, exports, instruction_counts, random_flow,
                   random_program)

# Root reads any file unless it gives that up.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
HIGH = 0xFFFF_8000_0000  # no 32-bit process has it


@pytest.fixture(scope="module", name="system")
def recorded_system(tmp_path_factory):
    return System(tmp_path_factory.mktemp("kernel"), steps=200)


@pytest.fixture(scope="module", name="stripped")
def run_of_a_stripped_program(tmp_path_factory):
    program = build(tmp_path_factory.mktemp("stripped"))
    debug = program.with_suffix(".debug")
    binutils("objcopy", "--only-keep-debug", program, debug)
    binutils("objcopy", "--strip-debug", f"--add-gnu-debuglink={debug}", program)
    return Demo(program), debug.read_bytes()


def warnings(*arguments, prefix=()):
    """What a strict export says as it fails."""
    return run([*prefix, BIN / "tracemill", "query", *arguments, "--by", "image", "--strict"], expect=4).stderr


def test_a_compressed_vmlinux_is_used(system, tmp_path):
    (tmp_path / "vmlinux.gz").write_bytes(gzip.compress(system.kernel.vmlinux.read_bytes()))
    plain, packed = (tracemill("export", "lcov", system.with_kcore, *system.symfs, "--strict", "--vmlinux", path).stdout
                     for path in (system.kernel.vmlinux, tmp_path / "vmlinux.gz"))
    assert packed == plain and "kernel/core.c" in packed


@pytest.mark.parametrize("change, cause", [
    (lambda whole: b"MZ" + whole, "is not an ELF file"),
    (lambda whole: whole[:-100], "cut short"),
    (lambda whole: gzip.compress(whole)[:-100], "cannot be unpacked"),
    (lambda whole: b"", "is empty")])
def test_a_vmlinux_that_is_not_used_says_why_though_kcore_has_the_code(system, change, cause, tmp_path):
    (tmp_path / "vmlinux").write_bytes(change(system.kernel.vmlinux.read_bytes()))
    assert cause in warnings(system.with_kcore, *system.symfs, "--vmlinux", tmp_path / "vmlinux")


@pytest.mark.skipif(IS_SANITIZED, reason="the sanitizers need more address space")
def test_a_vmlinux_that_is_too_large_to_map(system, tmp_path):
    with open(tmp_path / "vmlinux", "wb") as file:
        file.write(system.kernel.vmlinux.read_bytes())
        file.truncate(16 << 30)
    assert "too large to map" in warnings(system.with_kcore, *system.symfs, "--vmlinux", file.name, "--jobs", 1,
                                          prefix=["prlimit", f"--as={4 << 30}"])


def test_kernel_files_for_a_recording_without_the_kernel_are_noted(system, stripped, tmp_path):
    demo, _ = stripped
    summary = report(tmp_path, demo.data, "--symfs", demo.symfs, "--vmlinux", system.kernel.vmlinux)
    assert "--vmlinux" in said(summary, "unused-file")


def test_files_that_nothing_needed_are_named_too(system, tmp_path):
    (tmp_path / "page").write_text("<html>Sign in</html>")
    summary = report(tmp_path / "out", system.with_kcore, *system.symfs, "--vmlinux", system.kernel.vmlinux,
                     "--kallsyms", tmp_path / "page", "--archive", tmp_path / "page")
    assert "has its own" in said(summary, "unused-file") and "page could not be read" in said(summary, "damaged-archive")


@pytest.mark.parametrize("change, cause", [
    (gzip.compress, None), (lambda whole: whole, "Permission denied"),
    (lambda whole: whole[:len(whole) // 2], "cut short"), (lambda whole: b"<html>", "not an ELF file"),
    (lambda whole: whole.replace(whole[whole.index(b"GNU\0"):][:24], b"GNU\0" + bytes(20)), "of another build")])
def test_a_debug_file_is_used_or_refused(stripped, change, cause, tmp_path):
    demo, debug = stripped
    path = tmp_path / f"{RECORDED_AS[1:]}.debug"
    path.parent.mkdir(parents=True)
    path.write_bytes(change(debug))
    path.chmod(0 if cause == "Permission denied" else 0o644)
    arguments = demo.data, "--symfs", demo.symfs, "--symfs", tmp_path
    if cause:
        assert cause in warnings(*arguments, prefix=UNPRIVILEGED)
    else:
        assert "demo.c" in tracemill("export", "lcov", *arguments, "--strict").stdout


def program_samples(folder, path="/bin/app", has_id=True):
    program, recording = random_program(1, path, start=HIGH + 0x1000, bias=HIGH), Samples()
    recording.start_process(100, "app", [program.mapping._replace(build_id=program.mapping.build_id * has_id)])
    recording.sample(100, program.functions[2].start, 4)
    return program, recording.write(folder / "perf.data")


@pytest.mark.parametrize("content, mode, cause", [
    (b"#!/bin/sh\n", 0o644, "is not an ELF file"), (b"\x7fELF", 0, "Permission denied")])
def test_an_image_that_is_there_is_not_called_missing(content, mode, cause, tmp_path):
    program, data = program_samples(tmp_path)
    path = program.install(tmp_path)
    path.write_bytes(content)
    path.chmod(mode)
    for text in (warnings(data, "--symfs", tmp_path, prefix=UNPRIVILEGED),
                 run([*UNPRIVILEGED, BIN / "tracemill", "info", data, "--symfs", tmp_path]).stdout):
        assert cause in text and "was not found" not in text


def test_a_deleted_file_is_tried_under_its_old_name(tmp_path):
    program, data = program_samples(tmp_path, "/bin/app (deleted)")
    program.install(tmp_path).rename(tmp_path / "bin/app")
    assert leaves(data, "--symfs", tmp_path, "--strict") == {"function_2": 4}


def test_the_only_cached_vdso_stands_for_one_without_a_build_id(tmp_path):
    vdso, data = program_samples(tmp_path, "[vdso]", has_id=False)
    for program, status in (vdso, "unverified"), (random_program(2), "missing"):
        name = program.mapping.build_id.hex()
        folder = tmp_path / "[cache]/.build-id" / name[:2] / name[2:]
        folder.mkdir(parents=True)
        (folder / "vdso").write_bytes(program.elf)
        summary = report(tmp_path / status, data, "--buildid-dir", tmp_path / "[cache]")
        assert [image["status"] for image in summary["images"]] == [status]
        assert ("function_2" in [row.get("name") for row in summary["functions"]]) == (program is vdso)


@pytest.mark.parametrize("encode, cause", [
    (gzip.compress, None), (lzma.compress, None), (bz2.compress, None),
    (lambda text: text.decode().encode("utf-16"), None),
    (lambda text: text.decode().encode("utf-16-le"), "UTF-16"),
    (lambda text: b"".join(b"0" * 16 + line[16:] for line in text.splitlines(True)), "only zeros"),
    (lambda text: b"Permission denied\n", "no line of the form")])
def test_kallsyms_is_used_or_refused(system, encode, cause, tmp_path):
    recording = Samples()
    recording.mmap(-1, system.kernel.mapping)
    recording.sample(100, system.kernel.program.functions[2].start, 3)
    (tmp_path / "kallsyms").write_bytes(encode(system.kernel.kallsyms().encode()))
    arguments = recording.write(tmp_path / "perf.data"), "--kallsyms", tmp_path / "kallsyms"
    if cause:
        text = warnings(*arguments)
        assert cause in text and "not found" not in text
    else:
        assert [name.split("_[")[0] for name in leaves(*arguments, "--strict")] == ["function_2"]


@pytest.mark.parametrize("text, cause", [
    ("0x7000 0x40 a name \r\n".encode("utf-16"), None), ("7000 40 a name\n".encode("utf-16-le"), "UTF-16"),
    (b"7000,40,a name\n", "START SIZE NAME")])
def test_a_perf_map_is_used_or_refused(text, cause, tmp_path):
    recording = Samples()
    recording.start_process(100, "vm", [Mapping("//anon", 0x7000, 0x1000)])
    recording.sample(100, 0x7010)
    (tmp_path / "perf-100.map").write_bytes(text)
    data = recording.write(tmp_path / "perf.data")
    assert cause in warnings(data) if cause else leaves(data, "--strict") == {"a name": 1}


def tar_of(members, mode="w:bz2"):
    with io.BytesIO() as content:
        with tarfile.open(fileobj=content, mode=mode) as tar:
            for name, data in members.items():
                info = tarfile.TarInfo(name)
                info.size = len(data)
                tar.addfile(info, io.BytesIO(data))
        return content.getvalue()


def test_perf_archive_all_serves_as_the_archive_and_as_the_recording(tmp_path):
    program, data = program_samples(tmp_path)
    symbols = tar_of({f"bin/app/{program.mapping.build_id.hex()}/elf": program.elf})
    archive = tmp_path / "perf.all-host-20260101-000000.tar.bz2"
    archive.write_bytes(tar_of({"perf.data": data.read_bytes(), "perf.symbols.tar.bz2": symbols}))
    assert leaves(data, "--archive", archive, "--strict") == leaves(archive, "--strict") == {"function_2": 4}


def test_load_wins_over_an_anonymous_copy_and_is_suggested(tmp_path):
    program = random_program(1)
    flow, recording = random_flow(1, {100: program}, 300), Recording(etm=Etm())
    recording.start_process(100, "app", [
        program.mapping, Mapping("/anon_hugepage (deleted)", program.mapping.start, program.mapping.size)])
    recording.trace(flow)
    data, path = recording.write(tmp_path / "perf.data"), program.install(tmp_path)
    assert "--load FILE@400000" in tracemill("export", "instructions", data, "--symfs", tmp_path, expect=None).stderr
    assert exports.instructions(export("instructions", data, "--load", f"{path}@400000", "--strict")) == (
        instruction_counts(flow, [program.mapping._replace(path=str(path))]))


def test_a_pack_has_exactly_the_files_that_give_the_same_result(stripped, tmp_path):
    demo, debug = stripped
    (tmp_path / "demo.debug").write_bytes(debug)
    files = "--symfs", demo.symfs, "--symfs", tmp_path
    for name in "one.tar.gz", "two.tar.gz":
        tracemill("pack", demo.data, demo.data, *files, "-o", tmp_path / name)
    assert (tmp_path / "one.tar.gz").read_bytes() == (tmp_path / "two.tar.gz").read_bytes()
    with tarfile.open(tmp_path / "one.tar.gz") as tar:
        packed = [tar.extractfile(member).read() for member in tar]
    mapped = {mapping.path for mapping in demo.execution.mappings if mapping.executable}
    assert sorted(packed) == sorted([debug, *((demo.symfs / path[1:]).read_bytes() for path in mapped)])
    assert (tracemill("export", "lcov", demo.data, "--archive", tmp_path / "one.tar.gz", "--strict").stdout
            == tracemill("export", "lcov", demo.data, *files).stdout)


def test_what_a_pack_files_by_path_serves_only_its_own_recording(tmp_path):
    program, data = program_samples(tmp_path, has_id=False)
    assert "none of the recording's files" in tracemill("pack", data, expect=1).stderr
    program.install(tmp_path / "symfs")
    tracemill("pack", data, "--symfs", tmp_path / "symfs")
    assert leaves(data, "--strict") == {"function_2": 4}
    data.write_bytes(data.read_bytes().replace(b"synthesized", b"another run"))
    assert "function_2" not in leaves(data)
