"""What the source holds and the image does not: removed, folded and unused functions, and objects."""
import re
import shutil
from pathlib import Path

import pytest

from programs import CLANG, GCC, GXX, LLD, LINES, Demo, binutils, build, covered
from support import run, tracemill

NO_CODE, REMOVED, FOLDED = range(3)
BY_GCC, BY_LLVM = 1, 2
GOLD = ["-fuse-ld=gold"]
SOURCES = {
    "main.c": """\
#include "unused.h"
volatile int sink;
int used(int n), twin(int n);
static int small(int n) { return n + sink; }
int main(int argc, char **argv)
{
    return (argc > 5 ? twin(argc) : used(small(argc))) < 0;
}
""",
    "lib.c": """\
extern volatile int sink;
__attribute__((noinline)) int used(int n)
{
    return sink += n;
}
int dropped(int n)
{
    sink = n;
    return sink * 7;
}
int twin(int n)
{
    return sink += n;
}
""",
    "unused.h": "int dropped(int n);\n"}
SECTIONS = ["-O2", "-g", "-ffunction-sections"]


def definitions(profile):
    return {(d["name"], Path(d["file"]).name, d["line"], d["fate"])
            for d in profile.all("definition")}


def removed_lines(profile, name="lib.c"):
    return {r["line"] for r in profile.all("removed_line") if Path(r["file"]).name == name}


def lines_in_table(path):
    table = binutils("objdump", "-WL", "-w", path)
    return {int(line) for line in re.findall(r"^\S*lib\.c +(\d+) ", table, re.M)}


@pytest.mark.parametrize("compiler, flags, producer", [
    (GCC, [], BY_GCC), (GCC, ["-gdwarf-4", *LLD], BY_GCC), (CLANG, LLD, BY_LLVM)])
def test_a_removed_function_keeps_its_lines(tmp_path, compiler, flags, producer):
    program = build(tmp_path, SOURCES, [*SECTIONS, "-Wl,--gc-sections", *flags], compiler)
    profile = covered(program)
    assert definitions(profile) == {("dropped", "lib.c", 6, REMOVED),
                                    ("small", "main.c", 4, NO_CODE)}
    assert removed_lines(profile) == lines_in_table(program) & set(range(6, 11)) >= {8, 9}
    assert profile.one("function", name="used")["producer"] == producer
    assert not profile.all("function", is_folded=1)


def test_link_time_optimization_leaves_a_definition_and_its_text(tmp_path):
    sources = {**SOURCES, "idle.c": "int idle(void)\n{\n    return 1;\n}\n"}
    profile = covered(build(tmp_path, sources, ["-O2", "-g", "-flto"]))
    assert {("dropped", "lib.c", 6, NO_CODE), ("idle", "idle.c", 1, NO_CODE)} <= definitions(profile)
    assert {Path(text["file"]).name for text in profile.all("source")} == {
        "main.c", "lib.c", "idle.c"}


@pytest.mark.parametrize("compiler, linker", [(GCC, LLD), (GCC, GOLD), (CLANG, LLD)])
def test_folded_functions_are_told(tmp_path, compiler, linker):
    program = build(tmp_path, SOURCES, [*SECTIONS, "-Wl,--icf=all", *linker], compiler)
    profile = covered(program)
    shared = profile.one("function", is_folded=1)
    other = profile.one("definition", fate=FOLDED)
    assert {shared["line"], other["line"]} == {2, 11} and other["address"] == shared["address"]
    assert not profile.all("definition", fate=REMOVED) and not removed_lines(profile)


def test_variants_and_spare_copies_of_a_function_are_neither_folded_nor_removed(tmp_path):
    shared = """\
extern volatile int sink;
struct Box {
    Box(int n);
    int idle();
    __attribute__((noinline)) int get() { return sink; }
};
"""
    sources = {"box.h": shared, "box.cc": """\
#include "box.h"
Box::Box(int n) { sink = n + get(); }
int Box::idle() { return 4; }
""", "main.cc": '#include "box.h"\nvolatile int sink;\nint main() { return Box(1).get(); }\n'}
    profile = covered(build(tmp_path, sources, [*SECTIONS, "-Wl,--gc-sections", *LLD], GXX))
    assert definitions(profile) == {("Box::idle()", "box.cc", 3, REMOVED)}
    assert not profile.all("function", is_folded=1) and not removed_lines(profile, "box.h")


def compile_objects(folder, compiler, *flags):
    if not shutil.which(compiler[0]):
        pytest.skip(f"{compiler[0]} is not installed")
    for name, text in SOURCES.items():
        (folder / name).write_text(text)
    run(["env", "-C", folder, *compiler, "-c", *flags, "main.c", "lib.c"])
    binutils("ar", "rcS", folder / "all.a", folder / "main.o", folder / "lib.o")


