"""Runs an AArch64 program under qemu-user and writes what it did as a perf.data."""
import argparse
import subprocess
import sys
from pathlib import Path

from . import Etm, Execution, HotSpot, Mode, Recording, Spe, cut, emulate, sample_flow

PID = 1000
STEPS_IN_FRAGMENT = 50_000
SAMPLES_IN_FRAGMENT = 500


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m synth", description=__doc__)
    add = parser.add_argument
    add("--etm", type=Path, metavar="FILE", help="write CoreSight trace here")
    add("--spe", type=Path, metavar="FILE", help="write SPE samples here; may be the same file")
    add("--symfs", type=Path, metavar="DIR", help="copy the program and its libraries here")
    add("--recorded-as", metavar="PATH", help="the program's path in the recording")
    add("--stdin", type=Path, metavar="FILE", help="the program's input")
    add("--per-thread", action="store_true", help="record per thread, not per CPU")
    add("--pipe", action="store_true", help="write perf's pipe format")
    add("--timestamps", type=int, default=10_000, metavar="N", help="instructions for each timestamp in trace")
    add("--period", type=int, default=1024, help="instructions for each SPE sample")
    add("--misses", action="append", default=[], metavar="FUNCTION:VARIABLE[:RATE]",
        help="this function's loads read this variable, and this share misses L1D (default 0.6)")
    add("program", type=Path)
    add("arguments", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    if not arguments.etm and not arguments.spe:
        parser.error("give --etm or --spe")
    return arguments


def hot_spot(execution: Execution, text: str) -> HotSpot:
    function, variable, *rest = text.split(":")
    rate = float(rest[0]) if rest else 0.6
    return HotSpot(execution.symbol(function), execution.symbol(variable), rate, rate / 2, rate / 4)


def record(execution: Execution, arguments: argparse.Namespace, output: Path) -> None:
    path = next(iter(execution.images))
    timed = not arguments.per_thread
    recording = Recording(
        etm=Etm(timestamp_every=arguments.timestamps * timed) if output == arguments.etm else None,
        spe=Spe(period=arguments.period, timestamps=timed) if output == arguments.spe else None,
        mode=Mode.PER_THREAD if arguments.per_thread else Mode.PER_CPU,
        command=["--", path, *arguments.arguments])
    recording.start_process(PID, Path(path).name[:15],
                            [m for m in execution.mappings if m.executable or recording.spe])
    if recording.etm:
        for piece in cut(execution.flow, range(0, len(execution.flow), STEPS_IN_FRAGMENT)):
            recording.trace(piece)
            recording.drain()
    if recording.spe:
        spots = [hot_spot(execution, text) for text in arguments.misses]
        samples = sample_flow(execution.flow, execution.word_at, arguments.period, spots)
        for at in range(0, len(samples), SAMPLES_IN_FRAGMENT):
            recording.spe_samples(samples[at:at + SAMPLES_IN_FRAGMENT])
            recording.drain()
    recording.exit(PID)
    recording.write(output, pipe=arguments.pipe)


def main() -> None:
    arguments = parse_arguments()
    try:
        execution = emulate(arguments.program, arguments.arguments, tid=PID,
                            stdin=arguments.stdin.read_bytes() if arguments.stdin else b"",
                            recorded_as=arguments.recorded_as)
        if arguments.symfs:
            execution.install(arguments.symfs)
        for output in {arguments.etm, arguments.spe} - {None}:
            record(execution, arguments, output)
    except (OSError, KeyError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(f"synth: {error}")


if __name__ == "__main__":
    main()
