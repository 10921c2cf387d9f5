"""`export pprof`, read back by `go tool pprof`."""
import re
import shutil
from collections import Counter

import pytest
from programs import RECORDED_AS, Demo, binutils, build, symbols
from sample_inputs import HOSTILE, PID, STACK_FILES, STACKS, Scene
from spe_inputs import HIT, L1D_MISS, Demo as SpeDemo
from support import ROOT, export, needs_shared, run, tracemill
from synth import Etm, Event, Recording, Sampled
from synth.flow import instruction_order
from synth.sampling import USER

pytestmark = pytest.mark.skipif(not shutil.which("go"), reason="go is not installed")


def exported(folder, *arguments):
    tracemill("export", "pprof", *arguments, "-o", folder / "profile.pb.gz")
    return folder / "profile.pb.gz"


def pprof(profile, *options):
    done = run(["go", "tool", "pprof", *options, profile])
    assert not done.stderr
    return done.stdout


def top(profile, sample_type, *options):
    """Name → (flat, cumulative)."""
    rows = re.findall(r"^ *(\d+)\D* +\S+% +\S+% +(\d+)\D* +\S+%  (.*)$",
                      pprof(profile, "-top", "-nodefraction=0", "-unit=ns", f"-sample_index={sample_type}", *options), re.M)
    return {name: (int(flat), int(whole)) for flat, whole, name in rows}


def flat(*arguments):
    return {name: own for name, (own, _) in top(*arguments).items() if own}


def test_events_threads_and_cores(tmp_path):
    scene = Scene(tmp_path)
    fields = Sampled.CALLCHAIN | Sampled.PERIOD
    big, little = (scene.event(f"{core}/cycles/", fields=fields, period=period) for core, period in (("a76", 300), ("a55", 7)))
    clock = scene.event("cpu-clock", 1, fields=fields, period=10**6)
    scene.recording.fork(PID, 101, is_thread=True)
    scene.recording.comm(101, "second\udcff")
    scene.sample(big, "main", "walk", "walk", "leaf")
    scene.sample(little, "main", HOSTILE, tid=101)
    scene.sample(clock, "main", 0x1234, "leaf")
    profile = exported(tmp_path, *scene.arguments())
    assert top(profile, "cycles") == {"main": (0, 307), "walk": (0, 300), "leaf": (300, 300), HOSTILE: (7, 7)}
    assert flat(profile, "cycles_samples") == {"leaf": 1, HOSTILE: 1}
    assert flat(profile, "cycles", "-tagfocus=comm=second") == flat(profile, "cycles", "-tagfocus=core=a55") == {HOSTILE: 7}
    assert top(profile, "cpu-clock") == {"leaf": (10**6, 10**6), "[cut: bad frame pointer]": (0, 10**6)}
    assert "Frame pointers led to" in pprof(profile, "-comments")
    one = exported(tmp_path, *scene.arguments(), "--event", "a55/cycles/")
    assert flat(one, "a55/cycles/") == {HOSTILE: 7}
    assert "cpu-clock" in tracemill("export", "pprof", *scene.arguments(), "--event", "spe", expect=1).stderr


@pytest.fixture(scope="module", name="demo")
def traced_demo(tmp_path_factory):
    return Demo(build(tmp_path_factory.mktemp("pprof"), flags=("-O2", "-g", "-static")))


def true_frames(program, addresses):
    """Address → [(function, file:line)], the innermost first, by addr2line."""
    text = binutils("addr2line", "-afise", program, *map(hex, addresses))
    return {int(head, 16): re.findall(r"(\S+)\n(\S+:\d+).*\n", body)
            for head, body in re.findall(r"^(0x\w+)\n((?:(?!0x).*\n)+)", text, re.M)}


def locations(profile):
    text = pprof(profile, "-raw").split("Locations\n")[1].split("Mappings\n")[0]
    return {int(address, 16): [(name, place.rpartition("/")[2]) for name, place in re.findall(r"(\S+) (\S+:\d+) s=", lines)]
            for address, lines in re.findall(r"\d+: (0x\w+) M=\d+ (.*\n(?: {13}.*\n)*)", text)}


