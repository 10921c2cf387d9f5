"""Each option is used, or the user is told why not: for every command and kind of input."""
import re
import subprocess

import pytest

from support import BIN, SAMPLE, export, report, run, tracemill

ETM, SPE, SYMFS = SAMPLE / "etm.data", SAMPLE / "spe.data", ("--symfs", SAMPLE / "symfs")
HELP = tracemill("--help").stdout
FORMATS = re.search(r"FORMAT is one of: (.*)\.", HELP)[1].split(", ")
COMMANDS = [name for name in re.findall(r"^  ([a-z]+) [A-Z]", HELP, re.M) if name != "export"] + FORMATS
OPTIONS = dict(re.findall(r"^  --([a-z-]+) ([A-Z]\S*)?", HELP, re.M))

# What the manual says each option is for.
EVERY = set(COMMANDS)
CHAINS = EVERY - {"dump"}
DECODING = CHAINS - {"info"}
NAMING = CHAINS - {"instructions", "branches", "flow", "info", "pack"}
COVERING = {"report", "lcov", "cobertura", "lines", "query", "annotate", "select"}
FEEDBACK = {"autofdo", "profgen", "bolt"}
USERS = {
    "output quiet no-cache": EVERY,
    "run symfs buildid-dir archive vmlinux kallsyms load no-source jobs strict": CHAINS,
    "source-map source-root cache-dir cache-size libdwarf": NAMING,
    "pid tid cpu comm time engine no-checks shard": DECODING,
    "include exclude": COVERING | FEEDBACK,
    "cover exception-branches": COVERING,
    "calls": {"report", "folded", "pprof", "perfetto", "calls", "query", "annotate"},
    "event": {"folded", "pprof", "query", "annotate"} | FEEDBACK,
    "no-inline": {"folded", "pprof"},
    "image": FEEDBACK | {"query"},
    "function": {"report", "disasm", "calls", "annotate", "query"},
    "file": {"annotate", "query"},
    "limit": {"disasm", "calls", "query"},
    "last": {"disasm", "calls", "flow", "perfetto"},
    "by where sort format": {"query"},
    "color": {"annotate", "disasm"},
    "explain minimal": {"select"},
    "per-run": {"lcov"},
    "diff": {"report", "select"},
    "templates": {"report", "cobertura"},
    "baseline repeats": {"report", "query"},
    "max-size max-files history label gates fail-under-lines": {"report"},
}
USERS = {name: users for names, users in USERS.items() for name in names.split()}
VALUES = {"DIR": SAMPLE, "FILE": ETM, "FILE@ADDRESS": f"{ETM}@1000", "START,END": "0,1", "K/N": "1/2",
          "NAME=DATA": f"a={ETM}", "FROM=TO": "a=b", "KEY=GLOB": "file=*"}
CHOICES = {"engine": "fast", "format": "csv", "color": "never"}


def given(name):
    kind = OPTIONS[name]
    return f"--{name}={CHOICES.get(name) or VALUES.get(kind, 1)}" if kind else f"--{name}"


def test_every_option_is_accounted_for():
    assert set(OPTIONS) - {"help", "version"} == set(USERS)


@pytest.mark.parametrize("command", COMMANDS)
def test_an_option_that_a_command_does_not_use_is_named(command, tmp_path):
    """The driver alone answers this, so it gets no stages to start."""
    (tmp_path / "tracemill").write_bytes((BIN / "tracemill").read_bytes())
    (tmp_path / "tracemill").chmod(0o755)
    words = [tmp_path / "tracemill", *(["export"] if command in FORMATS else []), command, tmp_path / "absent"]
    for name, users in USERS.items():
        said = run([*words, given(name)], expect=None).stderr
        assert (f"--{name} " in said) == (command not in users), name


