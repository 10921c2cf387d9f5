"""Builds small arm64 programs, synthesizes recordings of their runs, and reads their profiles."""
import json
import re
import shutil
from collections import defaultdict
from pathlib import Path

import pytest

from report_inputs import SYMBOLIZED, stream as stream_of
from support import BIN, run, tracemill
from synth import Etm, Recording, emulate

GCC = ["aarch64-linux-gnu-gcc"]
GXX = ["aarch64-linux-gnu-g++"]
CLANG = ["clang", "--target=aarch64-linux-gnu"]
LLD = [f"-B{Path(shutil.which('ld.lld') or '.').resolve().parent}", "-fuse-ld=lld"]
RECORDED_AS = "/opt/demo/demo"

MISSING, WRONG, WITHDRAWN, NAMES_ONLY, UNVERIFIED, VERIFIED = range(6)
NO_DETAIL, ADDRESSES, SYMBOLS, SOME_LINES, LINES = range(5)
FUNCTION, PIECE, STUB = range(3)
TOTAL, IMAGE, FILE, BY_FUNCTION = range(4)

DEMO = {
    "demo.c": """\
#include <stdlib.h>
#include "shape.h"

volatile int sink;

__attribute__((noinline)) void unused(int n)
{
    for (int i = 0; i < n; i++)
        sink += area(i, n);
}

__attribute__((noinline)) void odd(int n)
{
    sink += area(n, sink);
}

__attribute__((noinline)) void even(int n)
{
    sink -= n;
}

int main(int argc, char **argv)
{
    int rounds = atoi(argv[1]);
    for (int i = 0; i < rounds; i++) {
        if (i % 2)
            odd(i);
        else
            even(i);
    }
    if (argc > 2)
        unused(argc);
    return spare(rounds);
}
""",
    "shape.h": """\
int spare(int n);
static inline int twice(int n)
{
    return n * 2 + (n >> 3);
}
static inline int area(int a, int b)
{
    return twice(a ^ b) * b;
}
""",
    "lib/spare.c": """\
int spare(int n)
{
    return n < 0;
}
"""}


def tool(name):
    """Of LLVM's tools the newest. Skips the test if it is absent."""
    found = max(Path("/usr/lib").glob(f"llvm-*/bin/{name}"), default=None) or shutil.which(name)
    return found or pytest.skip(f"{name} is not installed")


def binutils(tool, *args, **how):
    return run([f"aarch64-linux-gnu-{tool}", *args], **how).stdout


def build(folder, sources=None, flags=("-O2", "-g"), compiler=None):
    """Writes the sources below folder/src, and returns the program folder/demo."""
    compiler, sources = compiler or GCC, sources or DEMO
    if not shutil.which(compiler[0]):
        pytest.skip(f"{compiler[0]} is not installed")
    for name, text in sources.items():
        (folder / "src" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "src" / name).write_text(text)
    units = [name for name in sources if not name.endswith(".h")]
    run(["env", "-C", folder / "src", *compiler, "-Wl,--build-id", *units, *flags,
         "-o", folder / "demo"])
    return folder / "demo"


def build_id(path):
    return re.search(r"Build ID: (\w+)", binutils("readelf", "-n", path))[1]


def symbols(path, *options):
    """Name → (address, size) of the code symbols, by nm."""
    found = re.findall(r"^(\w{16}) (?:(\w{16}) )?[TtWw] (.*)$",
                       binutils("nm", "-S", *options, path), re.M)
    return {name: (int(address, 16), int(size or "0", 16)) for address, size, name in found}


def disassembly(path):
    """Address → mnemonic, by objdump."""
    found = re.findall(r"^ +(\w+):\t\w{8} \t(\S+)", binutils("objdump", "-dz", path), re.M)
    return {int(address, 16): mnemonic for address, mnemonic in found}


class Demo:
    """One run of a program: `data` is its recording, and `symfs` holds its files."""

    def __init__(self, program, *arguments, name="run", perf_options=(), change=None):
        self.program, self.symfs = program, program.parent / f"{name}-symfs"
        self.installed = self.symfs / RECORDED_AS[1:]
        self.execution = emulate(program, arguments or ["7"], recorded_as=RECORDED_AS)
        self.execution.install(self.symfs)
        recording = Recording(etm=Etm(), command=list(perf_options))
        mappings = [m for m in self.execution.mappings if m.executable]
        recording.start_process(1000, "demo", map(change, mappings) if change else mappings)
        recording.trace(self.execution.flow)
        self.data = recording.write(program.parent / f"{name}.data")

    def profile(self, *options, find=None):
        return Profile(symbolized(self.data, find or ["--symfs", self.symfs], *options),
                       options=scope_options(options))


def scope_options(options):
    return [word for name, value in zip(options[::2], options[1::2])
            if name in ("--include", "--exclude") for word in (name, value)]


def stage(name, stream, *options, **how):
    return run([BIN / f"tracemill-{name}", *options], stdin=stream, text=False,
               env={"HOME": "/nonexistent"}, **how).stdout


def decoded(data, find):
    return stage("decode", stage("extract", b"", data), *find)


def symbolized(data, find, *options):
    return stage("symbolize", decoded(data, find), *find, *options)


class Profile:
    """The aggregate of some streams. Each record type is an attribute, a list of dictionaries."""

    def __init__(self, *streams, options=()):
        self.stream = stage("aggregate", b"".join(streams), *options)
        self.records = defaultdict(list)
        for line in tracemill("dump", "-", stdin=self.stream).stdout.splitlines():
            record = json.loads(line)
            for key in {"address", "end", "entry"} & record.keys():
                record[key] = int(record[key], 16)
            self.records[record["type"]].append(record)

    def all(self, kind, /, **fields):
        return [record for record in self.records[kind] if fields.items() <= record.items()]

    def one(self, kind, /, **fields):
        [record] = self.all(kind, **fields)
        return record

    def image(self, path=RECORDED_AS):
        return self.one("image", path=path)

    def own(self, kind, /, **fields):
        """The records of the program itself."""
        return self.all(kind, image=self.image()["image"], **fields)

    def total(self):
        return self.one("coverage", level=TOTAL)

    def function_coverage(self, name):
        [function] = self.own("function", name=name)
        [coverage] = self.own("coverage", level=BY_FUNCTION, address=function["address"])
        return coverage

    def line_counts(self):
        return {(Path(line["file"]).name, line["line"]): line["count"]
                for line in self.all("line", is_counted=1)}

    def files_in_scope(self):
        return {Path(file["file"]).name for file in self.all("coverage", level=FILE, in_scope=1)}

    def problems(self):
        return {problem["kind"] for problem in self.records["problem"]}


def covered(*paths, options=()):
    """The profile of files that never ran."""
    covers = [word for path in paths for word in ("--cover", path)]
    return Profile(stage("symbolize", stream_of(SYMBOLIZED, []), *covers, *options))
