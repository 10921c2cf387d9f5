"""A reader's ways to an answer, in Chromium. All but the public kernel is synthesized."""
import json
import re
import shlex

import pytest
from browser import WIDTHS
from nightly_inputs import night
from report_inputs import (NOP, SAMPLE_ARGUMENTS, function, image, problem, profile, ran, report_stage,
                           small_program, traced, words)
from support import BIN, RECORDINGS, SAMPLE, needs_shared, read_csv, report, run

KERNEL = RECORDINGS / "kernel"


def index_of(data, folder, *arguments):
    report_stage(data if isinstance(data, bytes) else profile(data), "-o", folder, *arguments)
    return folder / "index.html"


def search(browser, text):
    browser.type(".search input", text)
    return browser.wait("all('.found li').length && all('.found li').map((item) => item.innerText)")


@pytest.fixture(scope="module", name="kernel")
def kernel_report(tmp_path_factory, vmlinux_without_lines):
    folder = tmp_path_factory.mktemp("kernel")
    return folder, report(folder, KERNEL / "etm-kcore", "--symfs", RECORDINGS / "stacks/symfs",
                          "--vmlinux", vmlinux_without_lines)


@pytest.fixture(scope="module", name="sample")
def sample_report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    return folder, report(folder, *SAMPLE_ARGUMENTS)


@needs_shared
def test_the_search_and_the_filter_find_any_function(chromium, kernel):
    folder, _ = kernel
    chromium.open(folder / "index.html").type("#functions input", "ksys_write")
    chromium.wait("all('#functions .matches a').length")
    chromium.follow("#functions .matches a", "ksys_write")
    assert chromium.text("h1") == "ksys_write"
    assert search(chromium, "schedule")[0].startswith("schedule function")
    chromium.follow(".found a", "schedule")
    assert chromium.text("h1") == "schedule"


@needs_shared
def test_a_function_opens_from_its_image_with_its_patched_word(chromium, kernel):
    folder, summary = kernel
    chromium.open(folder / summary["images"][0]["page"]).follow("#functions a", "ksys_write")
    assert re.search(r"mov +x9, x30 was nop", chromium.text("#code tr", "✎"))


@needs_shared
def test_every_patch_and_exception_can_be_reached(chromium, kernel):
    folder, summary = kernel
    total = len(summary["patched_sites"])
    chromium.open(folder / "index.html")
    assert chromium.run("return all('#exceptions td:first-child a[href*=\"#0x\"]').length") == len(summary["exception_sites"])
    assert f"selection: the first 200 of {total}" in chromium.text("#patches .selection")
    chromium.follow("#patches .selection a")
    assert chromium.run("return all('td:first-child a[href*=\"#0x\"]').length") == total > 800
    chromium.follow("tr:last-child a")
    assert "✎" in chromium.text("tr:target")


@needs_shared
def test_a_long_function_keeps_its_hot_code_and_a_cut_says_what_ran_in_it(chromium, kernel):
    folder, summary = kernel
    row = next(row for row in summary["functions"] if row["name"] == "mmap_region")
    start = int(row["address"], 16)
    logged = sum(int(each["count"]) for each in read_csv(KERNEL / "instructions.csv")
                 if 0 <= int(each["address"], 16) - start < row["size"])
    chromium.open(folder / row["page"])
    shown = sum(int(text) for text in chromium.texts("#code .count") if text.isdigit())
    cut = sum(map(int, re.findall(r"they ran (\d+) instruction", " ".join(chromium.texts(".omitted")))))
    assert shown + cut == logged and shown >= 0.95 * logged


def test_a_cut_counts_its_instructions(chromium, tmp_path):
    index = index_of([*image(), *traced(), *function("long", 0x1000, words(*[NOP] * 2000)),
                      *ran(0x1000, 1000, 1), *ran(0x1000 + 4000, 600, 1000)], tmp_path)
    chromium.open(index).follow("#functions a", "long")
    assert chromium.texts(".omitted") == [
        "⋯ 4,000 bytes are left out: they ran 1,000 instructions, 0.2% of this function's",
        "⋯ 1,592 bytes are left out: nothing was traced in them"]


def test_a_function_without_a_page_gives_a_command_that_shows_it(chromium, tmp_path):
    name = "it's<int>::operator[](long)"
    index = index_of(night("a", {**{f"f{n}": 9 for n in range(30)}, name: 1}), tmp_path, "--max-files", 12)
    chromium.open(index).click("#functions a:not([href])", name)
    assert "It has no page" in chromium.wait("all('.found li')[0]?.innerText")
    program, verb, path, *rest = shlex.split(chromium.text(".found code"))
    assert name in run([BIN / program, verb, tmp_path / path, *rest]).stdout


def test_the_search_finds_files_and_types_from_any_page(chromium, tmp_path):
    summary = report(tmp_path, *SAMPLE_ARGUMENTS, SAMPLE / "spe.data")
    chromium.open(tmp_path / summary["functions"][0]["page"])
    for text, kind in ("table.c", "file"), ("entry", "type"):
        assert any(item.endswith(f"{text} {kind}") for item in search(chromium, text))
        chromium.follow(".found li:first-child a")
        assert text in chromium.text("h1")


