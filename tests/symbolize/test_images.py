"""Each way of finding an image and its debug file, and the files that must be refused."""
import io
import os
import random
import resource
import shutil
import tarfile

import pytest

from programs import (ADDRESSES, DEMO, LINES, MISSING, RECORDED_AS, SYMBOLS, UNVERIFIED, VERIFIED,
                      WRONG, Demo, Profile, binutils, build, build_id, decoded, stage, symbolized)
from support import BIN, IS_SANITIZED, run


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return Demo(build(tmp_path_factory.mktemp("demo"), flags=["-O2", "-g", "-static"]))


@pytest.fixture(scope="module")
def rebuilt(tmp_path_factory):
    return build(tmp_path_factory.mktemp("rebuilt"), flags=["-O1", "-g", "-static"])


def place(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    return shutil.copyfile(source, target)


def spell(template, demo):
    digits = build_id(demo.program)
    return template.format(id=digits, split=f"{digits[:2]}/{digits[2:]}")


def write_archive(path, members):
    with tarfile.open(path, "w:bz2", compresslevel=1) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return path


@pytest.mark.parametrize("option, where", [
    ("--symfs", "opt/demo/demo"),
    ("--symfs", "demo"),
    ("--symfs", ".build-id/{split}"),
    ("--symfs", ".debug/.build-id/{split}/elf"),
    ("--buildid-dir", ".build-id/{split}"),
    ("--buildid-dir", ".build-id/{split}/elf"),
    ("--buildid-dir", ".build-id/{split}/vdso"),
    ("--buildid-dir", "opt/demo/demo/{id}/elf"),
])
def test_places(demo, tmp_path, option, where):
    place(demo.program, tmp_path / spell(where, demo))
    profile = demo.profile(find=[option, tmp_path])
    assert profile.image()["status"] == VERIFIED
    assert profile.total() == demo.profile().total()


def test_missing_image_has_no_coverage(demo, tmp_path):
    profile = demo.profile(find=["--symfs", tmp_path])
    assert profile.image()["status"] == MISSING
    assert profile.all("function") == [] and profile.total()["instructions_total"] == 0


def test_wrong_build_is_refused_unless_the_right_one_is_elsewhere(demo, rebuilt, tmp_path):
    place(rebuilt, tmp_path / RECORDED_AS[1:])
    profile = demo.profile(find=["--symfs", tmp_path])
    assert profile.image()["status"] == WRONG and profile.all("function") == []
    assert demo.profile(find=["--symfs", tmp_path, "--symfs", demo.symfs]).image()["status"] == VERIFIED


@pytest.mark.parametrize("has_id, status", [(True, VERIFIED), (False, MISSING)])
def test_file_of_this_machine_needs_a_build_id(demo, tmp_path, has_id, status):
    local = Demo(demo.program, name=f"local{has_id}", change=lambda m: m._replace(
        path=str(demo.program), build_id=m.build_id if has_id else b""))
    assert local.profile(find=["--symfs", tmp_path]).image(str(demo.program))["status"] == status


def test_supplied_file_without_a_recorded_id_is_unverified(demo):
    profile = Demo(demo.program, name="no-id", change=lambda m: m._replace(build_id=b"")).profile()
    assert profile.image()["status"] == UNVERIFIED
    assert profile.total() == demo.profile().total()


def test_recorded_path_cannot_climb_out_of_symfs(demo, tmp_path):
    place(demo.program, tmp_path / "outside")
    (tmp_path / "root").mkdir()
    climber = Demo(demo.program, name="climb",
                   change=lambda m: m._replace(path="/../outside", build_id=b""))
    assert climber.profile(find=["--symfs", tmp_path / "root"]).one("image")["status"] == MISSING


def test_short_build_id_padded_with_zeros(tmp_path):
    program = build(tmp_path, flags=["-O2", "-static", "-Wl,--build-id=md5"])
    padded = Demo(program, change=lambda m: m._replace(build_id=m.build_id.ljust(20, b"\0")))
    place(program, tmp_path / "cache" / spell(".build-id/{split}/elf", padded))
    assert padded.profile(find=["--buildid-dir", tmp_path / "cache"]).image()["status"] == VERIFIED


@pytest.mark.parametrize("name", ["run.data.tar.bz2", "perf.data.tar.bz2", "named"])
def test_archive(demo, rebuilt, tmp_path, name):
    data = place(demo.data, tmp_path / "run.data")
    archive = write_archive(tmp_path / name, {
        f"opt/demo/demo/{build_id(rebuilt)}/elf": rebuilt.read_bytes(),
        spell("opt/demo/demo/{id}/probes", demo): b"",
        spell("opt/demo/demo/{id}/elf", demo): demo.program.read_bytes()})
    profile = Profile(symbolized(data, ["--archive", archive] if name == "named" else []))
    assert profile.total() == demo.profile().total()
    assert sorted(tmp_path.iterdir()) == sorted([data, archive])


@pytest.mark.parametrize("damage", ["cut", "bomb"])
def test_bad_archive_is_named(demo, tmp_path, damage):
    first = bytes(80 << 20) if damage == "bomb" else b"x"
    archive = write_archive(tmp_path / "bad.tar.bz2", {
        "first/abcdef/elf": first, spell("demo/{id}/elf", demo): demo.program.read_bytes()})
    if damage == "cut":
        archive.write_bytes(archive.read_bytes()[:100_000])
    profile = demo.profile(find=["--archive", archive])
    assert profile.image()["status"] == MISSING
    assert any(str(archive) in problem["message"] for problem in profile.all("problem"))


def split_debug(program, root, where):
    debug = root / where
    debug.parent.mkdir(parents=True, exist_ok=True)
    binutils("objcopy", "--only-keep-debug", program, debug)
    binutils("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}",
             place(program, root / RECORDED_AS[1:]))
    return debug


@pytest.mark.parametrize("where", [
    "opt/demo/other.dbg", "opt/demo/.debug/other.dbg", "usr/lib/debug/opt/demo/other.dbg",
    "usr/lib/debug/.build-id/{split}.debug", ".debug/.build-id/{split}/debug"])
def test_separate_debug_file(demo, tmp_path, where):
    debug = split_debug(demo.program, tmp_path, spell(where, demo))
    profile, whole = demo.profile(find=["--symfs", tmp_path]), demo.profile()
    assert profile.image()["detail"] == LINES
    assert profile.all("function") == whole.all("function")
    assert profile.all("line") == whole.all("line")
    debug.unlink()
    assert demo.profile(find=["--symfs", tmp_path]).image()["detail"] == ADDRESSES


def test_debug_link_without_build_id_is_checked_by_its_crc(tmp_path):
    demo = Demo(build(tmp_path, flags=["-O2", "-g", "-static", "-Wl,--build-id=none"]))
    debug = split_debug(demo.program, demo.symfs, "opt/demo/demo.debug")
    assert demo.profile().image()["detail"] == LINES
    debug.write_bytes(debug.read_bytes() + b"\0")
    assert demo.profile().image()["detail"] == ADDRESSES


def test_debug_file_of_another_build_is_not_used(demo, rebuilt, tmp_path):
    binutils("objcopy", "--strip-debug", place(demo.program, tmp_path / RECORDED_AS[1:]))
    place(rebuilt, tmp_path / spell("usr/lib/debug/.build-id/{split}.debug", demo))
    assert demo.profile(find=["--symfs", tmp_path]).image()["detail"] == SYMBOLS


def test_debug_file_is_not_taken_for_the_code(demo, tmp_path):
    binutils("objcopy", "--only-keep-debug", place(demo.program, tmp_path / RECORDED_AS[1:]))
    assert demo.profile(find=["--symfs", tmp_path]).image()["status"] == MISSING


def test_image_lost_between_the_stages_is_a_problem(demo, tmp_path):
    stream = decoded(demo.data, ["--symfs", demo.symfs])
    profile = Profile(stage("symbolize", stream, "--symfs", tmp_path))
    assert profile.one("problem", kind="missing-image")["severity"] == 0
    assert profile.all("function") == []


def test_damaged_images_never_stop_the_stage(tmp_path):
    """The folder's name stays out of the image, so that each run damages the same bytes."""
    demo = Demo(build(tmp_path, DEMO, ["-O2", "-g", f"-ffile-prefix-map={tmp_path}=/build"]))
    stream, whole = decoded(demo.data, ["--symfs", demo.symfs]), demo.program.read_bytes()
    shutil.rmtree(demo.symfs / "lib")
    noticed = 0
    for seed in range(60):
        chance, damaged = random.Random(seed), bytearray(whole)
        places = [at for at, byte in enumerate(whole) if byte]
        for at in chance.sample(places, 12):
            damaged[at] = chance.choice([0, 0x7f, 0xff, chance.randrange(256)])
        demo.installed.write_bytes(damaged)
        output = stage("symbolize", stream, "--symfs", demo.symfs)
        noticed += any(problem["kind"] == "damaged-debug-info" for problem in Profile(stage("aggregate", output)).all("problem"))
    assert noticed


def test_a_damaged_header_of_range_lists_does_not_end_libdwarf(tmp_path):
    demo = Demo(build(tmp_path, DEMO, ["-O2", "-g"]))
    stream, whole = decoded(demo.data, ["--symfs", demo.symfs]), demo.program.read_bytes()
    shutil.rmtree(demo.symfs / "lib")
    start = int(binutils("readelf", "-SW", demo.program).split(".debug_rnglists")[1].split()[2], 16)
    sound = stage("symbolize", stream, "--symfs", demo.symfs)
    for at in range(start, start + 12):
        demo.installed.write_bytes(whole[:at] + b"\xff" + whole[at + 1:])
        output = stage("symbolize", stream, "--symfs", demo.symfs, "--libdwarf")
        assert "damaged-debug-info" in Profile(output).problems(), at - start
        assert stage("symbolize", stream, "--symfs", demo.symfs) == sound  # it has no use for the header


def test_an_archive_is_unpacked_once_for_all_recordings(demo, tmp_path):
    archive = write_archive(tmp_path / "all.tar.bz2", {
        spell("opt/demo/demo/{id}/elf", demo): demo.program.read_bytes()})
    extracted = stage("extract", b"", demo.data)

    def cost(count):
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        stream = stage("symbolize", stage("decode", extracted * count, "--archive", archive), "--archive", archive)
        return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before, stream

    (one, _), (many, stream) = cost(1), cost(60)
    assert Profile(stream).image()["status"] == VERIFIED
    assert many < 15 * one


@pytest.mark.skipif(IS_SANITIZED, reason="the sanitizer needs more address space")
def test_many_recordings_do_not_each_keep_a_map(demo, tmp_path):
    """With no debug file, the search goes on through the places of every recording."""
    installed = place(demo.program, tmp_path / RECORDED_AS[1:])
    binutils("strip", installed)
    os.truncate(installed, 50 << 20)
    done = run(["prlimit", f"--as={2 << 30}", BIN / "tracemill-symbolize", "--symfs", tmp_path, "--jobs", "1"],
               stdin=decoded(demo.data, ["--symfs", tmp_path]) * 100, text=False)
    once = demo.profile(find=["--symfs", tmp_path])
    assert Profile(done.stdout).total()["instructions_hit"] == once.total()["instructions_hit"] > 0
