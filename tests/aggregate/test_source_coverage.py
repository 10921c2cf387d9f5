"""Lines, functions and branches of the source, with and without its text. gcov at -O0 is the truth.

The recordings here are synthesized."""
import itertools
import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

from programs import CLANG, FILE, GCC, GXX, IMAGE, Demo, Profile, build, stage, symbolized
from support import run

with_and_without_text = pytest.mark.parametrize("has_text", [True, False], ids=["text", "table"])
SOURCE_FIGURES = [f"{figure}_{part}" for figure in ("lines", "functions", "branches")
                  for part in ("hit", "total", "unsure")]
ACT = "volatile int sink;\n__attribute__((noinline)) void act(int n) { sink += n; }\n"


def stream_of(folder, sources, flags=(), compiler=None, has_text=True):
    demo = Demo(build(folder, sources, ["-O2", "-g", *flags], compiler))
    if not has_text:
        shutil.rmtree(folder / "src")
    return symbolized(demo.data, ["--symfs", demo.symfs])


def gcov_of(folder, sources, compiler=None):
    """(file, line) → its count and the counts of its outcomes."""
    run(["qemu-aarch64", build(folder / "gcov", sources, ["-O0", "--coverage", "-static"], compiler), "7"])
    lines = {}
    for data in (folder / "gcov").glob("*.gcda"):
        for file in json.loads(run(["aarch64-linux-gnu-gcov", "-btj", data]).stdout)["files"]:
            for line in file["lines"]:
                lines[Path(file["file"]).name, line["line_number"]] = (
                    line["count"], [outcome["count"] for outcome in line["branches"]])
    return lines


def outcomes(profile, name, line):
    return [each for each in profile.all("outcome", line=line) if Path(each["file"]).name == name]


def counts(profile, name, line):
    return sorted(each["count"] for each in outcomes(profile, name, line))


@with_and_without_text
def test_one_object_in_two_programs_has_its_branches_once(tmp_path, has_text):
    unit = ACT + "void check(int n) {\n    if (n)\n        act(n);\n    act(2);\n}\n"
    streams = [stream_of(tmp_path, {"unit.c": unit, f"test{n}.c": f"void check(int);\nint main(void) {{ check({n}); }}\n"},
                         has_text=has_text) for n in (0, 1)]
    total = Profile(*streams).total()
    assert (total["branches_hit"], total["branches_total"]) == (2, 2)
    assert (total["machine_branches_hit"], total["machine_branches_total"]) == (2, 4)
    assert Profile(*streams).one("source_function", name="check")["entries"] == 2


OPPOSITE = ACT + """static inline void choose(int n) {
    if (n > 1)
        act(n);
    else
        sink = 5;
}
__attribute__((noinline)) void left(int n) { choose(n); act(1); }
__attribute__((noinline)) void right(int n) { choose(n); sink = 3; }
int main(int argc, char **argv) { left(argc); right(argc); right(argc); }
"""


@with_and_without_text
@pytest.mark.parametrize("compiler", [GCC, CLANG], ids=["gcc", "clang"])
def test_inlined_copies_add_up(tmp_path, compiler, has_text):
    truth = gcov_of(tmp_path, {"demo.c": OPPOSITE})
    profile = Profile(stream_of(tmp_path, {"demo.c": OPPOSITE}, compiler=compiler, has_text=has_text))
    assert len(profile.all("line_branch", line=4)) == 2
    assert [each["count"] for each in outcomes(profile, "demo.c", 4)] == truth["demo.c", 4][1] == [3, 0]
    assert profile.line_counts()["demo.c", 4] == truth["demo.c", 4][0]


def test_copies_of_opposite_polarity_join_by_where_they_lead(tmp_path):
    source = """
        .file 1 "made.c"
        .macro copy name, test, first, second
        .type \\name, %function
\\name:  .loc 1 10 5
        \\test w0, 1f
        .loc 1 \\first 5
        ret
1:      .loc 1 \\second 5
        ret
        .size \\name, . - \\name
        .endm
        copy straight, cbz, 11, 13
        copy turned, cbnz, 13, 11
        .global main
        .type main, %function
main:   .loc 1 20 1
        mov x9, x30
        bl straight
        bl turned
        mov w0, #0
        ret x9
"""
    profile = Profile(stream_of(tmp_path, {"demo.s": source}))
    assert sorted((each["taken"], each["not_taken"]) for each in profile.all("line_branch", line=10)) == [(0, 1), (1, 0)]
    assert [(each["target_line"], each["count"]) for each in outcomes(profile, "made.c", 10)] == [(11, 2), (13, 0)]


def test_the_cases_of_a_jump_table_are_outcomes(tmp_path):
    cases = "".join(f"    case {n}: act({n * n}); sink {op}= {n + 3}; break;\n" for n, op in enumerate("+-*/^|&%+-*/"))
    source = {"demo.c": ACT + "__attribute__((noinline)) void route(int op) {\n    switch (op) {\n" + cases
              + "    }\n}\nint main(int argc, char **argv) { route(argc); route(argc); route(argc + 3); }\n"}
    truth = gcov_of(tmp_path, source)
    profile = Profile(stream_of(tmp_path, source, compiler=CLANG, has_text=False))
    assert {each["target_line"]: each["count"] for each in profile.all("outcome", kind=2, line=4)} == {
        line: truth["demo.c", line][0] for line in range(5, 17)}


