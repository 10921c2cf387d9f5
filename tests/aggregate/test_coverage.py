"""The coverage figures, their scope, and merging."""
import itertools
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from programs import (BY_FUNCTION, DEMO, FILE, IMAGE, RECORDED_AS, Demo, Profile, binutils, build,
                      decoded, stage, symbolized, symbols)
from support import LEDGER, needs_shared, problem_kinds, read_csv, report, run, tracemill
from synth import instruction_counts

FIGURES = [f"{figure}_{part}" for figure in ("instructions", "branches", "lines", "functions")
           for part in ("hit", "total")]
LEDGER_DATA = LEDGER / "etm-thread/perf.data"
LEDGER_SYMFS = ["--symfs", LEDGER / "symfs"]
LEDGER_SOURCES = ["--source-map", f"/build/ledger={LEDGER / 'src'}"]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return Demo(build(tmp_path_factory.mktemp("demo")))


@pytest.fixture(scope="module")
def ledger():
    return Profile(symbolized(LEDGER_DATA, LEDGER_SYMFS))


@needs_shared
def test_ledger_line_counts_from_the_line_table(ledger):
    """`count` is the emulator's, of the busiest statement row. Copies add up, as in gcov."""
    rows = {(row["file"], int(row["line"])): row for row in read_csv(LEDGER / "etm-thread/lines.csv")}
    counts = {key: count for key, count in ledger.line_counts().items() if key[0] != "stdlib.h"}
    inlined = {("ledger.c", 21), ("ledger.c", 23), ("ledger.c", 24)} | {key for key in rows if key[0] == "rates.h"}
    assert {key: counts[key] for key in rows.keys() - inlined} == {
        key: int(rows[key]["count"]) for key in rows.keys() - inlined}
    for key in inlined:
        assert int(rows[key]["count"]) < counts[key] <= int(rows[key]["gcov"]), key
    for key in ("ledger.c", 21), ("rates.h", 12):  # the others lost rows to the optimizer
        assert counts[key] == int(rows[key]["gcov"])
    assert ledger.total()["lines_total"] == len(counts)
    assert ledger.total()["lines_hit"] == sum(count > 0 for count in counts.values())


@needs_shared
def test_ledger_statements_that_the_line_table_gets_wrong():
    counts = Profile(symbolized(LEDGER_DATA, LEDGER_SYMFS, *LEDGER_SOURCES)).line_counts()
    gcov = {int(row["line"]): row["gcov"] for row in read_csv(LEDGER / "etm-thread/lines.csv")
            if row["file"] == "ledger.c"}
    for line in (54, 69):  # a `break` at a join, and `return sum;`
        assert counts["ledger.c", line] == int(gcov[line])


@needs_shared
def test_ledger_instructions_and_branches(ledger):
    instructions = read_csv(LEDGER / "etm-thread/instructions.csv")
    branches = read_csv(LEDGER / "etm-thread/branches.csv")
    for path in {row["image"] for row in instructions}:
        image = ledger.one("coverage", level=IMAGE, image=ledger.image(path)["image"])
        functions = ledger.all("coverage", level=BY_FUNCTION, image=image["image"])
        counts = [int(row["count"]) for row in instructions if row["image"] == path]
        assert image["executed"] == sum(f["executed"] for f in functions) == sum(counts)
        assert sum(f["instructions_hit"] for f in functions) == len(counts)
        assert sum(f["machine_branches_hit"] for f in functions) == sum(
            (row["taken"] != "0") + (row["not_taken"] != "0")
            for row in branches if row["image"] == path)
        assert image["in_scope"] == path.startswith("/opt/")


@needs_shared
def test_ledger_lcov(tmp_path):
    info = tmp_path / "coverage.info"
    tracemill("export", "lcov", LEDGER_DATA, *LEDGER_SYMFS, *LEDGER_SOURCES, "-o", info)
    entries = {name: int(count) for count, name in re.findall(r"FNDA:(\d+),(.*)", info.read_text())}
    assert entries.items() >= {"never_called": 0, "penalty": 0, "main": 1, "apply": 5000,
                               "compound": 13, "next_random": 25000}.items()
    hit = {(Path(file).name, line): count != "0"
           for file, body in re.findall(r"SF:(.*?)\n(.*?)end_of_record", info.read_text(), re.S)
           for line, count in re.findall(r"^DA:(\d+),(\d+)", body, re.M)}
    for row in read_csv(LEDGER / "etm-thread/lines.csv"):
        if row["gcov"]:
            assert hit[row["file"], row["line"]] == (row["gcov"] != "0"), row
    run(["genhtml", "--branch-coverage", "-o", tmp_path / "html", info])


@needs_shared
def test_rebuilt_images_get_no_coverage(tmp_path):
    summary = report(tmp_path / "report", LEDGER_DATA, "--symfs", LEDGER / "symfs-rebuilt",
                     "--symfs", LEDGER / "symfs/lib")
    assert summary["verdict"] == "partial" and "wrong-image" in problem_kinds(summary)
    assert {p["image"] for p in summary["problems"] if p["kind"] == "wrong-image"} == {
        "/opt/ledger/ledger", "/opt/ledger/librates.so"}
    profile = Profile((tmp_path / "report/profile.tmr").read_bytes())
    assert [profile.total()[figure] for figure in FIGURES] == [0] * len(FIGURES)
    assert "build ID" in (tmp_path / "report/summary.txt").read_text()


