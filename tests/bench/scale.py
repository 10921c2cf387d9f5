"""How time and memory grow with the input."""
from pathlib import Path

from . import enlarge, made
from .bench import EMULATE, RECORDINGS, Bench, check, show
from .timing import median, once, peaks_of_memory

LARGE = 4 << 30
MOST_MEGABYTES = 300


def _grow(bench: Bench, name: str, symfs: str) -> None:
    source = RECORDINGS / name / "perf.data"
    times = -(-LARGE // source.stat().st_size // 10)
    command = bench.report(bench.data, "--symfs", RECORDINGS / symfs)
    enlarge.repeat_trace(source, times, bench.data)
    small, small_memory = median(command, runs=3), sum(peaks_of_memory(command))
    enlarge.repeat_trace(source, 10 * times, bench.data)
    large, memory = median(command, runs=3), sum(peaks_of_memory(command))
    piped = sum(peaks_of_memory(["sh", "-c", 'data=$1; shift; cat "$data" | "$@"', "sh", bench.data,
                                 *bench.report("-", "--symfs", RECORDINGS / symfs)]))
    show(f"4 GB of {name}: time against a tenth of it", f"{large:.2f} s against {small:.2f} s",
         large / small, 11, at_most=True)
    show(f"4 GB of {name}: memory of all stages",
         f"{memory:.0f} MB from a file, {piped:.0f} MB from a pipe; {small_memory:.0f} MB for a tenth",
         max(memory, piped), MOST_MEGABYTES, " MB", at_most=True)


def large_trace(bench: Bench) -> None:
    _grow(bench, "juno-cc1", "juno-cc1/symfs")


def large_spe(bench: Bench) -> None:
    _grow(bench, "ledger/spe-thread", "ledger/symfs")


def crowd(bench: Bench) -> None:
    seconds = []
    for cpus, processes in ((26, 1000), (256, 10_000)):
        data = made.crowded_trace(bench.scratch, cpus=cpus, processes=processes,
                                  maps=10 * processes, fragments=100 * processes)
        seconds.append(median(bench.report(data, "--symfs", bench.scratch), runs=3))
        check("fragments", bench.summary()["trace"]["fragments"], 100 * processes)
    show("256 CPUs, 10,000 processes, 100,000 maps and a million fragments, against a tenth of each",
         f"{seconds[1]:.2f} s against {seconds[0]:.2f} s; quadratic work would give 100 times",
         seconds[1] / seconds[0], 15, at_most=True)


def _record_program(folder: Path, units: int) -> Path:
    """A program of 200 functions to a unit, of which every other one runs."""
    folder.mkdir()
    for unit in range(units):
        functions = [f"""__attribute__((noinline)) static int step_{unit}_{n}(int value) {{
    if (value % 7 == {n % 7})
        return mix(value, {n});
    return value + {n};
}}
""" for n in range(200)]
        calls = [f"    if (value >= {-(n % 2 == 0)})\n        sum += step_{unit}_{n}(sum & 255);\n" for n in range(200)]
        (folder / f"unit_{unit}.c").write_text(
            "static inline int mix(int a, int b) { return a * 31 ^ b; }\n" + "".join(functions) +
            f"int unit_{unit}(int value) {{\n    int sum = 0;\n{''.join(calls)}    return sum;\n}}\n")
    (folder / "main.c").write_text("".join(f"int unit_{unit}(int);\n" for unit in range(units)) +
                                   "int main(int count, char **) {\n" +
                                   "".join(f"    unit_{unit}(-count);\n" for unit in range(units)) + "}\n")
    once(["aarch64-linux-gnu-gcc", "-O1", "-g", "-static", "-o", folder / "program", *sorted(folder.glob("*.c"))])
    once([EMULATE / "record.py", "-o", folder, "--", folder / "program"])
    return folder / "etm.data"


def large_program(bench: Bench) -> None:
    figures = []
    for units in (25, 250):
        folder = bench.scratch / str(units)
        command = bench.report(_record_program(folder, units), "--symfs", folder)
        figures.append((median(command, runs=3), sum(peaks_of_memory(command)),
                        (bench.scratch / "report" / "profile.tmr").stat().st_size / 1e6))
        check("functions that ran", sum(line.startswith("FNDA:1,step_") for line in once(
            [bench.program("tracemill"), "export", "lcov", bench.scratch / "report"],
            keeps_output=True).output.splitlines()), 100 * units)
    for (what, unit), small, large in zip((("time", "s"), ("memory", "MB"), ("profile.tmr", "MB")), *figures):
        show(f"A program of 50,000 functions against a tenth of it: {what}",
             f"{large:.2f} {unit} against {small:.2f} {unit}", large / small, 10, at_most=True)
