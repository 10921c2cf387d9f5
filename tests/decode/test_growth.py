"""Inputs that decode takes short cuts through, against the flows that were synthesized."""
import struct
from collections import Counter
from random import Random

import pytest
from support import ENGINES, export, problem_kinds, report, tracemill
from synth import (Block, Branch, Context, Etm, Mapping, Mode, Recording, Spe, SpeSample,
                   branch_counts, exports, instruction_counts, random_flow, random_program, write_elf)
from synth.elf import CODE_OFFSET, page_up

START = 0x400000
NOP, RET, BR, BLR, BL, CBZ = 0xD503201F, 0xD65F03C0, 0xD61F0200, 0xD63F0020, 0x94000000, 0xB4000000


def traced(folder, words, functions, flow, **etm):
    """Returns the arguments that name the recording, and the program's map."""
    (folder / "program").write_bytes(write_elf(struct.pack(f"<{len(words)}I", *words), START, functions,
                                               build_id=b"\x01" * 20))
    mapping = Mapping("/program", START, page_up(4 * len(words)), CODE_OFFSET, build_id=b"\x01" * 20)
    recording = Recording(etm=Etm(**etm))
    recording.start_process(100, "program", [mapping])
    recording.trace(flow)
    return [recording.write(folder / "perf.data"), "--symfs", folder], mapping


