"""Gates on time, on real recordings by this machine's perf, with slowdowns planted in slowdown.c."""
import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from .bench import Bench, show
from .timing import once

REPEATS, ROUNDS, WORK = 5, 20, 200
UNCHANGED, PLANTED = 20, 10
GATES = [{"metric": "time", "max_increase_percent": 5}, {"metric": "time", "function": "*", "max_increase_percent": 5}]


def record(bench: Bench, name: str, everything: int = 100, one_function: int = 100) -> Path:
    """One night, with the work of the program and of hash() in percent."""
    folder = bench.scratch / name
    folder.mkdir()
    for repeat in range(REPEATS):
        once(["perf", "record", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "-F", "4000", "-o", folder / f"{repeat}.data",
              bench.scratch / "slowdown", str(ROUNDS), str(WORK * everything // 100), str(one_function)])
    return folder


def judge(bench: Bench, night: Path) -> Any:
    done = subprocess.run(bench.report(night, "--repeats", "--quiet", "--gates", bench.scratch / "gates.json",
                                       "--baseline", bench.scratch / "baseline.tmr"), check=False)
    if done.returncode not in (0, 3, 4):
        raise SystemExit(f"the report on {night} failed")
    return bench.summary()


def slowdowns(bench: Bench) -> None:
    """Each night is judged against the latest unchanged one, with no history."""
    once(["cc", "-O2", "-g", Path(__file__).with_name("slowdown.c"), "-o", bench.scratch / "slowdown"])
    (bench.scratch / "gates.json").write_text(json.dumps({"gates": GATES}))
    codes, loads, whole, named = [], [], 0, 0
    for number in range(UNCHANGED + 1):
        summary = judge(bench, record(bench, f"same-{number}"))
        shutil.copy(bench.scratch / "report/profile.tmr", bench.scratch / "baseline.tmr")
        codes.append(summary["exit_code"])
        loads.append(os.getloadavg()[0])
        milliseconds = summary["suite"]["runs"][0]["metrics"]["time"] / 1e6
        if number < PLANTED:
            whole += judge(bench, record(bench, f"all-{number}", everything=150))["gates"][0]["result"] == "fail"
        elif number < 2 * PLANTED:
            gate = judge(bench, record(bench, f"one-{number}", one_function=110))["gates"][1]
            named += gate["result"] == "fail" and any(
                case["result"] == "fail" and case["message"].startswith("hash:") for case in gate.get("cases", [gate]))
    print(f"{REPEATS} repeats of {milliseconds:.0f} ms a night, at a load of {min(loads):.1f} to {max(loads):.1f}")
    show("Unchanged nights that are red", f"{codes.count(3)} of {UNCHANGED}; {codes.count(4)} inconclusive",
         codes.count(3), UNCHANGED // 20, " nights", at_most=True)
    show("The whole program 50% slower: caught", f"{whole} of {PLANTED}", whole, PLANTED, " nights")
    show("One function 10% slower: caught and named", f"{named} of {PLANTED}", named, PLANTED * 9 // 10, " nights")
