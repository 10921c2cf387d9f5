"""Streams that earlier releases stored still open, whole. Never make these files again.

They are of the synthesized sample: profile.tmr of etm.data and spe.data with --calls, and
extracted.tmr of the first 20,000 bytes of etm.data.
"""
import json
import re

from support import ROOT, SAMPLE, export, report, tracemill

STORED = ROOT / "tests/stored/v1"
# By perf, from the sample.
INSTRUCTIONS, SPE_SAMPLES = 1_009_092, 3942


def test_a_version_1_profile_gives_its_report(tmp_path):
    summary = report(tmp_path, STORED / "profile.tmr")
    assert (summary["trace"]["instructions"], summary["spe"]["samples"]) == (INSTRUCTIONS, SPE_SAMPLES)
    assert "FNDA:0,table_forget" in (tmp_path / "coverage.info").read_text()
    stacks = tracemill("export", "folded", STORED / "profile.tmr").stdout.splitlines()
    assert sum(int(line.split()[-1]) for line in stacks) == INSTRUCTIONS


def test_no_fact_of_a_version_1_profile_is_lost(tmp_path):
    schema = "".join(path.read_text() for path in ROOT.glob("pipeline/stream/schema*.h"))
    facts = set(re.findall(r"R\((\w+), \w+, \d+, FACT\)", schema)) - {"image_text"}  # worked out from `source`

    def records(path):
        return [line for line in tracemill("dump", path).stdout.splitlines() if json.loads(line)["type"] in facts]

    report(tmp_path, STORED / "profile.tmr")
    stored = records(STORED / "profile.tmr")
    assert len(stored) > 2000 and stored == records(tmp_path / "profile.tmr")


def test_a_version_1_extract_stream_decodes():
    rows = export("flow", STORED / "extracted.tmr", "--symfs", SAMPLE / "symfs")
    whole = export("flow", SAMPLE / "etm.data", "--symfs", SAMPLE / "symfs")
    assert len(rows) > 10_000 and rows == whole[:len(rows)]