def mutual_recursion(seed, calls, deepest, count=3):
    """Each function is a loop of `cbz; bl` for every function, then `cbz; blr`, and a return."""
    size = 4 * (2 * count + 3)
    starts = [START + size * number for number in range(count)]
    words = []
    for start in starts:
        for number, callee in enumerate(starts):
            words += [CBZ | 2 << 5, BL | (callee - (start + 8 * number + 4)) // 4 % (1 << 26)]
        words += [CBZ | 2 << 5, BLR, RET]
    random, flow, stack, at = Random(seed), [Context(100)], [], START
    while calls:
        place = (at - START) % size // 8
        if place > count and not stack:
            break
        if place > count:
            flow.append(Block(at, at + 4, Branch.RETURN))
            at = stack.pop()
            continue
        skips = len(stack) >= deepest or (len(stack) > 2 and random.random() < 0.68)
        flow.append(Block(at, at + 4, Branch.CONDITIONAL, skips))
        at += 8
        if not skips:
            flow.append(Block(at - 4, at, Branch.CALL if place < count else Branch.INDIRECT_CALL))
            stack.append(at)
            at = starts[place] if place < count else random.choice(starts)
            calls -= 1
    flow.append(Block(at, at + 4, Branch.CONDITIONAL if calls == 0 else Branch.RETURN))
    return words, {f"f{number}": range(start, start + size) for number, start in enumerate(starts)}, flow


@pytest.mark.parametrize("deepest", [6, 14, 40])
@pytest.mark.parametrize("sync_every", [64, 1 << 20])
def test_repeated_runs_with_the_return_stack_on(tmp_path, deepest, sync_every):
    words, functions, flow = mutual_recursion(deepest, 30_000, deepest)
    arguments, mapping = traced(tmp_path, words, functions, flow, return_stack=True, sync_every=sync_every)
    assert exports.instructions(export("instructions", *arguments)) == instruction_counts(flow, [mapping])
    assert exports.branches(export("branches", *arguments)) == branch_counts(flow, [mapping])
    assert_edges_agree(tmp_path, arguments)


def assert_edges_agree(folder, arguments):
    edges = []
    for engine in ENGINES:
        assert not problem_kinds(report(folder / engine, *arguments, "--engine", engine))
        lines = tracemill("dump", folder / engine / "profile.tmr").stdout.splitlines()
        edges.append([line for line in lines if line.startswith('{"type":"edge"')])
    assert edges[0] == edges[1] != []


@pytest.mark.parametrize("seed", range(4))
def test_long_random_flows_with_the_return_stack_on(tmp_path, seed):
    program = random_program(seed, functions=8)
    flow = random_flow(seed, {100: program}, 60_000)
    program.install(tmp_path)
    recording = Recording(etm=Etm(return_stack=True, ete=seed % 2 == 1, timestamp_every=seed // 2 * 500))
    recording.start_process(100, "random", [program.mapping])
    recording.trace(flow)
    arguments = [recording.write(tmp_path / "perf.data"), "--symfs", tmp_path]
    assert exports.instructions(export("instructions", *arguments)) == instruction_counts(flow, [program.mapping])
    assert_edges_agree(tmp_path, arguments)


def test_mutual_recursion_keeps_each_functions_figures(tmp_path):
    words, functions, flow = mutual_recursion(1, 200_000, 24, count=4)
    arguments, _ = traced(tmp_path, words, functions, flow)
    own, whole, open_frames, stack = Counter(), Counter(), Counter(["f0"]), ["f0"]
    names = {address: name for name, span in functions.items() for address in span}
    for block, following in zip(flow[1:], [*flow[2:], None]):
        own[stack[-1]] += 1
        whole.update(name for name, count in open_frames.items() if count)
        if following and block.branch in (Branch.CALL, Branch.INDIRECT_CALL):
            stack.append(names[following.start])
            open_frames[stack[-1]] += 1
        elif following and block.branch is Branch.RETURN:
            open_frames[stack.pop()] -= 1
    found_own, found_whole, lines = Counter(), Counter(), 0
    for line in tracemill("export", "folded", *arguments, "--calls").stdout.splitlines():
        path, count = line.rsplit(" ", 1)
        frames = path.split(";")
        found_own[frames[-1]] += int(count)
        found_whole.update({name: int(count) for name in functions if name in frames})
        lines += 1
    assert (found_own, found_whole) == (own, whole)
    assert 100_000 < lines < 101_000


@pytest.mark.parametrize("engine", ENGINES)
def test_entries_into_long_runs_with_no_branch(tmp_path, engine):
    random, length = Random(1), 5000
    words = ([NOP] * (length - 1) + [BR]) * 3
    entries = [*range(250, 262), length - 1, length, *random.choices(range(len(words)), k=150)]
    random.shuffle(entries)
    flow = [Context(100), *(Block(START + 4 * at, START + 4 * (at // length + 1) * length, Branch.INDIRECT_JUMP)
                            for at in entries)]
    arguments, mapping = traced(tmp_path, words, {"long": range(START, START + 4 * len(words))}, flow)
    rows = export("instructions", *arguments, "--engine", engine)
    assert exports.instructions(rows) == instruction_counts(flow, [mapping])


@pytest.mark.parametrize("seed", range(4))
def test_chains_of_forks_inherit_what_was_mapped_then(tmp_path, seed):
    """Maps overlap, parents map on after they fork, and process IDs are used again."""
    random, recording = Random(seed), Recording(spe=Spe(), mode=Mode.SYSTEM_WIDE)
    recording.start_process(100, "first", [])
    pages, newest, expected = {100: {}}, 100, []
    for number in range(1500):
        pid = newest if random.random() < 0.8 else random.choice(list(pages)[-4:])
        action = random.random()
        if action < 0.4:
            newest = random.choice([each for each in range(100, 160) if each != pid])
            recording.fork(pid, newest)
            pages.pop(newest, None)
            pages[newest] = dict(pages[pid])
        elif action < 0.6:
            first, count = random.randrange(200), random.randint(1, 20)
            recording.mmap(pid, Mapping(f"/lib/{number}.so", START + 4096 * first, 4096 * count))
            pages[pid] |= dict.fromkeys(range(first, first + count), f"/lib/{number}.so")
        elif action < 0.603:
            recording.start_process(pid, "other", [])
            pages[pid] = {}
        else:
            chosen = random.sample(range(220), 5)
            recording.spe_samples([SpeSample(pid, START + 4096 * page + random.choice([0, 4092])) for page in chosen])
            expected += [pages[pid].get(page, "[unknown]") for page in chosen]
    assert [row["image"] for row in export("spe", recording.write(tmp_path / "perf.data"))] == expected
