"""Synthesizes Arm perf.data recordings whose true content is known.

    program = random_program(seed=1)
    flow = random_flow(seed=1, programs={100: program}, steps=1000)
    recording = Recording(etm=Etm(return_stack=True))
    recording.start_process(100, "demo", [program.mapping])
    recording.trace(flow)
    recording.write(folder / "perf.data")
    program.install(folder / "symfs")
    expected = instruction_counts(flow, [program.mapping])

`emulate` gives the flow of a real program instead, and `sample_flow` turns a flow into SPE samples.
"""
from .coresight import BARRIER, CoreSight, frame
from .elf import Elf, write_elf
from .etm import Etm, encode
from .flow import (Block, Branch, Context, Flow, Gap, Mapping, Step, Trap, TrapKind, branch_counts,
                   cut, instruction_counts, instruction_order, instruction_total, of_thread)
from .kernel import Kernel
from .perf_file import Event, Record, Sampled
from .qemu import Execution, emulate
from .random_program import Program, random_flow, random_program, system_flow
from .recording import AuxFlag, Mode, Recording
from .snapshot import write_snapshot
from .spe import Operation, Spe, SpeEvent, SpeSample
from .spe_model import HotSpot, sample_flow

__all__ = [
    "AuxFlag", "BARRIER", "Block", "Branch", "Context", "CoreSight", "Elf", "Etm", "Event",
    "Execution", "Flow", "Gap", "HotSpot", "Kernel", "Mapping", "Mode", "Operation", "Program",
    "Record", "Recording", "Sampled", "Spe", "SpeEvent", "SpeSample", "Step", "Trap", "TrapKind",
    "branch_counts", "cut", "emulate", "encode", "frame", "instruction_counts", "instruction_order",
    "instruction_total", "of_thread", "random_flow", "random_program", "sample_flow", "system_flow",
    "write_elf", "write_snapshot",
]
