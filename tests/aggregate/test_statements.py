"""The statements and source branches of optimized builds, against gcov's at -O0."""
import re
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from gcov import Gcov
from programs import CLANG, GCC, GXX, LLD, Demo, build
from support import report
from synth.random_source import random_source

BUILDS = {"gcc": (GCC, ["-O2"]), "clang": (CLANG, ["-O2", *LLD]),
          "gc-sections": (GCC, ["-O2", "-ffunction-sections", "-Wl,--gc-sections"]),
          "lto": (GCC, ["-O2", "-flto"])}

PARSER = """\
#include <stdlib.h>
volatile int sink;
#define APART __attribute__((noinline))

APART int check(const int *values, int count)
{
    if (!values)
        return -1;
    if (count > 100)
        return -1;
    int sum = 0;
    for (int i = 0; i < count; i++) {
        if (values[i] < 0)
            goto failed;
        sink = values[i];
        sum += sink;
    }
    return sum;
failed:
    sink = -1;
    return -2;
}

APART void step(int code)
{
    switch (code) {
    case 0:
        sink += 3;
        break;
    case 1:
        sink *= 5;
        break;
    case 2:
        sink = sink >> 1;
        break;
    case 3:
        sink ^= 0x55;
        break;
    case 4:
        sink = rand();
        break;
    case 5:
        srand(sink);
        break;
    }
}

static inline void note(int n)
{
    if (n & 1)
        step(1);
    else
        sink--;
}

int nobody_calls(int n)
{
    sink = n;
    return sink + 1;
}

#if 0
void left_out(void)
{
    sink = 1;
}
#endif

int main(int argc, char **argv)
{
    int values[8], count = atoi(argv[1]);
    for (int i = 0; i < count; i++) {
        values[i] = i * argc;
        step(i % 3);
    }
    note(count);
    note(count + argc - 1);
    sink = check(values, count);
    return 0;
}
"""

TEMPLATES = """\
volatile int sink;
template <typename T> struct Box {
    T value;
    T clamp(T limit) const
    {
        if (value > limit) {
            sink = sink + 1;
            return limit;
        }
        sink = sink - 1;
        return value;
    }
    void never_instantiated()
    {
        sink = 9;
    }
};

int main(int argc, char **)
{
    Box<int> small{argc};
    Box<long> large{argc * 1000L};
    sink = small.clamp(5000);
    sink = large.clamp(5000);
    return 0;
}
"""

SELECT = """\
volatile int sink;
__attribute__((noinline)) int larger(int a, int b, int c)
{
    int result = c;
    if (a > b)
        result = a + 5;
    return result;
}
int main(int argc, char **argv)
{
    sink = larger(argc, sink + 9, sink);
    sink = larger(argc, sink + 7, sink);
    return 0;
}
"""



WORKED_OUT = """\
__attribute__((noinline)) int sign(int n)
{
    if (n > 1000)
        return 1000 / (n - 1000);
    return n > 0;
}
int main(void)
{
    sign(0);
    return 0;
}
"""


class Comparison:
    """Both views of a program's statements, by line. An unsure count is None."""

    def __init__(self, folder, name, text, compiler, flags):
        sources, lines = {name: text}, text.splitlines()
        gcov = Gcov(folder / "gcov", sources, ["-fwrapv"], GXX if compiler is GXX else GCC)
        self.profile = Demo(build(folder, sources, ["-g", "-fwrapv", *flags], compiler)).profile()

        def statements(pairs):
            return {line: value for line, value in pairs
                    if re.search(r"[^}];$|^ *(if|for|switch) ", lines[line - 1])}

        def own(kind):
            return [record for record in self.profile.all(kind) if Path(record["file"]).name == name]

        self.expected = statements((line, count) for (_, line), count in gcov.lines.items())
        self.counts = statements((line["line"], None if line["unsure"] else line["count"])
                                 for line in own("line") if line["is_counted"] or line["unsure"])
        self.expected_outcomes = {line: sorted(ways) for (_, line), ways in gcov.outcomes.items()}
        self.outcomes = defaultdict(list)
        for way in own("outcome"):
            self.outcomes[way["line"]].append(None if way["unsure"] else way["count"])
        self.expected_functions = sorted(count > 0 for count in gcov.functions.values())
        self.functions = sorted(function["entries"] > 0 for function in own("source_function"))

    def shown_as(self, has_run):
        return {line for line, count in self.counts.items()
                if count is not None and (count > 0) == has_run}

    def truly(self, has_run):
        return {line for line, count in self.expected.items() if (count > 0) == has_run}


