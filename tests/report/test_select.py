"""`tracemill select`. Which tests a change breaks is found by building it and running them."""
import random
import shutil

import pytest
from programs import CLANG, LLD
from report_inputs import SAMPLE_FILES
from suite_inputs import Suite, needs_tcc, patch_of, random_edit, random_suite
from support import ROOT, SAMPLE, export, report, tracemill

SOURCES = {
    "shapes.h": """\
#define SIDES 4
#define HALF(n) halve(n)
int area(int n);
int label(int n);
int spin(int n);
""",
    "shapes.c": """\
#include <stdio.h>
#include "shapes.h"
#define SCALE 3
static const char *const names[] = {"dot", "line"};

int area(int n)
{
    if (n < 0) {
        puts("negative");
        return 0;
    }
    return n * SIDES * SCALE;
}

int label(int n)
{
    return puts(names[n & 1]);
}

int untested(int n)
{
    return n + 5;
}
""",
    "spin.c": """\
int limit = 100;

int spin(int n)
{
    for (volatile int i = 0; i < n; i++)
        continue;
    return n;
}
""",
    "main.c": """\
#include <stdio.h>
#include <stdlib.h>
#include "shapes.h"
extern int limit;

static int twice(int n)
{
    return n * 2;
}

static int halve(int n)
{
    return n / 2;
}

int main(int argc, char **argv)
{
    int n = atoi(argv[2]);
    if (*argv[1] == 'a')
        printf("%d\\n", area(n));
    if (*argv[1] == 'l')
        label(n);
    if (*argv[1] == 's')
        printf("%d\\n", spin(n));
    if (*argv[1] == 'f')
        printf("%d %d\\n", twice(21), limit);
    if (*argv[1] == 'h')
        printf("%d %s\\n", HALF(8), "half");
    return 0;
}
"""}
TESTS = {"area": ["a", "2"], "negative": ["a", "-2"], "label": ["l", "1"], "slow": ["s", "3000"],
         "spin": ["s", "300"], "folded": ["f", "0"], "hidden": ["h", "0"]}
ALL, OF_SHAPES = set(TESTS), {"area", "negative", "label"}


@pytest.fixture(name="suite", scope="module")
def suite_by_gcc(tmp_path_factory):
    return Suite(tmp_path_factory.mktemp("gcc"), SOURCES, TESTS)


def edit(name, old, new):
    assert old in SOURCES[name]
    return patch_of(name, SOURCES[name], SOURCES[name].replace(old, new, 1))


@pytest.mark.parametrize("change, expected", [
    (("shapes.c", '"negative"', '"less"'), {"negative"}),
    (("shapes.c", "        return 0;\n", ""), {"negative"}),
    (("shapes.c", "n < 0", "n < 9"), {"area", "negative"}),
    (("shapes.c", "    return puts", "    n++;\n    return puts"), {"label"}),
    (("shapes.c", "n + 5", "n + 6"), set()),
    (("shapes.c", "int label", "/* Prints a name. */\nint   label"), set()),
    (("shapes.c", "int label", "static int helper(void) { return 1; }\nint label"), set()),
    # With no code of their own:
    (("shapes.c", "SCALE 3", "SCALE 5"), OF_SHAPES),
    (("shapes.c", '"line"', '"edge"'), OF_SHAPES),
    (("spin.c", "100", "101"), ALL),
    (("shapes.h", "SIDES 4", "SIDES 5"), ALL)], ids=lambda value: value[2] if isinstance(value, tuple) else "")
def test_a_change_selects_the_runs_that_may_see_it(suite, change, expected):
    assert set(suite.select(edit(*change)).stdout.splitlines()) == expected


def test_a_call_that_the_compiler_worked_out_selects_its_caller(suite, tmp_path):
    for each in (suite, Suite(tmp_path, SOURCES, TESTS, ["-O2", *LLD], CLANG)):
        assert "folded" in each.select(edit("main.c", "n * 2", "n * 3")).stdout.split()
        assert "hidden" in each.select(edit("main.c", "n / 2", "n / 4")).stdout.split()


def test_runs_come_cheapest_first_with_their_reasons(suite):
    patch = edit("spin.c", "return n", "return -n")
    assert suite.select(patch).stdout == "spin\nslow\n"
    explained = suite.select(patch, "--explain")
    assert explained.stdout == "spin\tmay reach spin.c:7, in spin\nslow\tmay reach spin.c:7, in spin\n"
    assert "2 of 7 runs" in explained.stderr
    assert tracemill("select", *suite.inputs, "--diff", "/dev/stdin", stdin=patch.encode()).stdout == "spin\nslow\n"


@pytest.mark.parametrize("patch, glob", [
    (patch_of("Makefile", "all:\n", "all: x\n"), "Makefile"),
    ("--- /dev/null\n+++ b/docs/new.c\n@@ -0,0 +1 @@\n+int x;\n", "docs/"),
    ("diff --git a/spin.c b/turn.c\nrename from spin.c\nrename to turn.c\n", "*n.c"),
    ("diff --git a/in.png b/in.png\nindex 1..2\nBinary files a/in.png and b/in.png differ\n", "*.png"),
    ("Only in b/data: input.txt\n", "*.txt")])
def test_a_file_that_cannot_be_judged_selects_all_unless_it_is_excluded(suite, patch, glob):
    patch += edit("shapes.c", '"negative"', '"less"')
    assert set(suite.select(patch).stdout.splitlines()) == ALL
    assert suite.select(patch, "--exclude", glob).stdout == "negative\n"