def test_unoptimized_code_agrees_with_gcov(tmp_path):
    profile = Demo(build(tmp_path / "plain", flags=["-O0", "-g"])).profile()
    counted = build(tmp_path / "gcov", flags=["-O0", "--coverage", "-static"])
    run(["qemu-aarch64", counted, "7"])
    text = run(["env", "-C", tmp_path / "gcov/src", "aarch64-linux-gnu-gcov", "-tb",
                *(tmp_path / "gcov").glob("*.gcda")]).stdout
    expected = {(Path(file).name, int(line)): int(count.replace("#####", "0"))
                for file, body in re.findall(r"Source:(.*?)\n(.*?)(?=Source:|\Z)", text, re.S)
                for count, line in re.findall(r"^ *(\d+|#####)\*?: *(\d+):", body, re.M)}
    counts = profile.line_counts()
    shared = expected.keys() & counts.keys()
    assert len(shared) >= 15 and {key: counts[key] for key in shared} == {
        key: expected[key] for key in shared}
    assert {f["name"]: f["entries"] for f in profile.all("source_function")} == {
        name: int(calls) for name, calls in re.findall(r"function (\w+) called (\d+)", text)}


def test_instruction_counts_match_the_emulator(demo):
    counts = instruction_counts(demo.execution.flow, demo.execution.mappings)
    profile = demo.profile()
    for name in ("main", "odd", "even", "unused"):
        start, size = symbols(demo.program)[name]
        own = [count for (path, address), count in counts.items()
               if path == RECORDED_AS and start <= address < start + size]
        coverage = profile.function_coverage(name)
        assert (coverage["executed"], coverage["instructions_hit"]) == (sum(own), len(own))


def test_inlined_copies_are_entries(demo):
    area = demo.profile().one("source_function", name="area")
    assert (area["entries"], area["out_of_line_copies"]) == (3, 0)


def test_loop_at_the_first_instruction_is_no_entry(tmp_path):
    source = """
        .global main
        .type main, %function
main:   mov x9, x30
        mov w0, #5
        bl spin
        mov w0, #3
        mov x30, x9
        b spin
        .type spin, %function
spin:   subs w0, w0, #1
        b.ne spin
        ret
"""
    profile = Demo(build(tmp_path, {"demo.s": source})).profile()
    assert profile.function_coverage("spin")["entries"] == 2
    assert profile.line_counts()["demo.s", 11] == 8
    branch = profile.one("line_branch", line=12)
    assert (branch["taken"], branch["not_taken"]) == (6, 2)


def test_split_function_is_entered_once_for_each_call(tmp_path):
    source = """#include <stdio.h>
volatile int sink;
static void work(int n) {
    if (n % 4)
        return;
""" + '    printf("%d", sink += n);\n' * 12 + """}
int main(int argc, char **argv) {
    for (int i = 0; i < argc * 4; i++)
        work(i);
    work(argc + 1);
    work(argc + 2);
}
"""
    demo = Demo(build(tmp_path, {"demo.c": source}))
    assert "work.part.0" in symbols(demo.program)
    assert demo.profile().one("source_function", name="work")["entries"] == 10


@pytest.mark.parametrize("options, files", [
    ([], {"demo.c", "shape.h", "spare.c"}),
    (["--exclude", "*.h"], {"demo.c", "spare.c"}),
    (["--include", "lib/*.c"], {"spare.c"}),
    (["--include", "*.c", "--exclude", "spare.c"], {"demo.c"}),
    (["--include", RECORDED_AS], {"demo.c", "shape.h", "spare.c"}),
    (["--include", "*.h"], {"shape.h", "stdlib.h"}),
    (["--exclude", "/opt/*"], set()),
])
def test_scope(demo, options, files):
    profile = demo.profile(*options)
    assert profile.files_in_scope() == files
    assert profile.total()["lines_total"] == sum(name in files for name, _ in profile.line_counts())
    images = profile.all("coverage", level=IMAGE, in_scope=1)
    for figure in FIGURES:
        assert profile.total()[figure] == sum(image[figure] for image in images)
    assert Profile(profile.stream).stream == profile.stream


def test_system_libraries_count_only_when_asked(demo):
    def in_scope(profile):
        return {Path(profile.one("image", image=image["image"])["path"]).name
                for image in profile.all("coverage", level=IMAGE, in_scope=1)}
    assert in_scope(demo.profile()) == {"demo"}
    stored = demo.profile("--include", "libc.so*")
    assert in_scope(stored) == {"libc.so.6"}
    assert in_scope(Profile(stored.stream, options=["--exclude", "*.h"])) == {"demo"}


