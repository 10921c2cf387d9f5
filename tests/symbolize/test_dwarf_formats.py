"""Each form of DWARF gives llvm-symbolizer's inline chains, with either engine and any number of threads."""
import json
import os
import random
import re
import shutil
import struct
from pathlib import Path

import pytest

from programs import CLANG, DEMO, GCC, GXX, LLD, Demo, Profile, binutils, build, build_id, stage
from report_inputs import SYMBOLIZED, stream
from support import run

SHAPES = """\
extern volatile int sink;
struct Box {
    int width, height;
    int area() const { return width * height + sink; }
    template <class F> int each(F f) const { return f(width) ^ f(height); }
};
inline int padded(Box box) { return sink ? box.area() + box.width : box.each([](int n) { return n * sink; }); }
int other(int n);
"""
CXX = {
    "shapes.h": SHAPES,
    "main.cc": '#include "shapes.h"\nvolatile int sink;\nstatic int half(int n) { return n / 2 + sink; }\n'
               "int main(int argc, char **) { sink = padded(Box{argc, half(argc)}) + other(argc); }\n",
    "lib/other.cc": '#include "../shapes.h"\nint other(int n)\n{\n    for (int i = 0; i < n; i++)\n'
                    "        sink = padded(Box{i, n});\n    return n;\n}\n"}
IN_FOLDERS = {f"../lib/{Path(name).name}": text for name, text in DEMO.items()}
NO_SPLIT_INLINING = [*CLANG, "-fno-split-dwarf-inlining"]


def needs(tool):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    return tool


def described(program, *options):
    return stage("symbolize", stream(SYMBOLIZED, []), "--no-cache", "--cover", program, *options)


def chains_of(profile):
    """Address → the lines from the innermost copy outwards, each with the function that it is in."""
    chains = {}
    for row in profile.all("row"):
        for address in range(row["address"], row["address"] + row["size"], 4):
            copies = {copy["depth"]: copy for copy in profile.records["inlined"]
                      if copy["address"] <= address < copy["address"] + copy["size"]}
            chain, place = [], (row["file"], row["line"])
            for depth in sorted(copies, reverse=True):
                chain.append((copies[depth]["origin"].split(":")[0], Path(place[0]).name, place[1]))
                place = copies[depth]["call_file"], copies[depth]["call_line"]
            chains[address] = [*chain, ("", Path(place[0]).name, place[1])]
    return chains


def check_chains(profile, program):
    chains = chains_of(profile)
    output = run([needs("llvm-symbolizer"), "--obj", program, "--no-demangle", "--output-style=JSON",
                  *map(hex, chains)]).stdout
    expected = {
        int(answer["Address"], 16): [
            ("" if frame is answer["Symbol"][-1] else frame["FunctionName"], Path(frame["FileName"]).name,
             frame["Line"]) for frame in answer["Symbol"]] for answer in json.loads(output)}
    assert chains == expected
    assert max(map(len, expected.values())) >= 3
    assert not profile.problems()


@pytest.mark.parametrize("compiler, sources, flags", [
    (GCC, DEMO, ["-gdwarf-2"]), (GCC, DEMO, ["-gdwarf-3", "-gz"]), (GXX, CXX, ["-gdwarf-4"]),
    (GXX, CXX, ["-gdwarf-5", "-ffunction-sections"]), (GXX, CXX, ["-gdwarf-5", "-gdwarf64"]),
    (GXX, CXX, ["-fdebug-types-section"]), (GXX, CXX, ["-fdebug-types-section", "-gdwarf-4"]),
    (GCC, DEMO, ["-flto"]), (CLANG, CXX, ["-gdwarf-4"]), (CLANG, CXX, ["-gdwarf-5", "-ffunction-sections"]),
    (CLANG, CXX, ["-fdebug-types-section"]), (CLANG, CXX, ["-flto", *LLD]),
], ids=lambda value: " ".join(value[:2]) if isinstance(value, list) else "")
def test_both_engines_read_what_llvm_reads(tmp_path, compiler, sources, flags):
    program = build(tmp_path, sources, ["-O2", "-g", *flags], compiler)
    fast = described(program, "--jobs", "3")
    assert fast == described(program, "--jobs", "1") == described(program, "--libdwarf")
    check_chains(Profile(fast), program)


