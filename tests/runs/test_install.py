"""make install, the Debian package, man pages and completion. All goes into temporary folders."""
import json
import os
import re
import shlex
import shutil

import pytest
from support import BIN, BUILD, ROOT, SAMPLE, folder_bytes, report, run

PROGRAMS = ["tracemill", *(f"tracemill-{stage}" for stage in
                           ("extract", "decode", "symbolize", "aggregate", "report"))]

pytestmark = pytest.mark.skipif("TRACEMILL_SANITIZED" in os.environ,
                                reason="a sanitizer build is not for installing")


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def make(*arguments, **how):
    """Uses the programs as they were built for the tests."""
    return run(["make", "-C", ROOT, "--old-file=all", f"BUILD={BUILD}", *arguments],
               env={"MAKEFLAGS": ""}, **how)


def sample_arguments(folder):
    return folder / "etm.data", "--symfs", folder / "symfs", "--source-map", f"/build/wordfreq={folder}/src"


def assert_reports_on_its_sample(program, prefix, folder):
    arguments = sample_arguments(prefix / "share/tracemill/samples/wordfreq")
    run([program, "report", *arguments, "-o", folder / "installed"])
    assert report(folder / "built", *arguments)["verdict"] == "complete"
    assert folder_bytes(folder / "installed") == folder_bytes(folder / "built")


def options_of(program):
    return re.findall(r"^  (--[a-z0-9-]+)", run([BIN / program, "--help"]).stdout, re.M)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install") / "a team's \"own\" tools"
    make("install", f"PREFIX={folder}")
    return folder


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("dpkg-dev is not installed")
    folder = tmp_path_factory.mktemp("deb")
    make("deb", f"DEB_DIR={folder}")
    [path] = folder.iterdir()
    return path


def test_it_works_through_a_link_into_a_prefix_with_spaces(prefix, tmp_path):
    (tmp_path / "link").symlink_to(prefix / "bin/tracemill")
    assert_reports_on_its_sample(tmp_path / "link", prefix, tmp_path)
    assert all(prefix in path.resolve().parents for path in prefix.rglob("*"))
    assert "--shards" in run([prefix / "share/tracemill/jobs/slurm.sh", "--help"]).stdout


def test_upgrade_and_uninstall_remove_only_what_was_installed(tmp_path):
    where = f"DESTDIR={tmp_path}/a stage", "PREFIX=/opt/x"
    root = tmp_path / "a stage/opt/x"
    make("install", *where)
    own = {"bin/tracemill-mine": b"mine", "share/tracemill/templates/mine.html": b"mine"}
    for name, content in {**own, "share/tracemill/old.html": b"of an earlier version"}.items():
        (root / name).write_bytes(content)
    with open(root / "share/tracemill/installed-files", "a") as file:
        file.write("share/tracemill/old.html\n")
    make("install", *where)
    assert (root / "bin/tracemill").exists() and not (root / "share/tracemill/old.html").exists()
    make("uninstall", *where)
    assert folder_bytes(root) == own and not any(path.is_symlink() for path in root.rglob("*"))
    assert "PREFIX" in make("uninstall", *where, expect=2).stderr


@needs("git")
@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_an_install_from_a_clone_outlives_the_checkout(tmp_path):
    clone, root = tmp_path / "a clone", tmp_path / "a prefix"
    run(["git", "clone", "--quiet", "--depth=1", ROOT.as_uri(), clone])
    run(["make", "-C", clone, "install", f"PREFIX={root}", "BUILD=build", "CFLAGS=-O0", "LDFLAGS="],
        env={"MAKEFLAGS": ""})
    shutil.rmtree(clone)
    arguments = sample_arguments(root / "share/tracemill/samples/wordfreq")
    run([root / "bin/tracemill", "report", *arguments, "-o", tmp_path / "out"])
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    expected = report(tmp_path / "built", *arguments)
    assert summary["verdict"] == "complete" and summary["trace"] == expected["trace"]
    assert "find_slot" in (tmp_path / "out/index.html").read_text()