def test_cover_adds_an_image_that_never_ran(demo, tmp_path):
    plugin = build(tmp_path, {"plugin.c": "int plug(int n)\n{\n    return n + 1;\n}\n"},
                   ["-O2", "-g", "-shared", "-nostdlib"])
    before, profile = demo.profile().total(), demo.profile("--cover", plugin)
    change = Counter({figure: profile.total()[figure] - before[figure] for figure in FIGURES})
    assert +change == {"instructions_total": symbols(plugin)["plug"][1] // 4, "functions_total": 1,
                       "lines_total": profile.one("coverage", level=FILE, file=str(
                           tmp_path / "src/plugin.c"))["lines_total"]}
    assert demo.profile("--cover", demo.program).total() == before
    later = Profile(stage("symbolize", demo.profile().stream, "--cover", plugin))
    assert later.total() == profile.total()
    refusal = tracemill("export", "lcov", demo.data, "--cover", demo.data, expect=1)
    assert "not an ELF" in refusal.stderr


def filtered(demo, text):
    """Only the denominator is under test, so the trace itself may be whole."""
    return Demo(demo.program, name="filtered", perf_options=["--filter", text]).profile()


def test_address_filters(demo):
    (start, size), (odd, odd_size) = symbols(demo.program)["unused"], symbols(demo.program)["odd"]
    offset = int(re.search(r"<unused> \(File Offset: (\w+)\):",
                           binutils("objdump", "-dF", demo.program))[1], 16)
    for text, spans in {
        f"filter unused @{RECORDED_AS}": [(start, start + size)],
        "filter unused / 8 @ ./demo": [(start, start + 8)],
        f"filter {offset:#x}/{size:#x}@{RECORDED_AS}": [(start, start + size)],
        f"filter unused/odd @{RECORDED_AS}": [(start, odd + odd_size)],
        "filter unused #1 @demo, filter odd @demo": [(start, start + size), (odd, odd + odd_size)],
    }.items():
        profile = filtered(demo, text)
        assert [(span["address"], span["end"]) for span in profile.all("traced")] == spans, text


def test_code_outside_the_filter_leaves_the_denominator(demo):
    whole, profile = demo.profile(), filtered(demo, f"filter odd @{RECORDED_AS}")
    unused = profile.function_coverage("unused")
    assert unused["instructions_not_traced"] == whole.function_coverage("unused")["instructions_total"]
    assert [unused[figure] for figure in FIGURES] == [0] * len(FIGURES)
    assert ("demo.c", 9) in whole.line_counts().keys() - profile.line_counts().keys()
    assert profile.one("problem", kind="address-filter")["severity"] == 1
    assert Profile(profile.stream, whole.stream).total()["instructions_not_traced"] == 0


@pytest.mark.parametrize("text, notices", [
    ("start odd @demo, stop even @demo", 1), ("filter absent @demo", 2), ("filter * @demo", 1),
    ("prev_pid == 1", 0)])
def test_filters_that_bound_nothing(demo, text, notices):
    profile = filtered(demo, text)
    # Such a filter may hide trace, and then no statement is inferred from what was not seen.
    inferred = {"lines_hit": 0} if notices else {}
    assert profile.total() | inferred == demo.profile().total() | inferred
    assert 0 < profile.total()["lines_hit"] <= demo.profile().total()["lines_hit"]
    assert len(profile.all("problem", kind="address-filter")) == notices


def test_order_and_grouping_do_not_change_a_merge(demo):
    runs = [demo, Demo(demo.program, "2", "more", name="second"),
            Demo(demo.program, "0", name="third", perf_options=["--filter", "filter odd @demo"])]
    streams = [symbolized(each.data, ["--symfs", each.symfs]) for each in runs]
    merged = Profile(*streams)
    for first, second, third in itertools.permutations(streams):
        assert stage("aggregate", first + stage("aggregate", second + third)) == merged.stream
    together = b"".join(decoded(each.data, ["--symfs", each.symfs]) for each in runs)
    assert stage("aggregate", stage("symbolize", together, "--symfs", demo.symfs)) == merged.stream
    entries = {f["name"]: f["entries"] for f in merged.all("source_function")}
    assert entries.items() >= {"main": 3, "odd": 4, "even": 5, "unused": 1}.items()


def test_builds_of_one_source_join_by_line(tmp_path):
    profiles = [Demo(build(tmp_path, DEMO, [level, "-g"]), rounds, name=level).profile()
                for level, rounds in (("-O0", "1"), ("-O2", "4"))]
    merged = Profile(*(profile.stream for profile in profiles))
    assert +Counter(merged.line_counts()) == sum((Counter(p.line_counts()) for p in profiles), Counter())
    assert merged.one("source_function", name="even")["entries"] == 3


def test_stripped_and_whole_views_of_one_image_merge(demo, tmp_path):
    shutil.copytree(demo.symfs, tmp_path / "symfs")
    binutils("strip", tmp_path / "symfs" / RECORDED_AS[1:])
    whole = demo.profile()
    merged = Profile(whole.stream, demo.profile(find=["--symfs", tmp_path / "symfs"]).stream)
    assert [merged.total()[f] for f in FIGURES] == [whole.total()[f] for f in FIGURES]
