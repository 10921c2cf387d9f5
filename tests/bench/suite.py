"""`tracemill select` on cJSON and its own tests, as Debian ships their source.

The tests are recorded for arm64 under the emulator. Mutants are built by tcc and run natively,
which is quick, and shares nothing with the build that was recorded.
"""
import csv
import random
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path

from synth import Block, Etm, Recording, emulate
from synth.qemu import SYSROOT

from .bench import EMULATE, Bench, check, show
from .mutants import Mutant, shuffled
from .timing import Command, median, once

LIBRARY = ["cJSON.c", "cJSON.h", "cJSON_Utils.c"]
COMPILERS = {"gcc": "aarch64-linux-gnu-gcc", "clang": "clang;--target=aarch64-linux-gnu"}
MUTANTS = {"statement": 110, "constant": 60, "macro": 30}
ONLY_LIBRARY = ["--include", "cJSON.c", "--include", "cJSON_Utils.c"]
MANY_RUNS, BLOCKS_OF_A_RUN = 5000, 500
PERF = f"""#!/bin/sh
data=$6
shift 7
'{EMULATE}/record.py' -o "$data.all" -- "$@" && mv "$data.all/etm.data" "$data" && rm -r "$data.all"
"""


def _output(command: Command) -> str:
    return once(command, keeps_output=True).output


def _download(folder: Path) -> None:
    """With lists of its own, since few machines have those of source packages."""
    uri, place = _output(["apt-cache", "madison", "libcjson1"]).split("|")[2].split()[:2]
    state = folder.with_name("apt")
    (state / "lists/partial").mkdir(parents=True, exist_ok=True)
    (state / "sources.list").write_text(f"deb-src {uri} {place.replace('/', ' ')}\n")
    apt = ["env", "-C", str(state), "apt-get", f"-oDir::Etc::SourceList={state}/sources.list",
           "-oDir::Etc::SourceParts=-", f"-oDir::State::Lists={state}/lists", f"-oDir::Cache={state}"]
    once([*apt, "update"])
    once([*apt, "source", "cjson"])
    next(state.glob("cjson-*/")).rename(folder)


class Suite:
    """Its build and recordings are made once, and kept between runs."""

    def __init__(self, bench: Bench, compiler: str, flags: str) -> None:
        self.bench, self.name = bench, f"{compiler} {flags}"
        self.source = (bench.build / "bench/cjson/source").resolve()
        self.built = self.source.with_name(self.name.replace(" ", ""))
        self.runs, self.profile = self.built / "runs", bench.scratch / "suite.tmr"
        if not self.source.exists():
            _download(self.source)
        if not self.runs.exists():
            self._record(compiler, flags)
        self.texts = {name: (self.source / name).read_text() for name in LIBRARY}

    def _record(self, compiler: str, flags: str) -> None:
        shutil.rmtree(self.built, ignore_errors=True)
        once(["cmake", "-S", self.source, "-B", self.built, "-DCMAKE_SYSTEM_NAME=Linux",
              f"-DCMAKE_C_COMPILER={COMPILERS[compiler]}", f"-DCMAKE_C_FLAGS={flags} -g",
              "-DENABLE_CJSON_UTILS=On", "-DENABLE_CUSTOM_COMPILER_FLAGS=Off"])
        once(["cmake", "--build", self.built])
        (self.built / "perf").write_text(PERF)
        (self.built / "perf").chmod(0o755)
        once(["sh", "-c", 'PATH=$1:$PATH "$0" "$1/draft" --ctest "$1"',
              Path(__file__).parents[2] / "jobs/record-tests.sh", self.built])
        (self.built / "draft").rename(self.runs)

    def tracemill(self, *arguments: str | Path) -> str:
        return _output([self.bench.program("tracemill"), *arguments])

    def report(self, *arguments: str | Path) -> Command:
        return self.bench.report(*arguments, "--symfs", SYSROOT, *ONLY_LIBRARY)

    def store_profile(self, runs: Path) -> None:
        once(self.report(runs))
        (self.bench.scratch / "report/profile.tmr").rename(self.profile)

    def select(self, mutant: Mutant) -> Command:
        patch = self.bench.scratch / "patch"
        patch.write_text(mutant.patch(self.texts[mutant.file]))
        return [self.bench.program("tracemill"), "select", self.profile, "--diff", patch]


