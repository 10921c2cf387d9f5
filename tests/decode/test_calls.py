"""Exact call graphs from synthesized trace, against what the programs' sources do."""
import json
from collections import Counter

import pytest
from programs import GXX, RECORDED_AS, build
from support import (ENGINES, LEDGER, RECORDINGS, needs_shared, read_csv, report, tracemill)
from synth import (Block, Branch, Context, Etm, Gap, Recording, Trap, TrapKind, cut, emulate,
                   instruction_total)

SOURCE = r"""
#include <setjmp.h>
#include <stdlib.h>
#include <unistd.h>
#define OWN __attribute__((noipa))
volatile int sink;
static jmp_buf back;

OWN int leaf(int n) { return n + sink; }
OWN int middle(int n) { return leaf(n + 1); }
OWN int outer(int n) { return middle(n + 1); }
OWN int odd(int n);
OWN int even(int n) { return n ? odd(n - 1) : 1; }
OWN int odd(int n) { return n ? even(n - 1) : 0; }
OWN void landed(void) { sink++; }
OWN void dive(int n)
{
    if (n == 3) {
        if (setjmp(back)) {
            landed();
            sink++;
            return;
        }
    }
    if (!n)
        longjmp(back, 1);
    dive(n - 1);
    sink++;
}
OWN int compare(const void *a, const void *b) { return *(int *)a - *(int *)b; }
OWN int library(void) { return getppid(); }
OWN void after(void) { sink++; }
OWN void on_signal(void) { leaf(0); sink++; }

int main(void)
{
    int values[] = {2, 1};
    for (int i = 0; i < 7; i++) {
        outer(i);
        library();
    }
    even(100);
    dive(4);
    qsort(values, 2, sizeof *values, compare);
    after();
    on_signal();
    return 0;
}
"""
THROWER = r"""
#define OWN extern "C" __attribute__((noipa))
volatile int sink;
OWN void cleaned() { sink++; }
OWN void caught() { sink++; }
struct Guard { ~Guard() { cleaned(); } };
OWN void thrower() { throw 1; }
OWN void guarded() { Guard guard; thrower(); }
int main()
{
    for (int i = 0; i < 3; i++)
        try { guarded(); } catch (int) { caught(); }
}
"""
TID = 1000


class Traced:
    def __init__(self, folder, sources, **how):
        self.folder = folder
        self.execution = emulate(build(folder, sources, **how), recorded_as=RECORDED_AS)
        self.execution.install(folder / "symfs")
        self.flow = self.execution.flow

    def recording(self, *tids, **etm):
        recording = Recording(etm=Etm(**etm), cpus=(0, 1))
        for tid in tids or [TID]:
            recording.start_process(tid, "demo", self.execution.mappings)
        return recording

    def arguments(self, flow=None, recording=None, symfs="symfs"):
        if not recording:
            recording = self.recording()
            recording.trace(flow or self.flow)
        return recording.write(self.folder / "perf.data"), "--symfs", self.folder / symfs

    def step_at(self, name, occurrence=0):
        start = self.execution.symbol(name).start
        return [index for index, step in enumerate(self.flow)
                if isinstance(step, Block) and step.start == start][occurrence]


def timeline(*arguments):
    return json.loads(tracemill("export", "perfetto", *arguments).stdout)["traceEvents"]


def calls(*arguments):
    """How often each path was entered, from the timeline, whose slices must nest."""
    stacks, counts, times = {}, Counter(), {}
    for event in timeline(*arguments):
        stack = stacks.setdefault(event["tid"], [])
        if event["ph"] == "B":
            stack.append(event["name"])
            counts[";".join(stack)] += "args" not in event
        elif event["ph"] == "E":
            assert stack.pop() == event["name"]
        if "ts" in event:
            assert event["ts"] >= times.get(event["tid"], 0)
            times[event["tid"]] = event["ts"]
    assert not any(stacks.values())
    return counts


def from_main(counts):
    paths = Counter()
    for path, count in counts.items():
        if ";main;" in path:
            paths[path.partition(";main;")[2]] += count
    return paths


def ending(counts, name):
    return {path: count for path, count in counts.items() if f";{path}".endswith(f";{name}")}


def folded(*arguments):
    lines = tracemill("export", "folded", "--calls", *arguments).stdout.splitlines()
    return Counter({line.rpartition(" ")[0]: int(line.rpartition(" ")[2]) for line in lines})


@pytest.fixture(scope="module", name="demo")
def traced_demo(tmp_path_factory):
    return Traced(tmp_path_factory.mktemp("calls"), {"demo.c": SOURCE})


@pytest.fixture(scope="module", name="paths")
def paths_of_demo(demo):
    return from_main(calls(*demo.arguments()))


def test_a_tail_call_is_a_call(paths):
    assert ending(paths, "leaf") == {"outer;middle;leaf": 7, "on_signal;leaf": 1}


def test_functions_that_jump_in_a_circle_keep_the_stack_short(paths):
    assert {**ending(paths, "even"), **ending(paths, "odd")} == {"even": 51, "even;odd": 50}


def test_a_call_through_the_plt_goes_to_its_target_even_when_it_binds(paths):
    assert ending(paths, "getppid") == {"library;getppid": 7}
    assert ending(paths, "getppid@plt") == {"library;getppid@plt": 7}


def test_longjmp_lands_in_the_frame_that_called_setjmp(paths):
    assert paths["dive;dive;dive;dive;dive"] == 1
    assert ending(paths, "landed") == {"dive;dive;landed": 1}
    assert ending(paths, "after") == {"after": 1}


