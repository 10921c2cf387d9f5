"""How well the profiles for compilers and BOLT from samples match those from trace of the same run."""
import csv
import re
from collections import Counter
from collections.abc import Hashable, Mapping
from itertools import accumulate
from pathlib import Path
from typing import TypeVar

from .bench import Bench, check, show
from .real import Workload
from .timing import once

IMAGE, WIDTH = "/usr/bin/python3.11", 4
INSTRUCTIONS_FOR_EACH_SAMPLE, BRANCH_RECORDS = 20_011, 32
Key = TypeVar("Key", bound=Hashable)


def _overlap(left: Mapping[Key, int], right: Mapping[Key, int]) -> float:
    """In percent: the sum, over all keys, of the smaller of the two shares."""
    left_total, right_total = sum(left.values()), sum(right.values())
    return 100 * sum(min(count / left_total, right.get(key, 0) / right_total) for key, count in left.items())


def _steps(text: str) -> Counter[int]:
    """How the count changes at each address where a range starts or has ended."""
    steps: Counter[int] = Counter()
    for first, last, count in re.findall(r"^(\w+)-(\w+):(\d+)$", text, re.M):
        steps[int(first, 16)] += int(count)
        steps[int(last, 16) + WIDTH] -= int(count)
    return steps


def _block_overlap(exact: str, sampled: str) -> float:
    """A block starts wherever either profile has the edge of a range."""
    both = _steps(exact), _steps(sampled)
    starts = sorted(both[0].keys() | both[1].keys())
    left, right = (dict(zip(starts, accumulate(steps[start] for start in starts))) for steps in both)
    return _overlap(left, right)


def _taken_branches(text: str) -> dict[str, int]:
    return {ends: int(count) for ends, count in re.findall(r"^B (\S+ \S+) (\d+)", text, re.M)}


def _branch_records(python: Workload, images: set[str]) -> Path:
    """perf makes them from the trace, as a core with a branch record buffer would have."""
    data, perf = python.folder / "branches.data", ["perf", "--buildid-dir", str(python.bench.scratch / "ids")]
    if not data.exists():
        for image in images:
            once([*perf, "buildid-cache", "-a", f"{python.root}{image}"])
        once([*perf, "inject", "-f", "--strip", f"--itrace=i{INSTRUCTIONS_FOR_EACH_SAMPLE}il{BRANCH_RECORDS}",
              "-i", python.folder / "etm.data", "-o", data.with_suffix(".part")])
        data.with_suffix(".part").rename(data)
    return data


def feedback(bench: Bench) -> None:
    python = Workload(bench, "python")
    with open(python.folder / "instructions.csv") as file:
        truth = list(csv.DictReader(file))

    def exports(data: Path) -> dict[str, str]:
        once(bench.report(data, "--symfs", python.root, "--max-files", "100"))
        return {name: once([bench.program("tracemill"), "export", name, bench.scratch / "report/profile.tmr",
                            "--image", IMAGE], keeps_output=True).output for name in ("autofdo", "profgen", "bolt")}

    exact = exports(python.folder / "etm.data")
    check("python", -sum(at * step for at, step in _steps(exact["profgen"]).items()) // WIDTH,
          sum(int(row["count"]) for row in truth if row["image"] == IMAGE))
    images = {row["image"] for row in truth if Path(f"{python.root}{row['image']}").is_file()}
    for source, data in ("SPE", python.folder / "spe.data"), ("branch records", _branch_records(python, images)):
        sampled = exports(data)
        autofdo, profgen = (_block_overlap(exact[name], sampled[name]) for name in ("autofdo", "profgen"))
        bolt = _overlap(_taken_branches(exact["bolt"]), _taken_branches(sampled["bolt"]))
        show(f"CPython, overlap of block counts from {source} with those from trace",
             f"autofdo {autofdo:.1f}%, profgen {profgen:.1f}%; bolt's taken branches {bolt:.1f}%",
             min(autofdo, profgen), 85, "%")
