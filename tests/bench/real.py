"""Whole reports on software as Debian ships it: CPython and Ceph, recorded under the emulator."""
import csv
from pathlib import Path

from .bench import EMULATE, Bench, check, show
from .timing import Command, median, once, peaks_of_memory

MEGABYTE = 1e6
PROFILES = 200


class Workload:
    """Its recordings are synthesized once, and kept between runs."""

    def __init__(self, bench: Bench, name: str, *options: str) -> None:
        self.bench, self.name = bench, name
        self.folder = bench.build / "bench" / "".join([name, *options])
        if not (self.folder / "samples.csv").exists():
            once([EMULATE / "workload.sh", name, self.folder, *options])
        self.root = self.folder / "root"

    def report(self, data: str, *, is_cached: bool = False) -> Command:
        return self.bench.report(self.folder / data, "--symfs", self.root, is_cached=is_cached)

    def cold_and_cached(self, data: str, cores: int) -> tuple[float, float]:
        """Stops unless the report's count is the emulator's."""
        cold = median(self.report(data), cores=cores, runs=3)
        once(self.report(data, is_cached=True))
        cached = median(self.report(data, is_cached=True), cores=cores, runs=3)
        summary = self.bench.summary()
        with open(self.folder / ("samples.csv" if "spe" in data else "instructions.csv")) as file:
            check(self.name, summary["spe"]["samples"] if "spe" in data else summary["trace"]["instructions"],
                  sum(int(row.get("count", 1)) for row in csv.DictReader(file)))
        return cold, cached

    def perf_report(self) -> float:
        return median(["perf", "report", "-f", "--stdio", "-i", self.folder / "spe.data", "--symfs", self.root],
                      cores=2)

    def debug_files(self) -> list[Path]:
        """Those of the last report's images."""
        ids = [image["build_id"] for image in self.bench.summary()["images"] if image.get("build_id")]
        files = [self.root / f"usr/lib/debug/.build-id/{id[:2]}/{id[2:]}.debug" for id in ids]
        return [file for file in files if file.exists()]


def _show_both(what: str, ours: tuple[float, float], peer_name: str, peer: float,
               targets: tuple[float, float]) -> None:
    for state, seconds, target in zip(("cold", "cached"), ours, targets):
        show(f"{what}, {state}", f"Tracemill {seconds:.2f} s, {peer_name} {peer:.2f} s",
             peer / seconds, target)


def python_trace(bench: Bench) -> None:
    python, stream = Workload(bench, "python"), bench.scratch / "extracted"
    ours = python.cold_and_cached("etm.data", cores=1)
    once([bench.program("tracemill-extract"), "--by-reference", python.folder / "etm.data", "-o", stream])
    peer = once([bench.build / "bench" / "plain_opencsd", stream, "--symfs", python.root], cores=1)
    _show_both("CPython, trace, one core", ours, "plain OpenCSD", peer.seconds, (40, 60))


def python_spe(bench: Bench) -> None:
    python = Workload(bench, "python")
    ours = python.cold_and_cached("spe.data", cores=2)
    _show_both("CPython, SPE, two cores", ours, "perf report --stdio", python.perf_report(), (0.5, 1))


def ceph(bench: Bench) -> None:
    ceph = Workload(bench, "ceph")
    spe, trace = (ceph.cold_and_cached(data, cores=2) for data in ("spe.data", "etm.data"))
    converter = next(Path("/usr/bin").glob("llvm-gsymutil*"))
    peer = sum(once([converter, "--convert", file, "-o", bench.scratch / "gsym"], cores=2).seconds
               for file in ceph.debug_files())
    _show_both("Ceph, trace, two cores", trace, "llvm-gsymutil --convert", peer, (1, 3))
    _show_both("Ceph, SPE, two cores", spe, "llvm-gsymutil --convert", peer, (2, 10))
    peaks = peaks_of_memory(ceph.report("etm.data"))
    show("Ceph, trace: memory of the largest stage", f"{sum(peaks):.0f} MB in all stages", max(peaks),
         600, " MB", at_most=True)
    folder = bench.scratch / "report"
    sizes = {file: file.stat().st_size / MEGABYTE for file in folder.rglob("*") if file.is_file()}
    show("Ceph, trace: profile.tmr", "one file", sizes.pop(folder / "profile.tmr"), 20, " MB", at_most=True)
    show("Ceph, trace: the rest of the folder", f"{len(sizes):,} files", sum(sizes.values()), 50, " MB",
         at_most=True)


def questions(bench: Bench) -> None:
    python = Workload(bench, "python")
    peer = python.perf_report()
    for data in ("spe.data", "etm.data"):
        once(python.report(data))
        for question, *options in (["query"], ["annotate", "--function", "_PyEval_EvalFrameDefault"]):
            ours = median([bench.program("tracemill"), question, bench.scratch / "report", *options], cores=2)
            show(f"CPython: {question} on the profile of {data}, against perf report --stdio on spe.data",
                 f"{ours:.2f} s against {peer:.2f} s", ours / peer, 2, at_most=True)


def merge(bench: Bench) -> None:
    python, profile = Workload(bench, "python"), bench.scratch / "one.tmr"
    data = bench.scratch / "short"
    once([EMULATE / "record.py", "-o", data, "--root", python.root, "--",
          python.root / "usr/bin/python3.11", "-S", "-B", "-c", "pass"])
    once(bench.report(data / "etm.data", "--symfs", python.root))
    one = bench.summary()["trace"]["instructions"]
    (bench.scratch / "report" / "profile.tmr").rename(profile)
    seconds = []
    for source in (profile, data / "etm.data"):
        seconds.append(once(bench.report(*[source] * PROFILES, "--symfs", python.root), cores=2).seconds)
        check("merge", bench.summary()["trace"]["instructions"], PROFILES * one)
    show(f"{PROFILES} stored profiles of CPython's start, against their recordings",
         f"{seconds[0]:.1f} s against {seconds[1]:.1f} s", seconds[1] / seconds[0], 1)
