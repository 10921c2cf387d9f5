"""SPE samples reach the right instruction however the image was linked, and outlive a bad image."""
import re

import pytest
from programs import CLANG, GCC, LLD, binutils, build, build_id
from spe_inputs import BIAS, HIT, PATH, PID, SOURCES
from support import export, report
from synth import Mapping, Operation, Recording, Spe, SpeSample


def recording_of(folder, mappings, addresses):
    recording = Recording(spe=Spe())
    recording.start_process(PID, "demo", mappings)
    recording.spe_samples([SpeSample(PID, address, Operation.OTHER, HIT) for address in addresses])
    return [recording.write(folder / "perf.data"), "--symfs", folder / "symfs"]


def supply(folder, content):
    (folder / "symfs/opt").mkdir(parents=True)
    (folder / "symfs/opt/demo").write_bytes(content)


@pytest.mark.parametrize("page", [4096, 65536])
@pytest.mark.parametrize("is_pie", [True, False], ids=["pie", "fixed"])
@pytest.mark.parametrize("compiler, linker", [(GCC, []), (CLANG, LLD)], ids=["bfd", "lld"])
def test_linkers_and_page_sizes(tmp_path, compiler, linker, is_pie, page):
    flags = ["-O2", *linker, f"-Wl,-z,max-page-size={page}", *(["-pie", "-fPIE"] if is_pie else ["-no-pie"])]
    program = build(tmp_path, SOURCES, flags, compiler=compiler)
    supply(tmp_path, program.read_bytes())
    bias, mappings = BIAS * is_pie, []
    for *numbers, access in re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ (...)", binutils("readelf", "-lW", program)):
        offset, address, size = (int(number, 16) for number in numbers)
        slack = address % page
        mappings.append(Mapping(start=bias + address - slack, size=(size + slack + page - 1) & -page,
                                offset=offset - slack, path=PATH, executable="E" in access,
                                build_id=bytes.fromhex(build_id(program))))
    assert not linker or sum(mapping.offset == 0 for mapping in mappings) > 1
    wanted = [int(address, 16) for address in re.findall(r"(\w+) T (?:walk|bump|main)$", binutils("nm", program), re.M)]
    rows = export("spe", *recording_of(tmp_path, mappings, [bias + address for address in wanted]))
    assert len(wanted) == 3 and [int(row["address"], 16) for row in rows] == wanted


@pytest.mark.parametrize("content", [b"", b"#!/bin/sh\n" * 500, b"\x7fELF\2\1\1" + b"\xff" * 99],
                         ids=["empty", "script", "damaged"])
def test_a_map_of_a_file_that_is_not_elf_keeps_its_samples(tmp_path, content):
    supply(tmp_path, content)
    mapping = Mapping(start=BIAS, size=4096, offset=0, path=PATH)
    summary = report(tmp_path / "report", *recording_of(tmp_path, [mapping], [BIAS + 64] * 7))
    assert [(image["path"], image["spe"]["samples"]) for image in summary["images"]] == [(PATH, 7)]
    assert [problem["count"] for problem in summary["problems"] if problem.get("image") == PATH] == [7]
