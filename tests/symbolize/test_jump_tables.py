"""The targets of jump tables are those in the compiler's assembly output."""
import re
import shutil

import pytest

from programs import CLANG, GCC, LLD, binutils, covered
from support import run


def switch(name, first, cases, statements, index="n", loop=False):
    """With more statements to a case, the distances need wider entries."""
    body = "".join(f"case {first + case}: {f'sink += {case + 2} * other;' * statements}"
                   f"{'' if case % 5 == 3 else 'break;'}\n" for case in range(cases) if case != 2)
    return (f"void {name}(int n, const unsigned char *text) {{\n"
            f"{'while ((n = *text++) != 255)' if loop else ''}\n"
            f"switch ({index}) {{\n{body}default: other = 1;\n}}\n}}\n")


SWITCHES = "volatile int sink, other;\n" + "".join([
    switch("bytes", 0, 24, 1), switch("offset", 100, 24, 1), switch("halves", -3, 30, 6),
    switch("looped", 32, 24, 2, loop=True), switch("wide", 0, 24, 1, "(long)n"),
    "void called(void (**table)(void), unsigned n) { if (n <= 5) table[n](); }\n",
    switch("words", 0, 24, 1).replace("case 7:", 'case 7: __asm__("LONG");')])
# gcc takes each line of assembly for one instruction; clang knows .space, and is slow on lines.
LONG = {"gcc": r"nop\n" * 70000, "clang": ".space 280000"}


def tables_in(assembly, library):
    """The sets of addresses that the labels of each table have."""
    labels = {name: int(address, 16) for address, name in
              re.findall(r"^(\w{16}) t (\.L\S+)$", binutils("nm", "--special-syms", library), re.M)}
    entry = r"\t\.(?:byte|2byte|hword|word)\t\(?(\.L(?:BB)?[\d_]+) ?- ?\.L(?:rtx|BB|tmp|JTI).*\n"
    return [frozenset(labels[label] for label in re.findall(entry, table[0]))
            for table in re.finditer(f"(?:{entry})+", assembly)]


def compare(folder, source, compiler, *flags):
    """The tables that the compiler wrote, and those that were found."""
    run([*compiler, "-g", "-fPIC", "-S", *flags, source, "-o", folder / "code.s"])
    binutils("as", "-L", folder / "code.s", "-o", folder / "code.o")
    run([*GCC, "-shared", "-nostdlib", "-Wl,--discard-none", *(LLD if compiler is CLANG else []),
         folder / "code.o", "-o", folder / "code.so"])
    found = {}
    for record in covered(folder / "code.so").all("jump_target"):
        found.setdefault(record["address"], set()).add(int(record["target"], 16))
    assembly = (folder / "code.s").read_text(errors="replace")
    return set(tables_in(assembly, folder / "code.so")), set(map(frozenset, found.values()))


CLANG_FLAGS = ["-fno-addrsig", "-fno-integrated-as", "-gdwarf-4"]


@pytest.mark.parametrize("compiler, flags", [
    (GCC, ["-O2"]), (GCC, ["-Os"]), (GCC, ["-O2", "-mbranch-protection=standard"]),
    (CLANG, ["-O2", *CLANG_FLAGS]), (CLANG, ["-O0", *CLANG_FLAGS])])
def test_targets_match_the_assembly(tmp_path, compiler, flags):
    if not shutil.which(compiler[0]):
        pytest.skip(f"{compiler[0]} is not installed")
    (tmp_path / "code.c").write_text(
        SWITCHES.replace("LONG", LONG["clang" if compiler is CLANG else "gcc"]))
    expected, found = compare(tmp_path, tmp_path / "code.c", compiler, *flags)
    assert len(expected) >= 5 and found == expected
    assert re.search(r"\.word\t\(?\.L(BB)?[\d_]+ ?-", (tmp_path / "code.s").read_text())