def line_of(text, words):
    return next(number for number, line in enumerate(text.splitlines(), 1) if words in line)


@pytest.mark.parametrize("name", BUILDS)
def test_every_statement_has_the_state_that_gcov_gives(tmp_path, name):
    both = Comparison(tmp_path, "parser.c", PARSER, *BUILDS[name])
    assert both.counts.keys() == both.expected.keys()
    assert both.shown_as(True) == both.truly(True)
    assert both.shown_as(False) == both.truly(False)
    assert both.functions == both.expected_functions
    for words in ("return sum;", "sink += 3;", "sink *= 5;", "if (n & 1)", "break;"):
        line = line_of(PARSER, words)
        assert both.counts[line] == both.expected[line], words
    for words in ("if (n & 1)", "if (values[i] < 0)", "switch (code)"):
        line = line_of(PARSER, words)
        ours, theirs = Counter(both.outcomes[line]), Counter(both.expected_outcomes[line])
        assert ours.total() == theirs.total() and ours - theirs <= Counter([None]), words


def test_the_report_says_where_it_has_only_the_line_table(tmp_path):
    demo = Demo(build(tmp_path, {"parser.c": PARSER}))
    assert "lines_from_table" not in report(tmp_path / "a", demo.data, "--symfs", demo.symfs)["coverage"]
    (tmp_path / "src/parser.c").unlink()
    coverage = report(tmp_path / "b", demo.data, "--symfs", demo.symfs)["coverage"]
    assert coverage["lines_from_table"] == coverage["lines"]["total"] > 20
    assert "line table alone" in (tmp_path / "b/summary.txt").read_text()


def test_templates_count_once_and_only_if_instantiated(tmp_path):
    both = Comparison(tmp_path, "box.cc", TEMPLATES, GXX, ["-O2"])
    assert both.counts == both.expected
    assert line_of(TEMPLATES, "sink = 9") not in both.counts
    line = line_of(TEMPLATES, "if (value")
    assert sorted(both.outcomes[line]) == both.expected_outcomes[line] == [0, 2]


@pytest.mark.parametrize("name", ["gcc", "clang"])
def test_a_select_is_unsure(tmp_path, name):
    both = Comparison(tmp_path, "select.c", SELECT, *BUILDS[name])
    line = line_of(SELECT, "if (a > b)")
    assert both.expected[line + 1] == 0 and both.counts[line + 1] is None
    assert both.outcomes[line] == [None, None]
    assert both.profile.total()["lines_hit"] == both.profile.total()["lines_total"]


def test_a_call_that_the_compiler_worked_out_is_not_red(tmp_path):
    both = Comparison(tmp_path, "sign.c", WORKED_OUT, *BUILDS["clang"])
    line = line_of(WORKED_OUT, "return n > 0")
    assert both.expected[line] == 1 and both.counts[line] is None


def test_random_source_is_exact_without_optimization(tmp_path):
    both = Comparison(tmp_path, "random.c", random_source(1, 20), GCC, ["-O0"])
    assert len(both.expected) > 300 and both.counts == both.expected


@pytest.mark.parametrize("seed, name", enumerate(BUILDS, 2))
def test_random_source_keeps_to_the_stated_agreement(tmp_path, seed, name):
    both = Comparison(tmp_path, "random.c", random_source(seed, 20), *BUILDS[name])
    ran, never = both.truly(True), both.truly(False)
    assert len(ran) > 100 and len(never) > 100
    assert both.counts.keys() == both.expected.keys()
    assert len(both.shown_as(True) & never) <= 0.005 * len(never)
    assert len(both.shown_as(False) & ran) <= 0.015 * len(ran)
    assert list(both.counts.values()).count(None) <= 0.15 * len(both.expected)
