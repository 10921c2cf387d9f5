"""The report's tables of exceptions, disagreements and patched sites."""
import json

from report_inputs import (NOP, Page, function, image, only_page, problem, profile, ran,
                           report_stage, small_program, words)

EXCEPTION, CONTRADICTION, UNREADABLE, PATCHABLE = range(4)
B_PLUS_8, YIELD = 0x14000002, 0xD503203F


def site(kind, address, count, detail=""):
    return [("site", dict(kind=kind, image="a", address=address, count=count, detail=detail))]


def patch(address, original):
    return [("patch", dict(image="a", address=address, original=original))]


def summary_of(folder, records):
    report_stage(profile(records), "-o", folder)
    return json.loads((folder / "summary.json").read_text())


def columns(rows, *keys):
    return [tuple(row.get(key) for key in keys) for row in rows]


def assert_links_lead_somewhere(folder, rows):
    index = Page(folder / "index.html")
    for row in rows:
        path, _, anchor = row["link"].partition("#")
        assert row["link"] in index.links
        assert (anchor or None) in Page(folder / path).ids


def test_a_plain_run_has_none_of_the_tables(tmp_path):
    summary = summary_of(tmp_path, small_program())
    assert not {"exception_sites", "disagreements", "patched_sites"} & set(summary)
    assert not {"exceptions", "disagreements", "patches"} & Page(tmp_path / "index.html").ids


def test_exceptions_by_kind_and_place(tmp_path):
    summary = summary_of(tmp_path, [
        *small_program(), *site(EXCEPTION, 0x1008, 2, "irq"), *site(EXCEPTION, 0x1008, 3, "irq"),
        *site(EXCEPTION, 0x1000, 9, "<i>svc"), *site(EXCEPTION, 0x9000, 1, "irq")])
    rows = summary["exception_sites"]
    assert columns(rows, "kind", "count", "place", "function", "line") == [
        ("<i>svc", 9, "work", "work", 1), ("irq", 5, "work+0x8", "work", 3),
        ("irq", 1, "app@0x9000", None, None)]
    assert_links_lead_somewhere(tmp_path, rows[:2])
    index = Page(tmp_path / "index.html")
    assert "irq6" in index.text and "<i>svc" in index.text
    assert "irq ×5" in "".join(only_page(tmp_path, "functions/work-*").rows["0x1008"])


def test_disagreements_say_where_why_and_how_much(tmp_path):
    summary = summary_of(tmp_path, [
        *small_program(), *problem(kind="contradiction"),
        ("counter", dict(name="trace.doubtful_instructions", value=1234)),
        *site(CONTRADICTION, 0x1008, 4, "the flow runs into data"), *site(PATCHABLE, 0x1004, 2),
        *site(UNREADABLE, 0x9000, 1)])
    rows = summary["disagreements"]
    assert columns(rows, "kind", "count", "address") == [
        ("contradiction", 4, "0x1008"), ("patchable", 2, "0x1004"), ("unreadable", 1, "0x9000")]
    assert rows[0]["reason"] == "the flow runs into data" and "--kcore" in rows[1]["reason"]
    assert summary["doubtful_instructions"] == 1234
    assert_links_lead_somewhere(tmp_path, rows[:2])
    index = Page(tmp_path / "index.html")
    assert "disagreements" in index.ids and "#disagreements" in index.links
    assert "1,234 instructions in doubt" in index.text
    assert "runs into data" in "".join(only_page(tmp_path, "functions/work-*").rows["0x1008"])


def test_only_patches_that_ran_are_listed_but_all_are_marked(tmp_path):
    summary = summary_of(tmp_path, [
        *image(), *function("work", 0x1000, words(NOP, NOP, NOP, NOP)),
        *function("clean", 0x1010, words(NOP)), *ran(0x1010, 1, 1),
        *ran(0x1000, 1, 7), *ran(0x1004, 1, 2),
        *patch(0x1000, YIELD), *patch(0x1004, B_PLUS_8), *patch(0x1008, YIELD)])
    assert columns(summary["patched_sites"], "place", "count", "was", "is", "changes_flow") == [
        ("work+0x4", 2, "b 0x100c", "nop", True), ("work", 7, "yield", "nop", False)]
    assert summary["patched_sites"][0]["was_target"] == "work+0xc"
    assert_links_lead_somewhere(tmp_path, summary["patched_sites"])
    rows = only_page(tmp_path, "functions/work-*").rows
    assert [address for address, cells in rows.items() if "✎" in "".join(cells)] == [
        "0x1000", "0x1004", "0x1008"]
    assert "was b 0x100c" in "".join(rows["0x1004"])
    assert "✎" not in only_page(tmp_path, "functions/clean-*").text


def test_a_long_table_is_cut_on_the_index_and_whole_on_its_own_page(tmp_path):
    addresses = range(0x1000, 0x1000 + 4 * 900, 4)
    summary = summary_of(tmp_path, [
        *image(), *function("long", 0x1000, words(*[NOP] * 900)), *ran(0x1000, 900, 1),
        *[site(EXCEPTION, address, address, "irq")[0] for address in addresses]])
    assert len(summary["exception_sites"]) == 900
    assert "the first 200 of 900" in Page(tmp_path / "index.html").text
    assert {row["link"] for row in summary["exception_sites"]} <= set(Page(tmp_path / "exceptions.html").links)
    assert_links_lead_somewhere(tmp_path, summary["exception_sites"][:1])
