"""The speed of whole reports on ETM trace."""
from pathlib import Path

from . import enlarge, made
from .bench import RECORDINGS, Bench, check, show
from .timing import median, once

JUNO = RECORDINGS / "juno-cc1"
JUNO_INSTRUCTIONS = 7_581_457
MEGABYTE = 1e6
PERF_TIMES = 16  # perf would take half an hour on the whole


def _against_opencsd(bench: Bench, what: str, data: Path, symfs: Path, target: float) -> None:
    stream = bench.scratch / "extracted"
    once([bench.program("tracemill-extract"), "--by-reference", data, "-o", stream])
    ours = median(bench.report(data, "--symfs", symfs, "--jobs", "1"), cores=1)
    peer = once([bench.build / "bench" / "plain_opencsd", stream, "--symfs", symfs], cores=1,
                keeps_output=True)
    trace = bench.summary()["trace"]
    check(what, trace["instructions"], int(peer.output.split()[0]))
    size = trace["bytes"] / MEGABYTE
    show(f"{what}, {size:.0f} MB, one core", f"Tracemill {ours:.3f} s ({size / ours:.0f} MB/s), "
         f"plain OpenCSD {peer.seconds:.1f} s ({size / peer.seconds:.2f} MB/s)",
         peer.seconds / ours, target)


def _juno(bench: Bench, times: int, target: float) -> None:
    data = enlarge.repeat_trace(JUNO / "perf.data", times, bench.data)
    _against_opencsd(bench, f"juno-cc1 enlarged {times} times", data, JUNO / "symfs", target)


def trace_64(bench: Bench) -> None:
    _juno(bench, 64, 30)


def trace_256(bench: Bench) -> None:
    _juno(bench, 256, 100)


def trace_varied(bench: Bench) -> None:
    data = made.varied_trace(bench.build / "bench" / "varied")
    _against_opencsd(bench, f"Trace that does not repeat, of {made.PROCESSES} processes", data,
                     data.parent / "symfs", 50)


def _on_two_cores(bench: Bench, what: str, target: float) -> float:
    one, two = (median(bench.report(bench.data, "--symfs", JUNO / "symfs"), cores=cores, runs=5)
                for cores in (1, 2))
    show(f"{what}, two cores against one", f"{two:.3f} s against {one:.3f} s", one / two, target)
    return two


def trace_1024(bench: Bench) -> None:
    enlarge.repeat_trace(JUNO / "perf.data", 1024, bench.data)
    ours = _on_two_cores(bench, "juno-cc1 enlarged 1,024 times", 1.7)
    check("juno-cc1", bench.summary()["trace"]["instructions"], 1024 * JUNO_INSTRUCTIONS)
    enlarge.repeat_trace(JUNO / "perf.data", PERF_TIMES, bench.data)
    peer = once(["perf", "report", "-f", "--stdio", "-i", bench.data, "--symfs", JUNO / "symfs"], cores=2)
    show("The same against perf report --stdio, for each byte",
         f"Tracemill {ours:.3f} s, perf {peer.seconds:.1f} s on {PERF_TIMES}/1024 of the input",
         peer.seconds * 1024 / PERF_TIMES / ours, 400)


def one_fragment(bench: Bench) -> None:
    enlarge.lengthen_fragment(JUNO / "perf.data", 256, bench.data)
    _on_two_cores(bench, "One fragment of 256 MB", 1.5)
