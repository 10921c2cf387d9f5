"""Which pages a report has, how long ones are split, and how names are shortened.

All the profiles are synthesized.
"""
import json
import re

import pytest
from nightly_inputs import gates_option
from report_inputs import (NOP, RET, Page, assert_links_work, function, image, only_page, profile,
                           ran, report_stage, small_program, traced, words)
from verdict_inputs import added, judged, source

MEGABYTE = 10**6


def summary_of(data, folder, *arguments):
    report_stage(data, "-o", folder, *arguments, expect=None, env={"PATH": ""})
    return json.loads((folder / "summary.json").read_text())


def links_in(node):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(value, (dict, list)):
            yield from links_in(value)
        elif str(key).endswith(("page", "link")):
            yield value


def assert_sound(folder, summary):
    assert max(path.stat().st_size for path in folder.rglob("*.html")) <= 2 * MEGABYTE
    assert_links_work(folder)
    for link in set(links_in(summary)):
        name, _, anchor = link.partition("#")
        text = (folder / (name or "index.html")).read_text()
        assert not anchor or f' id="{anchor}"' in text, link


def with_pages(folder):
    return {path.name.split("-")[0] for path in folder.glob("functions/*")}


@pytest.fixture(scope="module", name="many")
def many_functions():
    """f1 to f300 run as often as their numbers say, ten to a file. f0 never runs."""
    records = image() + traced()
    for n in range(301):
        at, file = 0x1000 + 400 * n, f"/project/{n // 10}.c"
        records += function(f"f{n}", at, words(*[NOP] * 99, RET), file=file, line=n % 10 + 1)
        records += [("row", dict(image="a", address=at, size=400, file=file, line=n % 10 + 1, is_statement=1))]
        records += ran(at, 100, n) if n else []
    return profile(records + [("source", dict(file=f"/project/{n}.c", text="x\n" * 10)) for n in range(31)])


def test_all_that_ran_has_a_page_if_it_fits(many, tmp_path):
    summary = summary_of(many, tmp_path)
    assert with_pages(tmp_path) == {f"f{n}" for n in range(1, 301)}
    assert not any(summary["pages"]["left_out"].values())
    assert "No page for" not in (tmp_path / "index.html").read_text()


@pytest.mark.parametrize("megabytes, files", [(50, 70), (4, 2000)])
def test_the_hottest_get_the_budget_and_the_rest_are_counted(many, tmp_path, megabytes, files):
    summary = summary_of(many, tmp_path, "--max-size", megabytes, "--max-files", files)
    written = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len(written) <= files
    assert sum(path.stat().st_size for path in written if path.suffix != ".tmr") <= megabytes * MEGABYTE
    left_out = summary["pages"]["left_out"]["functions"]
    assert 0 < left_out < 280 and with_pages(tmp_path) == {f"f{n}" for n in range(left_out + 1, 301)}
    assert f"No page for {left_out} of the functions that ran" in Page(tmp_path / "index.html").text
    next_hottest = next(row for row in summary["functions"] if row["name"] == f"f{left_out}")
    assert next_hottest.get("page", "files/").startswith("files/")
    assert_sound(tmp_path, summary)


def test_what_is_asked_for_gated_or_changed_has_a_page(many, tmp_path):
    (tmp_path / "patch").write_text(added("7.c", 1, 1))
    gates = gates_option(tmp_path, dict(metric="instructions", function="f21", max=1))
    folder = tmp_path / "report"
    summary = summary_of(many, folder, "--max-files", 24, "--function", "f[05]", *gates,
                         "--diff", tmp_path / "patch")
    assert {"f0", "f5", "f21", "f300"} <= with_pages(folder) and "f200" not in with_pages(folder)
    assert list(folder.glob("files/7_c-*")) and not list(folder.glob("files/8_c-*"))
    assert_sound(folder, summary)


def test_a_glob_that_matches_nothing_is_named(tmp_path):
    done = report_stage(profile(small_program()), "-o", tmp_path, "--function", "absent*")
    assert "--function 'absent*' matches no function" in done.stderr


@pytest.fixture(scope="module", name="long_source")
def a_long_source():
    """The one function is at line 9,000 of 10,000."""
    file = "/project/long.c"
    return profile([*image(), *traced(), *function("late", 0x1000, words(RET), file=file, line=9000),
                    ("row", dict(image="a", address=0x1000, size=4, file=file, line=9000, is_statement=1)),
                    ("source", dict(file=file, text=("x" * 400 + "\n") * 10000)), *ran(0x1000, 1, 1)])


