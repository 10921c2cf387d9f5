"""Synthesized recordings for benchmarks."""
import subprocess
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from synth import (Context, CoreSight, Etm, Mapping, Mode, Recording, emulate, encode, frame,
                   random_flow, random_program)

PROCESSES, ROUNDS, FIRST_PID = 64, 6, 1000


def _run_workload(program: Path, pid: int) -> tuple[bytes, list[Mapping]]:
    execution = emulate(program, [str(pid), str(ROUNDS)], tid=pid, recorded_as="/opt/workload")
    if pid == FIRST_PID:
        execution.install(program.parent / "symfs")
    return frame([(CoreSight().trace_id(0), encode(execution.flow, Etm()))]), execution.mappings


def varied_trace(folder: Path) -> Path:
    """Many runs of one program under the emulator, each with another seed. Kept between runs."""
    data, program = folder / "perf.data", folder / "workload"
    if data.exists():
        return data
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["aarch64-linux-gnu-g++", "-O2", "-o", str(program),
                    str(Path(__file__).with_name("workload.cpp"))], check=True)
    recording = Recording(etm=Etm(), mode=Mode.PER_THREAD)
    pids = range(FIRST_PID, FIRST_PID + PROCESSES)
    with ProcessPoolExecutor() as pool:
        for pid, (trace, mappings) in zip(pids, pool.map(_run_workload, [program] * PROCESSES, pids)):
            recording.start_process(pid, "workload", mappings)
            recording.add_aux(recording.etm_event, trace, tid=pid)
    return recording.write(folder / "draft").rename(data)


def crowded_trace(folder: Path, *, cpus: int, processes: int, maps: int, fragments: int) -> Path:
    """Tiny fragments of many processes, which start and map files all through the recording."""
    program = random_program(1)
    program.install(folder)
    etm = Etm(ete=True)
    recording = Recording(etm=etm, mode=Mode.SYSTEM_WIDE, cpus=range(cpus),
                          coresight=CoreSight(raw_cpus=frozenset(range(cpus))))
    steps = random_flow(1, {1: program}, 12)[1:]
    for pid in range(1, processes + 1):
        recording.start_process(pid, f"process{pid}", [program.mapping])
        for number in range(1, maps // processes):
            recording.mmap(pid, Mapping(f"/lib/lib{pid % 997}-{number}.so", number << 32, 4096))
        trace = encode([Context(pid), *steps], etm)
        for number in range(fragments // processes):
            recording.add_aux(recording.etm_event, trace, tid=pid, cpu=(pid + number) % cpus,
                              flags=0x100)
        if pid % 100 == 0:
            recording.drain()
    return recording.write(folder / "perf.data")
