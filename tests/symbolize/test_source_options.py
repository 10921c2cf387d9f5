"""--source-root and --no-source."""
import shutil

import pytest

from programs import DEMO, Demo, build
from support import folder_bytes, report, tracemill

BUILT_IN = "obj-aarch64/src/common/src/common"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return Demo(build(tmp_path_factory.mktemp("demo"), flags=["-O2", "-g", "-static"]))


@pytest.fixture(scope="module")
def reproducible(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reproducible")
    return Demo(build(folder, flags=["-O2", "-g", "-static", f"-ffile-prefix-map={folder}/src=./{BUILT_IN}"]))


def files_read(profile):
    return {source["file"] for source in profile.all("source")}


def test_the_longest_tail_is_taken(demo, reproducible, tmp_path):
    tree = shutil.copytree(demo.program.parent / "src", tmp_path / "src/common")
    (tmp_path / "demo.c").write_text(DEMO["demo.c"])
    profile = reproducible.profile("--source-root", tmp_path)
    assert files_read(profile) == {str(tree / name) for name in DEMO}
    assert "missing-source" in reproducible.profile().problems() - profile.problems()
    assert profile.line_counts() == demo.profile().line_counts()


def test_nothing_is_read_from_elsewhere(demo, tmp_path):
    built = demo.program.parent / "src"
    assert any(file.endswith("/stdlib.h") for file in files_read(demo.profile()))
    shutil.copy(built / "demo.c", tmp_path)
    (tmp_path / "shape.h").symlink_to(built / "shape.h")
    (tmp_path / "stdlib.h").write_text("/* the project's own */\n" * 2000)
    profile = demo.profile("--source-root", tmp_path)
    assert files_read(profile) == {str(tmp_path / "demo.c")}
    assert "missing-source" in profile.problems()


def test_several_roots(demo, tmp_path):
    built = demo.program.parent / "src"
    shutil.copy(built / "demo.c", tmp_path)
    profile = demo.profile("--source-root", tmp_path, "--source-root", built / "lib")
    assert files_read(profile) == {str(tmp_path / "demo.c"), str(built / "lib/spare.c")}


@pytest.mark.parametrize("count, folders", [(2, ["app", "lib/0", "lib/1"]), (9, ["app", "lib"])])
def test_the_report_names_the_folders(tmp_path, count, folders):
    sources = {f"lib/{n}/part.c": f"int part{n}(void) {{ return {n}; }}\n" for n in range(count)}
    sources |= {"app/main.c": "int main(void) { return 0; }\n", "app/more/more.c": "void more(void) {}\n"}
    demo = Demo(build(tmp_path, sources, flags=["-O2", "-g", "-static"]))
    summary = report(tmp_path / "out", demo.data, "--symfs", demo.symfs)
    assert summary["source_text"] == {"files": count + 2, "folders": [f"{tmp_path}/src/{name}" for name in folders]}
    assert f"<code>{tmp_path}/src/app</code>" in (tmp_path / "out/index.html").read_text()


def holds_text(folder):
    """The name is in the source alone: the line table has no variables."""
    dumped = tracemill("dump", folder / "profile.tmr").stdout
    return b"rounds" in b"".join(folder_bytes(folder).values()), '"type":"source"' in dumped.replace(" ", "")


def test_no_source_keeps_the_figures(demo, tmp_path):
    find = [demo.data, "--symfs", demo.symfs]
    whole, bare = report(tmp_path / "whole", *find), report(tmp_path / "bare", *find, "--no-source")
    again = report(tmp_path / "again", tmp_path / "whole/profile.tmr", "--no-source")
    assert holds_text(tmp_path / "whole") == (True, True)
    assert holds_text(tmp_path / "bare") == holds_text(tmp_path / "again") == (False, False)
    assert whole["coverage"] == bare["coverage"] == again["coverage"]
    assert whole["problems"] == bare["problems"] and whole["findings"] == bare["findings"]
    assert "source_text" not in bare and b"not found" not in b"".join(folder_bytes(tmp_path / "bare").values())
    later = report(tmp_path / "later", tmp_path / "bare/profile.tmr")
    assert later["coverage"]["instructions"] == whole["coverage"]["instructions"] and later["coverage"]["lines"]["hit"]
    assert "rounds" in tracemill("disasm", *find).stdout
    assert "rounds" not in tracemill("disasm", *find, "--no-source").stdout
