"""`tracemill disasm` on record streams written by hand, and on the bundled sample."""
import os
import pty
import random
import re
import shutil
import struct
import subprocess

import pytest

from disasm_listing import (A32, EXCEPTION, EXCEPTION_RETURN, GAP, RANGE, T32, Instruction,
                            flow, instructions, list_code, listing, objdump, parse)
from report_inputs import (NOP, RET, SAMPLE_ARGUMENTS, SYMBOLIZED, function, image, ran,
                           report_stage, small_program, stream, words)
from support import BIN, SAMPLE, export, tracemill

BIAS = 0x550000
ARM_OBJDUMP = "arm-linux-gnueabihf-objdump"
B_PLUS_8 = 0x14000002


def test_headings_come_with_each_change_and_events_have_lines_of_their_own():
    records = [
        *small_program(text=b"\t  total += 1;  \r"),
        *flow(GAP, detail="trace-on"),
        *flow(RANGE, 0x1000, 0x1004, BIAS, time=1_000_000_005),
        *flow(RANGE, 0x1008, 0x100C, BIAS, time=1_000_000_005),
        *flow(RANGE, 0x100C, 0x1010, BIAS, time=1_000_000_005),
        *flow(EXCEPTION, 0x1010, 0x1010, BIAS, time=1_000_000_005, detail="irq"),
        *flow(EXCEPTION_RETURN, cpu=2),
        *flow(RANGE, 0x1008, 0x100C, cpu=2),
        *flow(RANGE, 0x100C, 0x1010, cpu=2**32 - 1, pid=2**32 - 1, comm=""),
        *flow(GAP, detail="trace-lost"),
    ]
    assert listing(records).stdout == """\
app 7/8 [001] - ** trace on
app 7/8 [001] 1.000000005 work+0x0 project/app.c:1 | total += 1;
    0x551000  b4000040  cbz     x0, 0x551008 <work+0x8>
app 7/8 [001] 1.000000005 work+0x8 project/app.c:3 | total += 1;
    0x551008  d65f03c0  ret
    0x55100c  d65f03c0  ret
app 7/8 [001] 1.000000005 ** exception irq, return address 0x551010 <idle>
app 7/8 [002] - ** exception return
app 7/8 [002] - work+0x8 project/app.c:3 | total += 1;
    0x1008  d65f03c0  ret
- -/8 [---] - work+0xc project/app.c:3 | total += 1;
    0x100c  d65f03c0  ret
app 7/8 [001] - ** trace lost
"""


def test_a_patched_word_shows_what_was_there():
    records = [*small_program(), ("patch", dict(image="a", address=0x1004, original=B_PLUS_8)),
               *flow(RANGE, 0x1000, 0x100C, BIAS)]
    assert [item.was for item in instructions(listing(records).stdout)] == [
        None, "b 0x55100c <work+0xc>", None]


def test_each_recording_is_listed_with_its_own_code():
    def boot(word, *patches):
        return stream(SYMBOLIZED, [*image(), *function("f", 0x1000, words(word)), *patches,
                                   *ran(0x1000, 1, 1), *flow(RANGE, 0x1000, 0x1004)])

    patched, plain = boot(RET, ("patch", dict(image="a", address=0x1000, original=NOP))), boot(NOP)
    listed = instructions(report_stage(patched + plain + patched, "--export=disasm").stdout)
    assert [(item.mnemonic, item.was) for item in listed] == [
        ("ret", "nop"), ("nop", None), ("ret", "nop")]


def test_text_from_the_recording_cannot_drive_a_terminal():
    evil = "\x1b[2J\n\x07"
    records = [*small_program(name=evil, file=f"/{evil}.c", text=b"\x1b]0;x\x07\x9b\0y" * 99),
               *flow(RANGE, 0x1000, 0x1004, comm=evil), *flow(GAP, detail=evil),
               *flow(EXCEPTION, 0x1004, 0x1004, detail=evil)]
    text = listing(records).stdout
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", text)
    assert text.count("\n") == 4


def test_a_range_beyond_the_code_is_said_to_be_so():
    records = [*small_program(), *flow(RANGE, 0x1014, 2**63), *flow(RANGE, 0x1008, 0x1000)]
    last, event = parse(listing(records).stdout)
    assert last.address == 0x1014
    assert event.words == "ran 0x1018 to 0x8000000000000000, whose code is not in the input"


FILTERED = [
    *small_program(),
    ("inlined", dict(image="a", address=0x1004, depth=1, size=4, origin="_Z4tinyv", name="tiny")),
    *flow(RANGE, 0x1000, 0x100C), *flow(EXCEPTION, 0x100C, 0x100C, detail="irq"),
    *flow(RANGE, 0x1010, 0x1018), *flow(EXCEPTION, 0x1000, 0x1000, detail="svc"),
]


@pytest.mark.parametrize("names, expected", [
    (["work"], [0x1000, 0x1004, 0x1008, "irq"]),
    (["tiny"], [0x1004]),
    (["_Z4tinyv", "last"], [0x1004, 0x1014, "svc"]),
    (["*l*"], [0x1010, 0x1014, "svc"]),
])
def test_function_chooses_by_name_pattern_and_inlined_copy(names, expected):
    done = listing(FILTERED, *[f"--function={name}" for name in names])
    assert [item.address if isinstance(item, Instruction) else item.words.split()[1].rstrip(",")
            for item in parse(done.stdout)] == expected
    assert not done.stderr


