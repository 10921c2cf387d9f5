"""perf, which shares no code with the synthesizer, reads its recordings back to the known flow."""
import re
import shutil
import subprocess

import pytest

from support import SAMPLE, run
from synth import (CoreSight, Elf, Etm, Event, HotSpot, Mode, Record, Recording, Sampled, Spe,
                   SpeEvent, cut, emulate, instruction_order, random_flow, random_program,
                   sample_flow)
from synth.perf_file import words

PID = 100


def perf_has_opencsd():
    if not shutil.which("perf"):
        return False
    linked = subprocess.run(["ldd", shutil.which("perf")], capture_output=True, check=False)
    return b"libopencsd" in linked.stdout


needs_perf = pytest.mark.skipif(not perf_has_opencsd(), reason="no perf with OpenCSD")
needs_emulator = pytest.mark.skipif(
    not (shutil.which("qemu-aarch64") and shutil.which("aarch64-linux-gnu-gcc")),
    reason="qemu-user or the AArch64 compiler is missing")


def perf(folder, command, recording, *options, pipe=False):
    data = recording.write(folder / "perf.data", pipe=pipe)
    return run(["perf", "--buildid-dir", folder / "cache", command, "-f", "--symfs", folder,
                "-i", "-" if pipe else data, *options],
               stdin=data.read_bytes() if pipe else None).stdout


def perf_instructions(folder, recording, **how):
    lines = perf(folder, "script", recording, "--itrace=i1i", "-F", "tid,ip", **how).splitlines()
    return [(int(tid), int(ip, 16)) for tid, ip in map(str.split, lines)]


def start(folder, program, **settings):
    program.install(folder)
    recording = Recording(**settings)
    recording.start_process(PID, "random", [program.mapping])
    return recording


@needs_perf
@pytest.mark.parametrize("variety", [None, 1])
@pytest.mark.parametrize("options", [
    {}, {"thread_id": None}, {"thread_id": "vmid"}, {"ete": True}, {"return_stack": True},
    {"branch_broadcast": True}, {"cycle_counts": True}, {"sync_every": 30},
    {"ete": True, "return_stack": True, "cycle_counts": True, "sync_every": 100}], ids=str)
def test_perf_decodes_each_encoding(tmp_path, options, variety):
    program = random_program(1, start=0xFFFF_0000 if variety else 0x400000)
    flow = random_flow(2, {PID: program}, 3000, overflows=0.005)
    recording = start(tmp_path, program, etm=Etm(**options, variety=variety), mode=Mode.PER_THREAD)
    for piece in cut(flow, [700, 1500]):
        recording.trace(piece)
    assert perf_instructions(tmp_path, recording) == instruction_order(flow)


@needs_perf
@pytest.mark.parametrize("settings, pipe", [
    ({"mode": Mode.PER_CPU, "cpus": [0, 1]}, False),
    ({"mode": Mode.SYSTEM_WIDE, "coresight": CoreSight(header=0)}, False),
    ({"coresight": CoreSight(raw_cpus=[0], on_perf_clock=True)}, False),
    ({"snapshot": 1 << 16}, False),
    ({"build_ids_in_maps": True}, False),
    ({}, True)], ids=str)
def test_perf_reads_each_container(tmp_path, settings, pipe):
    program = random_program(3)
    flow = random_flow(4, {PID: program}, 2000)
    recording = start(tmp_path, program, etm=Etm(timestamp_every=500), **settings)
    recording.trace(flow, cpu=recording.cpus[-1])
    assert perf_instructions(tmp_path, recording, pipe=pipe) == instruction_order(flow)


@needs_perf
def test_perf_separates_the_cpus_of_one_sink(tmp_path):
    program = random_program(5)
    flows = [random_flow(cpu, {PID + cpu: program}, 1500) for cpu in range(3)]
    recording = start(tmp_path, program, etm=Etm(timestamp_every=200), cpus=range(3))
    for cpu in (1, 2):
        recording.fork(PID, PID + cpu, is_thread=True)
    recording.trace(flows[0], beside={1: flows[1], 2: flows[2]})
    by_thread = sorted(perf_instructions(tmp_path, recording), key=lambda pair: pair[0])
    assert by_thread == [pair for flow in flows for pair in instruction_order(flow)]


@needs_perf
def test_the_encoder_uses_every_packet_that_it_claims(tmp_path):
    program = random_program(1)
    etm = Etm(cycle_counts=True, timestamp_every=2000, sync_every=300, variety=1)
    recording = start(tmp_path, program, etm=etm)
    recording.trace(random_flow(1, {PID: program}, 8000, overflows=0.002))
    listing = perf(tmp_path, "report", recording, "-D")
    assert set(re.findall(r"\tI_(\w+) :", listing)) == {
        "ASYNC", "TRACE_INFO", "TRACE_ON", "OVERFLOW", "IGNORE", "TIMESTAMP", "EXCEPT",
        "EXCEPT_RTN", "CTXT", "ADDR_CTXT_L_32IS0", "ADDR_CTXT_L_64IS0", "ADDR_MATCH", "ADDR_S_IS0",
        "ADDR_L_32IS0", "ADDR_L_64IS0", *(f"ATOM_F{n}" for n in range(1, 7)),
        *(f"CCNT_F{n}" for n in range(1, 4))}
    times = [int(value, 16) for value in re.findall(r"Timestamp.; Updated val = (\w+)", listing)]
    assert times == sorted(times) and 0 < times[-1] - times[0] < recording.time - 1_000_000_000


