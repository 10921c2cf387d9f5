"""What lies in an AUX buffer beside the trace: the drivers' padding, and simpleperf's compression."""
import pytest

from spe_inputs import PID, Demo
from support import BIN, export, problem_kinds, report, run
from synth import (CoreSight, Etm, Recording, cut, encode, exports, instruction_counts, random_flow,
                   random_program)
from synth.etm import IGNORE
from synth.perf_file import name_field
from synth.recording import AuxFlag

SIMPLEPERF_META_INFO = 129
PROGRAM = random_program(1)
FLOW = random_flow(1, {PID: PROGRAM}, 3000, interrupts=0)


def add_unclaimed(recording, event, data):
    recording.add_aux(event, data, tid=PID)
    recording.file.records.pop()


def trbe_recording(folder):
    PROGRAM.install(folder)
    recording = Recording(etm=Etm(ete=True), coresight=CoreSight(raw_cpus=[0]))
    recording.start_process(PID, "random", [PROGRAM.mapping])
    return recording


@pytest.mark.parametrize("alone", [False, True], ids=["between", "in a buffer of its own"])
def test_trbe_padding_is_no_loss(alone, tmp_path):
    recording = trbe_recording(tmp_path)
    for piece in cut(FLOW, [1000, 2000]):
        recording.trace(piece)
        if alone:
            recording.drain()
        add_unclaimed(recording, recording.etm_event, bytes([IGNORE]) * 960)
        if alone:
            recording.drain()
    rows = export("instructions", recording.write(tmp_path / "perf.data"), "--symfs", tmp_path, "--strict")
    assert exports.instructions(rows) == instruction_counts(FLOW, [PROGRAM.mapping])


def test_trace_among_the_padding_is_a_loss(tmp_path):
    recording = trbe_recording(tmp_path)
    first, second = cut(FLOW, [1000])
    recording.trace(first)
    add_unclaimed(recording, recording.etm_event, bytes([IGNORE]) * 64 + encode(second, recording.etm, 0))
    summary = report(tmp_path / "out", recording.write(tmp_path / "perf.data"), "--symfs", tmp_path)
    assert summary["verdict"] == "partial" and "trace-lost" in problem_kinds(summary)


def test_spe_padding_is_no_loss(tmp_path):
    demo = Demo(tmp_path)
    recording = demo.recording()
    for _ in range(3):
        recording.spe_samples([demo.load()] * 5)
        add_unclaimed(recording, recording.spe_event, bytes(200))
    summary = report(tmp_path / "out", recording.write(tmp_path / "perf.data"), *demo.find, "--strict")
    assert summary["spe"]["samples"] == 15


@pytest.mark.parametrize("obstacle, cause", [("export TMPDIR=$TMPDIR/absent", "No such file"),
                                             ("trap '' XFSZ; ulimit -f 1", "File too large")])
def test_a_scratch_file_that_cannot_be_written_is_an_error(obstacle, cause, tmp_path):
    recording = trbe_recording(tmp_path)
    recording.file.features[SIMPLEPERF_META_INFO] = name_field("simpleperf_version\0synthesized")
    packed = run(["zstd", "-c"], stdin=encode(FLOW, recording.etm, 0), text=False).stdout
    recording.add_aux(recording.etm_event, packed, tid=PID, flags=AuxFlag.RAW)
    data = recording.write(tmp_path / "perf.data")
    done = run(["sh", "-c", f'{obstacle}; exec "$@"', "sh", BIN / "tracemill", "export", "instructions", data,
                "--symfs", tmp_path, "--no-cache"], env={"TMPDIR": str(tmp_path)}, expect=1)
    assert not done.stdout and all(words in done.stderr for words in ("perf.data", cause, "TMPDIR"))
