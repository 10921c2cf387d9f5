"""Small suites: one program, and a synthesized recording of its run for each test."""
import difflib
import random
import resource
import shutil
import signal
import subprocess

import pytest
from nightly_inputs import ETM
from programs import RECORDED_AS, build
from report_inputs import NOP, SYMBOLIZED, function, image, ran, stream, traced, words
from support import report, tracemill
from synth import Etm, Gap, Recording, emulate
from synth.random_source import PRELUDE, Function

needs_tcc = pytest.mark.skipif(not shutil.which("tcc"), reason="tcc is not installed")


def run_of(number, lines):
    """A program of 40 lines, one word each, of which the run executes `lines`."""
    identity = f"{number * 7919 % 1009:x}"
    return stream(SYMBOLIZED, [
        ("recording", dict(id=identity, name=f"suite/test{number}/perf.data")),
        ("event", dict(recording=identity, name="cs_etm//u", source=ETM)),
        *image(), *traced(),
        *function("work", 0x1000, words(*[NOP] * 40), file="/project/app.c", line=1),
        *[("row", dict(image="a", address=0x1000 + 4 * i, size=4, file="/project/app.c", line=i + 1,
                       is_statement=1)) for i in range(40)],
        *[record for line in lines for record in ran(0x1000 + 4 * (line - 1), 1, 1)]])


def record(folder, program, tests, with_overflow=()):
    """Each of `tests` is a name and its arguments."""
    for name, arguments in tests.items():
        execution = emulate(program, arguments, recorded_as=RECORDED_AS)
        execution.install(folder / "symfs")
        recording = Recording(etm=Etm())
        recording.start_process(1000, "demo", [each for each in execution.mappings if each.executable])
        recording.trace(execution.flow[:9] + [Gap(overflow=True)] * (name in with_overflow) + execution.flow[9:])
        (folder / "runs").mkdir(exist_ok=True)
        recording.write(folder / "runs" / f"{name}.data")


def patch_of(name, old, new):
    return "".join(difflib.unified_diff(old.splitlines(True), new.splitlines(True), f"a/{name}", f"b/{name}"))


def end_endless_loops():
    """By CPU time, so that a busy machine ends no other program."""
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


class Suite:
    def __init__(self, folder, sources, tests, flags=("-O2",), compiler=None, with_overflow=()):
        self.folder, self.sources, self.tests = folder, sources, tests
        record(folder, build(folder, sources, ["-g", "-fwrapv", "-static", *flags], compiler), tests, with_overflow)
        self.inputs, self.profile = [folder / "runs", "--symfs", folder / "symfs"], folder / "report/profile.tmr"
        self.summary = report(folder / "report", *self.inputs)

    def select(self, patch, *options, **how):
        return tracemill("select", self.profile, "--diff", "-", *options, stdin=patch.encode(), **how)

    def selected_by(self, name, text):
        return set(self.select(patch_of(name, self.sources[name], text)).stdout.splitlines())

    def outputs(self, changed):
        """What each test prints in a native build with these texts. None if they do not compile."""
        folder = self.folder / "native"
        folder.mkdir(exist_ok=True)
        for name, text in (self.sources | changed).items():
            (folder / name).write_text(text)
        if subprocess.call(["tcc", "-w", *(name for name in self.sources if name.endswith(".c")), "-o", "demo"],
                           cwd=folder, stderr=subprocess.DEVNULL):
            return None
        return {name: subprocess.run([folder / "demo", *arguments], preexec_fn=end_endless_loops,
                                     capture_output=True, check=False).stdout
                for name, arguments in self.tests.items()}


def random_suite(seed, functions=5, tests=10):
    """The sources and the tests. Each test calls one function, and prints all that it changed."""
    chance = random.Random(seed)
    library = PRELUDE + "\n".join(line for number in range(functions) for line in Function(chance, number).lines)
    cases = "".join(f"case {number}:\nreturn f{number}(a, b);\n" for number in range(functions))
    main = """#include <stdio.h>
#include <stdlib.h>
extern int cells[16];
int call(int which, int a, int b);
int main(int argc, char **argv)
{
    unsigned sum = call(atoi(argv[1]), atoi(argv[2]), atoi(argv[3]));
    for (int i = 0; i < 16; i++)
        sum = sum * 31 + cells[i];
    return printf("%u\\n", sum) < 0;
}
"""
    return ({"library.c": f"{library}\nint call(int which, int a, int b)\n{{\nswitch (which) {{\n{cases}}}\nreturn 0;\n}}\n",
             "main.c": main},
            {f"t{number}": [str(number % functions), *(str(chance.randrange(99)) for _ in "ab")]
             for number in range(tests)})


def random_edit(chance, text, line):
    """Drops, copies, swaps or rewords lines there. The result may not compile."""
    lines = text.splitlines(True)
    at, other = min(line, len(lines) - 1) - 1, chance.choice(lines)
    kind = chance.randrange(7)
    if kind == 0:
        del lines[at:at + chance.choice([1, 1, 2, 3])]
    elif kind == 1:
        lines.insert(at, chance.choice([other, "cells[1]++;\n", "return 77;\n", "else cells[2]++;\n", "if (a & 1)\n"]))
    elif kind == 2:
        lines[at], lines[at + 1] = lines[at + 1], lines[at]
    elif kind == 3:
        lines.insert(at + chance.randint(1, 4), chance.choice(["}\n", "} else {\n}\n"]))
        lines.insert(at, "if (b & 2) {\n")
    elif kind == 4:
        lines[at] = other
    else:
        pairs = [("&&", "||"), ("==", "!="), ("+", "-"), ("1", "2"), ("(a", "(b"), ("break", "continue"),
                 ("} else {", "} {"), ("case ", "case 8 + "), ("if (", "if (!"), ("return ", "return 1 + ")]
        lines[at] = lines[at].replace(*chance.choice([pair for pair in pairs if pair[0] in lines[at]] or pairs), 1)
    return "".join(lines)
