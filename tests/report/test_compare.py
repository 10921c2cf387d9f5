"""--baseline: what is matched across rebuilds, and what is called real."""
import shutil

import pytest
from nightly_inputs import LEDGER_FILES, LOSS, compare, judge, night, real_changes
from programs import DEMO, Demo, build
from report_inputs import Page, only_page
from support import LEDGER, RECORDINGS, folder_bytes, needs_shared, read_csv, report

RUNS = {"parse": 5000, "emit": 3000, "idle": 0}


def states(summary, key):
    return {item.get("name") or item["line"]: item["state"] for item in summary["comparison"][key]}


@needs_shared
def test_the_second_ledger_run_loses_fee(tmp_path):
    first, second = (LEDGER / case for case in ("etm-thread", "etm-thread-second-run"))
    report(tmp_path / "a", first / "perf.data", *LEDGER_FILES)
    summary = report(tmp_path / "b", second / "perf.data", *LEDGER_FILES, "--baseline", tmp_path / "a")
    assert states(summary, "lost_functions") == {"fee": "lost"}
    assert not summary["comparison"]["gained_functions"]
    source = (LEDGER / "src/ledger.c").read_text().splitlines()
    lost = {source[item["line"] - 1].strip() for item in summary["comparison"]["lost_lines"]
            if item["file"].endswith("ledger.c")}
    assert "from->balance -= fee(amount);" in lost
    (total,) = (item for item in summary["comparison"]["totals"] if item["metric"] == "instructions")
    assert [total["before"], total["after"]] == [
        sum(int(row["count"]) for row in read_csv(case / "instructions.csv")) for case in (first, second)]
    lost_lines = {(item["file"].rpartition("/")[2], item["line"]) for item in summary["comparison"]["lost_lines"]}
    assert {("rates.c", line) for line in (13, 14, 15, 16, 18)} <= lost_lines  # the statements of fee()
    assert f"lost: 1 function and {len(lost_lines)} lines: fee" in (tmp_path / "b/summary.txt").read_text()
    back = report(tmp_path / "a", first / "perf.data", *LEDGER_FILES, "--baseline", tmp_path / "b")
    assert states(back, "gained_functions") == {"fee": "gained"}


@needs_shared
@pytest.mark.parametrize("cases, files", [
    (["ledger/spe-context", "ledger/spe-switches"], LEDGER_FILES),
    (["stacks/cpu-fp", "stacks/compressed"], ["--symfs", RECORDINGS / "stacks/symfs"])])
def test_two_recordings_of_one_program_agree(tmp_path, cases, files):
    report(tmp_path, RECORDINGS / cases[0] / "perf.data", *files)
    summary = report(tmp_path, RECORDINGS / cases[1] / "perf.data", *files, "--baseline", tmp_path)
    assert summary["comparison"]["tests"] > 3 and not summary["comparison"]["warnings"]
    assert summary["comparison"]["real"] == 0


def test_a_rebuild_elsewhere_changes_nothing(tmp_path):
    after = night("b", {"idle": 0, "emit.isra.0": 3000, "parse": 4000, "parse.cold": 1000},
                  path="/new/place/app", file="/other/tree/app.c", base=0x9000)
    summary = compare(tmp_path, night("a", RUNS), after)
    assert not real_changes(summary) and not summary["comparison"]["lost_functions"]


def test_a_real_rebuild_with_other_inlining_and_shifted_lines(tmp_path):
    """With one round, the program never calls `odd`, nor what is inlined into that."""
    before = Demo(build(tmp_path / "one", flags=("-O0", "-g")), "7")
    report(tmp_path / "out", before.data, "--symfs", before.symfs)
    edited = {**DEMO, "demo.c": "/* A new\n * header. */\n" + DEMO["demo.c"]}
    program = build(tmp_path / "two", edited, flags=("-O2", "-g"))
    for rounds, functions in [("7", set()), ("1", {"odd", "area", "twice"})]:
        after = Demo(program, rounds, name=rounds)
        summary = report(tmp_path / rounds, after.data, "--symfs", after.symfs, "--baseline", tmp_path / "out")
        assert set(states(summary, "lost_functions")) == functions
        assert not summary["comparison"]["gained_functions"] and not summary["comparison"]["gained_lines"]
        lost = {edited["demo.c"].splitlines()[item["line"] - 1].strip()
                for item in summary["comparison"]["lost_lines"] if item["file"].endswith("demo.c")}
        # The compiler may move the call's argument above the `if`, and that line then runs.
        assert lost - {"{", "}", "odd(i);"} == (
            {"__attribute__((noinline)) void odd(int n)", "sink += area(n, sink);"} if functions else set())