def test_lines_and_inlined_frames_equal_addr2lines(demo, tmp_path):
    start, size = symbols(demo.program)["odd"]
    recording = Recording()
    event = recording.add_event(Event("cycles", 0, sample_type=Sampled.CALLCHAIN))
    recording.start_process(PID, "demo", demo.execution.mappings)
    for address in range(start, start + size, 4):
        recording.add_sample(event, PID, address, callchain=[USER, address])
    arguments = [recording.write(tmp_path / "perf.data"), "--symfs", demo.symfs]
    expected = true_frames(demo.program, range(start, start + size, 4))
    assert max(map(len, expected.values())) == 3
    assert locations(exported(tmp_path, *arguments)) == expected
    assert locations(exported(tmp_path, *arguments, "--no-inline")) == {at: frames[-1:] for at, frames in expected.items()}


def test_traced_calls_and_lines_equal_the_emulators(demo, tmp_path):
    ran = Counter(address for _, address in instruction_order(demo.execution.flow))
    spans = {name: range(start, start + size) for name, (start, size) in symbols(demo.program).items()}
    profile = exported(tmp_path, demo.data, "--symfs", demo.symfs)
    instructions, calls = flat(profile, "trace"), flat(profile, "trace_calls")
    for name, count in ("odd", 3), ("even", 4), ("main", 1):
        assert (instructions[name], calls[name]) == (sum(ran[at] for at in spans[name]), count)
    assert sum(instructions.values()) == ran.total()
    lines = Counter()
    for address, ((name, place), *_) in true_frames(demo.program, spans["odd"][::4]).items():
        lines[name, place] += ran[address]
    assert {(name.split()[0], name.split()[1].rpartition("/")[2]): count
            for name, count in flat(profile, "trace_by_line", "-lines", "-focus=^odd$").items()} == lines
    assert re.search(rf"Mappings\n1: \S+ {RECORDED_AS} \w{{40}}", pprof(profile, "-raw"))


def test_traced_cycles(demo, tmp_path):
    recording = Recording(etm=Etm(cycle_counts=True))
    recording.start_process(1000, "demo", demo.execution.mappings)
    recording.trace(demo.execution.flow)
    arguments = [recording.write(tmp_path / "perf.data"), "--symfs", demo.symfs]
    profile = exported(tmp_path, *arguments)
    by_path, by_line = (sum(flat(profile, name).values()) for name in ("trace-cycles", "trace-cycles_by_line"))
    assert 0 < by_path == by_line == round(sum(float(row["cycles"] or 0) for row in export("instructions", *arguments)))


def test_spe(tmp_path):
    demo = SpeDemo(tmp_path)
    recording = demo.recording()
    recording.fork(PID, 101, is_thread=True)
    recording.spe_samples([demo.load(L1D_MISS, total_latency=100), demo.load(HIT), demo.load(HIT, "bump", tid=101)])
    profile = exported(tmp_path, recording.write(tmp_path / "perf.data"), *demo.find)
    assert top(profile, "spe_l1d_miss") == {"fetch (inline)": (1, 1), "walk": (0, 1)}
    assert flat(profile, "spe_total_latency", "-noinlines") == {"walk": 110, "bump": 10}
    assert flat(profile, "spe_samples", "-tagfocus=tid=^101$") == {"bump": 1}


def test_a_released_profile(tmp_path):
    assert flat(exported(tmp_path, ROOT / "tests/stored/v1/profile.tmr"), "spe_samples")


@needs_shared
def test_samples_equal_perfs(tmp_path):
    script = (STACKS / "cpu-fp/perf-script.txt").read_text()
    expected = Counter(re.findall(r"cpu-clock\S*: *\n\s*\w+ (\w+_leaf|level3)", script))
    got = flat(exported(tmp_path, STACKS / "cpu-fp/perf.data", *STACK_FILES), "cpu-clock_samples", "-noinlines")
    assert expected["spin_leaf"] and got["spin_leaf"] == expected["spin_leaf"] and got["worker_leaf"] == expected["worker_leaf"]
