"""Functions, lines and inline chains agree with binutils, whatever built the program."""
import os
import re
import shutil
from pathlib import Path

import pytest

from programs import (BY_FUNCTION, ADDRESSES, CLANG, DEMO, FUNCTION, GCC, GXX, LINES, LLD, PIECE, SOME_LINES,
                      STUB, SYMBOLS, Demo, binutils, build, disassembly, symbols)
from support import run

BUILDS = {
    "gcc-dwarf5": (GCC, "-O2", "-gdwarf-5"),
    "gcc-dwarf4": (GCC, "-O2", "-gdwarf-4"),
    "gcc-O0-no-pie": (GCC, "-O0", "-g", "-no-pie"),
    "gcc-lld": (GCC, "-O2", "-g", *LLD),
    "gcc-lto": (GCC, "-O2", "-g", "-flto"),
    "gcc-zlib": (GCC, "-O2", "-g", "-gz"),
    "gcc-zlib-gnu": (GCC, "-O2", "-g", "-Wl,--compress-debug-sections=zlib-gnu"),
    "gcc-zstd": (GCC, "-O2", "-g", "-Wl,--compress-debug-sections=zstd"),
    "gcc-bti": (GCC, "-O2", "-g", "-no-pie", "-Wl,-z,pac-plt", "-mbranch-protection=standard"),
    "clang-dwarf5": (CLANG, "-O2", "-gdwarf-5", "-ffunction-sections", *LLD),
    "clang-dwarf4": (CLANG, "-O2", "-gdwarf-4", "-no-pie"),
}
CONDITIONAL = re.compile(r"b\.\w+|[ct]bn?z")


@pytest.fixture(scope="module", params=BUILDS)
def built(request, tmp_path_factory):
    compiler, *flags = BUILDS[request.param]
    demo = Demo(build(tmp_path_factory.mktemp("demo"), DEMO, flags, compiler))
    return demo.program, demo.profile()


def holding(records, address):
    return [r for r in records if r["address"] <= address < r["address"] + r["size"]]


def filler_of(function):
    bits = int.from_bytes(bytes.fromhex(function["filler"]), "little")
    return {function["address"] + 4 * i for i in range(bits.bit_length()) if bits >> i & 1}


def assert_tiles(functions, listing):
    words = [at for f in functions for at in range(f["address"], f["address"] + f["size"], 4)]
    assert words == sorted(listing)


def test_functions_tile_the_code_and_match_nm(built):
    program, profile = built
    listing, functions = disassembly(program), profile.own("function")
    assert_tiles(functions, listing)
    starts = {function["name"]: function["address"] for function in functions}
    sized = {name: address for name, (address, size) in symbols(program).items() if size}
    assert "odd" in sized and sized.items() <= starts.items()
    for function in functions:
        own = range(function["address"], function["address"] + function["size"], 4)
        assert function["branches"] == sum(bool(CONDITIONAL.fullmatch(listing[at])) for at in own)
        assert {listing[at] for at in filler_of(function)} <= {"nop", "udf", ".inst"}
    assert profile.image()["detail"] == LINES and not profile.problems() - {"missing-source"}


def test_plt_entries_match_objdump(built):
    program, profile = built
    expected = re.findall(r"^(\w+) <(\w+@plt)>:", binutils("objdump", "-d", program), re.M)
    assert expected
    assert {(f["address"], f["name"]) for f in profile.own("function", role=STUB)
            if f["name"].endswith("@plt")} == {(int(at, 16), name) for at, name in expected}


def test_lines_match_objdump(built):
    program, profile = built
    table = re.findall(r"^(\S+) +(\d+) +(0x\w+) +\d* +(x?)$",
                       binutils("objdump", "--dwarf=decodedline", "-w", program) + " ", re.M)
    ends = re.findall(r"^\S+ +- +(0x\w+)", binutils("objdump", "-WL", "-w", program), re.M)
    expected = {(int(at, 16), Path(file).name, int(line)) for file, line, at, statement in table
                if statement and line != "0"}
    found = {(row["address"], Path(row["file"]).name, row["line"])
             for row in profile.own("row", is_statement=1)}
    assert found and found <= expected
    assert {hex(at) for at, _, _ in expected - found} <= set(ends)


def addr2line(program, addresses):
    """binutils 2.40 reads neither .zdebug sections of DWARF 5 nor Clang's range lists."""
    plain, tool = program.with_suffix(".plain"), "aarch64-linux-gnu-addr2line"
    binutils("objcopy", "--decompress-debug-sections", program, plain)
    if ".debug_str_offsets" in binutils("readelf", "-SW", plain):
        tool = shutil.which("llvm-addr2line") or pytest.skip("llvm-addr2line is not installed")
    return run([tool, "-afi", "-e", plain, *map(hex, addresses)]).stdout


