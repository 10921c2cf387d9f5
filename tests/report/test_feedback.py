"""Profiles for compilers and BOLT, from trace, SPE and branch records, as their real readers take them."""
import re
from collections import Counter
from itertools import pairwise

import pytest

from programs import CLANG, LLD, RECORDED_AS, Demo, Profile, build, symbolized, symbols, tool
from support import run, tracemill
from synth import Block, Branch, Event, Operation, Recording, Sampled, Spe, sample_flow
from synth.flow import WIDTH, with_threads
from synth.perf_file import words
from synth.sampling import BRANCH_STACK, SampledEvent

ROUNDS, PID, PERIOD = 16000, 1000, 256
CALLS = {"often": ROUNDS * 7 // 8, "seldom": ROUNDS // 8}
BRANCH_FILTER, LOAD_FILTER, ANY_BRANCH, ANY_CALL = 1 << 32, 1 << 33, 1 << 3, 1 << 4
BRANCHES = {Operation.BRANCH, Operation.CONDITIONAL_BRANCH, Operation.INDIRECT_BRANCH}
SOURCES = {"demo.c": """\
#include <stdlib.h>
volatile int sink;
__attribute__((noinline)) void often(int n) { sink += n; }
__attribute__((noinline)) void seldom(int n) { sink ^= n; }
void (*handlers[8])(int) = {often, often, often, seldom, often, often, often, often};
int main(int argc, char **argv)
{
    for (int i = 0, rounds = strtol(argv[1], 0, 10); i < rounds; i++)
        handlers[i % 8](i);
    return 0;
}
"""}
SWITCH = {"demo.c": """\
volatile int sink;
__attribute__((noinline)) void choose(int op) {
    switch (op) {
    case 0: sink += 3; break;
    case 1: sink ^= 5; break;
    case 2: sink *= 7; break;
    case 3: if (sink > 9) sink = 1; break;
    case 4: sink <<= 1; break;
    case 5: sink /= 3; break;
    }
}
int main(void) { for (int i = 0; i < 70; i++) choose(i % 7); return 0; }
"""}
FLAGS = ["-O2", "-gdwarf-4", "-Wl,--emit-relocs"]


def started(demo, **settings):
    recording = Recording(**settings)
    recording.start_process(PID, "demo", [each for each in demo.execution.mappings if each.executable])
    return recording


def with_spe(demo, name, config=0):
    samples = sample_flow(demo.execution.flow, demo.execution.word_at, PERIOD)
    recording = started(demo, spe=Spe(period=PERIOD, config=config))
    recording.spe_samples([each for each in samples if config != BRANCH_FILTER or each.operation in BRANCHES])
    return recording.write(demo.data.with_name(name))


def with_branch_records(demo, name, branch_type=ANY_BRANCH):
    """Every taken branch is in just one sample's 32 entries."""
    steps = [step for _, step in with_threads(demo.execution.flow)]
    taken = [words(step.end - WIDTH, following.start, 0) for step, following in pairwise(steps)
             if isinstance(step, Block) and step.taken and step.branch is not Branch.BARRIER]
    recording = started(demo)
    event = recording.add_event(SampledEvent("cycles", 0, sample_type=BRANCH_STACK, branch_type=branch_type))
    for at in range(0, len(taken), 32):
        entries = taken[at:at + 32][::-1]
        recording.add_sample(event, PID, demo.execution.symbol("main").start,
                             rest=words(len(entries)) + b"".join(entries))
    return recording.write(demo.data.with_name(name))


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    demo = Demo(build(tmp_path_factory.mktemp("demo"), SOURCES, FLAGS, CLANG), str(ROUNDS))
    demo.inputs = {"trace": demo.data, "branch records": with_branch_records(demo, "branches.data"),
                   "spe": with_spe(demo, "spe.data"), "spe of branches": with_spe(demo, "some.data", BRANCH_FILTER)}
    return demo


def exported(demo, format_name, data, folder):
    tracemill("export", format_name, data, "--symfs", demo.symfs, "-o", folder / format_name)
    return folder / format_name


def by_profgen(demo, data, folder):
    done = run([tool("llvm-profgen"), f"--unsymbolized-profile={exported(demo, 'profgen', data, folder)}",
                f"--binary={demo.program}", f"--output={folder / 'demo.prof'}", "--format=text"], expect=None)
    if "unsupported target" in done.stderr:
        pytest.skip("this llvm-profgen is too old to read AArch64")
    assert done.returncode == 0, done.stderr
    return folder / "demo.prof"


def by_autofdo(demo, data, folder):
    run([tool("create_llvm_prof"), "--profiler=text", f"--profile={exported(demo, 'autofdo', data, folder)}",
         f"--binary={demo.program}", f"--out={folder / 'demo.prof'}", "--format=text"])
    return folder / "demo.prof"


def by_bolt(demo, data, folder):
    """The counts of the stretches that BOLT could not use, and of each function's calls."""
    log = run([tool("perf2bolt"), "--pa", "-p", exported(demo, "bolt", data, folder), "-o", folder / "fdata",
               demo.program]).stdout
    calls = Counter()
    for edge in map(str.split, (folder / "fdata").read_text().splitlines()):
        calls[edge[4]] += int(edge[7]) * (edge[5] == "0")
    return int(re.search(r"mismatching disassembled function contents: (\d+)", log)[1]), calls


def expected_calls(source):
    """SPE has some 60 samples of the call, so its share of each target is good to about a tenth."""
    return pytest.approx(CALLS, abs=ROUNDS * 0.15 if "spe" in source else 0)


each_source = pytest.mark.parametrize("source", ["trace", "branch records", "spe", "spe of branches"])


@each_source
@pytest.mark.parametrize("convert", [by_profgen, by_autofdo])
def test_clang_promotes_the_indirect_call(demo, convert, source, tmp_path):
    profile = convert(demo, demo.inputs[source], tmp_path)
    text = profile.read_text()
    entries = {name: int(count) for name, count in re.findall(r"^(often|seldom):\d+:(\d+)", text, re.M)}
    targets = {name: int(count) for name, count in re.findall(r" (often|seldom):(\d+)", text)}
    assert entries == targets == expected_calls(source)
    remarks = run([*CLANG, "-O2", "-g", "-c", f"-fprofile-sample-use={profile}", "-Rpass=pgo-icall-prom",
                   demo.program.parent / "src/demo.c", "-o", tmp_path / "demo.o"]).stderr
    assert "Promote indirect call to often" in remarks


@pytest.mark.parametrize("flags", [LLD, ["-no-pie"]], ids=["lld", "fixed address"])
def test_profgen_counts_from_where_the_code_is_loaded(flags, tmp_path):
    demo = Demo(build(tmp_path, SOURCES, [*FLAGS, *flags], CLANG), "80")
    assert re.search(r"^often:\d+:70$", by_profgen(demo, demo.data, tmp_path).read_text(), re.M)


@each_source
def test_bolt_uses_all_of_the_profile(demo, source, tmp_path):
    mismatches, calls = by_bolt(demo, demo.inputs[source], tmp_path)
    assert mismatches == 0 and {name: calls[name] for name in CALLS} == expected_calls(source)


def test_bolt_counts_just_the_functions_with_jump_tables_as_mismatched(tmp_path):
    demo = Demo(build(tmp_path, SWITCH, FLAGS, CLANG))
    mismatches, calls = by_bolt(demo, demo.data, tmp_path)
    start, size = symbols(demo.program)["choose"]
    stretches = re.findall(r"^[Ff] (\w+) \w+ (\d+)", (tmp_path / "bolt").read_text(), re.M)
    assert calls["choose"] == 70
    assert mismatches in (0, sum(int(count) for first, count in stretches if 0 <= int(first, 16) - start < size))


def test_a_stored_profile_gives_the_same_export(demo, tmp_path):
    tracemill("report", demo.inputs["spe"], "--symfs", demo.symfs, "-o", tmp_path / "out")
    assert tracemill("export", "profgen", tmp_path / "out/profile.tmr", "--image", RECORDED_AS).stdout == (
        exported(demo, "profgen", demo.inputs["spe"], tmp_path).read_text())


@pytest.mark.parametrize("format_name", ["autofdo", "profgen", "bolt"])
def test_samples_that_cannot_show_the_flow_are_refused(demo, format_name):
    for data, remedy in [(with_spe(demo, "loads.data", LOAD_FILTER), "branch_filter=1"),
                         (with_branch_records(demo, "calls.data", ANY_CALL), "-j any")]:
        done = tracemill("export", format_name, data, "--symfs", demo.symfs, expect=1)
        assert remedy in done.stderr and not done.stdout


@pytest.mark.parametrize("format_name, needs", [
    *((name, "cs_etm") for name in ("instructions", "branches", "lines", "flow", "lcov", "cobertura", "perfetto")),
    *((name, "cs_etm.*arm_spe.*-j any") for name in ("autofdo", "profgen", "bolt")), ("spe", "arm_spe")])
def test_a_format_that_samples_cannot_fill_says_what_it_needs(format_name, needs, tmp_path):
    recording = Recording()
    recording.add_sample(recording.add_event(Event("cpu-clock", 1, sample_type=Sampled.PERIOD)), PID, 0x1000)
    done = tracemill("export", format_name, recording.write(tmp_path / "perf.data"), expect=1)
    assert re.search(f"record.*{needs}", done.stderr.splitlines()[-1]) and not done.stdout


@pytest.mark.parametrize("event, cycles, counts", [
    ("instructions", 0, (3100, 310)), ("cycles", 0, (3100, 310)), ("cycles", 5, (1240, 1240)),
    ("br_retired", 5, (6200, 6200))])
def test_branch_records_are_weighed_by_how_much_of_the_period_they_span(demo, event, cycles, counts, tmp_path):
    """One period is spent in a loop of 2 instructions, and one in a loop of 20."""
    start = demo.execution.symbol("main").start
    recording = started(demo)
    sampled = recording.add_event(SampledEvent(event, 0, period=6200, sample_type=BRANCH_STACK | Sampled.PERIOD,
                                               branch_type=ANY_BRANCH))
    for length in 2, 20:
        recording.add_sample(sampled, PID, start, rest=words(32) + words(start + (length - 1) * WIDTH, start, cycles << 4) * 32)
    ranges = Profile(symbolized(recording.write(tmp_path / "perf.data"), ["--symfs", demo.symfs])).all("sampled_range")
    assert tuple(each["estimate"] for each in sorted(ranges, key=lambda each: each["last"])) == counts
