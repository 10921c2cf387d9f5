"""Runs commands and measures them."""
import os
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]
RUNS = 7


@dataclass
class Timing:
    seconds: float
    output: str


def once(command: Command, *, cores: int = 0, keeps_output: bool = False) -> Timing:
    """`cores` pins the command to that many CPUs. It must succeed."""
    cpus = sorted(os.sched_getaffinity(0))[:cores or None]
    pinned = ["taskset", "-c", ",".join(map(str, cpus)), *map(str, command)]
    start = time.perf_counter()
    done = subprocess.run(pinned, stdout=subprocess.PIPE if keeps_output else subprocess.DEVNULL,
                          stderr=subprocess.PIPE, stdin=subprocess.DEVNULL, check=False)
    seconds = time.perf_counter() - start
    if done.returncode:
        raise SystemExit(f"{' '.join(pinned)} failed:\n{done.stderr.decode(errors='replace')}")
    return Timing(seconds, (done.stdout or b"").decode(errors="replace"))


def median(command: Command, *, cores: int = 0, runs: int = RUNS) -> float:
    return statistics.median(once(command, cores=cores).seconds for _ in range(runs))


def _family(pid: int) -> list[int]:
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [pid, *(member for child in children for member in _family(int(child)))]


def _own_megabytes(pid: int) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("RssAnon")) / 1024


def peaks_of_memory(command: Command) -> list[float]:
    """Each process's own peak in MB, sampled every 2 ms. Mapped files do not count."""
    peaks: dict[int, float] = {}
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            try:
                for pid in _family(process.pid):
                    peaks[pid] = max(peaks.get(pid, 0), _own_megabytes(pid))
            except OSError:
                pass  # a process has just ended
            time.sleep(0.002)
    if process.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed")
    return list(peaks.values())