def test_inline_chains_match_addr2line(built):
    program, profile = built
    rows, inlined = profile.own("row"), profile.own("inlined")
    addresses = [at for name in ("main", "odd", "unused") for start, size in [symbols(program)[name]]
                 for at in range(start, start + size, 4) if holding(rows, at)]
    answers = re.split(r"^0x", addr2line(program, addresses), flags=re.M)[1:]
    assert len(answers) == len(addresses) > 20
    for at, answer in zip(addresses, answers):
        lines = answer.splitlines()[1:]
        places = [re.match(r"(.*):(\d+|\?)", place).groups() for place in lines[1::2]]
        copies = sorted(holding(inlined, at), key=lambda copy: -copy["depth"])
        [row] = holding(rows, at)
        assert [copy["name"] for copy in copies] == lines[:-2:2]
        assert [(Path(copy["call_file"]), str(copy["call_line"])) for copy in copies] == [
            (Path(file), line) for file, line in places[1:]]
        assert str(row["line"]) == places[0][1]


def test_declarations_and_sources(built):
    program, profile = built
    for name, file in [("odd", "demo.c"), ("area", "shape.h"), ("spare", "lib/spare.c")]:
        function = profile.one("source_function", name=name)
        assert function["file"] == str(program.parent / "src" / file)
        assert f" {name}(int" in DEMO[file].splitlines()[function["line"] - 1]
        assert bytes.fromhex(profile.one("source", file=function["file"])["text"]).decode() == DEMO[file]
    assert all(Path(row["file"]).is_file() for row in profile.own("row"))


@pytest.mark.parametrize("compiler, flags", [(GCC, []), (GCC, ["-gdwarf-4"]), (GCC, LLD), (CLANG, LLD)])
def test_discarded_functions_have_no_code_and_never_ran(tmp_path, compiler, flags):
    """The dead function is long enough to reach from address 0 into the live code."""
    dead = ("static volatile int n;\nstatic inline void step(void) { n++; }\n"
            "void dead(void) {\n" + 'step(); asm(".rept 24; nop; .endr");\n' * 750 + "}\n")
    demo = Demo(build(tmp_path, {**DEMO, "dead.c": dead},
                      ["-O1", "-g", "-ffunction-sections", "-Wl,--gc-sections", *flags], compiler))
    assert "dead" not in symbols(demo.program)
    profile, path = demo.profile(), str(tmp_path / "src/dead.c")
    assert profile.files_in_scope() == {"demo.c", "shape.h", "spare.c", "dead.c"}
    assert not profile.all("row", file=path)
    assert {(line["count"], line["instructions_total"]) for line in profile.all("line", file=path)} == {(0, 0)}


CPP = {"demo.cc": """\
#include <stdexcept>
#include <vector>
namespace shop {
struct Cart {
    std::vector<int> prices;
    void add(int price) { prices.push_back(price); }
    __attribute__((noinline)) int total() const;
};
int Cart::total() const {
    int sum = 0;
    for (int price : prices) {
        if (price < 0)
            throw std::runtime_error("negative");
        sum += price;
    }
    return sum;
}
template <class T> __attribute__((noinline)) T half(T n) { return n / 2; }
}
static __attribute__((noinline)) int pick(int n) { return n + 1; }
static __attribute__((noinline)) int pick(long n) { return n + 2; }
extern "C" int rust(int n) __asm__("_ZN4shop4cart5total17h0123456789abcdefE");
extern "C" int rust(int n) { return n * 3; }
extern "C" int rust0(int n) __asm__("_RNvNtCs1234_4shop4cart5count");
extern "C" int rust0(int n) { return n * 5; }
int main(int argc, char **) {
    shop::Cart cart;
    for (int i = 0; i < 3; i++)
        cart.add(shop::half(i + argc));
    if (argc > 5)
        return pick(long(argc));
    return cart.total() + pick(argc) == 0;
}
"""}


def test_cpp_and_rust_names(tmp_path):
    demo = Demo(build(tmp_path, CPP, ["-O2", "-g", "-freorder-blocks-and-partition"], GXX))
    profile = demo.profile()
    names = {function["address"]: function["name"] for function in profile.own("function")}
    for name, (address, size) in symbols(demo.program, "-C").items():
        if size and "(" in name:
            assert names[address] == name
    assert {"shop::cart::total", "shop::cart::count"} <= set(names.values())
    entries = {f["name"]: f["entries"] for f in profile.all("source_function", in_scope=1)}
    assert entries.items() >= {"shop::Cart::Cart()": 1, "int shop::half<int>(int)": 3,
                               "shop::Cart::total() const": 1, "pick(int)": 1, "pick(long)": 0}.items()
    cold = profile.own("function", name="shop::Cart::total() const [clone .cold]")
    assert [(f["role"], f["origin"]) for f in cold] == [(PIECE, "_ZNK4shop4Cart5totalEv")]
    assert profile.files_in_scope() == {"demo.cc"}