def test_static_functions_are_told_apart_and_moved_ones_followed(tmp_path):
    before = night("a", {("init", "/s/a.c"): 900, ("init", "/s/b.c"): 0, ("moved", "/s/a.c"): 700},
                   path="/opt/libx.so.1")
    after = night("b", {("init", "/t/b.c"): 900, ("init", "/t/a.c"): 0, ("moved", "/t/b.c"): 700},
                  path="/opt/libx.so.2")
    comparison = compare(tmp_path, before, after)["comparison"]
    assert [item["file"] for item in comparison["lost_functions"]] == ["/t/a.c"]
    assert [item["file"] for item in comparison["gained_functions"]] == ["/t/b.c"]
    assert "moved" not in {change["name"] for change in comparison["changes"]}


@pytest.mark.parametrize("has_text", [True, False])
def test_lines_are_followed_through_an_edit(tmp_path, has_text):
    before = night("a", {"a": 1, "b": 1, "c": 0, "d": 1}, text=has_text and b"a;\nb;\nc;\nd;\n")
    after = night("b", {"a": 1, "new": 0, "b": 0, "c": 1, "d": 1}, first_line=3,
                  text=has_text and b"// one\r\n// two\r\n  a;\r\nnew;\r\n  b;\r\nc;\r\nd;\r\n// end\r\n")
    comparison = compare(tmp_path, before, after)["comparison"]
    assert [(item["baseline_line"], item["line"]) for item in comparison["lost_lines"]] == [(2, 5)]
    assert [(item["baseline_line"], item["line"]) for item in comparison["gained_lines"]] == [(3, 6)]
    rows = only_page(tmp_path / "after", "files/app*").rows
    assert "lost" in rows["L5"] and "gained" in rows["L6"] and "lost" not in rows["L4"]


def test_counts_must_change_by_a_minimum(tmp_path):
    summary = compare(tmp_path, night("a", {"big": 10**6, "small": 10, "grows": 1000, "gone": 500}),
                      night("b", {"big": 10**6 + 9000, "small": 90, "grows": 1200, "new": 500}))
    assert real_changes(summary) == {("instructions", name) for name in ("grows", "gone", "new")}


@pytest.mark.parametrize("lossy, lost, gained", [("after", "not seen", "gained"),
                                                 ("before", "lost", "newly seen")])
def test_lost_trace_gives_no_verdict(tmp_path, lossy, lost, gained):
    summary = compare(tmp_path, night("a", {"a": 900, "b": 0}, extra=[LOSS] * (lossy == "before")),
                      night("b", {"a": 0, "b": 900}, extra=[LOSS] * (lossy == "after")))
    assert states(summary, "lost_functions") == {"a": lost} and states(summary, "lost_lines") == {1: lost}
    assert states(summary, "gained_functions") == {"b": gained}
    assert real_changes(summary) == {("instructions", "b" if lossy == "after" else "a")}


def test_rates_and_latency_need_size_and_evidence(tmp_path):
    before = {"doubled": (100, 1000), "few": (2, 20), "slight": (100000, 10**6)}
    after = {"doubled": (200, 1000), "few": (6, 20), "slight": (103000, 10**6)}
    summary = compare(tmp_path, night("a", misses=before), night("b", misses=after))
    assert real_changes(summary) == {("l1d_miss_rate", "doubled"), ("load_latency", "doubled")}
    values = {change["metric"]: (change["before"], change["after"])
              for change in summary["comparison"]["changes"]}
    assert values == {"l1d_miss_rate": (0.1, 0.2), "load_latency": (16.4, 28.8)}
    assert summary["findings"][0]["kind"] == "regression"


