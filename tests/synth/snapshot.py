"""A debugger's snapshot folder, in Arm's Debug and Trace Snapshot File Format."""
import struct
from collections.abc import Mapping, Sequence
from pathlib import Path

from . import coresight as cs
from .etm import Etm, encode
from .flow import Flow
from .random_program import Program

_ID_REGISTERS = "TRCIDR0", "TRCIDR1", "TRCIDR2", "TRCIDR8", "TRCAUTHSTATUS", "TRCDEVARCH"

Sections = Mapping[str, Mapping[str, object]]


def _write_ini(path: Path, sections: Sections) -> None:
    path.write_text("\n".join(
        f"[{name}]\n" + "".join(f"{key}={value}\n" for key, value in entries.items())
        for name, entries in sections.items()))


def _write_dumps(folder: Path, programs: Sequence[Program]) -> Sections:
    (folder / "dumps").mkdir(parents=True)
    sections = {}
    for number, program in enumerate(programs):
        file, code = f"dumps/{number}.bin", struct.pack(f"<{len(program.words)}I", *program.words)
        (folder / file).write_bytes(code)
        sections[f"dump{number}"] = {"file": file, "address": hex(program.mapping.start),
                                     "length": hex(len(code))}
    return sections


def write_snapshot(folder: Path, etm: Etm, programs: Sequence[Program], flows: Sequence[Flow], *,
                   is_framed: bool = True) -> Path:
    """Core N runs flows[N], and dumps/N.bin is the code of programs[N].

    With frames all cores write to buffer0.bin. Without, core N has bufferN.bin to itself.
    """
    dumps, cores = _write_dumps(folder, programs), range(len(flows))
    streams = {cs.CoreSight().trace_id(core): encode(flows[core], etm) for core in cores}
    for core, trace_id in enumerate(streams):
        registers = {"TRCCONFIGR": cs.configuration_register(etm), "TRCTRACEIDR": trace_id,
                     **dict(zip(_ID_REGISTERS, cs.id_registers(etm)))}
        _write_ini(folder / f"core{core}.ini", {
            "device": {"name": f"core{core}", "class": "core", "type": "ARMv8-A"}, **dumps})
        _write_ini(folder / f"source{core}.ini", {
            "device": {"name": f"source{core}", "class": "trace_source",
                       "type": "ETE" if etm.ete else "ETM4"},
            "regs": {name: hex(value) for name, value in registers.items()}})

    buffers = {}
    for number, data in enumerate([cs.interleave(streams)] if is_framed else streams.values()):
        (folder / f"buffer{number}.bin").write_bytes(data)
        buffers[f"buffer{number}"] = {"name": f"sink{number}", "file": f"buffer{number}.bin",
                                      "format": "coresight" if is_framed else "source_data"}
    _write_ini(folder / "trace.ini", {
        "trace_buffers": {"buffers": ",".join(buffers)}, **buffers,
        "source_buffers": {f"source{core}": f"sink{0 if is_framed else core}" for core in cores},
        "core_trace_sources": {f"core{core}": f"source{core}" for core in cores}})
    devices = [f"{kind}{core}.ini" for kind in ("core", "source") for core in cores]
    _write_ini(folder / "snapshot.ini", {
        "snapshot": {"version": "1.0", "description": "synthesized"},
        "device_list": {f"device{number}": name for number, name in enumerate(devices)},
        "trace": {"metadata": "trace.ini"}})
    return folder
