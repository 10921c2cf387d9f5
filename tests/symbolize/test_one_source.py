"""A source file has one path, and all copies of a function have one origin, file and line."""
import shutil
from pathlib import Path

import pytest

from programs import FILE, GCC, Demo, Profile, build, covered, stage
from report_inputs import stream
from support import run

SOURCES = {
    "main.c": """\
#include "inc/shape.h"
volatile int sink;
int other(int n);
static __attribute__((noinline)) int helper(int n, int by) { return sink += n * by; }
int main(int argc, char **argv)
{
#include "steps.h"
    return helper(argc, 3) + other(argc) + area(sink) == 1;
}
""",
    "steps.h": "sink = argc;\n",
    "inc/shape.h": "extern volatile int sink;\nstatic inline int area(int n) { return n * sink; }\n",
    "src/main.c": """\
#include "../inc/shape.h"

static __attribute__((noinline)) int helper(int n) { return sink -= area(n); }
int other(int n) { return helper(n) + 1; }
"""}
FIGURES = ["lines_hit", "lines_total", "functions_hit", "functions_total", "branches_hit",
           "branches_total"]


def paths(profile):
    return {record[field] for kind in ("row", "function", "inlined", "definition")
            for record in profile.all(kind) for field in ("file", "call_file")
            if record.get(field)}


def link_optimized(folder, mapped, absolute=False):
    """As distributions build: the prefix map reaches the compiler, and not the linker."""
    for name, text in SOURCES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    (folder / "out").mkdir()
    for number, name in enumerate(["main.c", "src/main.c"]):
        run(["env", "-C", folder / "out", *GCC, "-O2", "-g", "-flto", "-c", "-o", f"{number}.o",
             f"-ffile-prefix-map={folder}={mapped}", folder / name if absolute else f"../{name}"])
    run(["env", "-C", folder / "out", *GCC, "-O2", "-g", "-flto", "-Wl,--build-id", "0.o", "1.o",
         "-o", "demo"])
    return folder / "out/demo"


@pytest.mark.parametrize("mapped, absolute", [
    (".", False), ("/usr/src/demo", False), ("/usr/src/demo", True)])
def test_link_time_optimization_names_each_file_once(tmp_path, mapped, absolute):
    program = link_optimized(tmp_path / "src", mapped, absolute)
    assert paths(covered(program)) == {str(Path(mapped, name)) for name in SOURCES}
    moved = covered(program, options=["--source-map", f"{mapped}={tmp_path}/src"])
    assert {text["file"] for text in moved.all("source")} == paths(moved) == {
        str(tmp_path / "src" / name) for name in SOURCES}


def test_the_folder_of_the_build_still_finds_the_text(tmp_path):
    program = link_optimized(tmp_path / "src", ".")
    assert {text["file"] for text in covered(program).all("source")} == set(SOURCES)
    shutil.copytree(tmp_path / "src", tmp_path / "now")
    moved = covered(program, options=["--source-map", f"{tmp_path}/src={tmp_path}/now"])
    assert paths(moved) == {str(tmp_path / "now" / name) for name in SOURCES}


def test_files_add_up_and_include_changes_none(tmp_path):
    demo = Demo(link_optimized(tmp_path / "src", "."))
    profile = demo.profile()
    files = profile.all("coverage", level=FILE, in_scope=1)
    assert [sum(file[figure] for file in files) for figure in FIGURES] == [
        profile.total()[figure] for figure in FIGURES]
    alone = demo.profile("--include", "src/main.c")
    own = profile.one("coverage", level=FILE, file="src/main.c")
    assert alone.one("coverage", level=FILE, file="src/main.c") == own
    assert alone.total()["functions_total"] == own["functions_total"] == 2
    helpers = [f for f in profile.own("function") if f["name"].startswith("helper.")]
    assert {(f["origin"], f["file"], f["line"]) for f in helpers} == {
        ("helper", "main.c", 4), ("helper", "src/main.c", 3)}


def test_a_function_of_c_keeps_its_origin_beside_cxx(tmp_path):
    sources = {"main.cc": 'extern "C" int other(int);\nvolatile int sink;\n'
                          "int main(int argc, char **) { return other(argc); }\n",
               "src/main.c": SOURCES["src/main.c"], "inc/shape.h": SOURCES["inc/shape.h"]}
    profile = covered(build(tmp_path, sources, ["-O2", "-g", "-flto"]))
    assert [f["origin"] for f in profile.all("function") if "helper" in f["name"]] == ["helper"]


@pytest.mark.parametrize("way", ["here", "symfs", "source-map"])
def test_a_header_behind_a_link_is_one_file(tmp_path, way):
    (tmp_path / "real/src/inc").mkdir(parents=True)
    (tmp_path / "known").symlink_to("real")
    project = tmp_path / "known/src"
    (project / "public").symlink_to("inc")
    (project / "alias.h").symlink_to("inc/shape.h")
    for name, header in ("a", "inc/shape.h"), ("b", "public/shape.h"), ("c", "alias.h"):
        (project / f"{name}.c").write_text(f'#include "{header}"\n'
                                           f"int {name}(int n) {{ return area(n); }}\n")
    (project / "inc/shape.h").write_text(SOURCES["inc/shape.h"])
    run(["env", "-C", project, f"PWD={project}", *GCC, "-g", "-shared", "-fPIC", "-nostdlib",
         "a.c", "b.c", "c.c", "-o", tmp_path / "lib.so"])
    options = []
    if way != "here":
        now = tmp_path / "root" / project.relative_to("/")
        now.parent.mkdir(parents=True)
        (tmp_path / "real/src").rename(now)
        options = ["--symfs", tmp_path / "root"]
        if way == "source-map":
            options, project = ["--source-map", f"{project}={now}"], now
    profile = covered(tmp_path / "lib.so", options=options)
    assert {text["file"] for text in profile.all("source")} == paths(profile) == {
        str(project / name) for name in ("a.c", "b.c", "c.c", "inc/shape.h")}


def test_the_origin_does_not_depend_on_which_units_were_read(tmp_path):
    """A system library is read only where it ran, and each shard runs another part of it."""
    library = build(tmp_path, {
        "a.c": "int __inner(void) { return 1; }\n"
               'int outer(void) __attribute__((alias("__inner")));\n',
        "b.c": "int second(void) { return 2; }\n"}, ["-g", "-shared", "-nostdlib"])
    (tmp_path / "root/usr/lib").mkdir(parents=True)
    shutil.copy(library, tmp_path / "root/usr/lib/libdemo.so")
    whole = covered(library)
    image = whole.one("image")

    def shard(name):
        return stage("symbolize", stream(1, [
            ("image", {"image": image["image"], "path": "/usr/lib/libdemo.so", "status": 5,
                       "build_id": image["build_id"]}),
            ("range", {"image": image["image"], "instructions": 1, "width": 4, "count": 1,
                       "address": whole.one("function", name=name)["address"]})]),
            "--symfs", tmp_path / "root")

    assert not Profile(shard("second")).one("function", name="outer")["file"]
    assert Profile(shard("outer"), shard("second")).one("function", name="outer")[
        "origin"] == "__inner"