def test_a_thrown_exception_leaves_the_frames_between(tmp_path):
    traced = Traced(tmp_path, {"demo.cc": THROWER}, compiler=GXX, flags=["-O2", "-static"])
    paths = from_main(calls(*traced.arguments()))
    assert ending(paths, "cleaned") == {"guarded;cleaned": 3}
    assert ending(paths, "caught") == {"caught": 3}


def test_each_instruction_is_on_one_path(demo):
    chains = folded(*demo.arguments())
    leaf = demo.execution.symbol("leaf")
    assert chains.total() == instruction_total(demo.flow)
    assert from_main(chains)["outer;middle;leaf"] == 7 * len(leaf) // 4
    assert not any("[" in chain for chain in chains)


def test_threads_keep_their_stacks_across_switches_and_cpus(demo, paths):
    recording = demo.recording(TID, TID + 1, timestamp_every=50)
    first = cut(demo.flow, range(997, len(demo.flow), 997))
    second = cut([Context(TID + 1), *demo.flow[1:]], range(997, len(demo.flow), 997))
    for turn, pieces in enumerate(zip(first, second)):
        for piece in pieces:
            last = piece[-1]
            following = next((step for step in demo.flow[997 * (turn + 1):]
                              if isinstance(step, (Block, Trap))), None)
            interrupt = [Trap(following.start, following.start, TrapKind.IRQ)] \
                if following and isinstance(last, Block) else []
            recording.trace([*piece, *interrupt], cpu=turn % 2)
    assert from_main(calls(*demo.arguments(recording=recording))) == paths + paths


def test_a_signal_handler_runs_under_its_exception(demo, paths):
    entry, at = demo.step_at("on_signal"), demo.step_at("middle", 2)
    handler = demo.flow[entry:entry + 3]
    assert handler[-1].branch is Branch.RETURN
    back, address = demo.flow[entry + 3].start, demo.flow[at].start
    flow = [*demo.flow[:at], Trap(address, address, TrapKind.IRQ), Gap(), *handler,
            Trap(back, back, TrapKind.SVC), Gap(), *demo.flow[at:]]
    assert from_main(calls(*demo.arguments(flow))) - paths == {
        "outer;[irq]": 1, "outer;[irq];on_signal": 1, "outer;[irq];on_signal;leaf": 1}


def test_no_caller_is_carried_across_lost_trace(demo):
    start, end = demo.step_at("middle", 2), demo.step_at("leaf", 5)
    counts = calls(*demo.arguments([*demo.flow[:start], Gap(overflow=True), *demo.flow[end:]]))
    assert counts["[trace lost];main;outer;middle;leaf"] == 1
    assert counts["[trace lost];leaf"] == 0 and "[trace lost];leaf" in counts
    assert from_main(counts)["outer;middle;leaf"] == 3


def test_calls_into_a_missing_library_and_back(demo):
    (demo.folder / "alone/opt/demo").mkdir(parents=True)
    (demo.folder / "alone" / RECORDED_AS[1:]).write_bytes((demo.folder / "demo").read_bytes())
    paths = from_main(calls(*demo.arguments(symfs="alone")))
    assert paths["outer;middle;leaf"] == 7 and ending(paths, "after") == {"after": 1}
    assert paths["library;[libc.so.6]"] >= 6
    (path, count), = ending(paths, "compare").items()
    assert count == 1 and path.startswith("[")


def test_what_needs_calls_says_so(demo, tmp_path):
    assert "--calls" in tracemill("export", "folded", *demo.arguments(), expect=1).stderr
    assert "--shard" in tracemill("report", *demo.arguments(), "--calls", "--shard", "1/2",
                                  "-o", tmp_path, expect=2).stderr
    assert "call_graphs" not in report(tmp_path, *demo.arguments())
    assert "<code>--calls</code>" in (tmp_path / "index.html").read_text()


@needs_shared
@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("case, applied, runs", [
    ("etm-thread", 5000, 1), ("etm-return-stack", 5000, 1), ("etm-cpus", 8000, 2),
    ("etm-exec", 8000, 2), ("ete-trbe", 8000, 2)])
def test_the_ledgers_calls(tmp_path, case, applied, runs, engine):
    graph, = report(tmp_path, LEDGER / case / "perf.data", "--symfs", LEDGER / "symfs", "--calls",
                    "--engine", engine)["call_graphs"]
    rows = {row["name"]: row for row in graph["functions"]}
    assert [(each["name"], each["calls"]) for each in rows["apply"]["callers"]] == [
        ("main", applied)]
    assert (rows["compound"]["deepest"], rows["compound"]["calls"]) == (13, 13 * runs)
    assert graph["samples"] == sum(
        int(row["count"]) for row in read_csv(LEDGER / case / "instructions.csv"))
    assert not any(name.startswith("[") for name in rows)


@needs_shared
def test_a_fault_inside_a_system_call_nests_under_both():
    kernel = RECORDINGS / "kernel"
    chains = folded(kernel / "etm-kcore/perf.data", "--symfs", RECORDINGS / "stacks/symfs",
                    "--vmlinux", kernel / "vmlinux")
    faults = [chain for chain in chains if chain.endswith(";el1_abort")]
    assert faults and chains.total() == 576_857
    for chain in faults:
        assert "one_round;read;[svc];" in chain and ";pipe_read;" in chain
        assert ";[dabort];vectors;el1h_64_sync;" in chain
