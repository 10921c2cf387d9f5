"""A kernel and a module as LLD links them, and as the loader lays the module out."""
import struct

import pytest

from support import ENGINES, export, report, run
from synth import Block, Branch, Context, Etm, Mapping, Mode, Recording, Spe, SpeSample, exports, instruction_counts
from synth.elf import BUILD_ID_NOTE, PAGE, write_core
from synth.perf_file import halves, padded

KERNEL, PATH, TID = "[kernel.kallsyms]", "/lib/modules/demo.ko", 7
BASE, TEXT = 0xFFFF_CA00_0100_0000, 0xFFFF_CA00_2000_0000
NOP, RET, BL, BR_X16 = 0xD503201F, 0xD65F03C0, 0x94000000, 0xD61F0200
KERNEL_ID = bytes(range(20))
SCRIPT = "SECTIONS { .plt 0 : { BYTE(0) } .init.plt 0 : { BYTE(0) } .text.ftrace_trampoline 0 : { BYTE(0) } }"
SOURCE = """
    .section .plt, "ax"; .section .text.ftrace_trampoline, "ax"; .text
    .type first, %function; first: bl printk; bl printk; bl kmalloc; ret; .size first, . - first
    .type second, %function; second: nop; nop; nop; ret; .size second, . - second
    .type third, %function; third: nop; nop; nop; ret; .size third, . - third
    """
# By module_frob_arch_sections(): 12 bytes for each of two far targets, for one more, and for ftrace.
CODE_AT = 4 * 12
ERRATUM_843419 = 12  # on a core that has it, the loader keeps one more veneer


def code(*words):
    return struct.pack(f"<{len(words)}I", *words)


def note(build_id):
    return halves(4, len(build_id)) + BUILD_ID_NOTE + build_id


@pytest.fixture(scope="module")
def symfs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lld")
    (folder / "lib/modules").mkdir(parents=True)
    (folder / "module.lds").write_text(SCRIPT)
    run(["aarch64-linux-gnu-as", "-o", folder / "demo.o"], stdin=SOURCE.encode())
    run(["ld.lld", "-r", "-T", folder / "module.lds", folder / "demo.o", "-o", folder / PATH[1:]])
    sections = run(["readelf", "-SW", folder / PATH[1:]]).stdout
    assert sections.index(" .plt ") < sections.index(" .text ")
    return folder


def recording_of(**settings):
    recording = Recording(mode=Mode.SYSTEM_WIDE, **settings)
    recording.comm(TID, "worker")
    recording.mmap(-1, Mapping(f"{KERNEL}_stext", TEXT, PAGE, TEXT))
    recording.mmap(-1, Mapping(PATH, BASE, PAGE))
    recording.file.build_ids[KERNEL] = KERNEL_ID
    return recording


def kallsyms(code_at):
    return f"{TEXT:x} T _stext\n{TEXT + 8:x} T printk\n{TEXT + 16:x} T _etext\n" + "".join(
        f"{BASE + code_at + 16 * number:x} t {name}\t[demo]\n"
        for number, name in enumerate(["first", "second", "third"]))


@pytest.mark.parametrize("code_at, is_listed", [(CODE_AT, False), (CODE_AT + ERRATUM_843419, True)])
def test_samples_in_a_module_go_to_their_function(symfs, code_at, is_listed, tmp_path):
    recording = recording_of(spe=Spe())
    recording.spe_samples([SpeSample(TID, BASE + code_at + 16 + offset, level=1) for offset in (0, 4, 8, 12)])
    (tmp_path / "kallsyms").write_text(kallsyms(code_at))
    summary = report(tmp_path / "out", recording.write(tmp_path / "perf.data"), "--symfs", symfs,
                     *["--kallsyms", tmp_path / "kallsyms"] * is_listed)
    assert {row["name"]: row["spe"]["samples"] for row in summary["functions"] if "spe" in row} == {"second": 4}


@pytest.mark.parametrize("engine, has_file", [*((engine, True) for engine in ENGINES), ("fast", False)])
def test_with_kcore_trace_runs_through_a_modules_veneer(symfs, engine, has_file, tmp_path):
    """The kcore ends before the kernel's build ID, and holds those of two modules."""
    code_at, pages = CODE_AT + ERRATUM_843419, (TEXT - BASE) // PAGE
    veneer = code(0x90000010 | pages % 4 << 29 | pages >> 2 << 5, 0x91000210 | 8 << 10, BR_X16)
    calls = (BL | (target - code_at - at) // 4 % (1 << 26) for at, target in ((0, 0), (4, 0), (8, 12)))
    module = (veneer * 2).ljust(code_at, b"\0") + code(*calls, RET, *[NOP, NOP, NOP, RET] * 2)
    (tmp_path / "kcore_dir").mkdir()
    (tmp_path / "kcore_dir/kallsyms").write_text(kallsyms(code_at))
    (tmp_path / "kcore_dir/modules").write_text(f"demo {2 * PAGE} 0 - Live {BASE:#x}\n")
    (tmp_path / "kcore_dir/kcore").write_bytes(write_core(
        padded(module, PAGE) + note(b"a" * 20) + note(b"b" * 20), BASE, (code(NOP, NOP, NOP, RET), TEXT)))

    flow, first = [Context(TID, level=1)], BASE + code_at
    for at in first, first + 4:
        flow += [Block(at, at + 4, Branch.CALL), Block(BASE, BASE + 12, Branch.INDIRECT_JUMP),
                 Block(TEXT + 8, TEXT + 16, Branch.RETURN)]
    recording = recording_of(etm=Etm())
    recording.trace(flow)
    rows = export("instructions", recording.write(tmp_path / "data"), *["--symfs", symfs] * has_file,
                  "--engine", engine, "--strict")
    assert exports.instructions(rows) == instruction_counts(
        flow, [Mapping(KERNEL, TEXT, PAGE), Mapping(PATH, BASE, PAGE, bias=BASE)])