@needs_perf
@pytest.mark.parametrize("mode, pipe", [(Mode.PER_CPU, False), (Mode.SYSTEM_WIDE, True)], ids=str)
def test_perf_decodes_spe(tmp_path, mode, pipe):
    program = random_program(6)
    everywhere = HotSpot(range(1 << 32), range(0x500000, 0x600000))
    samples = sample_flow(random_flow(7, {PID: program}, 8000), program.word_at, 16, [everywhere])
    recording = start(tmp_path, program, spe=Spe(), mode=mode)
    recording.spe_samples(samples)
    lines = perf(tmp_path, "script", recording, "-F", "tid,event,addr,weight,ip", pipe=pipe)
    rows = [line.split() for line in lines.splitlines()]
    for name, bit in [("l1d-miss", SpeEvent.L1D_MISS), ("llc-miss", SpeEvent.LLC_MISS),
                      ("tlb-miss", SpeEvent.TLB_MISS), ("l1d-access", SpeEvent.L1D_ACCESS)]:
        expected = [[str(PID), f"{name}:", f"{s.data_address:x}", str(s.total_latency), f"{s.pc:x}"]
                    for s in samples if s.events & bit]
        assert expected and [row for row in rows if row[1] == f"{name}:"] == expected


@needs_perf
def test_perf_reads_samples_and_side_band(tmp_path):
    program = random_program(8)
    recording = start(tmp_path, program)
    clock = recording.add_event(Event("cpu-clock", 1, period=250,
                                      sample_type=Sampled.CALLCHAIN | Sampled.PERIOD))
    chain = [function.start for function in program.functions[:3]]
    recording.fork(PID, 101)
    recording.switch(0, PID, 101)
    recording.add_sample(clock, 101, chain[0], callchain=[-512, *chain])
    recording.add_record(Record.LOST, words(clock.ids[0], 7), tid=101)
    recording.exit(101)
    text = perf(tmp_path, "script", recording, "-F", "comm,tid,period,event,ip,sym",
                "--show-task-events", "--show-switch-events", "--show-lost-events")
    assert re.search(r"FORK\(101:101\):\(100:100\)"
                     r".* 100 PERF_RECORD_SWITCH OUT.* 101 PERF_RECORD_SWITCH IN"
                     r".*random +101 +250 +cpu-clock:.*function_0.*function_1.*function_2"
                     r".*LOST lost 7.*EXIT\(101:101\)", text, re.S), text


@needs_perf
@needs_emulator
@pytest.mark.parametrize("linking", ["-static", "-pie"])
def test_an_emulated_run_equals_single_stepping_and_perf(tmp_path, linking):
    (tmp_path / "hello.c").write_text('#include <stdio.h>\nint main(void) { printf("%d", 42); }')
    run(["aarch64-linux-gnu-gcc", "-O2", linking, "-o", tmp_path / "hello", tmp_path / "hello.c"])
    execution = emulate(tmp_path / "hello", tid=PID, recorded_as="/bin/hello")
    known = instruction_order(execution.flow)

    subprocess.run([shutil.which("qemu-aarch64"), "-cpu", "neoverse-n1", "-seed", "1",
                    "-L", "/usr/aarch64-linux-gnu", "-0", "/bin/hello", "-singlestep",
                    "-d", "exec,nochain", "-D", tmp_path / "steps", tmp_path / "hello"],
                   env={"LC_ALL": "C"}, stdout=subprocess.DEVNULL, check=True)
    stepped = [int(pc, 16) for pc in re.findall(r"\[\w+/(\w+)/", (tmp_path / "steps").read_text())]
    assert stepped.count(execution.symbol("main").start) == 1
    assert [address for _, address in known] == stepped

    execution.install(tmp_path)
    recording = Recording(etm=Etm(return_stack=True), mode=Mode.PER_THREAD)
    recording.start_process(PID, "hello", execution.mappings)
    recording.trace(execution.flow)
    assert perf_instructions(tmp_path, recording) == known


@needs_perf
def test_the_sample_recordings_belong_to_the_sample_binary():
    build_id = Elf(SAMPLE / "symfs/opt/wordfreq/wordfreq").build_id().hex()
    for name in ("etm.data", "spe.data"):
        listed = run(["perf", "buildid-list", "-f", "-i", SAMPLE / name]).stdout
        assert listed.split() == [build_id, "/opt/wordfreq/wordfreq"]
