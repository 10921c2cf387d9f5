"""The speed of `tracemill disasm`."""
import os
import re
import subprocess

from . import enlarge
from .bench import RECORDINGS, Bench, show
from .timing import median, peaks_of_memory
from .trace import JUNO

KERNEL = RECORDINGS / "kernel"
KERNEL_INSTRUCTIONS = 576_857
PERF_SCRIPT = "/usr/lib/perf-core/scripts/python/arm-cs-trace-disasm.py"
PERF_SECONDS = 60


def kernel_listing(bench: Bench) -> None:
    data, symfs = KERNEL / "etm-kcore" / "perf.data", RECORDINGS / "stacks" / "symfs"
    ours = median([bench.program("tracemill"), "disasm", data, "--symfs", symfs,
                   "--vmlinux", KERNEL / "vmlinux"])
    listed = subprocess.run(
        ["timeout", str(PERF_SECONDS), "perf", "script", "-f", "-i", str(data), "--symfs", str(symfs),
         "-s", PERF_SCRIPT, "--", "-d", "aarch64-linux-gnu-objdump",
         "-k", str(data / "kcore_dir" / "kcore")],
        capture_output=True, check=False, env={**os.environ, "PYTHONUNBUFFERED": "1"}).stdout
    # This kcore has its kernel segment twice, so objdump prints each instruction twice.
    count = len(re.findall(rb"^\t *[0-9a-f]+:\t", listed, re.MULTILINE)) // 2
    if not count:
        raise SystemExit(f"perf listed nothing; it needs Python support and {PERF_SCRIPT}")
    show("The listing of etm-kcore, for each instruction",
         f"Tracemill {KERNEL_INSTRUCTIONS:,} in {ours:.3f} s, "
         f"arm-cs-trace-disasm.py {count:,} in {PERF_SECONDS} s",
         KERNEL_INSTRUCTIONS / ours / (count / PERF_SECONDS), 1000)


def juno_listing(bench: Bench) -> None:
    def listing(data: str) -> list[str]:
        return [str(bench.program("tracemill")), "disasm", data, "--symfs", str(JUNO / "symfs")]

    ours = median(listing(str(JUNO / "perf.data")))
    peer = median(["perf", "script", "-f", "-i", JUNO / "perf.data", "--symfs", JUNO / "symfs",
                   "--itrace=i1i", "-F", "ip"], runs=3)
    small = sum(peaks_of_memory(listing(str(JUNO / "perf.data"))))
    large = sum(peaks_of_memory(listing(str(enlarge.repeat_trace(JUNO / "perf.data", 16, bench.data)))))
    show("The listing of juno-cc1",
         f"Tracemill {ours:.3f} s in {small:.0f} MB ({large:.0f} MB for 16 times as much), "
         f"perf script -F ip {peer:.2f} s", peer / ours, 2)


def last_steps(bench: Bench) -> None:
    def seconds(times: int) -> float:
        data = enlarge.repeat_trace(JUNO / "perf.data", times, bench.data)
        return median([bench.program("tracemill"), "disasm", data, "--symfs", JUNO / "symfs", "--last", "1000"])

    small, large = seconds(4), seconds(400)
    show("disasm --last 1000, on 100 times as much trace",
         f"{small:.3f} s for 4 MB, {large:.3f} s for 400 MB", large / small, 2, at_most=True)