def _failing(folder: Path, tests: list[str]) -> set[str] | None:
    """None if the source does not compile."""
    failing = set()
    for test in tests:
        units = (["../test.c", "../cJSON.c"] if test == "cJSON_test" else
                 [f"{test}.c", "../cJSON_Utils.c", "unity/src/unity.c", "unity_setup.c"])
        if subprocess.call(["tcc", "-w", "-funsigned-char", *units, "-lm", "-o", "program"],
                           cwd=folder / "tests", stderr=subprocess.DEVNULL):
            return None
        if subprocess.call(["prlimit", "--cpu=1", "--core=0", f"--as={256 << 20}", "./program"],
                           cwd=folder / "tests", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
            failing.add(test)
    return failing


def _run_mutants(suite: Suite) -> dict[Mutant, set[str]]:
    """The tests that each one breaks."""
    folder = shutil.copytree(suite.source, suite.bench.scratch / "mutated")
    tests = sorted(path.parent.name for path in suite.runs.glob("*/perf.data"))
    if _failing(folder, tests) != set():
        raise SystemExit("cJSON's tests fail under tcc with no mutation")
    broken: dict[Mutant, set[str]] = {}
    for kind, count in MUTANTS.items():
        goal = len(broken) + count
        for mutant in shuffled(suite.texts, kind, seed=1):
            text = suite.texts[mutant.file]
            (folder / mutant.file).write_text(mutant.apply(text))
            if (failing := _failing(folder, tests)) is not None:
                broken[mutant] = failing
            (folder / mutant.file).write_text(text)
            if len(broken) == goal:
                break
    return broken


def _judge_selection(suite: Suite, broken: dict[Mutant, set[str]]) -> None:
    tests = len(suite.bench.summary()["runs"])
    by_file: dict[str, set[str]] = defaultdict(set)
    for row in csv.DictReader(suite.tracemill("export", "lines", suite.profile).splitlines()):
        by_file[Path(row["file"]).name].update(filter(None, row["runs"].split(";")))
    missed = selected = whole_files = 0
    for mutant, failing in broken.items():
        chosen = set(_output(suite.select(mutant)).splitlines())
        if failing - chosen:
            print(f"    {mutant} breaks {sorted(failing - chosen)}")
        missed += len(failing - chosen)
        selected += len(chosen)
        whole_files += len(by_file[mutant.file]) or tests
    failures, everything = sum(map(len, broken.values())), tests * len(broken)
    show(f"cJSON by {suite.name}: failing tests that were not selected",
         f"{len(broken)} mutants and {tests} tests; {sum(map(bool, broken.values()))} mutants "
         f"cause {failures} failures", missed, 0, "", at_most=True)
    show(f"cJSON by {suite.name}: tests selected, beside selecting by whole file",
         f"{selected / everything:.1%} of the suite against {whole_files / everything:.1%}; "
         f"{failures / everything:.1%} fail", selected / whole_files, 1, at_most=True)


def _judge_minimal(suite: Suite) -> None:
    whole = suite.bench.summary()
    chosen = suite.tracemill("select", suite.profile, "--minimal").splitlines()
    once(suite.report(*(suite.runs / name for name in chosen)))
    part = suite.bench.summary()
    for figure in ("lines", "branches", "functions"):
        check(f"{figure} of the minimal set", part["coverage"][figure]["hit"], whole["coverage"][figure]["hit"])
    print(f"cJSON by {suite.name}: --minimal\n    {len(chosen)} of {len(whole['runs'])} tests, with the same "
          f"coverage and {part['trace']['instructions'] / whole['trace']['instructions']:.1%} of the instructions",
          flush=True)


def suite(bench: Bench) -> None:
    suites = [Suite(bench, "gcc", "-O2"), Suite(bench, "clang", "-O2"), Suite(bench, "gcc", "-O0")]
    broken = _run_mutants(suites[0])
    for each in suites:
        each.store_profile(each.runs)
        _judge_selection(each, broken)
        _judge_minimal(each)


def _write_stretches(suite: Suite, folder: Path) -> None:
    """Each run is another stretch of one of the tests. A tenth of them lie in folder/tenth."""
    chance = random.Random(1)
    programs = [emulate(suite.built / "tests" / name) for name in
                ("misc_tests", "cjson_add", "compare_tests", "print_object", "old_utils_tests")]
    starts = [[at for at, step in enumerate(program.flow) if isinstance(step, Block)
               and 0 <= step.start - program.mappings[0].start < program.mappings[0].size]
              for program in programs]
    for number in range(MANY_RUNS):
        program, start = programs[number % len(programs)], chance.choice(starts[number % len(programs)])
        recording = Recording(etm=Etm())
        recording.start_process(1000, "test", [each for each in program.mappings if each.executable])
        recording.trace([program.flow[0], *program.flow[start:start + BLOCKS_OF_A_RUN]])
        path = folder / ("tenth" if number < MANY_RUNS // 10 else "rest") / f"test{number}.data"
        path.parent.mkdir(parents=True, exist_ok=True)
        recording.write(path)


def many_runs(bench: Bench) -> None:
    cjson, folder = Suite(bench, "gcc", "-O2"), bench.scratch / "runs"
    _write_stretches(cjson, folder)
    seconds, sizes = [], []
    for runs in (folder / "tenth", folder):
        seconds.append(median(cjson.report(runs), runs=3))
        sizes.append(sum(file.stat().st_size for file in (bench.scratch / "report").rglob("*")) / 1e6)
    check("runs", len(bench.summary()["runs"]), MANY_RUNS)
    show(f"{MANY_RUNS:,} runs: the report's time, against a tenth of them",
         f"{seconds[1]:.2f} s against {seconds[0]:.2f} s", seconds[1] / seconds[0], 10, at_most=True)
    show(f"{MANY_RUNS:,} runs: the report's size, against a tenth of them",
         f"{sizes[1]:.1f} MB against {sizes[0]:.1f} MB", sizes[1] / sizes[0], 10, at_most=True)
    (bench.scratch / "report/profile.tmr").rename(cjson.profile)
    slowest = max(median(cjson.select(shuffled(cjson.texts, kind, seed=1)[0])) for kind in MUTANTS)
    minimal = median([bench.program("tracemill"), "select", cjson.profile, "--minimal"])
    for name, own in (("--diff", slowest), ("--minimal", minimal)):
        show(f"{MANY_RUNS:,} runs: select {name}, against the report",
             f"{own:.3f} s against {seconds[1]:.2f} s", own / seconds[1], 0.1, at_most=True)
