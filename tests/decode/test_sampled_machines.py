"""Samples from machines other than a plain arm64 one. The recordings are synthesized, unless shared."""
import re
import shutil
from collections import Counter

import pytest
from sample_inputs import AT, BASE, KERNEL_TEXT, PID, Scene, problem_count
from support import RECORDINGS, needs_shared, report, run, tracemill
from synth import Mapping, Record, Recording, Sampled
from synth.elf import Elf
from synth.perf_file import MISC_KERNEL, Feature, feature_string, halves, pack_record, words
from synth.sampling import KERNEL, REGISTERS, STACK, USER, SampledEvent

WEIGHED = Sampled.CALLCHAIN | Sampled.PERIOD
SIMPLEPERF_METADATA = 129


def set_architecture(recording, name):
    recording.file.features[Feature.ARCHITECTURE] = feature_string(name)


def self_shares(graph):
    return {row["name"]: row["self"]["share"] for row in graph["functions"] if row["self"]["samples"]}


@pytest.mark.parametrize("pattern, whole", [("{}/cycles/", "cycles"), ("{}/cycles/P", "cycles:P"),
                                            ("{}/cycles,period=7/u", "cycles/period=7/u")])
def test_big_and_little_cores_make_one_profile(tmp_path, pattern, whole):
    scene = Scene(tmp_path)
    big, little, idle = (scene.event(pattern.format(core), fields=WEIGHED, config=number << 32, period=period)
                         for core, number, period in (("a76", 8, 300), ("a55", 9, 100), ("x1", 10, 1)))
    for event, name in [(big, "leaf")] * 2 + [(big, "walk"), (little, "walk")]:
        scene.sample(event, "main", name)
    summary = scene.report()
    graph, = summary["call_graphs"]
    assert (graph["event"], self_shares(graph)) == (whole, {"leaf": 0.6, "walk": 0.4})
    assert {core["core"]: (core["share_of_event"], self_shares(core).get("walk"), core["samples"])
            for core in graph["cores"]} == {"a76": (0.9, pytest.approx(1 / 3, 1e-3), 3), "a55": (0.1, 1, 1)}
    assert [(core["name"], core["samples"]) for core in summary["events"][0]["cores"]] == [
        (little.name, 1), (big.name, 3), (idle.name, 0)]
    assert scene.folded("--event", "cycles") == ["demo;main;leaf 2", "demo;main;walk 2"]
    assert scene.folded("--event", little.name) == ["demo;main;walk 1"]


def test_a_raw_code_may_mean_another_event_on_each_core(tmp_path):
    scene = Scene(tmp_path)
    for kind, core in enumerate(["a76", "a55"], 8):
        scene.sample(scene.event(f"{core}/event=0xc0/", kind, config=0xc0), "leaf")
    assert len(scene.report()["call_graphs"]) == 2


THUMB = """\
.syntax unified
.thumb
.globl _start
.type leaf, %function; leaf: nop; bx lr; .size leaf, . - leaf
.type mid, %function; mid: nop; blx r3; .size mid, . - mid
.type _start, %function; _start: bl mid; b _start; .size _start, . - _start
"""


@pytest.mark.parametrize("architecture", ["aarch64", "armv7l"])
def test_a_chain_runs_through_thumb_callers(tmp_path, architecture):
    (tmp_path / "a.s").write_text(THUMB)
    run(["arm-linux-gnueabihf-as", "-march=armv7-a", tmp_path / "a.s", "-o", tmp_path / "a.o"])
    run(["arm-linux-gnueabihf-ld", "-Ttext=0x11000", tmp_path / "a.o", "-o", tmp_path / "app"])
    offset = int(re.search(r"\.text +PROGBITS +\w+ (\w+)",
                           run(["arm-linux-gnueabihf-readelf", "-SW", tmp_path / "app"]).stdout)[1], 16)
    recording = Recording()
    set_architecture(recording, architecture)
    event = recording.add_event(SampledEvent("cycles", 0, sample_type=Sampled.CALLCHAIN))
    recording.start_process(PID, "app", [Mapping("/app", 0x11000, 0x1000, offset)])
    # The call of two bytes ends `mid`, so it returns to where `_start` begins.
    recording.add_sample(event, PID, 0x11000, callchain=[USER, 0x11000, 0x11008 | 1, 0x1100c | 1])
    assert tracemill("export", "folded", recording.write(tmp_path / "perf.data"),
                     "--symfs", tmp_path).stdout == "app;_start;mid;leaf 1\n"


def test_a_32_bit_kernel_whose_map_runs_past_4_gb(tmp_path):
    start = 0xc0008000
    scene = Scene(tmp_path, kernel=Mapping("[kernel.kallsyms]_text", start, (1 << 64) - 1 - start, start))
    set_architecture(scene.recording, "armv7l")
    event = scene.event()
    body = words(event.ids[0], start + 0x104) + halves(PID, PID) + words(2 * 10**9, 0, 3, KERNEL, start + 0x104, start + 8)
    scene.recording.file.records.append(pack_record(Record.SAMPLE, body, MISC_KERNEL))
    (tmp_path / "kallsyms").write_text("c0008000 T _text\nc0008004 T entry\nc0008100 T schedule\nc0008200 T _etext\n")
    assert scene.folded() == ["demo;[kernel.kallsyms];[kernel.kallsyms] 1"]
    assert scene.folded("--kallsyms", tmp_path / "kallsyms") == ["demo;entry;schedule 1"]