def test_every_file_can_be_reached_and_namesakes_are_told_apart(chromium, tmp_path):
    runs = {(f"f{n}", f"/src/part{n}/core.c"): 2000 - n for n in range(1100)}
    chromium.open(index_of(night("a", runs), tmp_path, "--max-files", 40))
    assert chromium.column("#functions", "Where")[:2] == ["part0/core.c:1", "part1/core.c:2"]
    assert "See all 1,100" in chromium.text("#functions .selection a[href]")
    chromium.follow("#files .selection a")
    assert len(set(chromium.column("#files", "File"))) == 1100


def test_links_lead_to_the_hottest_instruction_of_a_line(chromium, tmp_path):
    file = "/project/app.c"
    lines = [2] + [1] * 20 + [2] * 9
    index = index_of([
        *image(), *traced(), *function("work", 0x1000, words(*[NOP] * 30), file=file, line=1),
        *[("row", dict(image="a", address=0x1000 + 4 * n, size=4, file=file, line=line, is_statement=1))
          for n, line in enumerate(lines)],
        ("source", dict(file=file, text="set_up();\nloop();\n")), *ran(0x1000, 25, 1), *ran(0x1064, 5, 95)], tmp_path)
    chromium.open(index).follow("#next a", "app.c:2")
    chromium.follow("tr:target a", "code")
    assert chromium.text("tr:target .count") == "95"
    assert chromium.texts("#hot-lines td") == ["app.c:2", "loop();", "96.0%", "app.c:1", "set_up();", "4.0%"]
    chromium.follow("#hot-lines a", "app.c:1")
    assert chromium.text("tr:target .at") == "0x1004"


def test_the_functions_that_never_ran_are_one_click_away(chromium, sample):
    folder, summary = sample
    counts = summary["coverage"]["functions"]
    chromium.open(folder / "index.html").follow("#next a", "functions never ran")
    names = chromium.column("#functions", "Function")
    assert len(names) == counts["total"] - counts["hit"]
    assert set(names) == set(re.findall("FNDA:0,(.*)", (folder / "coverage.info").read_text()))
    chromium.follow("#functions a", "table_forget")
    assert "table_forget" in chromium.text("tr:target")


def test_back_and_the_address_give_the_same_view(chromium, tmp_path):
    chromium.open(index_of(night("a", {f"f{n}": n + 1 for n in range(200)}), tmp_path))
    chromium.type("#functions input", "f1")
    chromium.click("#functions th button", "Function")
    view = """return [one("#functions input").value, Math.round(scrollY), one("#functions .scroll").scrollTop,
                      all("#functions .name").map((cell) => cell.textContent)];"""
    chromium.run("one('#functions a', 'f170').scrollIntoView({ block: 'center' });")
    before, address = chromium.run(view), chromium.address
    assert before[1] > 0 < before[2] and before[3] == [f"f{n}" for n in range(200) if str(n).startswith("1")]
    chromium.follow("#functions a", "f170")
    chromium.back()
    assert chromium.run(view) == before
    assert chromium.open(address).run(view)[::3] == before[::3]


def test_blanks_sort_last_either_way(chromium, sample):
    chromium.open(sample[0] / "index.html")
    for direction in -1, 1:
        chromium.click("#functions th button", "Lines")
        shares = [re.match(r"[\d.]+(?=%)", text) for text in chromium.column("#functions", "Lines")]
        figures = [float(share[0]) for share in shares if share]
        assert len(set(figures)) > 2 and figures == sorted(figures)[::direction]
        assert all(shares[:len(figures)]) and len(figures) < len(shares)


@pytest.mark.parametrize("width", WIDTHS)
def test_headings_stay_in_view_and_never_cover_the_focus(chromium, sample, width):
    folder, summary = sample
    page = next(row["page"] for row in summary["files"] if row["path"].endswith("table.c"))
    in_sight = "return ['Line', 'Source'].every((text) => isInSight(one('#source th', text))) && isInSight(one(args[0]));"
    for line in 3, 40, len((SAMPLE / "src/table.c").read_text().splitlines()):
        chromium.open(f"{(folder / page).as_uri()}#L{line}", width)
        assert chromium.run(in_sight, "tr:target td"), line
    assert chromium.run("return all('#source a').reverse().every((link) => (link.focus(), isInSight(link)));")


@pytest.mark.parametrize("data, missing", [("etm.data", "arm_spe"), ("spe.data", "cs_etm")])
def test_the_overview_has_only_what_was_recorded(chromium, tmp_path, data, missing):
    report(tmp_path, SAMPLE / data, *SAMPLE_ARGUMENTS[1:])
    chromium.open(tmp_path / "index.html")
    assert chromium.texts("section:not(:has(table, svg, dl, ol, strong, .tile))") == []
    assert chromium.run("return all('.sections a').every((link) => all(link.hash || 'body').length);")
    assert missing in chromium.text("#more") and chromium.text().count(missing) == 1
    assert chromium.text().lower().count("hottest functions") <= 1


def test_remedies_show_commands_as_code(chromium, tmp_path):
    remedy = "Record with `perf record --kcore`, or pass --vmlinux."
    chromium.open(index_of(small_program() + problem(remedy=remedy), tmp_path))
    assert "`" not in chromium.text()
    assert chromium.texts("#trust li code")[-2:] == ["perf record --kcore", "--vmlinux"]
    assert json.loads((tmp_path / "summary.json").read_text())["problems"][0]["remedy"] == remedy
