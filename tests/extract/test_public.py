"""Recordings that others made on hardware, and what Android's simpleperf adds to the format."""
import os
import struct

import pytest

from support import (ENGINES, RECORDINGS, export, needs_shared, problem_kinds, report, run, tracemill)
from synth import Etm, Event, Mapping, Mode, Record, Recording, Sampled, exports
from synth import instruction_counts, random_flow, random_program
from synth.perf_file import halves, pack_record, words

PUBLIC = RECORDINGS / "public"
SIMPLEPERF = PUBLIC / "simpleperf"
METADATA, SYMBOLS, BRANCH_LISTS, FIRST_MAPS = 129, 132, 133, 134
KALLSYMS, PIECE, PIECES_END = 32769, 32772, 32773


@needs_shared
@pytest.mark.parametrize("name", [
    "branch-stacks/perf.data", "graviton/perf.data", "n1-sort/perf.data", "zstd/sleep.compressed.data",
    "zstd/sleep.compressed.pipe.data", "simpleperf/perf_etm.data", "simpleperf/perf_kernel.data",
    "simpleperf/perf_with_unformatted_trace.data"])
def test_without_its_binaries_a_recording_says_what_it_needs(name, tmp_path):
    summary = report(tmp_path, PUBLIC / name)
    assert "missing-image" in problem_kinds(summary)
    assert not {"damaged-file", "truncated-file", "damaged-trace"} & problem_kinds(summary)


@needs_shared
@pytest.mark.parametrize("name, cause", [
    ("simpleperf/perf_with_missing_aux_data.data", "trace data is missing"),
    ("simpleperf/perf_etm.autofdo.txt", "not a perf.data"),
    ("spe-fragments/quipper.spe", "bare SPE packets"),
    ("spe-fragments/hiperf-192.spe", "bare SPE packets"),
])
def test_what_cannot_be_reported_names_the_cause(name, cause, tmp_path):
    assert cause in tracemill("report", PUBLIC / name, "-o", tmp_path, expect=1).stderr


@needs_shared
@pytest.mark.parametrize("name, samples, function", [
    ("perf_merge1.data", {"cpu-cycles": 27}, "sha256_block_armv8"),
    ("perf_with_tracepoint_event.data", {"sched:sched_switch": 31, "cpu-cycles": 14}, "__do_softirq"),
])
def test_simpleperf_samples_are_named_by_the_symbols_in_the_file(name, samples, function, tmp_path):
    summary = report(tmp_path, SIMPLEPERF / name)
    assert {event["name"]: event["samples"] for event in summary["events"]} == samples
    assert function in {each["name"] for each in summary["functions"]}
    assert summary["recordings"][0]["recorder"].startswith("simpleperf")


@needs_shared
@pytest.mark.skipif("TRACEMILL_SIMPLEPERF_FILES" not in os.environ,
                    reason="TRACEMILL_SIMPLEPERF_FILES does not name a folder with etm_test_loop")
@pytest.mark.parametrize("engine", ENGINES)
def test_raw_and_framed_trace_of_one_program_agree(engine):
    options = "--symfs", os.environ["TRACEMILL_SIMPLEPERF_FILES"], "--engine", engine
    framed = export("instructions", SIMPLEPERF / "perf_etm.data", *options)
    assert framed and framed == export("instructions", SIMPLEPERF / "perf_with_unformatted_trace.data", *options)


def zstd(content):
    return run(["zstd", "-c"], stdin=content, text=False).stdout


def test_compressed_trace_and_first_maps_are_read(tmp_path):
    program = random_program(1)
    program.install(tmp_path)
    flow = random_flow(1, {7: program}, 2000)
    recording = Recording(etm=Etm())
    records = recording.file.records
    first = len(records)
    recording.start_process(7, "app", [program.mapping])
    recording.file.features[FIRST_MAPS] = pack_record(81, zstd(b"".join(records[first:])))
    del records[first:]
    recording.trace(flow)
    recording.drain()
    [at] = [index for index, record in enumerate(records) if record[0] == Record.AUXTRACE]
    packed = zstd(records[at][48:])
    records[at] = records[at][:8] + words(len(packed)) + records[at][16:48] + packed
    rows = export("instructions", recording.write(tmp_path / "perf.data"), "--symfs", tmp_path, "--strict")
    assert exports.instructions(rows) == instruction_counts(flow, [program.mapping])


def field(number, content):
    return bytes([number << 3 | 2, len(content)]) + content


def test_split_kallsyms_and_protobuf_symbols_name_samples(tmp_path):
    kernel = 0xFFFF_FFC0_0000_0000
    text = "".join(f"{kernel + 16 * number:x} T kernel_{number}\n" for number in range(4000)).encode()
    size = 12 + len(text)
    whole = struct.pack("<IHHI", KALLSYMS, size >> 16, size & 0xFFFF, len(text)) + text
    # The function is at 0x40 in a segment whose address 0x20 is at offset 0x10 in the file.
    symbols = (field(1, b"/system/bin/app") + b"\x10\x02\x18\x20"
               + field(4, b"\x08\x40\x10\x08" + field(3, b"_ZN3App3runEv")) + field(6, b"\x08\x10"))
    recording = Recording(mode=Mode.SYSTEM_WIDE)
    recording.file.features |= {METADATA: b"clockid\0monotonic\0", SYMBOLS: halves(len(symbols)) + symbols}
    event = recording.add_event(Event("cpu-clock", type=1, config=0, sample_type=Sampled.PERIOD))
    recording.file.records += [pack_record(PIECE, whole[at:at + 60_000]) for at in range(0, size, 60_000)]
    recording.file.records.append(pack_record(PIECES_END, b""))
    recording.mmap(-1, Mapping("[kernel.kallsyms]", 0, 2**64 - 1))
    recording.start_process(7, "app", [Mapping("/system/bin/app", 0x7000, 0x1000)])
    for address in (0x7034, kernel + 16 * 3999 + 4):
        recording.add_sample(event, 7, address)
    lines = tracemill("export", "folded", recording.write(tmp_path / "perf.data")).stdout.splitlines()
    assert sorted(lines) == ["app;App::run() 1", "app;kernel_3999 1"]


def test_trace_decoded_on_the_device_is_named(tmp_path):
    recording = Recording(etm=Etm())
    recording.file.features[BRANCH_LISTS] = b"lists"
    assert "--decode-etm" in tracemill("info", recording.write(tmp_path / "perf.data"), expect=1).stderr