def test_simpleperfs_chains_run_through_maps_that_are_not_executable(tmp_path):
    scene = Scene(tmp_path)
    scene.recording.file.features[SIMPLEPERF_METADATA] = b"simpleperf_version\x001\0"
    scene.recording.mmap(PID, Mapping("/app/base.apk", 0x7000_0000, 0x1000, executable=False))
    scene.sample(scene.event(fields=Sampled.CALLCHAIN | STACK), "main", 0x7000_0102, "walk", "leaf", rest=words(0))
    assert scene.folded() == ["demo;main;[base.apk];walk;leaf 1"]


@needs_shared
def test_java_stacks_equal_simpleperfs():
    """Its stackcollapse.py hides the frames of the runtime, and leaves out the one that was sampled.
    In the file, 128 of the 151 samples have their own address in the JIT's cache."""
    case = RECORDINGS.parent / "cases/android-java"

    def java_frames(stack):
        return tuple(dict.fromkeys(re.findall(r"(?:java|com)\.[\w.$]+?(?=_\[j\]|;|$)", stack)))

    ours = Counter()
    for line in tracemill("export", "folded", case / "perf_with_jit_symbol.data").stdout.splitlines():
        assert line.startswith("BusyThread;__start_thread;")
        ours[java_frames(line.rpartition(" ")[0])] += int(line.rpartition(" ")[2])
    theirs = {java_frames(line.rpartition(" ")[0])
              for line in (case / "perf_with_jit_symbol.foldedstack").read_text().splitlines()}
    outer, sampled = "java.lang.Thread.run", "com.android.simpleperf.debuggable.MainActivity$1.run"
    assert set(ours) == theirs - {(outer,)}
    assert ours.most_common(1)[0][0] == (outer, sampled)


def x86_report(folder, *flags):
    """Three samples in `first` and one in `second`, of a program that was then stripped."""
    if not shutil.which("clang") or not shutil.which("ld.lld"):
        pytest.skip("clang and lld are not installed")
    (folder / "a.c").write_text("volatile int g; void first(void) { g++; } void second(void) { g--; }\n"
                                "void _start(void) { first(); second(); }\n")
    run(["clang", "--target=x86_64-linux-gnu", "-nostdlib", "-static", "-fuse-ld=lld", *flags,
         folder / "a.c", "-o", folder / "whole"])
    run(["llvm-strip", folder / "whole", "-o", folder / "app"])
    elf, recording = Elf(folder / "whole"), Recording()
    set_architecture(recording, "x86_64")
    event = recording.add_event(SampledEvent("cycles", 0))
    recording.start_process(PID, "app", elf.mappings("/app"))
    for address in [*elf.symbol("first")[:3], elf.symbol("second")[5]]:
        recording.add_sample(event, PID, address)
    return elf, report(folder / "report", recording.write(folder / "perf.data"), "--symfs", folder)


def test_stripped_x86_code_is_cut_at_its_unwind_entries(tmp_path):
    elf, summary = x86_report(tmp_path, "-fasynchronous-unwind-tables")
    assert self_shares(summary["call_graphs"][0]) == {f"app@{elf.symbol('first').start:#x}": 0.75,
                                                      f"app@{elf.symbol('second').start:#x}": 0.25}


def test_stripped_x86_code_without_them_is_no_function(tmp_path):
    _, summary = x86_report(tmp_path, "-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
    assert self_shares(summary["call_graphs"][0]) == {"[app]": 1}
    assert any("cannot be told apart" in problem["message"] for problem in summary["problems"])


def test_the_advice_on_x86_chains_does_not_go_in_a_circle(tmp_path):
    scene = Scene(tmp_path)
    set_architecture(scene.recording, "x86_64")
    scene.sample(scene.event(), "main", 0x1234, "leaf")
    scene.sample(scene.event("cpu-clock", 1, fields=REGISTERS | STACK, register_mask=1), "leaf", rest=words(2, 0, 8, 0, 8))
    remedies = {problem["kind"]: problem.get("remedy") for problem in scene.report()["problems"]}
    for kind in "damaged-stack", "unsupported-unwinding":
        assert "-fno-omit-frame-pointer" in remedies[kind] and "dwarf" not in remedies[kind]


def test_samples_in_a_hidden_kernel_are_the_kernels(tmp_path):
    scene = Scene(tmp_path, kernel=None)
    scene.recording.add_sample(scene.event(), PID, KERNEL_TEXT, callchain=[KERNEL, KERNEL_TEXT, USER, AT["leaf"]])
    assert scene.folded() == ["demo;leaf;[kernel.kallsyms] 1"]
    problem, = (each for each in scene.report()["problems"] if each["kind"] == "missing-image")
    assert "kptr_restrict" in problem["message"] and "under perf record" not in problem["remedy"]


def test_the_advice_on_jit_code_names_the_process_and_works(tmp_path):
    scene = Scene(tmp_path)
    event, code = scene.event(), BASE + 0x100000
    scene.recording.mmap(PID, Mapping("//anon", code, 0x1000))
    scene.recording.fork(PID, 200)
    scene.recording.mmap(200, Mapping("//anon", code, 0x1000))
    scene.recording.fork(200, 201, is_thread=True)
    for tid in PID, 201, 201:
        scene.sample(event, code + 4, tid=tid)
    summary = scene.report()
    problem, = (each for each in summary["problems"] if each.get("image") == "//anon")
    assert "jcmd 200 " in problem["remedy"] and problem_count(summary, "missing-image") == 3
    (tmp_path / re.search(r"perf-\d+\.map", problem["remedy"])[0]).write_text(f"{code:x} 100 compiled\n")
    assert scene.folded() == ["demo;[anon] 1", "demo;compiled 2"]
