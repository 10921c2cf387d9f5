"""How time and memory grow with the input."""
from . import enlarge, made
from .bench import RECORDINGS, Bench, check, show
from .timing import median, peaks_of_memory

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
