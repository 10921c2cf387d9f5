"""Trace is decoded against the threads and maps of its own moment, and never invents execution."""
import struct
from collections import Counter

import pytest

from support import ENGINES, export, problem_kinds, report
from synth import (Block, Branch, Context, CoreSight, Etm, Gap, Mapping, Mode, Recording, exports,
                   instruction_counts, of_thread, random_flow, random_program, write_elf)
from synth.elf import CODE_OFFSET, PAGE

# OLD and NEW lie at the same addresses.
OLD = random_program(1, "/bin/old")
NEW = random_program(2, "/bin/new")
LIBRARY = random_program(3, "/lib/library.so", start=0xFFFF_8000_1000, bias=0xFFFF_8000_0000)
NOP, BLR, RET, B_NEXT = 0xD503201F, 0xD63F0020, 0xD65F03C0, 0x14000001
START = 0x400000

pytestmark = pytest.mark.parametrize("engine", ENGINES)


class Story:
    """A recording, with the counts of all that `run` put in it."""

    def __init__(self, folder, engine):
        self.folder, self.engine, self.expected, self.seed = folder, engine, Counter(), 0
        for program in (OLD, NEW, LIBRARY):
            program.install(folder)

    def record(self, etm=Etm(), **settings):
        self.recording = Recording(etm=etm, **settings)
        return self.recording

    def flow(self, tid, program, steps=300):
        self.seed += 1
        return random_flow(self.seed, {tid: program}, steps)

    def run(self, tid, program, cpu=None):
        flow = self.flow(tid, program)
        self.recording.trace(flow, cpu=cpu)
        counts = instruction_counts(flow, [program.mapping])
        self.expected += counts
        return counts

    def run_bystander(self):
        """Another process takes the CPU, so that what came before is outside the next fragment."""
        self.recording.start_process(900, "bystander", [LIBRARY.mapping])
        self.run(900, LIBRARY)

    def install_code(self, *words):
        (self.folder / "tiny").write_bytes(write_elf(
            struct.pack(f"<{len(words)}I", *words), START,
            {"main": range(START, START + 4 * len(words))}, build_id=b"\x11" * 20))
        return Mapping("/tiny", START, PAGE, CODE_OFFSET, build_id=b"\x11" * 20)

    def arguments(self):
        return [self.recording.write(self.folder / "perf.data"), "--symfs", self.folder,
                "--engine", self.engine]

    def counts(self, *options):
        return exports.instructions(export("instructions", *self.arguments(), *options))

    def summary(self):
        return report(self.folder / "report", *self.arguments())


@pytest.fixture
def story(tmp_path, engine):
    return Story(tmp_path, engine)


@pytest.mark.parametrize("mode", Mode, ids=lambda mode: mode.name)
def test_exec_replaces_the_maps(story, mode):
    recording = story.record(mode=mode)
    recording.start_process(100, "old", [OLD.mapping])
    story.run(100, OLD)
    recording.start_process(100, "new", [NEW.mapping])
    story.run(100, NEW)
    assert story.counts() == story.expected


def test_a_child_inherits_maps_and_then_goes_its_own_way(story):
    recording = story.record(cpus=[0, 1])
    recording.start_process(100, "old", [OLD.mapping, LIBRARY.mapping])
    recording.fork(100, 200)
    story.run(200, OLD, cpu=1)
    story.run(200, LIBRARY, cpu=1)
    recording.start_process(200, "new", [NEW.mapping])
    story.run(200, NEW, cpu=1)
    story.run(100, OLD, cpu=0)
    assert story.counts() == story.expected


def test_a_later_map_reaches_threads_but_not_children(story):
    recording = story.record()
    recording.start_process(100, "old", [OLD.mapping])
    recording.fork(100, 101, is_thread=True)
    recording.fork(100, 200)
    recording.mmap(100, NEW.mapping)
    story.run_bystander()
    story.run(101, NEW)
    story.run(200, OLD)
    assert story.counts() == story.expected


