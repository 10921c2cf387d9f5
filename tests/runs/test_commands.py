"""The command line, `make report`, and input that is unusable or only partly readable."""
import gzip
import os
import pty
import shutil
import signal
import struct
import subprocess
import time

import pytest

from support import BIN, BUILD, ROOT, SAMPLE, export, folder_bytes, problem_kinds, report, run, tracemill
from synth import Etm, Event, Recording
from synth.perf_file import pack_record, words

ETM = SAMPLE / "etm.data"
SYMFS = "--symfs", SAMPLE / "symfs"
STAGES = ["extract", "decode", "symbolize", "aggregate", "report"]


def without_events():
    recording = Recording()
    recording.add_event(Event("cycles", type=0, config=0))
    return recording.to_bytes()


def foreign_trace():
    recording = Recording()
    recording.add_tool_record(70, words(1, 8))
    return recording.to_bytes()


@pytest.mark.parametrize("content, cause", [
    (b"", "empty"), (b"plain text\n", "not a perf.data"), (b"\x7fELF" + bytes(60), "an ELF file"),
    (gzip.compress(ETM.read_bytes())[:3000], "cannot be unpacked"), (b"2ELIFREP" + bytes(96), "big-endian"),
    (ETM.read_bytes()[:50], "cut short"), (without_events(), "cycles"),
    (Recording(etm=Etm()).to_bytes(), "holds no trace"), (foreign_trace(), "neither CoreSight nor SPE"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_unusable_input_names_the_cause_and_leaves_the_report(content, cause, tmp_path):
    report(tmp_path / "out", ETM, *SYMFS)
    before = folder_bytes(tmp_path / "out")
    (tmp_path / "bad.data").write_bytes(content)
    message = tracemill("report", tmp_path / "bad.data", "-o", tmp_path / "out", expect=1).stderr
    assert "bad.data" in message and cause in message and message.count("\n") == 1
    assert folder_bytes(tmp_path / "out") == before


@pytest.mark.parametrize("arguments, named", [
    (["summon"], "summon"), (["report"], "no input"), (["export", "pdf", ETM], "pdf"),
    (["report", ETM, "--fast"], "--fast"), (["report", ETM, "--jobs", "0"], "--jobs"),
    (["report", ETM, "--symfs", "/absent"], "/absent"), (["report", ETM, "--shard", "3/2"], "K/N"),
    (["report", ETM, "--load", ETM], "FILE@ADDRESS"), (["report", ETM, "--time", "5"], "START,END"),
])
def test_wrong_usage_exits_with_2(arguments, named):
    assert named in tracemill(*arguments, expect=2).stderr


def test_a_recording_whose_recorder_died_is_salvaged(tmp_path):
    content = bytearray(ETM.read_bytes())
    start, size = struct.unpack_from("<QQ", content, 40)
    content[48:56], content[72:104] = bytes(8), bytes(32)
    (tmp_path / "died.data").write_bytes(content[:start + size])
    assert export("instructions", tmp_path / "died.data", *SYMFS) == export("instructions", ETM, *SYMFS)
    assert "truncated-file" in problem_kinds(report(tmp_path / "out", tmp_path / "died.data", *SYMFS))


def test_unknown_records_and_features_are_skipped(tmp_path):
    content = bytearray(ETM.read_bytes())
    start, size = struct.unpack_from("<QQ", content, 40)
    unknown = pack_record(60, bytes(40)) + pack_record(200, bytes(8))
    features = int.from_bytes(content[72:104], "little")
    table = [struct.unpack_from("<QQ", content, start + size + 16 * index)
             for index in range(features.bit_count())]
    content[48:56], content[72:104] = words(size + len(unknown)), (features | 1 << 90).to_bytes(32, "little")
    content[start + size:start + size + 16 * len(table)] = b"".join(
        words(at + len(unknown) + 16, length) for at, length in table) + words(0, 8)
    content[start:start] = unknown
    (tmp_path / "new.data").write_bytes(content)
    assert export("instructions", tmp_path / "new.data", *SYMFS, "--strict") == export("instructions", ETM, *SYMFS)


def test_a_small_file_that_unpacks_hugely_is_refused(tmp_path):
    recording = Recording()
    packed = run(["zstd", "-c"], stdin=pack_record(200, bytes(60_000)) * 4000, text=False).stdout
    recording.file.records.append(pack_record(81, packed))
    assert "1000 times its size" in tracemill("info", recording.write(tmp_path / "bomb.data"), expect=1).stderr


@pytest.mark.parametrize("change", [lambda stream: stream[:-1], lambda stream: stream[:len(stream) // 2],
                                    lambda stream: stream[:900] + bytes([stream[900] ^ 1]) + stream[901:]])
def test_a_cut_or_damaged_stream_is_an_error(change, tmp_path):
    report(tmp_path, ETM, *SYMFS)
    (tmp_path / "bad.tmr").write_bytes(change((tmp_path / "profile.tmr").read_bytes()))
    assert "bad.tmr" in tracemill("export", "lcov", tmp_path / "bad.tmr", expect=1).stderr


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_that_dies_fails_the_command(stage, tmp_path):
    shutil.copytree(BIN, tmp_path / "bin")
    (tmp_path / "share").symlink_to(BUILD / "share")
    (tmp_path / f"bin/tracemill-{stage}").write_text("#!/bin/sh\nkill -SEGV $$\n")
    done = run([tmp_path / "bin/tracemill", "report", ETM, *SYMFS, "-o", tmp_path / "out"], expect=1)
    assert "standard input" not in done.stderr
    assert f"tracemill-{stage} died" in done.stderr and not (tmp_path / "out/index.html").exists()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_killed_command_leaves_no_process_and_no_file(how, tmp_path):
    def heed_interrupts():  # a shell's background jobs ignore them
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    def is_running(pid):
        try:
            return open(f"/proc/{pid}/stat").read().rsplit(") ", 1)[1][0] != "Z"
        except OSError:
            return False

    with subprocess.Popen([BIN / "tracemill", "report", "-", "-o", tmp_path / "out"], stdin=subprocess.PIPE,
                          stderr=subprocess.DEVNULL, env={**os.environ, "TMPDIR": str(tmp_path)},
                          preexec_fn=heed_interrupts) as driver:
        driver.stdin.write(ETM.read_bytes())
        driver.stdin.flush()
        while len(stages := open(f"/proc/{driver.pid}/task/{driver.pid}/children").read().split()) < len(STAGES):
            time.sleep(0.01)
        driver.send_signal(how)
        driver.wait(timeout=60)
        for _ in range(1000):
            if not any(map(is_running, stages)):
                break
            time.sleep(0.01)
        assert not any(map(is_running, stages))
    assert not list(tmp_path.iterdir())


def test_progress_shows_on_a_terminal_only(tmp_path):
    def slow_run(errors):
        with subprocess.Popen([BIN / "tracemill", "report", "-", *SYMFS, "-o", tmp_path], stderr=errors,
                              stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as driver:
            driver.stdin.write(ETM.read_bytes())
            time.sleep(2)  # a quick run shows nothing
            return driver.communicate()[1]

    terminal, device = pty.openpty()
    slow_run(device)
    os.write(device, b"end")
    assert b"Decoding: 100%" in os.read(terminal, 4096)
    os.close(terminal)
    os.close(device)
    assert b"Decoding" not in slow_run(subprocess.PIPE)


def make(*variables, **how):
    return run(["make", "-s", "-C", ROOT, "-o", "all", "report", f"BUILD={BUILD}", *variables], **how)


def test_make_report_takes_paths_with_spaces_and_quotes(tmp_path):
    odd = tmp_path / "night's \"run\" `1` $HOME"
    shutil.copytree(SAMPLE, odd)
    make(f"DATA={odd}/etm.data", f"SYMFS={odd}/symfs", f"SOURCE_MAP=/build/wordfreq={odd}/src",
         f"OUT={odd}/o u t", "FLAGS=--strict --exclude '*no such*'")
    assert "find_slot" in (odd / "o u t/coverage.info").read_text()


def test_make_report_with_no_data_uses_the_sample(tmp_path):
    assert "synthesized" in make(f"OUT={tmp_path}").stderr
    assert (tmp_path / "index.html").exists()

@pytest.mark.parametrize("command", [["export", "lcov"], ["info"], ["disasm"], ["report"]])
def test_an_output_never_replaces_an_input(tmp_path, command):
    data = shutil.copyfile(ETM, tmp_path / "perf.data")
    (tmp_path / "link").symlink_to(data)
    assert "is an input too" in tracemill(*command, data, *SYMFS, "-o", tmp_path / "link", expect=2).stderr
    assert "is an input too" in tracemill(*command, ETM, "--kallsyms", data, "-o", data, expect=2).stderr
    assert data.read_bytes() == ETM.read_bytes()


@pytest.mark.parametrize("command", [["export", "lcov"], ["info"], ["disasm"]])
def test_nor_one_that_no_argument_names(tmp_path, command):
    (tmp_path / "night").mkdir()
    data = shutil.copyfile(ETM, tmp_path / "night/test.data")
    symfs = shutil.copytree(SYMFS[1], tmp_path / "symfs")
    before = folder_bytes(tmp_path)
    for given, output in (data.parent, data), ("-", data), (data, symfs / "opt/wordfreq/wordfreq"):
        with open(data, "rb") as source:
            assert "would be lost" in tracemill(*command, given, "--symfs", symfs, "-o", output, stdin=source, expect=2).stderr
    assert folder_bytes(tmp_path) == before


def test_a_private_output_stays_private(tmp_path):
    (tmp_path / "out").touch(0o600)
    tracemill("export", "lcov", ETM, *SYMFS, "-o", tmp_path / "out")
    assert (tmp_path / "out").stat().st_mode & 0o777 == 0o600 and (tmp_path / "out").read_text()


def test_help_to_a_full_device_fails():
    assert "cannot write" in run(["sh", "-c", '"$0" --help >/dev/full', BIN / "tracemill"], expect=1).stderr


@pytest.mark.parametrize("typed, clean", [(["--include", "./main.c"], ["--include", "main.c"]),
                                          (["--include", "wordfreq/"], ["--include", "wordfreq/*"]),
                                          (["--comm", "x, wordfreq"], ["--comm", "wordfreq"])])
def test_choices_work_as_people_type_them(typed, clean):
    assert export("lines", ETM, *SYMFS, *typed) == export("lines", ETM, *SYMFS, *clean) != []
