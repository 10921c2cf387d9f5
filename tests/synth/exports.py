"""Puts the rows of `tracemill export` in the form in which `flow` gives expected results."""
from collections import Counter
from collections.abc import Iterable

from .flow import WIDTH

Rows = Iterable[dict[str, str]]


def instructions(rows: Rows) -> Counter[tuple[str, int]]:
    counts: Counter[tuple[str, int]] = Counter()
    for row in rows:
        counts[row["image"], int(row["address"], 16)] += int(row["count"])
    return counts


def branches(rows: Rows) -> Counter[tuple[str, int, bool]]:
    counts: Counter[tuple[str, int, bool]] = Counter()
    for row in rows:
        counts[row["image"], int(row["address"], 16), True] += int(row["taken"])
        counts[row["image"], int(row["address"], 16), False] += int(row["not_taken"])
    return +counts


def order(rows: Rows) -> list[tuple[int, int]]:
    return [(int(row["tid"]), address) for row in rows if row["kind"] == "range"
            for address in range(int(row["start"], 16), int(row["end"], 16), WIDTH)]
