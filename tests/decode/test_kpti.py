"""KPTI's entry trampoline, which runs at an alias that no map names."""
import pytest

from support import ENGINES, export, problem_kinds, report, run
from synth import (Block, Branch, Context, Elf, Etm, Mapping, Mode, Recording, Spe, SpeSample, exports,
                   instruction_counts)
from synth.elf import PAGE, write_core

KERNEL, TID = "[kernel.kallsyms]", 7
LINKED_AT, SLIDE, ALIAS = 0xFFFF_8000_0801_0000, 0x2A40_0000, 0xFFFF_FBFF_FDBF_5000
TEXT, TRAMPOLINE = LINKED_AT + SLIDE, LINKED_AT + 4 * PAGE
TABLES, TABLE_SIZE, FROM_EL0 = 4, 0x800, 0x400
WAY_OUT = TABLES * TABLE_SIZE


def load(address):
    return (f"movn x29, {~address >> 32 & 0xFFFF}, lsl 32; movk x29, {address >> 16 & 0xFFFF}, lsl 16;"
            f"movk x29, {address & 0xFFFF}")


# Four instructions of ret_to_user that find the way out.
RETURNS = {"6.12": f"{load(ALIAS + WAY_OUT)}; msr vbar_el1, x30",
           "6.1": f"{load(ALIAS)}; add x29, x29, {WAY_OUT}",
           "unknown": "ldr x29, [sp]; nop; nop; nop"}


class Board:
    """One system call, which enters by the vector table `table`."""

    def __init__(self, folder, style="6.12", table=TABLES - 1):
        self.folder, self.vmlinux = folder, folder / "vmlinux"
        source = f"""
            .global _stext; _stext: nop; nop
            ret_to_user: {RETURNS[style]}; br x29
            .org {TRAMPOLINE - LINKED_AT}
            .type tramp_vectors, %function; tramp_vectors:
            .rept {TABLES}
            .space {FROM_EL0}; msr tpidrro_el0, x30; msr ttbr1_el1, x30; ret; .balign {TABLE_SIZE}
            .endr
            nop; eret; .balign {PAGE}; .size tramp_vectors, . - tramp_vectors
            """
        run(["aarch64-linux-gnu-gcc", "-xassembler", "-", "-nostdlib", "-static", "-o", self.vmlinux,
             f"-Wl,--build-id,-e,_stext,-Ttext={LINKED_AT:#x}"], stdin=source.encode())
        self.entry = ALIAS + table * TABLE_SIZE + FROM_EL0
        self.flow = [Context(TID, level=1), Block(self.entry, self.entry + 12, Branch.RETURN),
                     Block(TEXT, TEXT + 28, Branch.INDIRECT_JUMP),
                     Block(ALIAS + WAY_OUT, ALIAS + WAY_OUT + 8, Branch.EXCEPTION_RETURN)]

    def recording(self, map_size=PAGE, **settings):
        recording = Recording(mode=Mode.SYSTEM_WIDE, **settings)
        recording.comm(TID, "worker")
        recording.mmap(-1, Mapping(f"{KERNEL}_stext", TEXT, map_size, TEXT))
        recording.file.build_ids[KERNEL] = Elf(self.vmlinux).build_id()
        return recording

    def trace(self, **settings):
        recording = self.recording(etm=Etm(), **settings)
        recording.trace(self.flow)
        return recording.write(self.folder / "data")

    def add_kcore(self, size):
        elf = Elf(self.vmlinux)
        start = elf.code_segment().offset + LINKED_AT - elf.code_segment().address
        (self.folder / "kcore_dir").mkdir()
        (self.folder / "kcore_dir/kcore").write_bytes(write_core(elf.data[start:start + size], TEXT))
        (self.folder / "kcore_dir/kallsyms").write_text(
            f"{TEXT:x} T _stext\n{TEXT + 8:x} t ret_to_user\n{TEXT + PAGE:x} D _etext\n")

    def counts(self, slide=0):
        return instruction_counts(self.flow, [Mapping(KERNEL, TEXT, PAGE, bias=SLIDE - slide),
                                              Mapping(KERNEL, ALIAS, 3 * PAGE, bias=ALIAS - TRAMPOLINE - slide)])


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("style, table, map_size", [("6.12", 0, PAGE), ("6.1", 2, (1 << 64) - 1 - TEXT)])
def test_trace_is_counted_at_the_trampolines_own_place(style, table, map_size, engine, tmp_path):
    board = Board(tmp_path, style, table)
    rows = export("instructions", board.trace(map_size=map_size), "--vmlinux", board.vmlinux, "--engine", engine,
                  "--strict")
    assert exports.instructions(rows) == board.counts()


def test_kcore_alone_has_the_trampoline(tmp_path):
    board = Board(tmp_path, table=1)
    board.add_kcore(7 * PAGE)
    assert exports.instructions(export("instructions", board.trace(), "--strict")) == board.counts(SLIDE)


def test_vmlinux_has_it_where_kcore_stops_short(tmp_path):
    board = Board(tmp_path)
    board.add_kcore(PAGE)
    rows = export("instructions", board.trace(), "--vmlinux", board.vmlinux, "--strict")
    assert exports.instructions(rows) == board.counts()
    assert report(tmp_path / "out", tmp_path / "data")["verdict"] == "partial"


def test_an_alias_that_the_code_does_not_state_is_called_a_guess(tmp_path):
    board = Board(tmp_path, "unknown")
    arguments = board.trace(), "--vmlinux", board.vmlinux
    assert exports.instructions(export("instructions", *arguments)) == board.counts()
    assert "kpti-guess" in problem_kinds(report(tmp_path / "out", *arguments))


def test_spe_samples_get_the_trampolines_name(tmp_path):
    board = Board(tmp_path, table=1)
    recording = board.recording(spe=Spe())
    recording.spe_samples([SpeSample(TID, board.entry + 4, level=1)] * 3)
    arguments = recording.write(tmp_path / "perf.data"), "--vmlinux", board.vmlinux
    assert {(row["image"], int(row["address"], 16)) for row in export("spe", *arguments)} == {
        (KERNEL, TRAMPOLINE + TABLE_SIZE + FROM_EL0 + 4)}
    summary = report(tmp_path / "out", *arguments, "--strict")
    assert [(row["name"], row["spe"]["samples"]) for row in summary["functions"] if "spe" in row] == [
        ("tramp_vectors", 3)]
