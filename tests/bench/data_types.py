"""The types of SPE samples, beside the objects that programs log; and how many CPython's get."""
import csv
import io
import re
import subprocess
from pathlib import Path

from .bench import EMULATE, Bench, show
from .real import Workload
from .timing import once

OWN = Path(__file__).resolve().parents[1] / "typed"
TARGET = "--target=aarch64-linux-gnu"
COMPILERS = {".c": [["aarch64-linux-gnu-gcc"], ["clang", TARGET]],
             ".cpp": [["aarch64-linux-gnu-g++"], ["clang++", TARGET, "-std=c++17"]]}
L1D_MISS = 1 << 3


def _export(bench: Bench, data: Path, root: str | Path) -> str:
    return once([bench.program("tracemill"), "export", "spe", data, "--symfs", root, "--no-cache"],
                keeps_output=True).output


def _judge(bench: Bench, source: Path, compiler: list[str]) -> None:
    program, log = bench.scratch / "program", bench.scratch / "log"
    once([*compiler, "-O2", "-g", "-pthread", source, "-o", program])
    once([EMULATE / "record.py", "-o", bench.scratch, "--period", "256", "--", program, log, "20000"])
    verdict = subprocess.run([EMULATE / "check_types.py", log], text=True, capture_output=True, check=True,
                             input=_export(bench, bench.scratch / "spe.data", "/usr/aarch64-linux-gnu")
                             ).stdout.splitlines()[-1]
    right, wrong, _ = map(float, re.findall(r"[\d.]+(?=%)", verdict))
    print(f"    {source.name:14}{Path(compiler[0]).name:23}{verdict}: "
          f"{'met' if right >= 90 and wrong <= 1 else 'MISSED'}", flush=True)


def data_types(bench: Bench) -> None:
    print("Types by latency; the target is at least 90% right and at most 1% wrong")
    for source in EMULATE / "programs/heap.c", OWN / "structures.c", OWN / "classes.cpp":
        for compiler in COMPILERS[source.suffix]:
            _judge(bench, source, compiler)
    python = Workload(bench, "python")
    misses = [row for row in csv.DictReader(io.StringIO(_export(bench, python.folder / "spe.data", python.root)))
              if row["operation"] == "load" and int(row["events"], 16) & L1D_MISS
              and row["image"].startswith("/usr/bin/python")]

    def share(*columns: str) -> float:
        return (100 * sum(int(row["total_latency"]) for row in misses if any(map(row.get, columns)))
                / sum(int(row["total_latency"]) for row in misses))

    show("CPython's loads that miss L1D, by latency", f"{share('data_type'):.1f}% have a type; with a field:",
         share("data_field", "data_container"), 70, "%")
