"""A new figure takes one row of the table of metrics, and the order of the topics changes no result.

make/variant.mk builds the report stage with the rows of variant_metrics.txt, and its topics reversed.
"""
import json

from nightly_inputs import gates_option, night
from report_inputs import Page, every_topic, only_page, profile, report_stage, small_program
from support import VARIANT, run


def variant(data, out, *arguments, expect=0):
    run([VARIANT, "-o", out, *arguments], stdin=data, expect=expect)
    return json.loads((out / "summary.json").read_text())


def test_a_row_reaches_the_summary_and_the_pages(tmp_path):
    summary = variant(profile(small_program(count=1234)), tmp_path)  # its one branch is always taken
    taken = {"taken": {"value": 1234, "text": "1,234"}}
    assert summary["metrics"] == summary["images"][0]["metrics"] == summary["files"][0]["metrics"] == taken
    assert {row["name"]: row.get("metrics") for row in summary["functions"]} == dict(work=taken, idle=None, last=None)
    assert "Branches taken: 1,234" in (tmp_path / "summary.txt").read_text()
    assert Page(tmp_path / "index.html").text.count("Branches taken") == 4  # a tile and three tables
    for page, branch, other in ("files/*", "L1", "L3"), ("functions/work*", "0x1000", "0x1008"):
        rows = only_page(tmp_path, page).rows
        assert rows[branch].count("1,234") == 2 and rows[other].count("1,234") == 1  # each ran as often


def test_a_row_reaches_comparisons_histories_and_gates(tmp_path):
    history = ["--history", tmp_path / "history"]
    variant(profile(small_program(count=1000)), tmp_path / "before", *history)
    gates = gates_option(tmp_path, dict(metric="taken", function="work", max_increase_percent=50),
                         dict(metric="taken", file="app.c", max=2000), dict(metric="taken", function="idle", min=1))
    summary = variant(profile(small_program(count=2000)), tmp_path / "after", *history,
                      "--baseline", tmp_path / "before", *gates, expect=3)
    assert [gate["result"] for gate in summary["gates"]] == ["fail", "pass", "fail"]
    assert [(change.get("name"), change["before"], change["after"], change["judgement"])
            for change in summary["comparison"]["totals"] + summary["comparison"]["changes"]
            if change["metric"] == "taken"] == [(None, 1000, 2000, "real"), ("work", 1000, 2000, "real")]
    assert (tmp_path / "after/plots/trend-taken.svg").exists()


def test_a_rate_takes_one_row_too(tmp_path):
    def stores(count):
        return night(str(count), misses=dict(f=(0, 1000)),
                     extra=[("spe_instruction", dict(image=f"build-{count}", address=0x1000, stores=count))])

    variant(stores(100), tmp_path / "before")
    summary = variant(stores(500), tmp_path / "after", "--baseline", tmp_path / "before",
                      *gates_option(tmp_path, dict(metric="store_rate", function="f", max_increase=10)), expect=3)
    assert summary["functions"][0]["metrics"] == {"store_rate": {"value": 0.5, "text": "50.0%"}}


def test_the_order_of_the_topics_changes_no_result(tmp_path):
    def known(value):
        """Without what the variant's rows add."""
        if isinstance(value, list):
            return [known(item) for item in value
                    if not isinstance(item, dict) or item.get("metric") not in ("taken", "store_rate")]
        if isinstance(value, dict):
            return {key: known(item) for key, item in value.items() if key not in ("metrics", "tests")}
        return value

    data = profile(every_topic(b"work.c"))
    (tmp_path / "patch").write_text("--- a/work.c\n+++ b/work.c\n@@ -0,0 +1,2 @@\n+work.c\n+work.c\n")
    report_stage(data, "-o", tmp_path / "before")
    options = ["--baseline", tmp_path / "before", "--diff", tmp_path / "patch",
               *gates_option(tmp_path, dict(metric="diff_lines", min=40))]
    report_stage(data, "-o", tmp_path / "plain", *options)
    plain = json.loads((tmp_path / "plain/summary.json").read_text())
    reversed_ = variant(data, tmp_path / "reversed", *options)
    assert list(plain).index("problems") < list(plain).index("gates")
    assert list(reversed_).index("problems") > list(reversed_).index("gates")
    assert known(reversed_) == known(plain) and plain["gates"][0]["checked"]


def test_pages_and_gates_credit_a_sample_to_the_file_of_its_line(tmp_path):
    inlined = [("row", dict(image="build-a", address=0x1000, size=4, file="/src/inline.h", line=7))]
    report_stage(night("a", samples=dict(f=300, g=100), extra=inlined), "-o", tmp_path, expect=3, *gates_option(
        tmp_path, dict(metric="sample_share", file="inline.h", max=50), dict(metric="sample_share", file="app.c", max=50)))
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert {row["path"]: row["sampled"]["self"]["share"] for row in summary["files"]} == {
        "/src/inline.h": 0.75, "/src/app.c": 0.25}
    assert [gate["result"] for gate in summary["gates"]] == ["fail", "pass"]
