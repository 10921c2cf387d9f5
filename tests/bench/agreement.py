"""Coverage of optimized builds of two real libraries, beside gcov's for the same run at -O0."""
import json

from .bench import EMULATE, Bench
from .timing import once

# In percent: the most for each figure, or for those that are differences, the most either way.
TARGETS = {"absent": 5, "false green": 0.5, "false red": 1.5, "unsure": 15, "extra": 10,
           "lines off": 3, "functions off": 3, "branches off": 5, "misses hidden": 10}
MOST_UNSURE_WITH_LTO = 25


def agreement(bench: Bench) -> None:
    output = once([EMULATE / "agreement.py", bench.scratch, "--tracemill", bench.program("tracemill")],
                  keeps_output=True).output
    print("Agreement with gcov, in percent; * marks a missed target")
    print(f"    {'':18}" + "".join(f"{name:>15}" for name in TARGETS))
    for row in map(json.loads, output.splitlines()):
        limits = TARGETS | ({"unsure": MOST_UNSURE_WITH_LTO} if "lto" in row["build"] else {})
        print(f"    {row['program']:10}{row['build']:8}" + "".join(
            f"{row[name]:14.1f}{'*' if abs(row[name]) > most else ' '}" for name, most in limits.items()))
    print(f"    {'target':18}" + "".join(f"{most:14.1f} " for most in TARGETS.values()), flush=True)
