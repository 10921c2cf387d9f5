"""Synthesized recordings, cut and damaged. What is still read must be part of the true flow."""
import shutil
from random import Random

import pytest

from damage import PLACES, check_cuts, check_damage, check_files, verdict
from kernel_inputs import System
from support import ENGINES, SAMPLE, export
from synth import (CoreSight, Etm, Mode, Recording, encode, exports, instruction_order, random_flow,
                   random_program, write_snapshot)

PID = 100
PROGRAM = random_program(1)
FLOWS = [random_flow(seed, {PID: PROGRAM}, 600) for seed in range(4)]
ORDERS = [instruction_order(flow) for flow in FLOWS]
TRBE = dict(etm=Etm(ete=True), coresight=CoreSight(header=2, raw_cpus=[0]))
SETUPS = {"framed": dict(etm=Etm(return_stack=True)), "trbe": TRBE,
          "per-thread": dict(etm=Etm(thread_id=None), mode=Mode.PER_THREAD)}

each_setup = pytest.mark.parametrize("setup", SETUPS)
each_form = pytest.mark.parametrize("pipe", [False, True], ids=["file", "pipe"])
each_check = pytest.mark.parametrize("check", [check_cuts, check_damage])


@pytest.fixture(scope="module", name="symfs")
def installed_program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("symfs")
    PROGRAM.install(folder)
    return "--symfs", folder


@pytest.fixture(scope="module", name="system")
def recorded_system(tmp_path_factory):
    return System(tmp_path_factory.mktemp("kernel"), steps=300)


def recorded(setup, flows=FLOWS):
    """Each flow is a fragment, in a buffer of its own."""
    recording = Recording(**setup)
    recording.start_process(PID, "random", [PROGRAM.mapping])
    for flow in flows:
        recording.trace(flow)
        recording.drain()
    return recording


@each_check
@each_form
@each_setup
def test_trace_does_no_harm(setup, pipe, check, symfs, tmp_path):
    source = recorded(SETUPS[setup]).write(tmp_path / "perf.data", pipe=pipe)
    check(source, symfs, Random(f"{setup} {pipe}"), tmp_path)


@each_check
def test_spe_samples_do_no_harm(check, tmp_path):
    check(SAMPLE / "spe.data", ["--symfs", SAMPLE / "symfs"], Random(1), tmp_path)


@each_check
def test_a_kernels_trace_does_no_harm(system, check, tmp_path):
    check(system.with_kcore / "data", system.files, Random(1), tmp_path)


@pytest.mark.parametrize("name", ["kcore_dir/kcore", "kcore_dir/kallsyms", "vmlinux"])
def test_a_kernels_files_do_no_harm(system, name, tmp_path):
    data = shutil.copytree(system.with_kcore, tmp_path / "perf.data")
    vmlinux = shutil.copy(system.kernel.vmlinux, data / "vmlinux")
    check_files([data / name], data, [*system.symfs, "--vmlinux", vmlinux], Random(name), tmp_path / "out")


@pytest.mark.parametrize("is_framed", [True, False], ids=["coresight", "source_data"])
def test_a_snapshot_does_no_harm(is_framed, tmp_path):
    folder = write_snapshot(tmp_path / "snapshot", Etm(), [PROGRAM], FLOWS[:2], is_framed=is_framed)
    check_files(sorted(folder.rglob("*.*")), folder, [], Random(is_framed), tmp_path / "out")


@each_form
@each_setup
def test_a_cut_keeps_every_fragment_before_it_and_invents_nothing(setup, pipe, symfs, tmp_path):
    recording, dice = recorded(SETUPS[setup]), Random(f"{setup} {pipe}")
    content = recording.to_bytes(pipe=pipe)
    buffers = sorted(recording.file.records, key=len)[-len(FLOWS):]
    ends = sorted(content.index(buffer) + len(buffer) for buffer in buffers)
    for size in (dice.randrange(ends[0], ends[-1]) for _ in range(PLACES)):
        (tmp_path / "cut.data").write_bytes(content[:size])
        decoded = exports.order(export("flow", tmp_path / "cut.data", *symfs))
        assert len(decoded) >= sum(len(order) for order, end in zip(ORDERS, ends) if end <= size), size
        assert decoded == sum(ORDERS, [])[:len(decoded)], size


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("seed", range(PLACES))
def test_damaged_trace_is_a_loss_and_spares_the_other_fragments(seed, engine, symfs, tmp_path):
    dice, trace = Random(seed), encode(FLOWS[1], TRBE["etm"])
    content = recorded(TRBE, FLOWS[:3]).to_bytes()
    at = content.index(trace) + dice.randrange(40, len(trace) - 64)
    (tmp_path / "perf.data").write_bytes(content[:at] + dice.randbytes(64) + content[at + 64:])
    options = *symfs, "--engine", engine
    assert verdict(tmp_path / "perf.data", options, tmp_path / "out") == "partial"
    decoded = exports.order(export("flow", tmp_path / "perf.data", *options))
    assert decoded[:len(ORDERS[0])] == ORDERS[0] and decoded[-len(ORDERS[2]):] == ORDERS[2]
