"""What the whole-run tests share: paths, and ways to run the tools."""
import csv
import io
import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / os.environ.get("TRACEMILL_BUILD", "build")
BIN = BUILD / "bin"
VARIANT = BUILD / "variant/bin/tracemill-report"
RECORDINGS = ROOT.parent / "shared" / "recordings"
LEDGER = RECORDINGS / "ledger"
SAMPLE = ROOT / "samples" / "wordfreq"
IS_SANITIZED = "TRACEMILL_SANITIZED" in os.environ
ENGINES = ["fast", "opencsd"]

needs_shared = pytest.mark.skipif(
    not RECORDINGS.is_dir(), reason="the public recordings in ../shared are absent")


def run(command, expect=0, stdin=None, env=None, text=True):
    """Runs a command; `stdin` is bytes or an open file. Fails unless it exits with `expect`."""
    source = {"input": stdin} if isinstance(stdin, bytes) else {"stdin": stdin or subprocess.DEVNULL}
    done = subprocess.run([str(word) for word in command], capture_output=True, timeout=300,
                          env={**os.environ, **(env or {})}, check=False, **source)
    done.stderr = done.stderr.decode(errors="replace")
    if text:
        done.stdout = done.stdout.decode(errors="replace")
    assert expect is None or done.returncode == expect, f"exit {done.returncode}: {done.stderr}"
    return done


def tracemill(*args, **how):
    return run([BIN / "tracemill", *args], **how)


def export(format_name, *args, **how):
    return list(csv.DictReader(io.StringIO(tracemill("export", format_name, *args, **how).stdout)))


def report(out_dir, *args, **how):
    tracemill("report", *args, "-o", out_dir, **how)
    return json.loads((Path(out_dir) / "summary.json").read_text())


def read_csv(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def problem_kinds(summary):
    return {problem["kind"] for problem in summary["problems"]}


def folder_bytes(folder):
    return {str(path.relative_to(folder)): path.read_bytes()
            for path in Path(folder).rglob("*") if path.is_file()}
