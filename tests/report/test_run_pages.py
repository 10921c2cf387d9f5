"""The pages of merged runs, as a reader follows them."""
from browser import WIDTHS
from report_inputs import report_stage
from programs import stage
from support import LEDGER, needs_shared, report
from suite_inputs import run_of

LEDGER_FILES = ["--symfs", LEDGER / "symfs", "--source-map", f"/build/ledger={LEDGER / 'src'}"]


@needs_shared
def test_never_ran_beside_samples_says_which_recording_each_is_from(chromium, tmp_path):
    """The traced run pays no fee, and the sampled one does."""
    traced, sampled = LEDGER / "etm-thread-second-run/perf.data", LEDGER / "spe-thread/perf.data"
    summary = report(tmp_path, traced, sampled, *LEDGER_FILES)
    [fee] = [row for row in summary["functions"] if row["name"] == "fee"]
    assert fee["state"] == "never ran" and fee["spe"]["samples"]
    for page, place in (("index.html", "#recorded"), ("index.html", "#functions"), (fee["page"], "#code"),
                        (next(tmp_path.glob("files/rates_c-*")), "#source")):
        text = chromium.open(tmp_path / page).text(place)
        assert f"“never ran” are from the trace in {traced}." in text and f"SPE samples in {sampled}." in text
    assert f"coverage are from {traced}." in (tmp_path / "summary.txt").read_text()

    report(tmp_path, traced, LEDGER / "etm-thread/perf.data", *LEDGER_FILES)
    assert "are from" not in chromium.open(tmp_path / "index.html").text("#recorded")


def test_every_run_of_a_line_can_be_reached(chromium, tmp_path):
    lines = {1: range(1, 251), 2: [4], 3: [1, 3, 5, 7, 240], 4: range(2, 251, 2)}
    streams = [run_of(run, [line for line in lines if run in lines[line]]) for run in range(1, 251)]
    report_stage(stage("aggregate", b"".join(streams)), "-o", tmp_path)
    assert "249 of the 250 runs could be dropped one at a time" in chromium.open(tmp_path / "index.html").text("#runs")
    page = next(tmp_path.glob("files/app_c-*"))
    for width in WIDTHS:
        chromium.open(page, width).follow("#L3 a", "5 runs")
        assert "test1, test3, test5, test7, test240" in chromium.text(":target")
        assert chromium.layout_faults() == []
    chromium.follow("#L4 a", "125 runs")
    assert chromium.text(":target").endswith("#" + ", ".join(map(str, lines[4])))
    chromium.follow(":target a")
    assert chromium.column("#runs", "Run") == [f"test{run}" for run in lines[1]]
