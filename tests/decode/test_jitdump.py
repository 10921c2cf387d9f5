"""A JIT compiler's dump gives names and lines to samples, and code to trace. All is synthesized."""
import csv
import re
import struct
from collections import Counter

import pytest

from file_inputs import MonotonicEvent, Samples, leaves, said
from support import ENGINES, export, report, tracemill
from synth import Etm, Mapping, Recording, exports, instruction_order, random_flow, random_program
from synth.jitdump import JitDump

PID, PATH, MEMORY = 700, "/srv/vm/jit-700.dump", 0xFFFF_B000_0000
MAPS = [Mapping(PATH, 0xFFFF_A000_0000, 0x1000), Mapping("//anon", MEMORY, 0x10000)]
CODE = struct.pack("<4I", 0xD503201F, 0xD503201F, 0xD503201F, 0xD65F03C0)


def two_tiers(folder, is_monotonic=True):
    """`second` replaces `first`, and is then moved. `steady` stays, though its memory is mapped again."""
    recording, dump = Samples(is_monotonic=is_monotonic), JitDump(PID)
    recording.start_process(PID, "vm", MAPS)
    dump.load(recording.time + 1, "steady", MEMORY + 0x800, CODE,
              [(0, "/app/a.js", 7), (4, "\xff", 3), (12, "/app/b.js", 20)])
    dump.load(recording.time + 2, "first", MEMORY, CODE)
    recording.sample(PID, MEMORY + 4, 3)
    index = dump.load(recording.time + 1, "second", MEMORY, CODE)
    recording.sample(PID, MEMORY + 4, 5)
    recording.mmap(PID, MAPS[1])
    dump.move(recording.time + 1, index, MEMORY, MEMORY + 0x400)
    recording.sample(PID, MEMORY + 0x404, 7)
    for offset, count in (0, 1), (8, 2), (12, 4):
        recording.sample(PID, MEMORY + 0x800 + offset, count)
    (folder / "jit-700.dump").write_bytes(dump.data)
    return recording.write(folder / "perf.data")


def test_samples_get_the_function_that_was_there_at_their_time(tmp_path):
    assert leaves(two_tiers(tmp_path), "--strict") == {"first": 3, "second": 12, "steady": 7}


def test_samples_get_lines(tmp_path):
    rows = tracemill("query", two_tiers(tmp_path), "--by", "file,line", "--format", "csv").stdout
    assert {(row["file"], row["line"], row["samples"]) for row in csv.DictReader(rows.splitlines()) if ".js" in row["file"]} == {
        ("/app/a.js", "7", "1"), ("/app/a.js", "3", "2"), ("/app/b.js", "20", "4")}


def test_on_another_clock_only_the_addresses_that_were_used_once_have_names(tmp_path):
    data = two_tiers(tmp_path, is_monotonic=False)
    counts = leaves(data)
    assert (counts["first"], counts["second"], counts["steady"], counts.total()) == (0, 7, 7, 22)
    assert "-k mono" in said(report(tmp_path / "out", data), "unusable-file")


def test_a_dump_that_is_cut_is_used_up_to_there_and_says_so(tmp_path):
    data, dump = two_tiers(tmp_path), tmp_path / "jit-700.dump"
    whole = dump.read_bytes()
    dump.write_bytes(whole[:-70])
    counts = leaves(data)
    assert (counts["steady"], counts["second"]) == (7, 0)
    assert "cut short" in said(report(tmp_path / "cut", data), "unusable-file")
    dump.write_bytes(b"something else" * 9)
    assert "not a little-endian jitdump" in said(report(tmp_path / "other", data), "unusable-file")


def test_a_pack_holds_the_dump(tmp_path):
    data = two_tiers(tmp_path)
    tracemill("pack", data)
    (tmp_path / "jit-700.dump").unlink()
    assert leaves(data, "--strict") == {"first": 3, "second": 12, "steady": 7}


@pytest.mark.parametrize("engine", ENGINES)
def test_trace_is_followed_through_the_functions(engine, tmp_path):
    program = random_program(3, start=MEMORY)
    flow = random_flow(seed=3, programs={PID: program}, steps=1500)
    recording, dump = Recording(etm=Etm()), JitDump(PID)
    recording.file.events[0].__class__ = MonotonicEvent
    recording.start_process(PID, "vm", [MAPS[0], MAPS[1]._replace(size=program.mapping.size)])
    for number, span in reversed(list(enumerate(program.functions))):
        dump.load(recording.time + 1, f"function_{number}", span.start,
                  struct.pack(f"<{len(span)}I", *map(program.word_at, span)))
    recording.trace(flow)
    (tmp_path / "jit-700.dump").write_bytes(dump.data)
    arguments = recording.write(tmp_path / "perf.data"), "--engine", engine, "--strict"
    order = instruction_order(flow)
    assert exports.order(export("flow", *arguments)) == order
    ran = Counter(address for _, address in order)
    executed = {f"function_{number}": sum(ran[address] for address in span)
                for number, span in enumerate(program.functions)}
    rows = report(tmp_path / "out", *arguments)["functions"]
    assert {row["name"]: row["executed"] for row in rows if row["executed"]} == +Counter(executed)

    def name_at(address):
        return next(f"function_{number}" for number, span in enumerate(program.functions) if address in span)

    for address, name in re.findall(r"\bbl +0x(\w+) <(\w+)", tracemill("disasm", *arguments).stdout):
        assert name == name_at(int(address, 16))
    for row in rows:
        named = set(re.findall(r"<b>bl +</b>.*?>(?:&lt;)?(function_\d+)", (tmp_path / "out" / row["page"]).read_text())
                    if row["executed"] else [])
        assert named == {name_at(target) for source, target in program.targets.items()
                         if name_at(source) == row["name"] != name_at(target) and ran[source]}
