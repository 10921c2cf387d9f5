"""Cycles from trace of CPython, beside the emulator's true cycles and OpenCSD's packets."""
import bisect
import csv
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from .bench import Bench, check, show
from .real import Workload
from .timing import once

MOST_WRONG_PERCENT = {16: 3, 256: 15}  # by threshold
Shares = dict[tuple[str, int], float]


def _shares(rows: Iterable[dict[str, str]], column: str, summary: Any) -> Shares:
    """By function. Each copy and piece of one counts as a function of its own."""
    starts = defaultdict(list)
    for function in summary["functions"]:
        for copy in function.get("copies", [function]):
            starts[copy["image"]].append(int(copy["address"], 16))
    for addresses in starts.values():
        addresses.sort()
    sums: Shares = defaultdict(float)
    for row in rows:
        sums[row["image"], bisect.bisect(starts[row["image"]], int(row["address"], 16))] += float(row[column])
    total = sum(sums.values())
    return {function: amount / total for function, amount in sums.items()}


def _wrong_percent(ours: Shares, truth: Shares) -> float:
    return 100 * sum(max(share - ours.get(function, 0), 0) for function, share in truth.items())


def _check_totals(bench: Bench, python: Workload, expected: int) -> None:
    shards = [bench.scratch / f"{number}.tmr" for number in (1, 2, 3)]
    for number, shard in enumerate(shards, 1):
        once([*python.report("etm.data", is_cached=True), f"--shard={number}/3"])
        (bench.scratch / "report" / "profile.tmr").rename(shard)
    whole = python.report("etm.data", is_cached=True)
    for what, command in (("shards", bench.report(*shards)), ("five jobs", [*whole, "--jobs=5"]),
                          ("the other engine", [*whole, "--engine=opencsd"])):
        once(command)
        check(f"cycles, with {what}", bench.summary()["trace"]["cycles"], expected)


def cycles(bench: Bench) -> None:
    for threshold, most_wrong in MOST_WRONG_PERCENT.items():
        python, stream = Workload(bench, "python", f"--cycles={threshold}"), bench.scratch / "extracted"
        what = f"CPython, cycles at threshold {threshold}"
        cold, cached = python.cold_and_cached("etm.data", cores=1)
        summary = bench.summary()
        ours = once([bench.program("tracemill"), "export", "instructions",
                     bench.scratch / "report" / "profile.tmr"], keeps_output=True).output.splitlines()
        rows = list(csv.DictReader((python.folder / "instructions.csv").read_text().splitlines()))
        truth = _shares(rows, "cycles", summary)
        show(f"{what}: in the wrong function",
             f"by instructions alone, {_wrong_percent(_shares(rows, 'count', summary), truth):.1f}%",
             _wrong_percent(_shares(csv.DictReader(ours), "cycles", summary), truth), most_wrong, "%",
             at_most=True)

        once([bench.program("tracemill-extract"), "--by-reference", python.folder / "etm.data", "-o", stream])
        peer = once([bench.build / "bench" / "plain_opencsd", stream, "--symfs", python.root], cores=1,
                    keeps_output=True)
        expected = int(peer.output.split()[1])
        check(what, summary["trace"]["cycles"], expected)
        for state, seconds in ("cold", cold), ("cached", cached):
            show(f"{what}, one core, {state}", f"Tracemill {seconds:.2f} s, plain OpenCSD {peer.seconds:.1f} s",
                 peer.seconds / seconds, 25)
        _check_totals(bench, python, expected)