def test_a_function_that_never_ran_is_named():
    done = listing(FILTERED, "--function=wrok", expect=1)
    assert "--function wrok" in done.stderr and not done.stdout
    assert "--function wrok" in listing(FILTERED, "--function=work", "--function=wrok").stderr


def test_an_it_block_keeps_its_conditions_across_ranges():
    code = struct.pack("<4H", 0xBF0C, 0x2001, 0x2002, 0x2003)  # ite eq, then three moves
    ranges = [(0x1000, 0x1002), (0x1006, 0x1008), (0x1002, 0x1006)]
    records = [*image(), *function("f", 0x1000, code, instruction_set=T32), *ran(0x1000, 1, 1),
               *[flow(RANGE, *span, instruction_set=T32)[0] for span in ranges]]
    assert [item.mnemonic for item in instructions(listing(records).stdout)] == [
        "ite", "movs", "moveq", "movne"]


@pytest.mark.skipif(not shutil.which(ARM_OBJDUMP), reason="needs binutils-arm-linux-gnueabihf")
@pytest.mark.parametrize("instruction_set, options, code", [
    (A32, [], words(0xE92D4010, 0xE3A00001, 0x1AFFFFFC, 0xEBFFFFFB, 0xEE300A20, 0xE12FFF1E)),
    (T32, ["-M", "force-thumb"], struct.pack("<10H", 0xB510, 0xF8D1, 0x0100, 0xBF08, 0x2001, 0xD1F9,
                                             0xF7FF, 0xFFF8, 0x4408, 0x4770)),
])
def test_aarch32_agrees_with_objdump(tmp_path, instruction_set, options, code):
    expected = objdump(tmp_path, code, 0x8000, "-m", "arm", *options, tool=ARM_OBJDUMP)
    listed = list_code(code, 0x8000, instruction_set)
    assert {item.address: item.mnemonic for item in listed} == {
        address: mnemonic.removesuffix(".n") for address, (mnemonic, _) in expected.items()}
    branches = [item for item in listed if item.mnemonic in ("bne", "bl")]
    assert [item.operands for item in branches] == ["0x8000 <code>"] * 2


def test_words_that_llvm_refuses_agree_with_objdump(tmp_path):
    draw = random.Random(1).getrandbits
    patterns = [(0x11C00000, 0x800FFFFF), (0x1AC06000, 0x801F0FFF), (0x5AC01800, 0x800007FF),
                (0x5AC02000, 0x800003FF), (0x08400000, 0xC09FFFFF), (0x08800000, 0xC01FFFFF),
                (0x28C00000, 0x813F8C63), (0x68800000, 0x013F8C63), (0x38400800, 0xC01FF063),
                (0x38400400, 0xC01FF863), (0x88600000, 0x401F8C63)]
    code = words(*[fixed | draw(32) & free for fixed, free in patterns for _ in range(200)])
    expected = objdump(tmp_path, code, 0x1000)
    listed = {item.address: (item.mnemonic, item.operands) for item in list_code(code, 0x1000)}
    assert len(expected) > 1500
    assert {address: listed[address] for address in expected} == expected


def test_the_sample_is_listed_in_the_order_of_its_flow_with_its_source():
    listed = instructions(tracemill("disasm", *SAMPLE_ARGUMENTS).stdout)
    assert [item.address for item in listed] == [
        address for row in export("flow", *SAMPLE_ARGUMENTS) if row["kind"] == "range"
        for address in range(int(row["start"], 16), int(row["end"], 16), 4)]
    quoted = {found.groups() for rest in {item.heading.rest for item in listed}
              if (found := re.search(r"(\w+\.[ch]):(\d+) \| (.*)", rest))}
    assert len(quoted) > 20
    for name, line, text in quoted:
        assert (SAMPLE / "src" / name).read_text().split("\n")[int(line) - 1].strip() == text


def test_limit_stops_quietly(tmp_path):
    whole = tracemill("disasm", *SAMPLE_ARGUMENTS).stdout
    done = tracemill("disasm", *SAMPLE_ARGUMENTS, "--limit", 7)
    assert len(instructions(done.stdout)) == 7 and whole.startswith(done.stdout) and not done.stderr
    tracemill("disasm", *SAMPLE_ARGUMENTS, "--limit", 7, "-o", tmp_path / "listing")
    assert (tmp_path / "listing").read_text() == done.stdout


def test_a_closed_pipe_stops_quietly():
    with subprocess.Popen([BIN / "tracemill", "disasm", *SAMPLE_ARGUMENTS], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        assert process.stdout.read(100)
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize("no_color, is_coloured", [("", True), ("1", False)])
def test_colour_is_for_terminals(no_color, is_coloured):
    command = ["disasm", *SAMPLE_ARGUMENTS, "--limit", "5"]
    ours, theirs = pty.openpty()
    subprocess.run([BIN / "tracemill", *command], stdout=theirs, check=True,
                   env={**os.environ, "TERM": "xterm", "NO_COLOR": no_color})
    os.write(theirs, b"\0")
    shown = b""
    while not shown.endswith(b"\0"):
        shown += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert (b"\x1b[" in shown) == is_coloured
    assert re.sub(r"\x1b\[[\d;]*m|[\r\0]", "", shown.decode()) == tracemill(*command).stdout


def test_samples_alone_are_refused():
    done = tracemill("disasm", SAMPLE / "spe.data", "--symfs", SAMPLE / "symfs", expect=1)
    assert "cs_etm" in done.stderr
