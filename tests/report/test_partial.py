"""What a partial report says: which figures are affected, how much, and each problem once."""
import pytest

from cycle_inputs import counters, loss, summary_of
from report_inputs import SAMPLE_ARGUMENTS, profile, report_stage, small_program
from support import SAMPLE, export, problem_kinds, report, tracemill

STACKS, SPE = counters({"samples": 40_875}), counters({"spe.samples": 900, "spe.bytes": 57_600})


def texts(folder):
    return [(folder / name).read_text() for name in ("summary.txt", "index.html")]


def test_a_few_cut_stacks_are_said_to_be_few(tmp_path):
    records = STACKS + loss("STACK_COPY_LIMIT", "stack-cut", "sample", 283)
    summary = summary_of(records, tmp_path)
    [affected] = summary["affected"]
    assert (summary["verdict"], affected["figures"]) == ("partial", "stacks")
    assert affected["share"] == pytest.approx(283 / 40_875, rel=1e-5)
    assert "partial" not in [finding["kind"] for finding in summary["findings"]]
    for text in texts(tmp_path):
        assert "283 of 40,875 samples, or 0.7%" in text and "sample counts" in text
        assert "lower bounds" not in text and "⚠" not in text
    report_stage(profile(records), "-o", tmp_path, "--strict", expect=4)


@pytest.mark.parametrize("losses, figures, words", [
    (loss("CHAIN_LIMIT", "stack-cut", "sample", 20_000), ["stacks"], "20,000 of 40,875 samples, or 48.9%"),
    (loss("SAMPLE_NO_FILE", "missing-image", "sample", 4000), ["names"], "4,000 of 41,775 samples"),
    (loss("SPE_CUT_RECORD", "lost-samples", "record", 100), ["spe"], "100 of 1,000 samples, or 10.0%"),
    (loss("SPE_COLLISION", "spe-collision", "buffer", 3), ["spe"], "3 places"),
    (loss("DAMAGED_SAMPLE", "damaged-sample", "sample", 9125), ["samples"], "9,125 of 50,000 samples"),
    (loss("DAMAGED_DEBUG_INFO", "damaged-debug-info", "", 1), ["lines"], "source lines"),
    (loss("ETM_OVERFLOW", "trace-lost", "time", 1), ["trace"], "1 place"),
    (loss("TRACE_NO_FILE", "missing-image", "time", 5), ["trace"], "5 places"),
    (loss("CUT_FILE", "truncated-file", "", 1), ["trace", "spe", "samples"], "lower bounds"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_loss_affects_only_its_own_figures(losses, figures, words, tmp_path):
    summary = summary_of(small_program() + STACKS + SPE + losses, tmp_path)
    assert [item["figures"] for item in summary["affected"]] == figures
    assert words in summary["affected"][0]["message"]
    assert "partial" in [finding["kind"] for finding in summary["findings"]]
    for text in texts(tmp_path):
        assert ("Trace counts are lower bounds" in text) == ("trace" in figures)
        assert ("functions never ran" in text) == ("trace" not in figures)


def test_a_cut_file_of_spe_does_not_make_another_recordings_trace_doubtful(tmp_path):
    whole = (SAMPLE / "spe.data").read_bytes()
    (tmp_path / "cut.data").write_bytes(whole[:-8])
    summary = report(tmp_path / "out", *SAMPLE_ARGUMENTS, tmp_path / "cut.data")
    assert "truncated-file" in problem_kinds(summary)
    assert [item["figures"] for item in summary["affected"]] == ["spe"]
    states = {row["state"] for row in export("lines", tmp_path / "out/profile.tmr")}
    assert "never" in states and "not-seen" not in states


def test_each_problem_is_printed_once(tmp_path):
    causes = ["ETM_OVERFLOW", "SINK_BARRIER", "AUX_TRUNCATED", "AUX_COLLISION", "TRACE_NO_FILE", "TRACE_NO_MAP"]
    records = small_program() + [record for count, cause in enumerate(causes, 1)
                                 for record in loss(cause, "trace-lost", "time", count)]
    done = report_stage(profile(records), "-o", tmp_path)
    printed = done.stdout + done.stderr
    assert "tracemill: warning:" in done.stderr
    for cause in causes:
        for text in printed, (tmp_path / "index.html").read_text():
            assert text.count(f"The story of {cause}.") == text.count(f"The remedy for {cause}.") == 1


def test_a_file_that_both_trace_and_samples_lack_is_one_problem(tmp_path):
    done = tracemill("report", SAMPLE / "etm.data", SAMPLE / "spe.data", "-o", tmp_path)
    for text in done.stdout + done.stderr, (tmp_path / "index.html").read_text():
        assert text.count("wordfreq was not found") == 1 and "3,942 samples, " in text


def test_an_export_still_prints_its_problems():
    assert "missing-image" in tracemill("export", "instructions", SAMPLE / "etm.data").stderr


def test_no_problem_speaks_of_coverage_without_trace(tmp_path):
    note = loss("NOT_A64", "not-a64", "", 1, severity=2)
    assert problem_kinds(summary_of(STACKS + note, tmp_path)) == set()
    assert problem_kinds(summary_of(small_program() + note, tmp_path)) == {"not-a64"}
