"""The exports, as the tools that they are meant for read them."""
import json
import os
import re
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import lcov_rules
import pytest

from programs import CLANG, DEMO, RECORDED_AS, Demo, binutils, build, symbols, tool
from report_inputs import profile, report_stage, small_program
from support import LEDGER, RECORDINGS, needs_shared, report, run, tracemill
from synth import emulate

ROUNDS = 101  # even() runs 51 times, and odd() 50


def exported(demo, format_name):
    path = demo.data.with_suffix(".xml" if format_name == "cobertura" else f".{format_name}")
    tracemill("export", format_name, demo.data, "--symfs", demo.symfs, "-o", path)
    return path


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    return Demo(build(folder, flags=["-O2", "-gdwarf-4", "-Wl,--emit-relocs"]), str(ROUNDS))


def test_diff_cover_reads_cobertura_and_agrees_on_a_patch(demo, tmp_path):
    reader, sources = tool("diff-cover"), demo.program.parent / "src"
    git = [tool("git"), "-C", sources, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    lines = DEMO["demo.c"].splitlines(keepends=True)
    (sources / "demo.c").write_text("".join(lines[:5] + lines[16:27] + lines[32:]))
    for command in (["init"], ["add", "demo.c"], ["commit", "-m", "Base"], ["tag", "base"]):
        run([*git, *command])
    (sources / "demo.c").write_text(DEMO["demo.c"])
    for command in (["add", "."], ["commit", "-m", "Change"]):
        run([*git, *command])
    (tmp_path / "p.diff").write_text(run([*git, "diff", "base"]).stdout)
    run(["env", "-C", sources, reader, exported(demo, "cobertura"), "--compare-branch", "base",
         "--json-report", tmp_path / "theirs.json"])
    theirs = json.loads((tmp_path / "theirs.json").read_text())
    ours = report(tmp_path / "report", demo.data, "--symfs", demo.symfs,
                  "--diff", tmp_path / "p.diff")["diff_coverage"]
    assert ours["lines"]["total"] == theirs["total_num_lines"] > theirs["total_num_violations"] > 0
    assert {file["path"]: file["missed"] for file in ours["files"]} == {
        path: file["violation_lines"] for path, file in theirs["src_stats"].items()}


def test_cobertura_adds_up_to_the_summary(demo, tmp_path):
    coverage = lcov_rules.decided(report(tmp_path, demo.data, "--symfs", demo.symfs)["coverage"])
    document = ElementTree.parse(exported(demo, "cobertura")).getroot()
    lines = document.findall(".//class/lines/line")
    outcomes = [re.search(r"\((\d+)/(\d+)", line.get("condition-coverage")).groups()
                for line in lines if line.get("branch") == "true"]
    assert coverage["lines"] == {"hit": sum(line.get("hits") != "0" for line in lines), "total": len(lines)}
    assert list(coverage["branches"].values()) == [sum(map(int, each)) for each in zip(*outcomes)]
    for figure in ("lines", "branches"):
        assert coverage[figure] == {"hit": int(document.get(f"{figure}-covered")),
                                    "total": int(document.get(f"{figure}-valid"))}
    assert [package.get("name") for package in document.iter("package")] == [".", "lib"]
    for each in document.iter("class"):
        assert Path(document.findtext(".//source"), each.get("filename")).is_file()
    assert document.find(".//method[@name='even']//line").get("hits") == "51"


def test_names_stay_text_in_cobertura():
    name = "a<b>&\"'\x01\uffff"
    text = report_stage(profile(small_program(name, file=f"/{name}/x.c")), "--export", "cobertura").stdout
    document = ElementTree.fromstring(text)
    assert document.findtext(".//source").rstrip("\ufffd") == "/a<b>&\"'"


def test_create_gcov_reads_autofdo(demo, tmp_path):
    run([tool("create_gcov"), "--profiler=text", f"--profile={exported(demo, 'autofdo')}",
         f"--binary={demo.program}", f"--gcov={tmp_path / 'demo.afdo'}", "-gcov_version=2"])
    text = run([tool("dump_gcov"), tmp_path / "demo.afdo", "-gcov_version=2"]).stdout
    heads = dict(re.findall(r"^(\w+) total:\d+ head:(\d+)", text, re.M))
    assert (heads["even"], heads["odd"]) == ("51", "50") and "unused" not in heads


def test_clang_builds_with_autofdo(tmp_path):
    """Without inlining, since create_llvm_prof 0.19 garbles the names of inlined functions."""
    converter = tool("create_llvm_prof")
    demo = Demo(build(tmp_path, flags=["-O2", "-gdwarf-4", "-fno-inline"], compiler=CLANG), str(ROUNDS))
    run([converter, "--profiler=text", f"--profile={exported(demo, 'autofdo')}",
         f"--binary={demo.program}", f"--out={tmp_path / 'demo.prof'}", "--format=text"])
    assert re.search(r"^even:\d+:51\n 2: 51$", (tmp_path / "demo.prof").read_text(), re.M)
    code = run([*CLANG, "-O2", "-g", "-S", "-emit-llvm", f"-fprofile-sample-use={tmp_path / 'demo.prof'}",
                tmp_path / "src/demo.c", "-o", "-"]).stdout
    assert '"function_entry_count", i64 52' in code  # LLVM adds 1


def test_bolt_reads_the_profile_and_rewrites_the_program(demo, tmp_path):
    fdata, rewritten = tmp_path / "demo.fdata", tmp_path / "demo"
    log = run([tool("perf2bolt"), "--pa", "-p", exported(demo, "bolt"), "-o", fdata, demo.program]).stdout
    assert re.search(r"mismatching disassembled function contents: 0\b", log)
    edges = [line.split() for line in fdata.read_text().splitlines()]
    for name, calls in (("even", 51), ("odd", 50), ("unused", 0)):
        assert sum(int(edge[7]) for edge in edges if edge[4:6] == [name, "0"]) == calls
    start, size = symbols(demo.program)["main"]
    branches = re.findall(rf"^{RECORDED_AS},(\w+),(\d+),(\d+)", exported(demo, "branches").read_text(), re.M)
    own = [(int(at, 16) - start, counts) for at, *counts in branches if 0 <= int(at, 16) - start < size]
    assert own
    for offset, counts in own:
        assert sorted(edge[7] for edge in edges if edge[1:3] == ["main", f"{offset:x}"]) == sorted(
            count for count in counts if count != "0")
    run([tool("llvm-bolt"), demo.program, "-data", fdata, "-reorder-blocks=ext-tsp", "-o", rewritten])
    assert emulate(rewritten, ["7"]).flow


@needs_shared
def test_autofdo_equals_simpleperf():
    folder = os.environ.get("TRACEMILL_SIMPLEPERF_FILES") or pytest.skip(
        "set TRACEMILL_SIMPLEPERF_FILES to a folder with etm_test_loop, from simpleperf/testdata/etm")
    recordings = RECORDINGS / "public/simpleperf"
    assert tracemill("export", "autofdo", recordings / "perf_etm.data", "--symfs", folder).stdout == (
        recordings / "perf_etm.autofdo.txt").read_text()


@needs_shared
@pytest.mark.parametrize("format_name", ["autofdo", "bolt"])
def test_choosing_the_image(format_name):
    command = ["export", format_name, LEDGER / "etm-thread/perf.data", "--symfs", LEDGER / "symfs"]
    assert "--image: /opt/ledger/ledger, /opt/ledger/librates.so" in tracemill(*command, expect=1).stderr
    assert "libc.so.6" in tracemill(*command, "--image", "edger", expect=1).stderr
    chosen = tracemill(*command, "--image", "/opt/ledger/librates.so").stdout
    assert chosen == tracemill(*command, "--image", "librates.so").stdout
    assert chosen == tracemill(*command, "--include", "librates.so").stdout
    assert chosen != tracemill(*command, "--image", "ledger").stdout


def test_a_fixed_address_program_gets_offsets_in_autofdo_and_addresses_in_bolt(tmp_path):
    demo = Demo(build(tmp_path, flags=["-O2", "-g", "-no-pie"]), str(ROUNDS))
    address, offset = (int(word, 16) for word in re.search(
        r"(\w+) <even> \(File Offset: (\w+)\):", binutils("objdump", "-dF", demo.program)).groups())
    last = symbols(demo.program)["even"][1] - 4
    assert address != offset
    assert f"{offset:x}-{offset + last:x}:51" in exported(demo, "autofdo").read_text().split()
    assert f"F {address:x} {address + last:x} 51" in exported(demo, "bolt").read_text().splitlines()