THROWING = """volatile int sink;
__attribute__((noipa)) void act(int n) { if (n == 99) throw n; }
struct guard {
    int n;
    __attribute__((always_inline)) ~guard() {
        if (sink == n)
            act(sink);
    }
};
__attribute__((noipa)) void guarded(int n) {
    guard g{n};
    act(n);
    throw 1;
}
__attribute__((noipa)) void caught(int n) {
    try {
        act(n);
    } catch (...) {
        if (sink)
            act(1);
    }
}
int main(int argc, char **argv) { caught(argc); }
"""


def test_exception_clean_up_counts_only_when_asked(tmp_path):
    stream = stream_of(tmp_path, {"demo.cc": THROWING}, compiler=GXX, has_text=False)
    plain, asked = Profile(stream), Profile(stream, options=["--exception-branches"])
    assert plain.all("line_branch", line=6) and counts(plain, "demo.cc", 6) == []
    assert counts(asked, "demo.cc", 6) == counts(plain, "demo.cc", 19) == [0, 0]
    assert Profile(asked.stream).stream == asked.stream


TRICKY = """volatile int sink;
__attribute__((noipa)) void act(int n) { sink += n; }
__attribute__((noipa, noreturn)) void die(const char *, int, int) { __builtin_trap(); }
#define RESET(p) do { act(0); *(p) = 0; } while (0)
__attribute__((noipa)) int put(int *p, int full) {
    if (full)
        RESET(p);
    p[1]++;
    return *p;
}
template <class T> inline void refuse(T x) {
    die("no", x, 2);
}
template <class T> __attribute__((noipa)) T visit(T x) {
    if (x < 0) {
        act(1);
        act(2);
    }
    if (x == 9)
        refuse(x);
    act(3);
    return x + x;
}
int unused(int x) {
    act(x);
    return x / 3;
}
int main(int argc, char **) { int p[2] = {}; return put(p, argc - 2) + visit(argc - 2); }
"""


@with_and_without_text
@pytest.mark.parametrize("flags", [[], ["-ffunction-sections", "-Wl,--gc-sections"]], ids=["plain", "gc"])
def test_markers_templates_and_removed_functions(tmp_path, flags, has_text):
    truth = gcov_of(tmp_path, {"demo.cc": TRICKY}, GXX)
    profile = Profile(stream_of(tmp_path, {"demo.cc": TRICKY}, flags, GXX, has_text))
    ours = profile.line_counts()
    assert [key for key in ours.keys() & truth.keys() if bool(ours[key]) != bool(truth[key][0])] == []
    assert {line for _, line in ours} >= {12, 15, 16, 17, 21, 25, 26}
    functions = {each["line"]: each["ran"] for each in profile.all("source_function", unsure=0)}
    assert functions.items() >= {5: 1, 14: 1, 24: 0}.items() and not functions.get(11)
    assert all(bool(ours["demo.cc", line]) == ran for line, ran in functions.items())
    file, image = (profile.one("coverage", level=level, in_scope=1) for level in (FILE, IMAGE))
    for figure in SOURCE_FIGURES:
        assert file[figure] == image[figure] == profile.total()[figure]


def test_folded_functions_are_unsure_in_the_line_table(tmp_path):
    twin = "__attribute__((noinline)) int {}(int n) {{\n    return n * 7 + 3;\n}}\n"
    source = twin.format("first") + twin.format("second") + (
        "int main(int argc, char **argv) { return (argc > 5 ? second(argc + 1) : first(argc)) - 17; }\n")
    profile = Profile(stream_of(tmp_path, {"demo.c": source}, ["-ffunction-sections", "-fuse-ld=lld", "-Wl,--icf=all"],
                                CLANG, has_text=False))
    assert {each["name"]: (each["ran"], each["unsure"] > 0) for each in profile.all("source_function")} == {
        "first": (0, True), "second": (0, True), "main": (1, False)}
    assert not {("demo.c", 2), ("demo.c", 5)} & profile.line_counts().keys()


OLD = ACT + "int main(int argc, char **argv) {\n    act(1);\n    act(2);\n    act(3);\n    return 0;\n}\n"
NEW = OLD.replace("    act(1);\n", "    if (argc > 9) {\n        act(7);\n        act(8);\n    }\n    act(1);\n")


def test_counts_of_another_text_carry_over_only_for_lines_that_match(tmp_path):
    streams = [stream_of(tmp_path, {"demo.c": text}) for text in (OLD, NEW, OLD.replace("act(2)", "act(4)"))]
    merged = Profile(*streams)
    runs = Counter({"act(1);": 3, "act(2);": 2, "act(3);": 3, "act(7);": 0, "act(8);": 0})
    assert {text.strip(): merged.line_counts()["demo.c", number]
            for number, text in enumerate(NEW.splitlines(), 1) if text.strip() in runs} == runs
    assert bytes.fromhex(merged.one("source")["text"]).decode() == NEW
    assert "mixed-sources" in merged.problems() - Profile(streams[0], streams[0]).problems()
    for first, second, third in itertools.permutations(streams):
        assert stage("aggregate", first + stage("aggregate", second + third)) == merged.stream


@with_and_without_text
def test_covering_an_object_that_also_ran_changes_nothing(tmp_path, has_text):
    demo = Demo(build(tmp_path, {"demo.c": OPPOSITE}))
    run(["env", "-C", tmp_path / "src", *GCC, "-O2", "-g", "-c", "demo.c", "-o", tmp_path / "demo.o"])
    if not has_text:
        shutil.rmtree(tmp_path / "src")
    before, after = demo.profile().total(), demo.profile("--cover", tmp_path / "demo.o").total()
    assert [after[figure] for figure in SOURCE_FIGURES] == [before[figure] for figure in SOURCE_FIGURES]