def test_a_unit_that_is_declined_goes_to_libdwarf(tmp_path):
    whole = build(tmp_path, DEMO, ["-O2", "-g"], CLANG)
    assembly = run(["env", "-C", tmp_path / "src", *CLANG, "-O2", "-g", "-S", "demo.c", "-o", "-"]).stdout
    # The two bytes of the language become DW_FORM_indirect: DW_FORM_data1, and then the value.
    assembly, forms = re.subn(r"(// DW_AT_language\n\t\.byte\t)5 ", r"\g<1>0x16 ", assembly)
    assembly, values = re.subn(r"\.hword\t(\d+) +// DW_AT_language", r".byte 0x0b, \1", assembly)
    assert (forms, values) == (1, 1)
    program = build(tmp_path, {"demo.s": assembly, "lib/spare.c": DEMO["lib/spare.c"]}, ["-O2", "-g"], CLANG)
    profile = Profile(described(program))
    assert chains_of(profile) == chains_of(Profile(described(whole)))
    check_chains(profile, whole)


def test_a_line_table_that_is_declined_goes_to_libdwarf(tmp_path):
    program = build(tmp_path, DEMO, ["-O2", "-gdwarf-4"])
    whole = shutil.copy(program, tmp_path / "whole")
    binutils("objcopy", f"--dump-section=.debug_line={tmp_path / 'lines'}", program)
    lines = bytearray((tmp_path / "lines").read_bytes())
    # The last table gets a DW_LNE_define_file, of a file that no row is in.
    last = int(re.findall(r"Offset: +(\w+)", binutils("readelf", "--debug-dump=rawline", program))[-1], 16)
    lines += b"\0\6\3x\0\0\0\0"
    struct.pack_into("<I", lines, last, len(lines) - last - 4)
    (tmp_path / "lines").write_bytes(lines)
    binutils("objcopy", f"--update-section=.debug_line={tmp_path / 'lines'}", program)
    binutils("objcopy", "--compress-debug-sections", program)
    profile = Profile(described(program))
    assert profile.all("row") == Profile(described(whole)).all("row")
    check_chains(profile, whole)


def test_a_unit_with_more_strings_than_two_bytes_count(tmp_path):
    names = ",".join(f"n{number}" for number in range(1 << 16))
    program = build(tmp_path, {**DEMO, "demo.c": f"enum {{ {names} }} many;\n" + DEMO["demo.c"]},
                    ["-O2", "-gdwarf-5"], CLANG)
    assert re.search(r"DW_AT_name +DW_FORM_strx3", binutils("readelf", "--debug-dump=abbrev", program))
    check_chains(Profile(described(program)), program)


def build_split(folder, compiler, *flags):
    """Returns the program, and its .dwo files."""
    build(folder, CXX, ["-O2"], compiler)
    for unit in "main", "lib/other":
        # A compiler cache may give an object that names the folder of an earlier build.
        run(["env", "-C", folder / "src", "CCACHE_DISABLE=1", *compiler, "-O2", "-g", "-gsplit-dwarf", *flags,
             "-c", f"{unit}.cc", "-o", f"{unit}.o"])
    run(["env", "-C", folder / "src", *compiler, "-Wl,--build-id", "main.o", "lib/other.o", "-o", folder / "demo"])
    return folder / "demo", sorted(folder.glob("src/**/*.dwo"))


@pytest.mark.parametrize("compiler, flags, packer", [
    (GXX, ["-gdwarf-4"], "aarch64-linux-gnu-dwp"), (GXX, ["-gdwarf-5", "-gz"], None),
    (GXX, ["-gdwarf-5", "-fdebug-types-section"], None), (NO_SPLIT_INLINING, ["-gdwarf-4"], "llvm-dwp"),
    (NO_SPLIT_INLINING, ["-gdwarf-5", "-ffunction-sections"], "llvm-dwp"),
], ids=lambda value: " ".join(value[:2]) if isinstance(value, list) else "")
def test_split_units_give_what_whole_ones_do(tmp_path, compiler, flags, packer):
    whole = build(tmp_path, CXX, ["-O2", "-g", *flags], compiler).rename(tmp_path / "whole")
    program, parts = build_split(tmp_path, compiler, *flags)
    split = described(program)
    check_chains(Profile(split), whole)
    assert chains_of(Profile(split)) == chains_of(Profile(described(whole)))
    if packer:
        run([needs(packer), *parts, "-o", f"{program}.dwp"])
        for part in parts:
            part.unlink()
        assert described(program) == split


def test_where_split_units_are_found(tmp_path):
    program, parts = build_split(tmp_path, GXX, "-gdwarf-4")
    demo = Demo(program)
    expected = chains_of(demo.profile())
    assert max(map(len, expected.values())) >= 3
    run([needs("llvm-dwp"), *parts, "-o", tmp_path / "package"])
    contents = {part: part.read_bytes() for part in parts}
    for part in parts:
        part.unlink()
    for files in ({demo.installed.parent / part.name: content for part, content in contents.items()},
                  {demo.symfs / part.relative_to("/"): content for part, content in contents.items()},
                  {demo.symfs / "demo.dwp": (tmp_path / "package").read_bytes()}):
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        assert chains_of(demo.profile()) == expected
        for path in files:
            path.unlink()

    parts[0].write_bytes(contents[parts[1]])  # another unit's
    parts[1].write_bytes(contents[parts[1]])
    profile = demo.profile()
    assert parts[0].name in profile.one("problem", kind="missing-debug-file")["message"]
    assert chains_of(profile).keys() == expected.keys()


