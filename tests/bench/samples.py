"""The speed of whole reports on SPE and on sampled stacks."""
import os

from . import enlarge
from .bench import RECORDINGS, Bench, check, show
from .timing import median

LEDGER, STACKS, KERNEL = RECORDINGS / "ledger", RECORDINGS / "stacks", RECORDINGS / "kernel"


def _spe(bench: Bench, times: int, target: float) -> None:
    data = enlarge.repeat_trace(LEDGER / "spe-thread" / "perf.data", times, bench.data)
    ours = median(bench.report(data, "--symfs", LEDGER / "symfs"), cores=2)
    peer = median(["perf", "report", "-f", "--stdio", "-i", data, "--symfs", LEDGER / "symfs"], cores=2,
                  runs=3)
    samples = len((LEDGER / "spe-thread" / "samples.csv").read_text().splitlines()) - 1
    check("spe-thread", bench.summary()["spe"]["samples"], samples * times)
    show(f"spe-thread enlarged {times:,} times, two cores",
         f"Tracemill {ours:.3f} s, perf report --stdio {peer:.2f} s", peer / ours, target)


def spe_256(bench: Bench) -> None:
    _spe(bench, 256, 4)


def spe_1024(bench: Bench) -> None:
    _spe(bench, 1024, 10)


def stacks(bench: Bench) -> None:
    data = enlarge.repeat_samples(STACKS / "cpu-fp" / "perf.data", 1_000_000, bench.data)
    files = ["--symfs", str(STACKS / "symfs"), "--kallsyms", str(STACKS / "kallsyms")]
    ours = median(bench.report(data, *files), cores=2)
    peer = median(["perf", "report", "-f", "--children", "--stdio", "-i", data, *files], cores=2, runs=3)
    show(f"{bench.summary()['events'][0]['samples']:,} frame-pointer samples, two cores",
         f"Tracemill {ours:.3f} s, perf report --children --stdio {peer:.2f} s", peer / ours, 3)


def vmlinux(bench: Bench) -> None:
    # perf runs whichever addr2line it finds, on the recorded path and not the one under --symfs.
    (bench.scratch / "addr2line").write_text(
        f'#!/bin/sh\nfile="{STACKS}/symfs$2"; [ -e "$file" ] || file=$2; shift 2\n'
        'exec aarch64-linux-gnu-addr2line -e "$file" "$@"\n')
    (bench.scratch / "addr2line").chmod(0o755)
    data = KERNEL / "spe" / "perf.data"
    files = ["--symfs", str(STACKS / "symfs"), "--vmlinux", str(KERNEL / "vmlinux")]
    ours = median(bench.report(data, *files), cores=2)
    peer = median(["env", f"PATH={bench.scratch}:{os.environ['PATH']}", "perf", "report", "-f",
                   "--stdio", "--sort", "srcline", "-i", data, *files], cores=2, runs=3)
    show("A small recording against a vmlinux with line tables, two cores",
         f"Tracemill {ours:.3f} s, perf report --sort srcline {peer:.2f} s", peer / ours, 1)