def test_a_long_page_is_split_and_loses_no_line(long_source, tmp_path):
    summary = summary_of(long_source, tmp_path)
    parts = {path.name: path.read_text() for path in tmp_path.glob("files/*")}
    lines = [int(line) for text in parts.values() for line in re.findall(r' id="L(\d+)"', text)]
    assert len(parts) > 2 and sorted(lines) == list(range(1, 10001))
    for name, text in parts.items():
        assert all(f'href="{other}"' in text for other in parts if other != name)
    assert any(link.endswith("#L9000") for link in only_page(tmp_path, "functions/*").links)
    assert_sound(tmp_path, summary)


def test_of_a_page_that_does_not_fit_the_part_that_a_finding_names_is_kept(long_source, tmp_path):
    summary = summary_of(long_source, tmp_path, "--max-size", 5)
    text = "".join(path.read_text() for path in tmp_path.glob("files/*"))
    assert ' id="L9000"' in text and ' id="L5000"' not in text and "did not fit" in text
    assert_sound(tmp_path, summary)


def test_threads_of_equal_weight_do_not_swell_the_flame_graph(tmp_path):
    threads = range(1, 20001)
    records = [*image(), ("counter", dict(name="samples", value=len(threads))),
               ("measure", dict(event="cycles", has_chains=1, samples=len(threads), period=len(threads))),
               *[("frame", dict(depth=0, id=n, name=f"thread {n}")) for n in threads],
               *[("path", dict(event="cycles", frame=n, samples=1, period=1)) for n in threads]]
    summary_of(profile(records), tmp_path)
    assert [path.name for path in tmp_path.glob("index*")] == ["index.html"]
    undrawn = re.search(r"([\d,]+) narrow or very deep frames", (tmp_path / "index.html").read_text())[1]
    assert len(threads) - 1500 <= int(undrawn.replace(",", "")) < len(threads)


STRING = "std::basic_string<char, std::char_traits<char>, std::allocator<char> >"


@pytest.mark.parametrize("whole, short", [
    (f"std::vector<{STRING} >::resize(unsigned long)", "std::vector<…>::resize(unsigned long)"),
    (f"(anonymous namespace)::log<int>({STRING}, {'unsigned long, ' * 5}int) const",
     "(anonymous namespace)::log<int>(…) const"),
    (f"bool operator< <{STRING} >(int, int)", "bool operator< <…>(int, int)"),
    (f"Box<{STRING} >::operator<<(int)", "Box<…>::operator<<(int)"),
    (f"call<&Box::operator>, {STRING} >()", "call<…>()"),
    ("<alloc::vec::Vec<core::option::Option<alloc::string::String>> as core::ops::Drop>::drop",
     "<alloc::vec::Vec<…> as core::ops::Drop>::drop"),
    ("é" * 500, "é" * 57 + "…" + "é" * 60)])
def test_a_long_name_is_shortened_with_the_whole_at_hand(tmp_path, whole, short):
    summary = summary_of(profile(small_program(whole)), tmp_path)
    assert summary["functions"][0]["name"] == whole
    index = Page(tmp_path / "index.html")
    assert short in index.text and whole not in index.text and whole in index.titles
    assert whole in Page(tmp_path / summary["functions"][0]["page"]).text


def test_namesakes_in_a_patch_are_told_apart_by_their_folders(tmp_path):
    (tmp_path / "patch").write_text("".join(added(f"{n}/mod.rs", 1, 1) for n in [*range(250), "new"]))
    data = judged([record for n in range(250) for record in source(f"/project/{n}/mod.rs", {1: n % 2})])
    patch = summary_of(data, tmp_path / "report", "--diff", tmp_path / "patch")["diff_coverage"]
    assert {file["path"]: file["lines"]["hit"] for file in patch["files"]} == {
        f"{n}/mod.rs": n % 2 for n in range(250)}
    assert [file["path"] for file in patch["left_out"]] == ["new/mod.rs"]


def test_a_piece_after_a_lambda_belongs_to_the_function_around_it(tmp_path):
    records = source(lines={1: 1, 2: 1, 3: 0, 5: 0, 6: 0, 7: 1, 10: 0, 11: 0, 13: 0},
                     functions=dict(outer=(1, 1), inner=(3, 0), idle=(10, 0), within=(11, 0)))
    last_lines = dict(outer=8, inner=4, idle=14, within=12)
    records = [(kind, dict(fields, last_line=last_lines[fields["name"]]) if kind == "source_function" else fields)
               for kind, fields in records]
    pieces = summary_of(judged(records), tmp_path)["untested"]["pieces"]
    assert [(piece["function"], piece["line"], piece["lines"]) for piece in pieces] == [
        ("idle", 10, 3), ("outer", 5, 2), ("inner", 3, 1)]
