"""What gcov counts in a run of an instrumented, unoptimized build."""
import json
from collections import Counter
from pathlib import Path

from programs import build
from support import run


class Gcov:
    """`lines`, `outcomes` and `functions` are by (file name, line). Instances add up."""

    def __init__(self, folder, sources, flags=(), compiler=None):
        program = build(folder, sources, ["-O0", "--coverage", "-static", *flags], compiler)
        run(["qemu-aarch64", program, "7"], expect=None)
        self.lines, self.outcomes, self.functions = Counter(), {}, Counter()
        for data in folder.glob("*.gcda"):
            for file in json.loads(run(["aarch64-linux-gnu-gcov", "-tbj", data]).stdout)["files"]:
                if file["file"] in sources:
                    self.add(Path(file["file"]).name, file)

    def add(self, name, file):
        for line in file["lines"]:
            key, counts = (name, line["line_number"]), [way["count"] for way in line["branches"]]
            self.lines[key] += line["count"]
            if counts:
                before = self.outcomes.get(key, [0] * len(counts))
                self.outcomes[key] = [a + b for a, b in zip(before, counts)]
        for function in file["functions"]:
            self.functions[name, function["start_line"]] += function["execution_count"]