def test_an_object_needs_its_split_unit(tmp_path):
    _, parts = build_split(tmp_path, GXX)
    profile = Profile(described(tmp_path / "src/lib/other.o"))
    assert profile.all("definition", name="other(int)") and not profile.problems()
    parts[0].unlink()
    assert "other.dwo" in Profile(described(tmp_path / "src/lib/other.o")).one("problem")["message"]


def facts_of(profile):
    return {kind: profile.all(kind) for kind in ("function", "row", "inlined", "definition")}


@pytest.mark.parametrize("compiler, sources, options", [
    (GCC, DEMO, []), (GXX, CXX, []), (GCC, IN_FOLDERS, []), (GXX, CXX, ["--dwarf-5"])], ids=["C", "C++", "relative folders", "debug_sup"])
def test_the_shared_file_of_dwz_is_read_or_missed(tmp_path, compiler, sources, options):
    program = build(tmp_path, sources, ["-O2", "-g", *["-flto"] * (sources is IN_FOLDERS)], compiler)
    before = Profile(described(program))
    check_chains(before, program)
    twin, shared, root = shutil.copy(program, tmp_path / "twin"), tmp_path / "shared.debug", tmp_path / "root"
    run([needs("dwz"), *options, "-m", shared, "-M", "/usr/lib/debug/.dwz/shared.debug", program, twin])
    assert b"DW_TAG_partial_unit" in binutils("readelf", "--debug-dump=info", shared, text=False)

    places = ["usr/lib/debug/.dwz/shared.debug"]
    if not options:  # libdwarf 20210528 does not know DW_FORM_ref_sup4
        assert described(program) == described(program, "--libdwarf")
        places.append(f"usr/lib/debug/.build-id/{build_id(shared)[:2]}/{build_id(shared)[2:]}.debug")
    for place in places:
        (root / place).parent.mkdir(parents=True)
        shared = shared.rename(root / place)
        after = Profile(described(program, "--symfs", root))
        assert facts_of(after) == facts_of(before) and not after.problems()
    shutil.copy(twin, shared)  # it has another ID
    without = Profile(described(program, "--symfs", root))
    assert without.problems() == {"missing-debug-file"} and without.all("row") == before.all("row")


def debug_sections(path):
    """The offset and size of each."""
    found = re.findall(r"\.debug_\S+ +PROGBITS +\w+ (\w+) (\w+)", binutils("readelf", "-SW", path))
    return [(int(offset, 16), int(size, 16)) for offset, size in found if int(size, 16)]


def test_no_damage_to_a_package_costs_the_lines(tmp_path):
    program, parts = build_split(tmp_path, NO_SPLIT_INLINING, "-gdwarf-5")
    package = Path(f"{program}.dwp")
    run([needs("llvm-dwp"), *parts, "-o", package])
    for part in parts:
        os.unlink(part)
    whole, lines = package.read_bytes(), chains_of(Profile(described(program))).keys()
    generator, problems = random.Random(1), set()
    for offset, size in debug_sections(package) * 3:
        damaged = bytearray(whole)
        struct.pack_into("<H", damaged, offset + generator.randrange(size - 1), generator.getrandbits(16))
        package.write_bytes(damaged)
        profile = Profile(described(program))
        assert lines and chains_of(profile).keys() == lines
        problems |= profile.problems()
    assert {"damaged-debug-info", "missing-debug-file"} <= problems


def test_only_touched_functions_of_system_headers_are_named(tmp_path):
    source = "#include <numeric>\nvolatile int sink;\n" \
             "long idle(long *a, long *b) { return std::accumulate(a, b, 0L); }\n" \
             "int main(int argc, char **argv) { sink = std::accumulate(*argv, *argv + argc, 0); }\n"
    demo = Demo(build(tmp_path, {"main.cc": source}, ["-O2", "-g", "-static"], GXX))
    profile = demo.profile()
    touched, idle = "_ZSt10accumulateIPciET0_T_S2_S1_", "_ZSt10accumulateIPllET0_T_S2_S1_"
    names = dict(zip((touched, idle), binutils("c++filt", touched, idle).splitlines()))
    assert {copy["origin"]: copy["name"] for copy in profile.own("inlined")} == {touched: names[touched], idle: ""}
    counted = Profile(profile.stream, options=["--include", "stl_numeric.h"])
    assert {function["origin"]: function["name"] for function in counted.all("source_function", in_scope=1)} == names
