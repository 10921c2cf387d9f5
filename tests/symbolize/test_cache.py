"""The cache changes no byte of the output, whatever happens to it, the sources or the debug files."""
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from programs import DEMO, GXX, Demo, Profile, binutils, build, decoded, stage
from support import BIN, folder_bytes, report, run


def make_demo(folder, *flags, sources=None):
    demo = Demo(build(folder, sources, flags=["-O2", "-g", "-static", *flags]))
    demo.decoded = decoded(demo.data, ["--symfs", demo.symfs])
    return demo


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return make_demo(tmp_path_factory.mktemp("demo"))


def symbolize(demo, *options):
    return stage("symbolize", demo.decoded, "--symfs", demo.symfs, *options)


def entries(cache):
    """An entry that is made again has another inode, since its draft existed beside the old one."""
    return {path.name: path.stat().st_ino for path in cache.glob("*.tracemill-cache")}


def agrees(demo, cache, *options):
    """Returns the output, once it is the same without the cache, on filling it and on using it."""
    plain = symbolize(demo, "--no-cache", *options)
    assert symbolize(demo, "--cache-dir", cache, *options) == plain
    filled = entries(cache)
    assert symbolize(demo, "--cache-dir", cache, *options) == plain
    assert entries(cache) == filled and filled
    return plain


def test_report_is_the_same(demo, tmp_path):
    cache = ["--cache-dir", tmp_path / "cache"]
    for name, options in {"plain": ["--no-cache"], "cold": cache, "warm": cache}.items():
        report(tmp_path / name, demo.data, "--symfs", demo.symfs, *options)
    assert folder_bytes(tmp_path / "plain") == folder_bytes(tmp_path / "cold") == folder_bytes(tmp_path / "warm")


def test_stored_stream_is_the_same(demo, tmp_path):
    agrees(demo, tmp_path)
    for name, options in {"plain": ["--no-cache"], "cold": [], "warm": []}.items():
        symbolize(demo, "--cache-dir", tmp_path, *options, "-o", tmp_path / name)
    assert len({(tmp_path / name).read_bytes() for name in ("plain", "cold", "warm")}) == 1


def test_other_recordings_and_options(demo, tmp_path):
    other = Demo(demo.program, "0", "and", "more", name="other")
    other.decoded = decoded(other.data, ["--symfs", other.symfs])
    moved = shutil.copytree(demo.program.parent / "src", tmp_path / "moved")
    outputs = [agrees(demo, tmp_path), agrees(other, tmp_path),
               agrees(demo, tmp_path, "--source-root", moved),
               agrees(demo, tmp_path, "--source-map", f"{demo.program.parent}/src=/nowhere"),
               agrees(demo, tmp_path, "--no-source")]
    assert len(set(outputs)) == len(outputs)


TEMPLATES = {"main.cc": """\
#include <algorithm>
#include <cstdio>
#include <vector>
[[gnu::noinline]] static int sorted(int n) { std::vector<int> v(n, n); std::sort(v.begin(), v.end()); return v[0]; }
[[gnu::noinline]] int pick(int n) { switch (n) { case 0: return puts("a"); case 1: return putchar(n); case 2: return sorted(n); } return n; }
int main(int, char **argv) { return *argv[1] == 's' ? !sorted(3) : !pick(*argv[1] - '0'); }
"""}


def test_one_entry_serves_every_trace_of_a_build(tmp_path):
    """The runs differ in the templates that they touch, and in the library code that has no lines."""
    program = build(tmp_path, TEMPLATES, flags=["-O2", "-g", "-static"], compiler=GXX)
    runs = [Demo(program, argument, name=f"run{argument}") for argument in "s0"]
    for each in runs:
        each.decoded = decoded(each.data, ["--symfs", each.symfs])
    for number, (first, second) in enumerate([runs, runs[::-1]]):
        cache = tmp_path / f"cache{number}"
        profiles = [Profile(agrees(first, cache))]
        filled = entries(cache)
        profiles.append(Profile(agrees(second, cache)))
        assert entries(cache) == filled
    for kind, field in ("inlined", "name"), ("function", "code"):
        assert len({sum(bool(record[field]) for record in profile.own(kind)) for profile in profiles}) == 2


def test_text_is_never_stale_nor_kept(tmp_path):
    demo, cache, source = make_demo(tmp_path), tmp_path / "cache", tmp_path / "src/demo.c"
    outputs = [agrees(demo, cache)]
    assert b"volatile int sink" in outputs[0]
    source.write_text(DEMO["demo.c"].replace("sink", "drain"))
    before = entries(cache)
    outputs.append(agrees(demo, cache))
    assert b"volatile int drain" in outputs[1] and entries(cache) == before
    source.write_text("/* too short */\n")
    outputs.append(agrees(demo, cache))
    source.unlink()
    outputs.append(agrees(demo, cache))
    assert len(set(outputs)) == 4
    assert not any(b"volatile int" in content for content in folder_bytes(cache).values())