def test_symbols_alone_then_addresses_alone(tmp_path):
    demo = Demo(build(tmp_path))
    starts = {name: address for name, (address, _) in symbols(demo.program).items()}
    whole = demo.profile().own("coverage", level=BY_FUNCTION)
    binutils("strip", "--strip-debug", demo.installed)
    profile = demo.profile()
    assert profile.image()["detail"] == SYMBOLS and profile.total()["lines_total"] == 0
    assert profile.function_coverage("odd")["entries"] == 3
    assert profile.own("function", name="unused")[0]["code"] == ""
    binutils("strip", demo.installed)
    stripped = demo.profile()
    assert stripped.image()["detail"] == ADDRESSES and stripped.total()["functions_total"] == 0
    assert_tiles(stripped.own("function"), disassembly(demo.program))
    assert {starts[name] for name in ("main", "odd", "even", "unused")} <= {
        function["address"] for function in stripped.own("function", name="")}
    for figure in ("instructions_hit", "instructions_total", "machine_branches_hit", "machine_branches_total"):
        expected, plain = sum(f[figure] for f in whole), figure.removeprefix("machine_")
        assert profile.total()[figure] == stripped.total()[figure] == expected
        assert profile.total()[plain] == stripped.total()[plain] == expected


def test_literal_pools_and_padding_are_no_instructions(tmp_path):
    source = """
        .global main
        .type main, %function
main:   ldr w1, pool
        nop
        cbz w0, 1f
        b 2f
1:      nop
2:      mov w0, #0
        b 3f
pool:   .word 0x54000040, 0x94000001  // read as code, a b.eq and a bl
        .p2align 6
3:      ret
        .size main, . - main
        .p2align 7
        .type after, %function
after:  ret
        .size after, . - after
"""
    demo = Demo(build(tmp_path, {"demo.s": source}))
    profile = demo.profile()
    [main] = profile.own("function", name="main", role=FUNCTION)
    assert (main["size"], main["instructions"], main["branches"]) == (128, 8, 1)
    listing = disassembly(demo.program)
    assert {at for at in listing if listing[at] == ".word" and holding([main], at)} < filler_of(main)
    coverage = profile.function_coverage("main")
    assert [coverage[f"{figure}_{part}"] for figure in ("instructions", "branches")
            for part in ("hit", "total")] == [7, 8, 1, 2]
    assert (Path(main["file"]).name, main["line"]) == ("demo.s", 4)


def test_system_library_has_lines_only_for_units_that_ran(tmp_path):
    program = build(tmp_path, {**DEMO, "idle.c": "int idle(int n) { return n + 1; }\n"})
    path = "/usr/lib/libdemo.so.1"
    demo = Demo(program, change=lambda m: m._replace(path=path) if "demo" in m.path else m)
    demo.installed.rename(demo.symfs / "libdemo.so.1")
    profile = demo.profile()
    assert profile.image(path)["detail"] == SOME_LINES
    assert profile.files_in_scope() == {"demo.c", "shape.h", "spare.c"}
    assert demo.profile("--include", "libdemo*").image(path)["detail"] == LINES
    assert demo.profile("--include", "idle.c").files_in_scope() == {"idle.c"}


def texts(profile):
    return {Path(source["file"]).name for source in profile.all("source")}


def test_sources_that_moved(tmp_path):
    demo = Demo(build(tmp_path))
    old, new = tmp_path / "src", tmp_path / "moved"
    old.rename(new)
    assert "demo.c" not in texts(demo.profile()) and "missing-source" in demo.profile().problems()
    assert "demo.c" not in texts(demo.profile("--source-map", f"{tmp_path}/sr={tmp_path}/moved"))
    mapped = demo.profile("--source-map", f"{old}/={new}")
    assert mapped.one("source_function", name="spare")["file"] == str(new / "lib/spare.c")
    assert {"demo.c", "spare.c"} <= texts(mapped) and not mapped.problems()
    os.renames(new, demo.symfs / str(old)[1:])
    assert {"demo.c", "spare.c"} <= texts(demo.profile())


@pytest.mark.parametrize("compiler, text", [(CLANG, DEMO["demo.c"].replace("-=", "+=")),
                                            (GCC, "int main(void) { return 0; }\n")])
def test_source_that_changed_is_not_shown(tmp_path, compiler, text):
    demo = Demo(build(tmp_path, DEMO, ["-O2", "-gdwarf-5"], compiler))
    (tmp_path / "src/demo.c").write_text(text)
    profile = demo.profile()
    assert "demo.c" in profile.one("problem", kind="wrong-source")["message"]
    assert "demo.c" not in texts(profile) and "spare.c" in texts(profile)


def test_only_source_files_are_embedded(tmp_path):
    (tmp_path / "secret").write_text("password\n" * 9)
    (tmp_path / "link.c").symlink_to(tmp_path / "secret")
    os.mkfifo(tmp_path / "pipe.c")
    source = "volatile int n;\nint main(void) {\n" + "".join(
        f'#line 1 "{tmp_path / name}"\nn++;\n' for name in ("secret", "link.c", "pipe.c")) + "}\n"
    profile = Demo(build(tmp_path, {"demo.c": source})).profile()
    assert profile.files_in_scope() == {"demo.c", "secret", "link.c", "pipe.c"}
    assert texts(profile) == {"demo.c"}
