"""What every benchmark needs: the programs, the inputs, and a way to print a result."""
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .timing import Command

RECORDINGS = Path(__file__).resolve().parents[3] / "shared" / "recordings"
EMULATE = RECORDINGS.parent / "emulate"


@dataclass
class Bench:
    build: Path
    scratch: Path

    @property
    def data(self) -> Path:
        return self.scratch / "perf.data"

    def program(self, name: str) -> Path:
        return self.build / "bin" / name

    def report(self, *arguments: str | Path, is_cached: bool = False) -> Command:
        cache = f"--cache-dir={self.scratch / 'cache'}" if is_cached else "--no-cache"
        return [self.program("tracemill"), "report", *arguments, cache, "-o", self.scratch / "report"]

    def summary(self) -> Any:
        return json.loads((self.scratch / "report" / "summary.json").read_text())


def show(what: str, figures: str, value: float, target: float, unit: str = " times",
         *, at_most: bool = False) -> None:
    is_met = value <= target if at_most else value >= target
    print(f"{what}\n    {figures}\n    {value:,.{1 if value >= 10 else 2}f}{unit}; the target is "
          f"{'at most ' if at_most else ''}{target:,g}: {'met' if is_met else 'MISSED'}", flush=True)


def check(what: str, ours: int, theirs: int) -> None:
    """A speed means nothing unless the result is right."""
    if ours != theirs:
        raise SystemExit(f"{what}: Tracemill counts {ours:,}, but {theirs:,} is right")
