"""Seeded random flows, encoded in every way: both engines must give back exactly what ran."""
from collections import Counter
from random import Random

import pytest

from support import ENGINES, export, problem_kinds, report, tracemill
from synth import (Block, Branch, CoreSight, Etm, Gap, Mode, Recording, Trap, TrapKind,
                   branch_counts, cut, exports, instruction_counts, instruction_order,
                   instruction_total, of_thread, random_flow, random_program)

ONE_OPTION_EACH = [
    {}, {"ete": True}, {"thread_id": "vmid"}, {"thread_id": None}, {"return_stack": True},
    {"branch_broadcast": True}, {"cycle_counts": True}, {"timestamp_every": 1},
    {"sync_every": 1}, {"variety": 1}]


class Case:
    """Three processes, two of them at the same addresses; one if the trace names no threads."""

    def __init__(self, folder, seed, etm, steps=3000, cuts=6, overflows=0.0):
        self.programs = {100: random_program(seed, "/bin/first")}
        if etm.thread_id:
            self.programs[200] = random_program(seed + 1, "/bin/second")
            # Its code lies on both sides of a 4 GiB boundary.
            self.programs[70000] = random_program(seed + 2, "/bin/third", start=0xAAAA_FFFF_0000,
                                                  bias=0xAAAA_FFFE_F000)
        self.flow = random_flow(seed, self.programs, steps, overflows=overflows)
        recording = Recording(etm=etm, mode=Mode.SYSTEM_WIDE if etm.thread_id else Mode.PER_THREAD,
                              coresight=CoreSight(raw_cpus=[0] if etm.ete and seed % 2 else []))
        for tid, program in self.programs.items():
            program.install(folder)
            recording.start_process(tid, f"process{tid}", [program.mapping])
        random = Random(seed)
        for piece in cut(self.flow, random.sample(range(len(self.flow)), cuts)):
            recording.trace(piece)
            if random.random() < 0.3:
                recording.drain()
        self.arguments = [recording.write(folder / "perf.data"), "--symfs", folder]

    def expected(self, count):
        return sum((count(of_thread(self.flow, tid), [program.mapping])
                    for tid, program in self.programs.items()), Counter())

    def check(self, engine):
        arguments = [*self.arguments, "--engine", engine]
        rows = export("flow", *arguments)
        assert exports.order(rows) == instruction_order(self.flow)
        kinds = Counter(row["kind"] for row in rows)
        assert kinds["exception"] == sum(isinstance(step, Trap) for step in self.flow)
        instructions = exports.instructions(export("instructions", *arguments))
        assert instructions == self.expected(instruction_counts)
        assert exports.branches(export("branches", *arguments)) == self.expected(branch_counts)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("options", ONE_OPTION_EACH, ids=str)
def test_each_option_alone(tmp_path, options, engine):
    Case(tmp_path, 1, Etm(**options)).check(engine)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("seed", range(24))
def test_random_options_together(tmp_path, seed, engine):
    random = Random(seed)
    etm = Etm(ete=random.random() < 0.5, thread_id=random.choice(["context", "vmid", None]),
              return_stack=random.random() < 0.5, branch_broadcast=random.random() < 0.25,
              cycle_counts=random.random() < 0.5, timestamp_every=random.choice([0, 7, 900]),
              sync_every=random.choice([20, 256, 4096]), variety=seed)
    Case(tmp_path, seed, etm, cuts=random.choice([0, 5, 200]),
         overflows=random.choice([0, 0.01])).check(engine)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("overflows, problems", [(0, set()), (0.01, {"trace-lost"})])
def test_only_lost_trace_is_a_problem(tmp_path, engine, overflows, problems):
    case = Case(tmp_path, 3, Etm(return_stack=True, sync_every=64, variety=3), overflows=overflows)
    summary = report(tmp_path / "report", *case.arguments, "--engine", engine)
    assert problem_kinds(summary) == problems
    assert summary["verdict"] == ("partial" if problems else "complete")
    assert summary["trace"]["instructions"] == instruction_total(case.flow)
    traps = Counter(step.kind for step in case.flow if isinstance(step, Trap))
    assert summary["trace"]["exceptions"]["irq"] == traps[TrapKind.IRQ]
    assert summary["trace"]["exceptions"]["svc"] == traps[TrapKind.SVC]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("branch", [Branch.CONDITIONAL, Branch.CALL, Branch.RETURN], ids=str)
@pytest.mark.parametrize("return_stack", [False, True])
def test_an_exception_at_a_branch_target_ran_nothing_there(tmp_path, branch, return_stack, engine):
    program = random_program(4)
    walk = random_flow(4, {100: program}, 500, interrupts=0)
    at = next(i for i, step in enumerate(walk)
              if isinstance(step, Block) and step.branch is branch and step.taken)
    target = walk[at + 1].start
    flow = [*walk[:at + 1], Trap(target, target, TrapKind.IRQ), Gap()]
    program.install(tmp_path)
    recording = Recording(etm=Etm(return_stack=return_stack))
    recording.start_process(100, "random", [program.mapping])
    recording.trace(flow)
    rows = export("instructions", recording.write(tmp_path / "perf.data"), "--symfs", tmp_path,
                  "--engine", engine)
    assert exports.instructions(rows) == instruction_counts(walk[:at + 1], [program.mapping])


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("format_name", ["instructions", "branches", "flow"])
def test_jobs_do_not_change_the_output(tmp_path, format_name, engine):
    case = Case(tmp_path, 5, Etm(timestamp_every=100), steps=10000, cuts=100)
    outputs = [tracemill("export", format_name, *case.arguments, "--engine", engine,
                         "--jobs", jobs).stdout for jobs in (1, 2, 7)]
    assert outputs[0].count("\n") > 100
    assert outputs[0] == outputs[1] == outputs[2]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("spacing", [0, 1, 50, 1_000_000])
def test_timestamp_spacing_does_not_change_the_flow(tmp_path, spacing, engine):
    Case(tmp_path, 6, Etm(timestamp_every=spacing), steps=5000, cuts=1).check(engine)