def test_exec_forgets_the_libraries(story):
    recording = story.record()
    recording.start_process(100, "old", [OLD.mapping, LIBRARY.mapping])
    story.run(100, LIBRARY)
    recording.start_process(100, "new", [NEW.mapping])
    story.run(100, NEW)
    recording.trace(story.flow(100, LIBRARY))
    assert story.counts() == story.expected


def test_trace_that_is_announced_after_the_exit(story):
    recording = story.record()
    recording.start_process(100, "old", [OLD.mapping])
    recording.exit(100)
    story.run(100, OLD)
    assert story.counts() == story.expected


def test_a_process_id_is_used_again(story):
    recording = story.record(mode=Mode.SYSTEM_WIDE)
    recording.start_process(50, "new", [NEW.mapping])
    recording.start_process(100, "old", [OLD.mapping])
    story.run(100, OLD)
    recording.exit(100)
    story.run(50, NEW)
    recording.fork(50, 100)
    story.run(100, NEW)
    assert story.counts() == story.expected


def test_remapping_between_fragments(story):
    recording = story.record()
    recording.start_process(100, "host", [])
    for program in (OLD, NEW, OLD):
        recording.mmap(100, program.mapping)
        story.run_bystander()
        story.run(100, program)
    assert story.counts() == story.expected
    assert problem_kinds(story.summary()) == set()


def test_a_map_in_the_middle_of_another_leaves_both_ends(story):
    recording = story.record()
    hole = Mapping("//anon", START + 8 * PAGE, PAGE)  # no function lies there
    recording.start_process(100, "old", [OLD.mapping, hole])
    story.run(100, OLD)
    assert story.counts() == story.expected


def test_a_library_loaded_inside_a_fragment_is_no_doubt(story):
    recording = story.record()
    recording.start_process(100, "old", [OLD.mapping])
    story.run(100, OLD)
    recording.mmap(100, LIBRARY.mapping)
    flow = [*story.flow(100, OLD), Gap(), *story.flow(100, LIBRARY)]
    recording.trace(flow)
    story.expected += instruction_counts(flow, [OLD.mapping, LIBRARY.mapping])
    assert story.counts() == story.expected
    assert problem_kinds(story.summary()) == set()


def test_a_remap_inside_a_fragment_without_timestamps_is_doubt(story):
    recording = story.record()
    recording.start_process(100, "old", [OLD.mapping])
    story.run(100, OLD)
    recording.mmap(100, NEW.mapping)
    recording.trace([*story.flow(100, OLD), Gap(), *story.flow(100, NEW)])
    assert "remap-doubt" in problem_kinds(story.summary())


@pytest.mark.parametrize("is_mapped", [True, False], ids=["anonymous", "unmapped"])
def test_a_branch_into_memory_with_no_image(story, is_mapped):
    mapping, generated = story.install_code(NOP, BLR, NOP, NOP, RET), 0x7000_0000
    recording = story.record()
    recording.start_process(100, "jit", [mapping])
    if is_mapped:
        recording.mmap(100, Mapping("//anon", generated, PAGE))
    flow = [Context(100), Block(START, START + 8, Branch.INDIRECT_CALL),
            Block(generated, generated + 12, Branch.CONDITIONAL, False),
            Block(generated + 12, generated + 40, Branch.RETURN),
            Block(START + 8, START + 20, Branch.RETURN)]
    recording.trace(flow)
    assert story.counts() == instruction_counts(flow, [mapping])
    summary = story.summary()
    assert (summary["verdict"], problem_kinds(summary)) == ("partial", {"missing-image"})


def test_a_jump_to_the_next_instruction_may_be_traced_as_not_taken(story):
    mapping = story.install_code(NOP, B_NEXT, NOP, RET)
    recording = story.record()
    recording.start_process(100, "tiny", [mapping])
    flow = [Context(100), Block(START, START + 8, Branch.JUMP, False),
            Block(START + 8, START + 16, Branch.RETURN)]
    recording.trace(flow)
    assert story.counts() == instruction_counts(flow, [mapping])
    assert problem_kinds(story.summary()) == set()