def test_shares_and_the_differential_flame_graph(tmp_path):
    summary = compare(tmp_path, night("a", samples={"same": 500, "fades": 500, "wakes": 0}),
                      night("b", samples={"wakes": 600, "fades": 400, "same": 1000}, base=0x5000))
    assert real_changes(summary) == {("sample_share", "fades"), ("sample_share", "wakes")}
    page = (tmp_path / "after/index.html").read_text()
    boxes = {line.rsplit(">", 2)[1][:-3]: line.split('"')[1] for line in page.splitlines()
             if "data-before" in line and line.startswith("<b ")}
    assert boxes == {"app": "same", "same": "same", "fades": "shrank", "wakes": "grew"}


@pytest.mark.parametrize("difference, word", [
    (dict(cpu="0x410fd401"), "CPU"), (dict(period=4096), "period"),
    (dict(spe_config=dict(config=1 << 33)), "filters"),
    (dict(command="perf record --filter filter f @/opt/app -- app"), "filters")])
def test_runs_recorded_differently_are_not_judged(tmp_path, difference, word):
    summary = compare(tmp_path, night("a", misses={"f": (100, 1000)}),
                      night("b", misses={"f": (500, 1000)}, **difference))
    assert summary["comparison"]["real"] == 0
    assert {change["judgement"] for change in summary["comparison"]["changes"]} == {"not judged"}
    assert word in summary["comparison"]["warnings"][0] and word in summary["stderr"]


def test_the_baseline_may_be_the_output_folder(tmp_path):
    out = tmp_path / "out"
    assert judge(night("a", RUNS), out, "--baseline", out)["comparison"]["baseline"] == "absent"
    second = night("b", {**RUNS, "emit": 0})
    assert states(judge(second, out, "--baseline", out), "lost_functions") == {"emit": "lost"}
    assert "same recordings" in judge(second, out, "--baseline", out)["stderr"]


def test_an_empty_folder_is_a_first_night(tmp_path):
    summary = judge(night("a", RUNS), tmp_path / "out", "--baseline", tmp_path)
    assert summary["comparison"]["baseline"] == "absent" and "warning" not in summary["stderr"]


@pytest.mark.parametrize("damage", [lambda data: data[:-5], lambda data: b"", lambda data: b"text",
                                    lambda data: data + data, lambda data: None])
def test_a_damaged_baseline_is_a_warning(tmp_path, damage):
    judge(night("a", RUNS), tmp_path / "a")
    stored = tmp_path / "a/profile.tmr"
    damaged = damage(stored.read_bytes())
    stored.unlink() if damaged is None else stored.write_bytes(damaged)
    summary = judge(night("b", RUNS), tmp_path / "b", "--baseline", tmp_path / "a")
    assert summary["comparison"]["baseline"] == "damaged" and "warning" in summary["stderr"]


def test_an_archive_is_not_called_a_damaged_baseline(tmp_path):
    judge(night("a", RUNS), tmp_path / "a")
    summary = judge(night("b", RUNS), tmp_path / "b", "--baseline", shutil.make_archive(tmp_path / "a", "zip", tmp_path / "a"))
    assert "a.zip is no report folder" in summary["stderr"] and "Unpack" in summary["stderr"]


def test_the_bytes_do_not_depend_on_where_the_baseline_is(tmp_path):
    after = night("b", {"<b>x": 0}, {"f": (300, 1000)})
    compare(tmp_path, night("a", {"<b>x": 900}, {"f": (100, 1000)}), after)
    shutil.copy(tmp_path / "before/profile.tmr", tmp_path / "kept.tmr")
    judge(after, tmp_path / "again", "--baseline", tmp_path / "kept.tmr")
    assert folder_bytes(tmp_path / "again") == folder_bytes(tmp_path / "after")
    page = Page(tmp_path / "after/index.html")
    assert "<b>x" in page.text
    for link in page.links:
        path, _, anchor = link.partition("#")
        assert link == "data:," or ((tmp_path / "after" / path).exists() if path else anchor in page.ids)
