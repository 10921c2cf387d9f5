"""Usage: python3 -m bench BUILD [NAME...]"""
import os
import sys
import tempfile
from pathlib import Path

from . import agreement, cycles, data_types, feedback, listing, real, samples, scale, slowdowns, suite, trace
from .bench import RECORDINGS, Bench

BENCHMARKS = {benchmark.__name__: benchmark for benchmark in (
    real.python_trace, real.python_spe, real.ceph, real.merge, real.questions, cycles.cycles,
    trace.trace_64, trace.trace_256, trace.trace_1024, trace.trace_varied, trace.one_fragment,
    samples.spe_256, samples.spe_1024, samples.stacks, samples.vmlinux,
    listing.kernel_listing, listing.juno_listing, listing.last_steps,
    scale.large_trace, scale.large_spe, scale.crowd, scale.large_program, agreement.agreement,
    data_types.data_types, slowdowns.slowdowns, feedback.feedback,
    suite.suite, suite.many_runs)}


def main(build: str, *names: str) -> None:
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"no benchmark named {unknown.pop()}; choose from: {' '.join(BENCHMARKS)}")
    if not RECORDINGS.is_dir():
        sys.exit("the benchmarks need the public recordings in ../shared, which are absent")
    print(f"{len(os.sched_getaffinity(0))} CPUs, load {os.getloadavg()[0]:.1f}")
    for name in names or BENCHMARKS:
        with tempfile.TemporaryDirectory(prefix="tracemill-bench-") as scratch:
            BENCHMARKS[name](Bench(Path(build), Path(scratch)))


main(*sys.argv[1:])