def test_any_other_jump_traced_as_not_taken_is_a_contradiction(story):
    recording = story.record()
    recording.start_process(100, "tiny", [story.install_code(NOP, B_NEXT + 1, NOP, RET)])
    recording.trace([Context(100), Block(START, START + 8, Branch.JUMP, False),
                     Block(START + 8, START + 16, Branch.RETURN)])
    assert ("/tiny", START + 8) not in story.counts()
    assert "contradiction" in problem_kinds(story.summary())


@pytest.mark.parametrize("words", [[0] * len(OLD.words), NEW.words],
                         ids=["zero-filled", "different"])
def test_the_wrong_binary_without_a_build_id_claims_no_coverage(story, words):
    recording = story.record()
    recording.start_process(100, "old", [OLD.mapping._replace(build_id=b""), LIBRARY.mapping])
    recording.trace(story.flow(100, OLD, steps=5000))
    story.run(100, LIBRARY)
    code = struct.pack(f"<{len(words)}I", *words)
    (story.folder / "bin/old").write_bytes(write_elf(code, START, {}))
    summary = story.summary()
    assert summary["verdict"] == "partial" and "contradiction" in problem_kinds(summary)
    assert story.counts() == story.expected


def test_the_right_binary_without_a_build_id_is_used(story):
    story.record().start_process(100, "old", [OLD.mapping._replace(build_id=b"")])
    story.run(100, OLD)
    assert story.counts() == story.expected
    assert story.summary()["verdict"] == "complete"


def test_a_binary_with_another_build_id_is_refused(story):
    story.record().start_process(100, "old", [OLD.mapping, LIBRARY.mapping])
    story.recording.trace(story.flow(100, OLD))
    story.run(100, LIBRARY)
    (story.folder / "bin/old").write_bytes(NEW.elf)
    assert story.counts() == story.expected
    assert problem_kinds(story.summary()) == {"wrong-image"}


@pytest.mark.parametrize("options, chosen", [
    (["--pid", "100"], [(0, 100), (0, 101), (1, 100), (1, 101)]),
    (["--tid", "101,200"], [(0, 101), (0, 200), (1, 101), (1, 200)]),
    (["--cpu", "1"], [(1, 100), (1, 101), (1, 200)]),
    (["--comm", "worker"], [(0, 101), (1, 101)]),
    (["--pid", "200", "--cpu", "0"], [(0, 200)])], ids=lambda value: "".join(map(str, value)))
def test_choosing_threads_and_cpus(story, options, chosen):
    programs = {100: OLD, 101: OLD, 200: NEW}
    recording = story.record(mode=Mode.SYSTEM_WIDE, cpus=[0, 1])
    recording.start_process(100, "old", [OLD.mapping])
    recording.fork(100, 101, is_thread=True)
    recording.comm(101, "worker")
    recording.start_process(200, "new", [NEW.mapping])
    flows = [random_flow(cpu, programs, 1500) for cpu in (0, 1)]
    recording.trace(flows[0], beside={1: flows[1]})
    parts = [instruction_counts(of_thread(flows[cpu], tid), [programs[tid].mapping])
             for cpu, tid in chosen]
    assert all(parts) and story.counts(*options) == sum(parts, Counter())


@pytest.mark.parametrize("etm, on_perf_clock", [(Etm(), False), (Etm(timestamp_every=50), True)],
                         ids=["by-fragment", "by-timestamp"])
def test_choosing_a_time_window(story, etm, on_perf_clock):
    recording = story.record(etm, coresight=CoreSight(on_perf_clock=on_perf_clock))
    recording.start_process(100, "old", [OLD.mapping])
    parts = []
    for second in (2, 4, 6):
        recording.time = second * 10**9
        parts.append(story.run(100, OLD))
    assert story.counts("--time", "3,5") == parts[1]
    assert story.counts("--time", "3.5,") == parts[1] + parts[2]
    assert story.counts("--time", ",3") == parts[0]
