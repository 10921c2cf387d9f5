"""Kernel modules, code that the kernel makes or changes while it runs, and JIT names."""
import gzip
import lzma
import struct

import pytest

from support import ENGINES, export, problem_kinds, report, run, tracemill
from synth import (Block, Branch, Context, Etm, Event, Mapping, Mode, Record, Recording, Sampled,
                   write_elf)
from synth.elf import CODE_OFFSET, PAGE
from synth.perf_file import halves, name_field, words

KERNEL_ID, BASE, TEXT = -1, 0xFFFF_8000_0100_0000, 0xFFFF_8000_0800_0000
PATH = "/lib/modules/6.1.0/demo-mod.ko"
NOP, RET = 0xD503201F, 0xD65F03C0
SOURCE = """\
extern int printk(int);
__attribute__((noinline, section(".text.other"))) int twice(int x) {
    return 2 * x;
}
int local(int x) {
    return twice(x);
}
int outside(int x) {
    return printk(x + 1);
}
"""
# By objdump: `local` is one branch to `twice`; `outside` is an add and a branch out of the module.
LOCAL, OUTSIDE, TWICE = 0, 4, 12


def kernel_recording(**settings):
    recording = Recording(mode=Mode.SYSTEM_WIDE, **settings)
    recording.comm(7, "worker")
    return recording


def code(*instructions):
    return struct.pack(f"<{len(instructions)}I", *instructions)


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    folder = tmp_path_factory.mktemp("module")
    (folder / "demo.c").write_text(SOURCE)
    run(["aarch64-linux-gnu-gcc", "-Os", "-g", "-fno-pic", "-c", folder / "demo.c",
         "-o", folder / "demo.ko"])
    return (folder / "demo.ko").read_bytes()


def module_trace(folder, content, suffix, *flow):
    installed = folder / (PATH + suffix).lstrip("/")
    installed.parent.mkdir(parents=True)
    installed.write_bytes(content)
    recording = kernel_recording(etm=Etm())
    recording.mmap(KERNEL_ID, Mapping(PATH, BASE, PAGE))
    recording.trace([Context(7, level=1), *flow])
    return recording.write(folder / "perf.data"), "--symfs", folder


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("suffix, pack", [("", bytes), (".xz", lzma.compress), (".gz", gzip.compress)])
def test_a_module_is_linked_across_its_sections(module, suffix, pack, engine, tmp_path):
    arguments = module_trace(tmp_path, pack(module), suffix,
                             Block(BASE + LOCAL, BASE + LOCAL + 4, Branch.JUMP),
                             Block(BASE + TWICE, BASE + TWICE + 8, Branch.RETURN))
    assert report(tmp_path / "out", *arguments, "--engine", engine)["verdict"] == "complete"
    lcov = set((tmp_path / "out/coverage.info").read_text().split())
    assert {"FNDA:1,twice", "FNDA:1,local", "FNDA:0,outside", "DA:3,1", "DA:6,1", "DA:9,0"} <= lcov