def test_a_run_with_gaps_is_selected_by_any_change_of_code(tmp_path):
    suite = Suite(tmp_path, SOURCES, {name: TESTS[name] for name in ("area", "label", "spin")}, with_overflow=["spin"])
    assert suite.select(edit("shapes.c", "n & 1", "0"), "--explain").stdout == (
        "label\tmay reach shapes.c:17, in label\nspin\tits trace has gaps\n")
    assert "spin\tits trace has gaps" in tracemill("select", suite.profile, "--minimal", "--explain",
                                                   "--include", "shapes.c").stdout


def test_without_the_text_every_run_of_the_program_is_selected(suite, tmp_path):
    report(tmp_path, *suite.inputs, "--no-source")
    patch = edit("shapes.c", '"negative"', '"less"').encode()
    assert set(tracemill("select", tmp_path, "--diff", "/dev/stdin", stdin=patch).stdout.split()) == ALL


def test_a_profile_of_release_1_selects():
    old = (SAMPLE / "src/table.c").read_text()
    patch = patch_of("table.c", old, "#define CHANGED\n" + old).encode()
    assert "etm" in tracemill("select", ROOT / "tests/stored/v1/profile.tmr", "--diff", "/dev/stdin",
                              stdin=patch).stdout.split()


@pytest.mark.parametrize("patch, cause", [
    (patch_of("shapes.c", SOURCES["shapes.c"].replace("n < 0", "n < 1"), SOURCES["shapes.c"]), "shapes.c:8: the patch does not fit"),
    (patch_of("shapes.c", "\n" + SOURCES["shapes.c"], SOURCES["shapes.c"]), "does not fit"),
    ("--- a/spin.c\n+++ b/spin.c\n@@ -90,0 +91 @@\n+int x;\n", "does not fit"),
    ("--- a/spin.c\n+++ b/spin.c\n", "is cut"),
    (edit("spin.c", "100", "101") + "+int more;\n", "more lines than its header counts")])
def test_a_patch_that_does_not_fit_is_refused(suite, patch, cause):
    refusal = suite.select(patch, expect=1)
    assert cause in refusal.stderr and not refusal.stdout


def test_an_empty_patch_is_named(suite):
    done = tracemill("select", suite.profile, "--diff", "-", stdin=b"")
    assert not done.stdout and "the patch is empty" in done.stderr
    assert "and 2 more\n" in (suite.folder / "report/summary.txt").read_text()


def test_what_select_cannot_answer(suite):
    assert "either --diff" in tracemill("select", suite.profile, expect=2).stderr
    assert "either --diff" in suite.select("", "--minimal", expect=2).stderr
    assert "--exclude" in suite.select("", "--include", "spin.c", expect=2).stderr
    assert "no instruction trace" in tracemill("select", SAMPLE / "spe.data", *SAMPLE_FILES, "--minimal", expect=1).stderr


def test_the_minimal_set_keeps_one_of_two_runs_that_cover_for_each_other(suite):
    alone = {each["run"]: each["lines"]["alone"] for each in suite.summary["runs"]}
    assert alone["spin"] == alone["slow"] == 0
    assert set(tracemill("select", suite.profile, "--minimal").stdout.split()) == ALL - {"slow"}
    assert tracemill("select", suite.profile, "--minimal", "--include", "spin.c").stdout == "spin\n"


def test_the_minimal_set_keeps_an_outcome_that_only_the_counts_show(tmp_path):
    """No instruction is the way past the cases, and the runs that take it take the case too."""
    source = """\
int sum;
int main(int argc, char **argv)
{
    for (char *at = argv[1]; *at; at++) {
        switch (*at & 7) {
        case 1:
            sum += argc;
            break;
        case 3:
            argc = argc * 84 + sum;
            break;
        }
        sum *= 3;
    }
    return 0;
}
"""
    suite = Suite(tmp_path, {"main.c": source}, dict(cases=["1"], more=["1222"], most=["1222222"]), ["-O0"])
    chosen = [tmp_path / f"runs/{name}.data" for name in tracemill("select", suite.profile, "--minimal").stdout.split()]
    assert report(tmp_path / "few", *chosen, *suite.inputs[1:])["coverage"]["branches"] == dict(hit=4, total=5, unsure=0)


def lines_that_ran(*inputs):
    return [int(row["line"]) for row in export("lines", *inputs)
            if row["state"] == "ran" and row["file"].endswith("library.c")]


@needs_tcc
@pytest.mark.parametrize("seed, flags, compiler", [(1, ["-O2"], None), (2, ["-O2", *LLD], CLANG)])
def test_random_edits_break_only_selected_runs(tmp_path, seed, flags, compiler):
    suite, chance = Suite(tmp_path, *random_suite(seed), flags, compiler), random.Random(seed)
    right, sizes = suite.outputs({}), []
    whole = lines_that_ran(suite.profile)
    while len(sizes) < 20:
        text = random_edit(chance, suite.sources["library.c"], chance.choice(whole))
        outputs = suite.outputs({"library.c": text})
        if outputs and outputs != right:
            chosen = suite.selected_by("library.c", text)
            assert {name for name in right if outputs[name] != right[name]} <= chosen, patch_of(
                "library.c", suite.sources["library.c"], text)
            sizes.append(len(chosen))
    assert sum(sizes) < 0.7 * len(sizes) * len(right)

    (tmp_path / "few").mkdir()
    for name in tracemill("select", suite.profile, "--minimal").stdout.split():
        shutil.copy(tmp_path / "runs" / f"{name}.data", tmp_path / "few")
    assert lines_that_ran(tmp_path / "few", *suite.inputs[1:]) == whole