@pytest.mark.parametrize("compiler, flags", [
    (GCC, ["-O2", "-g"]), (GCC, [*SECTIONS, "-gz", "-gdwarf-4"]), (CLANG, SECTIONS),
    (GCC, ["-O2", "-g", "-flto", "-ffat-lto-objects"])])
def test_objects_and_archives_are_images_without_code(tmp_path, compiler, flags):
    compile_objects(tmp_path, compiler, *flags)
    of_lib = {("used", "lib.c", 2, REMOVED), ("dropped", "lib.c", 6, REMOVED),
              ("twin", "lib.c", 11, REMOVED)}
    profile = covered(tmp_path / "lib.o")
    assert definitions(profile) == of_lib
    assert removed_lines(profile) == lines_in_table(tmp_path / "lib.o")
    profile = covered(tmp_path / "all.a")
    assert definitions(profile) == of_lib | {("main", "main.c", 5, REMOVED),
                                             ("small", "main.c", 4, REMOVED)}
    assert profile.one("image")["detail"] == LINES and len(profile.all("source")) == 2
    assert not profile.all("function") and not profile.problems()


def refusal(path):
    stored = Path(__file__).parents[1] / "stored/v1/extracted.tmr"
    return tracemill("export", "lcov", stored, "--cover", path, expect=1).stderr


@pytest.mark.parametrize("compiler, flags, cause", [
    (GCC, ["-g", "-flto"], "-ffat-lto-objects"), (CLANG, ["-g", "-flto"], "-ffat-lto-objects"),
    (GCC, [], "compile it with -g"), (["clang", "--target=x86_64-linux-gnu"], ["-g"], "not Arm")])
def test_an_object_without_lines_is_refused(tmp_path, compiler, flags, cause):
    compile_objects(tmp_path, compiler, *flags)
    assert re.search(f"lib.o: it .*{cause}", refusal(tmp_path / "lib.o"))
    assert re.search(f"all.a: its member main.o .*{cause}", refusal(tmp_path / "all.a"))


def test_what_is_readable_of_an_archive_counts(tmp_path):
    compile_objects(tmp_path, GCC, "-g")
    whole = (tmp_path / "all.a").read_bytes()
    (tmp_path / "cut.a").write_bytes(whole[:-(tmp_path / "lib.o").stat().st_size - 30])
    binutils("strip", "-g", tmp_path / "lib.o")
    binutils("ar", "r", tmp_path / "all.a", tmp_path / "lib.o")
    for name, cause in ("all.a", "lib.o has no debug"), ("cut.a", "cut short"):
        profile = covered(tmp_path / name)
        assert {name for name, *_ in definitions(profile)} == {"main", "small"}
        assert cause in profile.one("problem", kind="unread-object")["message"]
    binutils("ar", "rcT", tmp_path / "thin.a", tmp_path / "main.o")
    assert "thin archive" in refusal(tmp_path / "thin.a")


@pytest.mark.parametrize("compiler", [GXX, CLANG])
@pytest.mark.parametrize("flags", [
    ["-gsplit-dwarf"], ["-gsplit-dwarf", "-gdwarf-4"], ["-fdebug-types-section"],
    ["-fdebug-types-section", "-gdwarf-4"]])
def test_split_dwarf_and_type_units_still_give_lines(tmp_path, compiler, flags):
    source = "struct Pair {\n    int a;\n    int get() { return a; }\n} pair;\n" \
             "int main()\n{\n    return pair.get();\n}\n"
    profile = covered(build(tmp_path, {"main.cc": source}, ["-g", *flags], compiler))
    assert {3, 7} <= {row["line"] for row in profile.all("row")}
    assert {(f["line"], Path(f["file"]).name) for f in profile.all("function", name="Pair::get()")
            } == {(3, "main.cc")}
    assert not profile.problems()


def test_an_archive_adds_only_what_was_not_linked(tmp_path):
    compile_objects(tmp_path, GCC, "-O2", "-g")
    run([*GCC, "-Wl,--build-id", tmp_path / "main.o", tmp_path / "lib.o", "-o", tmp_path / "demo"])
    demo = Demo(tmp_path / "demo")
    before = demo.profile().total()
    assert demo.profile("--cover", tmp_path / "all.a").total() == before
    (tmp_path / "idle.c").write_text("int idle(int n)\n{\n    return n + 1;\n}\n")
    run([*GCC, "-O2", "-g", "-c", tmp_path / "idle.c", "-o", tmp_path / "idle.o"])
    after = demo.profile("--cover", tmp_path / "idle.o").total()
    assert {name for name in before if after[name] != before[name]} == {
        "functions_total", "lines_total"}
    assert after["functions_total"] == before["functions_total"] + 1