@pytest.mark.parametrize("compression", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_dwarf_in_a_module_is_relocated(module, compression, tmp_path):
    (tmp_path / "packed.ko").write_bytes(module)
    run(["aarch64-linux-gnu-objcopy", f"--compress-debug-sections={compression}", tmp_path / "packed.ko"])
    packed = (tmp_path / "packed.ko").read_bytes()
    assert packed != module
    flow = Block(BASE + LOCAL, BASE + LOCAL + 4, Branch.JUMP), Block(BASE + TWICE, BASE + TWICE + 8, Branch.RETURN)
    assert report(tmp_path / "out", *module_trace(tmp_path, packed, "", *flow))["verdict"] == "complete"
    assert {"DA:3,1", "DA:6,1", "DA:9,0"} <= set((tmp_path / "out/coverage.info").read_text().split())


def test_without_kcore_a_call_out_of_a_module_is_not_followed(module, tmp_path):
    arguments = module_trace(tmp_path, module, "", Block(BASE + OUTSIDE, BASE + OUTSIDE + 8, Branch.JUMP),
                             Block(TEXT, TEXT + 8, Branch.RETURN))
    assert [row["address"] for row in export("instructions", *arguments)] == [hex(OUTSIDE)]
    assert "contradiction" in problem_kinds(report(tmp_path / "out", *arguments))


def test_a_word_that_was_poked_is_not_trusted(tmp_path):
    linked, slide = 0xFFFF_8000_0000_0000, TEXT - 0xFFFF_8000_0000_0000
    (tmp_path / "vmlinux").write_bytes(
        write_elf(code(NOP, NOP, NOP, RET), linked, {"_stext": range(linked, linked + 16)}))
    recording = kernel_recording(etm=Etm())
    recording.mmap(KERNEL_ID, Mapping("[kernel.kallsyms]_stext", TEXT, PAGE, linked + slide))
    recording.add_record(Record.TEXT_POKE, struct.pack("<QHH", TEXT + 8, 4, 4) + code(NOP, RET))
    recording.trace([Context(7, level=1), Block(TEXT, TEXT + 12, Branch.RETURN)])
    rows = export("instructions", recording.write(tmp_path / "perf.data"), "--vmlinux", tmp_path / "vmlinux")
    assert [int(row["address"], 16) for row in rows] == [linked, linked + 4]


def folded(recording, folder, addresses, *options):
    event = recording.add_event(Event("cpu-clock", type=1, config=0, sample_type=Sampled.PERIOD))
    for address in addresses:
        recording.add_sample(event, 7, address)

    return tracemill("export", "folded", recording.write(folder / "perf.data"), *options).stdout.splitlines()


def test_kallsyms_and_ksymbol_records_name_samples(tmp_path):
    (tmp_path / "kallsyms").write_text(
        f"{BASE:x} t demo_read\t[demo_mod]\r\n{TEXT:x} T _stext\r\n{TEXT + 64:x} T schedule\r\n")
    recording = kernel_recording()
    recording.mmap(KERNEL_ID, Mapping("[kernel.kallsyms]_stext", TEXT, 1 << 32, TEXT))
    recording.mmap(KERNEL_ID, Mapping(PATH, BASE, PAGE))
    recording.add_record(Record.KSYMBOL, words(TEXT + (1 << 30)) + halves(64, 1) + name_field("bpf_prog_drop"))
    lines = folded(recording, tmp_path, [BASE + 8, TEXT + 68, TEXT + (1 << 30) + 4],
                   "--kallsyms", tmp_path / "kallsyms")
    assert sorted(lines) == ["worker;bpf_prog_drop 1", "worker;demo_read 1", "worker;schedule 1"]


def test_a_jit_map_beside_the_recording_names_samples(tmp_path):
    (tmp_path / "perf-7.map").write_text("50000 40 Old::run\n50000 20 LHello;::run (int)\n50040 10 other\n")
    recording = kernel_recording()
    recording.mmap(7, Mapping("//anon", 0x50000, PAGE))
    lines = folded(recording, tmp_path, [0x50004, 0x50044, 0x50044])
    assert len(lines) == 2 and "worker;other 2" in lines and "run (int) 1" in "".join(lines)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("kind", ["raw", "elf"])
def test_load_places_an_image_that_no_map_names(kind, engine, tmp_path):
    image, own = tmp_path / "boot.img", 0x8000_0000 if kind == "raw" else 0x40_0000 + CODE_OFFSET
    content = code(NOP, NOP, RET)
    image.write_bytes(content if kind == "raw" else write_elf(content, own, {"boot": range(own, own + 12)}))
    lowest = 0x8000_0000 - (0 if kind == "raw" else own - min(
        int(line.split()[2], 16) for line in run(["readelf", "-lW", image]).stdout.splitlines() if "LOAD" in line))
    recording = kernel_recording(etm=Etm())
    recording.trace([Context(7, level=1), Block(0x8000_0000, 0x8000_000C, Branch.RETURN)])
    rows = export("instructions", recording.write(tmp_path / "perf.data"), "--engine", engine,
                  "--load", f"{image}@{lowest:#x}")
    assert [(row["image"], int(row["address"], 16)) for row in rows] == [
        (str(image), own + offset) for offset in (0, 4, 8)]
