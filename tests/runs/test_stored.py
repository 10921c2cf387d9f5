"""Streams that earlier releases stored still open, whole. Never make these files again.

They are of the synthesized sample: profile.tmr of etm.data and spe.data with --calls, and
extracted.tmr of the first 20,000 bytes of etm.data. The profile of version 2 is that of version 1,
merged again.
"""
import json
import re

import pytest

from support import ROOT, SAMPLE, export, report, tracemill

STORED = ROOT / "tests/stored/v1"
PROFILES = [STORED / "profile.tmr", ROOT / "tests/stored/v2/profile.tmr"]
# By perf, from the sample.
INSTRUCTIONS, SPE_SAMPLES = 1_009_092, 3942


@pytest.mark.parametrize("profile", PROFILES, ids=["v1", "v2"])
def test_a_stored_profile_gives_its_report(profile, tmp_path):
    summary = report(tmp_path, profile)
    assert (summary["trace"]["instructions"], summary["spe"]["samples"]) == (INSTRUCTIONS, SPE_SAMPLES)
    assert "FNDA:0,table_forget" in (tmp_path / "coverage.info").read_text()
    stacks = tracemill("export", "folded", profile).stdout.splitlines()
    assert sum(int(line.split()[-1]) for line in stacks) == INSTRUCTIONS


def test_no_fact_of_a_version_1_profile_is_lost(tmp_path):
    schema = "".join(path.read_text() for path in ROOT.glob("pipeline/stream/schema*.h"))
    facts = set(re.findall(r"R\((\w+), \w+, \d+, FACT\)", schema)) - {"image_text"}  # worked out from `source`

    def records(path):
        return sorted(line for line in tracemill("dump", path).stdout.splitlines() if json.loads(line)["type"] in facts)

    report(tmp_path, STORED / "profile.tmr")
    stored = records(STORED / "profile.tmr")
    assert len(stored) > 2000 and stored == records(tmp_path / "profile.tmr")


def test_versions_merge_also_when_joined_end_to_end(tmp_path):
    assert [path.read_bytes()[7] for path in PROFILES] == [1, 2]
    assert PROFILES[1].stat().st_size * 3 < PROFILES[0].stat().st_size
    (tmp_path / "joined.tmr").write_bytes(b"".join(path.read_bytes() for path in PROFILES * 2))
    summary = report(tmp_path / "report", tmp_path / "joined.tmr")
    assert (summary["trace"]["instructions"], summary["spe"]["samples"]) == (4 * INSTRUCTIONS, 4 * SPE_SAMPLES)


def test_a_version_1_extract_stream_decodes():
    rows = export("flow", STORED / "extracted.tmr", "--symfs", SAMPLE / "symfs")
    whole = export("flow", SAMPLE / "etm.data", "--symfs", SAMPLE / "symfs")
    assert len(rows) > 10_000 and rows == whole[:len(rows)]
