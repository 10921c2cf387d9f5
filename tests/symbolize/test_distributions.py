"""Debug information as distributions ship it: MiniDebugInfo, kernel packages and debuginfod."""
import lzma
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest

from programs import DEMO, LINES, MISSING, SYMBOLS, Demo, Profile, binutils, build, build_id, symbolized, symbols
from support import run
from synth import Block, Branch, Context, Etm, Mapping, Mode, Recording
from synth.elf import PAGE


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return Demo(build(tmp_path_factory.mktemp("demo"), flags=["-O2", "-g", "-static"]))


def place(content, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(content)
    return target


def objcopy(source, folder, *options):
    binutils("objcopy", *options, source, folder / "copy")
    content = (folder / "copy").read_bytes()
    (folder / "copy").unlink()
    return content


@pytest.mark.parametrize("kept", [None, 200], ids=["whole", "cut"])
def test_mini_debug_info(demo, tmp_path, kept):
    mini = place(objcopy(demo.program, tmp_path, "--only-keep-debug"), tmp_path / "mini")
    packed = place(lzma.compress(objcopy(mini, tmp_path, "--strip-debug"), preset=0)[:kept], tmp_path / "mini.xz")
    place(objcopy(demo.program, tmp_path, "--strip-all", f"--add-section=.gnu_debugdata={packed}"), tmp_path / "root/demo")
    profile = demo.profile(find=["--symfs", tmp_path / "root"])
    found = [function["address"] for function in profile.own("function", name="odd")]
    assert found == ([] if kept else [symbols(demo.program)["odd"][0]])
    assert (profile.image()["detail"] == SYMBOLS) == (not kept)


KERNEL_ID, TEXT, BASE = -1, 0xFFFF_8000_0800_0000, 0xFFFF_8000_0100_0000
KERNEL_SOURCE = """\
int _text(int x) {
    return x + 1;
}
__attribute__((section(".text.other"))) int twice(int x) {
    return 2 * x;
}
"""
TWICE = 8  # each function is one instruction and a return


def compile_kernel_code(folder, name, *flags):
    source = place(KERNEL_SOURCE.encode(), folder / "kernel.c")
    run(["aarch64-linux-gnu-gcc", "-Os", "-g", "-fno-pic", "-nostdlib", "-Wl,--build-id", *flags, source, "-o", folder / name])
    return folder / name


def lines_that_ran(folder, mapping, root):
    recording = Recording(mode=Mode.SYSTEM_WIDE, etm=Etm(), build_ids_in_maps=True)
    recording.comm(7, "worker")
    recording.mmap(KERNEL_ID, mapping)
    recording.trace([Context(7, level=1), Block(mapping.start + TWICE, mapping.start + TWICE + 8, Branch.RETURN)])
    profile = Profile(symbolized(recording.write(folder / "perf.data"), ["--symfs", root]), options=["--include", "*"])
    return {line for (_, line), count in profile.line_counts().items() if count}


@pytest.mark.parametrize("where", ["boot/vmlinux-{}", "lib/modules/{}/vmlinux"], ids=["debian", "fedora"])
@pytest.mark.parametrize("stripped_too", [False, True])
def test_vmlinux_of_a_debug_package(tmp_path, where, stripped_too):
    flags = ["-static", f"-Wl,-Ttext={TEXT:#x},-e,_text"]
    right = compile_kernel_code(tmp_path, "right", *flags)
    other = compile_kernel_code(tmp_path, "other", *flags, "-O0")
    root = tmp_path / "root"
    for release, file in ("6.1.0-1", other), ("6.1.0-2", right):
        place(file.read_bytes(), root / "usr/lib/debug" / where.format(release))
    if stripped_too:
        place(objcopy(right, tmp_path, "--strip-debug"), root / "boot/vmlinux")
    mapping = Mapping("[kernel.kallsyms]_text", TEXT, PAGE, TEXT)
    assert 5 in lines_that_ran(tmp_path, mapping._replace(build_id=bytes.fromhex(build_id(right))), root)
    if not stripped_too:
        assert not lines_that_ran(tmp_path, mapping, root)
        (root / "usr/lib/debug" / where.format("6.1.0-1")).unlink()
        assert 5 in lines_that_ran(tmp_path, mapping, root)


@pytest.mark.parametrize("recorded, where, options, is_installed", [
    ("/lib", "lib/modules/6.1.0/demo.ko", [], False),
    ("/usr/lib", "lib/modules/6.1.0/demo.ko", ["--only-keep-debug"], True),
    ("/lib", "usr/lib/modules/6.1.0/demo.ko.debug", ["--only-keep-debug", "--compress-debug-sections"], True),
])
def test_module_of_a_debug_package(tmp_path, recorded, where, options, is_installed):
    module, root = compile_kernel_code(tmp_path, "demo.ko", "-r"), tmp_path / "root"
    path = f"{recorded}/modules/6.1.0/demo.ko.xz"
    if is_installed:
        place(lzma.compress(objcopy(module, tmp_path, "--strip-debug")), root / path[1:])
    place(objcopy(module, tmp_path, *options), root / "usr/lib/debug" / where)
    ran = lines_that_ran(tmp_path, Mapping(path, BASE, PAGE), root)
    assert 5 in ran and 2 not in ran


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Answers on loopback with its `files`, by debuginfod's web API, and notes what it is `asked`."""
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = unquote(self.path).replace("//", "/")
            self.server.asked.append(path)
            content = self.server.files.get(path, b"")
            self.send_response(200 if content else 404)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as own:
        own.files, own.asked = {}, []
        threading.Thread(target=own.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{own.server_port}")
        monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(tmp_path / "client"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield own
        own.shutdown()


def test_debuginfod_gives_all_that_is_missing(server, tmp_path):
    demo = Demo(build(tmp_path, flags=["-O2", "-g", "-static"]))
    expected, start = demo.profile("--source-root", tmp_path / "src"), f"/buildid/{build_id(demo.program)}"
    assert not server.asked
    server.files = {f"{start}/executable": objcopy(demo.program, tmp_path, "--strip-all"),
                    f"{start}/debuginfo": objcopy(demo.program, tmp_path, "--only-keep-debug"),
                    **{f"{start}/source{tmp_path}/src/{name}": text.encode() for name, text in DEMO.items()}}
    shutil.rmtree(tmp_path / "src")
    (tmp_path / "empty").mkdir()
    find = ["--symfs", tmp_path / "empty"]
    assert not demo.profile("--source-root", tmp_path / "empty", find=find).all("source")
    profile = demo.profile(find=find)
    assert profile.image()["detail"] == LINES and not profile.problems()
    assert profile.line_counts() == expected.line_counts()
    assert sorted(server.asked) == sorted(server.files)


def test_debuginfod_is_not_trusted(server, demo, tmp_path):
    other = build(tmp_path, flags=["-O1", "-static"])
    server.files = {f"/buildid/{build_id(demo.program)}/executable": other.read_bytes()}
    assert "wrong-image" in demo.profile(find=["--symfs", tmp_path / "src"]).problems()


def test_debuginfod_lacks_the_build(server, demo, tmp_path):
    assert demo.profile(find=["--symfs", tmp_path]).image()["status"] == MISSING
    assert server.asked == [f"/buildid/{build_id(demo.program)}/executable"]