def test_the_package_works_and_names_what_it_needs(package, tmp_path):
    run(["dpkg-deb", "-x", package, tmp_path / "root"])
    usr = tmp_path / "root/usr"
    assert_reports_on_its_sample(usr / "bin/tracemill", usr, tmp_path)
    assert {path.name for path in (usr / "share/man/man1").iterdir()} == {f"{name}.1.gz" for name in PROGRAMS}
    depends = run(["dpkg-deb", "-f", package, "Depends"]).stdout
    for name in "libc6", "libopencsd", "libdwarf", "libelf", "libcjson", "libarchive13", "gnuplot":
        assert name in depends
    assert "-dev" not in depends


@needs("lintian")
def test_lintian_finds_no_error(package):
    assert "E: " not in run(["lintian", "--fail-on", "error", package]).stdout


@pytest.mark.parametrize("program", PROGRAMS)
def test_version(prefix, program):
    assert re.fullmatch(rf"{program} \d+\.\d+\.\d+\n", run([prefix / "bin" / program, "--version"]).stdout)


def test_the_examples_in_the_help_run(prefix, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SAMPLE / "etm.data", "perf.data")
    shutil.copytree(SAMPLE / "symfs", "rootfs")
    shutil.copytree(SAMPLE / "src", "src/wordfreq")
    report("monday", "perf.data", "--symfs", "rootfs")
    report("tuesday", SAMPLE / "spe.data", "--symfs", "rootfs")
    for program in PROGRAMS:
        text = run([prefix / "bin" / program, "--help"]).stdout
        examples = text.partition("\nExamples:\n")[2].partition("\n\n")[0]
        assert program in examples
        run(["bash", "-eo", "pipefail", "-c", examples], env={"PATH": f"{prefix}/bin:{os.environ['PATH']}"})


@needs("groff")
@pytest.mark.parametrize("program", PROGRAMS)
def test_a_man_page_says_all_that_the_help_does(prefix, program):
    page = run(["groff", "-man", "-ww", "-Tascii", "-P-cbou", prefix / f"share/man/man1/{program}.1"])
    assert not page.stderr
    text = " ".join(page.stdout.lower().split())
    for line in run([BIN / program, "--help"]).stdout.lower().splitlines():
        assert " ".join(line.removeprefix("usage:").rstrip(":").split()) in text


def completions(prefix, *words):
    script = prefix / "share/bash-completion/completions" / words[0]
    return run(["bash", "-c", f"""source {shlex.quote(str(script))}
        COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
        read -r _ _ function _ < <(complete -p {words[0]})
        compopt() {{ echo "$2"; }}
        $function {shlex.join([words[0], words[-1], words[-2]])}
        echo "${{COMPREPLY[@]}}" """]).stdout.split()


@pytest.mark.parametrize("program", PROGRAMS)
def test_completion_offers_every_option(prefix, program):
    assert completions(prefix, program, "--") == options_of(program) != []


@pytest.mark.parametrize("words, expected", [
    (["tracemill", "d"], ["disasm", "dump"]),
    (["tracemill", "--symfs", "root", "--quiet", "rep"], ["report"]),
    (["tracemill", "--source-map", "a", "=", "b", "rep"], ["report"]),
    (["tracemill", "export", "lc"], ["lcov"]),
    (["tracemill", "export", "lcov", ""], ["default"]),
    (["tracemill", "report", "--symfs", ""], ["dirnames"]),
    (["tracemill", "report", "-o", ""], ["default"]),
    (["tracemill", "report", "--jobs", ""], []),
    (["tracemill", "report", "--engine", "=", "o"], ["opencsd"]),
    (["tracemill-report", "--export", "fol"], ["folded"])])
def test_completion_follows_the_command_line(prefix, words, expected):
    assert completions(prefix, *words) == expected


@pytest.mark.parametrize("setting, named", [
    ("CC=absent-compiler", "gcc"), ("LLVM_CONFIG=absent-config", "llvm-dev"),
    ("CPPFLAGS=-nostdinc", "libopencsd-dev")])
def test_make_report_names_a_missing_package(setting, named, tmp_path):
    done = run(["make", "-C", ROOT, "report", f"BUILD={tmp_path}/build", f"OUT={tmp_path}/out", setting],
               env={"MAKEFLAGS": ""}, expect=2)
    assert re.search(rf"Missing packages:.* {named}\b.*make setup", done.stderr)
    assert not list(tmp_path.iterdir())