@pytest.fixture(name="stored", scope="module")
def stored_profile(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    report(folder, ETM, *SYMFS)
    return folder / "profile.tmr"


@pytest.mark.parametrize("name", "pid tid cpu comm time calls shard no-checks".split())
@pytest.mark.parametrize("beside", [[], [ETM]], ids=["alone", "beside a recording"])
def test_a_stored_profile_refuses_what_it_is_too_late_for(stored, name, beside, tmp_path):
    said = tracemill("report", *beside, stored, given(name), "-o", tmp_path / "out", expect=2).stderr
    assert f"--{name}" in said and "stored profile" in said and said.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_a_stored_profile_takes_the_options_that_it_was_made_with(tmp_path):
    choice = "--cpu", "0-64", "--calls"
    first = report(tmp_path / "first", ETM, *SYMFS, *choice)
    assert report(tmp_path / "again", tmp_path / "first", *choice)["trace"] == first["trace"]


def test_files_that_a_stored_profile_does_not_need_are_named(stored):
    idle = [given(name) for name in "symfs vmlinux kallsyms source-map source-root engine".split()]
    said = tracemill("export", "lcov", stored, *idle).stderr
    assert [option for option in idle if f"{option} is not used" in said] == idle
    assert "is not used" not in tracemill("export", "lcov", stored, ETM, *SYMFS).stderr


@pytest.mark.parametrize("command", [["report"], ["query", "--by=function"]])
def test_options_for_trace_are_named_where_there_is_none(command, tmp_path):
    idle = ["--calls", "--no-checks", "--engine=fast", "--exception-branches", f"--cover={SYMFS[1]}/opt/wordfreq/wordfreq"]
    for inputs, named in ([SPE], idle), ([SPE, ETM], []):
        said = tracemill(*command, *inputs, *SYMFS, *idle, "-o", tmp_path / "out").stderr
        assert [option for option in idle if f"{option} is not used" in said] == named


def test_a_source_map_that_applies_to_no_file_is_named(tmp_path):
    for _ in "cold", "cached":
        said = tracemill("export", "lcov", ETM, *SYMFS, "--source-map=/build/wordfreq=/a", "--source-map=/biuld=/b",
                         "--cache-dir", tmp_path).stderr
        assert re.findall(r"--source-map=(\S+) is not used", said) == ["/biuld=/b"]


def test_globs_on_a_report_of_samples_alone_are_named(tmp_path):
    for inputs, is_named in ([SPE], True), ([SPE, ETM], False):
        said = tracemill("report", *inputs, *SYMFS, "--include=table.c", "-o", tmp_path).stderr
        assert ("--include and --exclude" in said) == is_named


def test_a_value_that_is_replaced_is_named():
    said = tracemill("export", "branches", ETM, *SYMFS, "--engine", "opencsd", "--engine", "fast").stderr
    assert "--engine=opencsd is not used" in said


@pytest.mark.parametrize("first", [True, False])
def test_a_listing_drops_no_stored_profile(stored, first):
    inputs = (stored, ETM) if first else (ETM, stored)
    assert "stored profile" in tracemill("export", "flow", *inputs, *SYMFS, expect=1).stderr


@pytest.mark.parametrize("name, data, needed", [("spe", ETM, "arm_spe"), ("flow", SPE, "cs_etm")])
def test_a_listing_says_what_it_needs(name, data, needed):
    assert needed in tracemill("export", name, data, *SYMFS, expect=1).stderr


def test_a_closed_standard_input_does_no_harm():
    done = run(["sh", "-c", '"$@" <&-', "sh", BIN / "tracemill", "export", "branches", ETM, *SYMFS])
    assert done.stdout.count("\n") == len(export("branches", ETM, *SYMFS)) + 1 > 1


@pytest.mark.parametrize("command", [["tracemill", "export", "lcov", ETM, *SYMFS], ["tracemill", "info", ETM],
                                     ["tracemill-decode", "--help"], ["tracemill-extract", ETM],
                                     ["tracemill", "report", ETM, *SYMFS]])
def test_output_to_a_full_device_fails(command, tmp_path):
    with open("/dev/full", "wb") as full:
        done = subprocess.run([BIN / command[0], *command[1:]], stdout=full, stderr=subprocess.PIPE,
                              cwd=tmp_path, check=False)
    assert done.returncode == 1 and b"No space" in done.stderr