def test_debug_files_come_and_go(tmp_path):
    demo, cache = make_demo(tmp_path, "-gsplit-dwarf"), tmp_path / "cache"
    whole = agrees(demo, cache)
    [piece] = tmp_path.rglob("*demo.dwo")
    piece.rename(tmp_path / "away")
    assert agrees(demo, cache) != whole
    (tmp_path / "away").rename(piece)
    assert agrees(demo, cache) == whole
    binutils("strip", "--strip-debug", demo.installed)
    assert not Profile(agrees(demo, cache)).own("row")


@pytest.fixture(scope="module")
def compressed(tmp_path_factory):
    """Its names fill a compressed section that is large enough to be kept for a listing."""
    names = "enum {" + ",".join(f"n{number}_{'x' * 200}" for number in range(1000)) + "} many;\n"
    demo = Demo(build(tmp_path_factory.mktemp("large"), {**DEMO, "many.c": names}, flags=["-O2", "-g", "-static", "-gz"]))
    demo.decoded = stage("decode", stage("extract", b"", demo.data), "--symfs", demo.symfs, "--ordered")
    return demo


def flip(content):
    return content[:len(content) // 2] + bytes([content[len(content) // 2] ^ 1]) + content[len(content) // 2 + 1:]


@pytest.mark.parametrize("spoil", [
    lambda own, other: b"", lambda own, other: own[:-1], lambda own, other: flip(own),
    lambda own, other: other, lambda own, other: b"foreign" * 99,
], ids=["empty", "cut", "flipped", "swapped", "foreign"])
def test_damaged_entries_are_made_again(compressed, tmp_path, spoil):
    plain = agrees(compressed, tmp_path)
    before, contents = entries(tmp_path), folder_bytes(tmp_path)
    assert len(before) > 1
    for name, other in zip(contents, [*contents][1:] + [*contents][:1]):
        (tmp_path / name).write_bytes(spoil(contents[name], contents[other]))
    assert agrees(compressed, tmp_path) == plain
    assert all(entries(tmp_path)[name] != inode for name, inode in before.items())


def test_jobs_share_it(compressed, tmp_path):
    with ThreadPoolExecutor(6) as pool:
        outputs = set(pool.map(lambda _: symbolize(compressed, "--cache-dir", tmp_path), range(6)))
    assert outputs == {symbolize(compressed, "--no-cache")}
    assert set(os.listdir(tmp_path)) == set(entries(tmp_path))


def test_oldest_use_goes_first_and_only_own_files(demo, tmp_path):
    agrees(demo, tmp_path)
    used = entries(tmp_path)
    ages = {"0" * 32 + ".tracemill-cache": 2000, "1" * 32 + ".tracemill-cache": 3000, "mine.tmr": 1, "2" * 32: 1}
    for name in ages:
        (tmp_path / name).write_bytes(bytes(1_100_000))
    for name, age in {**ages, **dict.fromkeys(used, 1000)}.items():
        os.utime(tmp_path / name, (age, age))
    symbolize(demo, "--cache-dir", tmp_path)
    symbolize(demo, "--cache-dir", tmp_path, "--cache-size", "2", "--include", "demo.c")
    assert set(ages) - set(os.listdir(tmp_path)) == {"0" * 32 + ".tracemill-cache"}
    assert (tmp_path / [*used][0]).exists()


@pytest.mark.parametrize("variables, options, folder", [
    ({"XDG_CACHE_HOME": "{}/x/y"}, [], "x/y/tracemill"),
    ({"XDG_CACHE_HOME": ""}, [], ".cache/tracemill"),
    ({"XDG_CACHE_HOME": "{}/x"}, ["--no-cache"], None),
    ({"XDG_CACHE_HOME": "/dev/null/x"}, [], None),
    ({}, ["--cache-dir", "/dev/null"], None),
])
def test_where_it_is(demo, tmp_path, variables, options, folder):
    env = {"HOME": str(tmp_path), **{name: value.format(tmp_path) for name, value in variables.items()}}
    done = run([BIN / "tracemill-symbolize", "--symfs", demo.symfs, *options], stdin=demo.decoded, env=env, text=False)
    assert (done.stdout, done.stderr) == (symbolize(demo, "--no-cache"), "")
    assert {path.parent for path in tmp_path.rglob("*") if path.is_file()} == ({tmp_path / folder} if folder else set())
