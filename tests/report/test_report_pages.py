"""What the report folder says."""
import json
import re
import shutil
import struct
from xml.etree import ElementTree

import pytest
from report_inputs import (NOP, RET, SAMPLE_ARGUMENTS, SAMPLE_FILES, SAMPLE_SOURCES, Page,
                           assert_links_work, function, image, only_page, problem, profile, ran,
                           report_stage, small_program, traced, words)
from support import BIN, SAMPLE, export, folder_bytes, report, run, tracemill

needs_gnuplot = pytest.mark.skipif(not shutil.which("gnuplot"), reason="gnuplot is not installed")


@pytest.fixture(scope="module", name="sample")
def sample_report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample") / "report"
    report(folder, *SAMPLE_ARGUMENTS)
    return folder


def summary_of(records, folder, *arguments, **how):
    report_stage(profile(records), "-o", folder, *arguments, **how)
    return json.loads((folder / "summary.json").read_text())


def test_no_link_is_broken(sample):
    assert {path.parent.name for path in sample.rglob("*.html")} == {
        "report", "images", "files", "functions"}
    assert_links_work(sample)


def test_the_tables_add_up_to_the_exported_instructions(sample):
    summary = json.loads((sample / "summary.json").read_text())
    total = sum(int(row["count"]) for row in export("instructions", *SAMPLE_ARGUMENTS))
    assert (summary["verdict"], summary["trace"]["engine"]) == ("complete", "fast")
    assert summary["trace"]["instructions"] == total
    for table in "images", "functions":
        assert sum(row["executed"] for row in summary[table]) == total


def test_the_first_screen_answers_in_order(sample):
    assert re.findall("<h2>(.*?)</h2>", (sample / "index.html").read_text())[:4] == [
        "Can I trust this?", "What was recorded", "Where it went", "What to look at next"]


@needs_gnuplot
def test_plots_are_files_and_inline(sample):
    for name in "coverage-by-file", "hottest-functions", "code-map":
        drawing = (sample / f"plots/{name}.svg").read_text()
        assert ElementTree.fromstring(drawing).tag.endswith("svg")
        assert drawing in (sample / "index.html").read_text()
    hottest = json.loads((sample / "summary.json").read_text())["functions"][0]["name"]
    assert f">{hottest}<" in (sample / "plots/hottest-functions.svg").read_text()


def test_the_stored_profile_gives_the_same_report(sample, tmp_path):
    printed = tracemill("report", sample / "profile.tmr", "-o", tmp_path).stdout
    assert folder_bytes(tmp_path) == folder_bytes(sample)
    assert printed.startswith((sample / "summary.txt").read_text())


def test_the_five_stages_joined_by_hand_give_the_same_report(sample, tmp_path):
    data = None
    for stage, *arguments in [("extract", SAMPLE / "etm.data"),
                              ("decode", *SAMPLE_FILES, "--jobs", "1"),
                              ("symbolize", *SAMPLE_FILES, *SAMPLE_SOURCES), ("aggregate",),
                              ("report", "-o", tmp_path)]:
        data = run([BIN / f"tracemill-{stage}", *arguments], stdin=data, text=False).stdout
    assert folder_bytes(tmp_path) == folder_bytes(sample)


def test_without_images_the_report_says_why_it_is_empty(tmp_path):
    summary = report(tmp_path / "r", SAMPLE / "etm.data", "--buildid-dir", tmp_path, "--strict",
                     expect=4)
    assert (summary["verdict"], summary["exit_code"]) == ("partial", 4)
    assert "No instruction could be decoded" in Page(tmp_path / "r/index.html").text
    assert_links_work(tmp_path / "r")


@pytest.mark.parametrize("problems, unseen", [
    ([], "never ran"), (problem(0), "not seen"), (problem(1), "not seen"), (problem(2), "never ran")])
def test_each_state_of_a_line_is_shown_in_words(tmp_path, problems, unseen):
    summary_of(small_program(traced_end=0x1014) + problems, tmp_path)
    source = only_page(tmp_path, "files/*")
    assert [source.classes[f"L{line}"] for line in range(1, 6)] == [
        ["ran"], ["missed"], ["partly"], ["missed"], ["untraced"]]
    assert "3" in source.rows["L1"] and ("never went" if unseen == "never ran" else "not seen going") in "".join(source.rows["L1"])
    assert unseen in source.rows["L2"] and "◐" in source.rows["L3"]
    assert "not traced" in source.rows["L5"]
    code = only_page(tmp_path, "functions/*")
    assert {"1 x", "3", "cbz     x0, 0x1008 <+0x8>", "taken 3 · not taken 0"} <= set(code.rows["0x1000"])
    assert unseen in code.rows["0x1004"]


def test_counts_are_exact_in_all_64_bits(tmp_path):
    count = 2**62 + 1
    assert summary_of(small_program(count=count), tmp_path)["trace"]["instructions"] == 2 * count
    assert f"{count:,}" in only_page(tmp_path, "functions/*").rows["0x1000"]


def halves(*values):
    return struct.pack(f"<{len(values)}H", *values)


# The encodings and their readings follow the Arm Architecture Reference Manual.
@pytest.mark.parametrize("instruction_set, code, expected", [
    (0, words(0xB8200041, 0xD65F0BFF, 0xF8BFC020, 0x2518E3E0, 0x940003FC, 0xB0000000, 0x58000040),
     ["ldadd w0, w1, [x2]", "retaa", "ldapr x0, [x1]", "ptrue p0.b", "bl 0x2000 <callee>",
      "adrp x0, 0x2000", "ldr x0, 0x1020"]),
    (1, words(0xE0810002, 0xEB0003FD, 0xE1020091, 0xE12FFF1E),
     ["add r0, r1, r2", "bl 0x2000 <callee>", "swp r0, r1, [r2]", "bx lr"]),
    (2, halves(0x2001, 0xF000, 0xFFFD, 0x4770), ["movs r0, #1", "bl 0x2000 <callee>", "bx lr"]),
])
def test_disassembly(tmp_path, instruction_set, code, expected):
    records = (image() + traced() + function("caller", 0x1000, code, instruction_set=instruction_set)
               + function("callee", 0x2000, words(RET)) + ran(0x1000, 1, 1))
    assert not report_stage(profile(records), "-o", tmp_path).stderr
    rows = only_page(tmp_path, "functions/caller*").rows
    assert [" ".join(cells[cells.index(address) + 1].split())
            for address, cells in rows.items() if address] == expected


def test_pages_are_in_proportion_to_what_ran(tmp_path):
    records = image() + traced() + function("huge", 0x100000, words(NOP) * 200000)
    records += ran(0x180000, 4, 9999)
    for number in range(5000):
        records += function(f"f{number}", 4 * number, words(RET))
        records += ran(4 * number, 1, number) if 0 < number <= 500 else []
    assert len(summary_of(records, tmp_path)["functions"]) == 5001
    names = {path.name.split("-")[0] for path in tmp_path.glob("functions/*")}
    assert names == {"huge"} | {f"f{number}" for number in range(1, 501)}
    huge = only_page(tmp_path, "functions/huge*")
    assert "9,999" in huge.rows["0x180000"] and len(huge.rows) < 20
    assert_links_work(tmp_path)


@needs_gnuplot
@pytest.mark.parametrize("name", [
    b'</title></script><blink onclick="x">', b"'\"`touch mark`\\", b"\nsystem 'touch mark'\nEND\n",
    b"\xff\xc0\x1b[2J\xef\xbf\xbe", b"../../mark", b"{{title}}~~0 &amp; @x_^"])
def test_names_stay_text(tmp_path, monkeypatch, name):
    (tmp_path / "a/b").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "a/b/report"
    records = small_program(name, name, name, name) + problem(kind=name, message=name, unit=name)
    records += [("recording", dict(id="1", name=name, command=name, architecture=name)),
                ("counter", dict(name=b"trace.exceptions." + name, value=1))]
    done = report_stage(profile(records), "-o", folder, text=False)
    assert "\x1b" not in done.stdout.decode() + done.stderr
    assert all(folder in path.parents for path in tmp_path.rglob("*") if path.is_file())
    shown = json.loads((folder / "summary.json").read_text())["functions"][0]["name"]
    if name.isascii():
        assert shown == name.decode().replace("\n", "\ufffd")
    for path in folder.rglob("*.html"):
        page = Page(path)
        assert (shown in page.text or path.stem == "not-run") and not page.tags & {"blink", "onclick"}
    drawings = {path.stem: ElementTree.parse(path) for path in folder.glob("plots/*")}
    assert len(drawings) == 3
    assert shown[:14] in "".join(drawings["hottest-functions"].getroot().itertext())
    assert_links_work(folder)


def test_without_gnuplot_the_report_is_written_and_says_so(tmp_path):
    summary_of(small_program(), tmp_path, env={"PATH": str(tmp_path)})
    for name in "index.html", "summary.txt":
        assert "gnuplot was not found" in (tmp_path / name).read_text()
    assert not (tmp_path / "plots").exists()
    assert_links_work(tmp_path)


@needs_gnuplot
def test_a_failing_plot_script_is_named(tmp_path):
    (tmp_path / "own/code_map").mkdir(parents=True)
    (tmp_path / "own/code_map/map.gp").write_text("nonsense\n")
    summary = summary_of(small_program(), tmp_path / "r", "--templates", tmp_path / "own")
    assert "invalid command" in summary["plots_missing"]


def test_templates_are_overridden_file_by_file(tmp_path):
    (tmp_path / "summary.txt").write_text(
        "{{#functions|2}}\n{{name|-6}}|{{executed|grouped|6}}{{^executed}} in {{$verdict}}"
        "{{/executed}}\n{{/functions}}\n{{coverage.lines|percent}}\n")
    summary_of(small_program(count=600), tmp_path / "r", "--templates", tmp_path)
    assert (tmp_path / "r/summary.txt").read_text() == (
        "work  | 1,200\nidle  |     0 in complete\n40.0%\n")
    assert "Can I trust this?" in Page(tmp_path / "r/index.html").text


@pytest.mark.parametrize("text, cause", [
    ("\n{{#a}}", "index.html:2: section 'a' is not closed"), ("{{a", "not closed"),
    ("{{#a}}{{/b}}", "not the open section"), ("{{a|loud}}", "unknown filter 'loud'"),
    ("{{>index.html}}", "nest too deeply"), ("{{=index.html}}", "index.html:1: a heading"),
    ("\n{{>absent.html}}", "index.html:2: there is no template 'absent.html'")])
def test_a_mistake_in_a_template_is_named(tmp_path, text, cause):
    (tmp_path / "index.html").write_text(text)
    done = report_stage(profile(small_program()), "-o", tmp_path / "r", "--templates", tmp_path,
                        expect=1)
    assert cause in done.stderr and not (tmp_path / "r").exists()


def test_a_file_goes_before_a_block_and_the_users_block_before_the_installed_one(tmp_path):
    (tmp_path / "summary.txt").write_text("{{>trust/a.txt}}|{{>trust/summary.txt}}|{{>trust/b.txt}}\n"
                                          "{{>trust/c.txt}}\n")
    (tmp_path / "trust.tmpl").write_text("Not shown.\n{{=trust/a.txt}}\nblock\n\n{{=trust/b.txt}}\n"
                                         "{{=trust/summary.txt}}\n{{verdict}}\n{{=trust/c.txt}}\n1\n\n2\n")
    (tmp_path / "trust").mkdir()
    (tmp_path / "trust/a.txt").write_text("file\n")
    summary_of(small_program(), tmp_path / "r", "--templates", tmp_path)
    assert (tmp_path / "r/summary.txt").read_text() == "file|complete|\n1\n\n2\n"
    assert "Can I trust this?" in Page(tmp_path / "r/index.html").text


@pytest.mark.parametrize("text, cause", [
    ("{{=trust/badge.html}}\nfine\n\n{{=trust/verdict.html}}\n\n{{a|loud}}\n", "6: unknown filter"),
    ("\n{{=trust/badge.html}}\n{{#a}}\n{{=trust/x.html}}\n{{/a}}\n", "3: section 'a' is not closed"),
    ("{{=trust/a.html}}\n\n{{=trust/a.html}}\n", "3: there is a block 'trust/a.html' already"),
    ("\n{{=badge.html}}\n", "2: a heading here is a line {{=trust/NAME}}"),
    ("{{=trust/badge.html}} text\n", "1: a heading here")])
def test_a_mistake_in_a_block_is_named_by_its_file_and_line(tmp_path, text, cause):
    (tmp_path / "trust.tmpl").write_text(text)
    done = report_stage(profile(small_program()), "-o", tmp_path / "r", "--templates", tmp_path,
                        expect=1)
    assert f"{tmp_path}/trust.tmpl:{cause}" in done.stderr


def test_code_without_a_symbol_in_a_memory_dump_is_named_by_one_address(tmp_path):
    records = image("/d/ram.bin@0x1000") + traced() + function("", 0x1008, words(RET)) + ran(0x1008, 1, 1)
    assert summary_of(records, tmp_path)["functions"][0]["name"] == "ram.bin@0x1008"


def test_the_first_screen_shows_the_largest_loss_first(tmp_path):
    records = small_program() + [("problem", dict(kind=kind, message="Lost.", unit="byte", count=count))
                                 for count, kind in enumerate("abcde", 1)]
    summary_of(records, tmp_path)
    assert re.findall(r"^ +(\w) .*: Lost", (tmp_path / "summary.txt").read_text(), re.M) == list("edcb")


def test_a_disagreement_in_cold_code_has_a_page_that_lists_it(tmp_path):
    records = image() + traced() + function("cold", 0x100000, words(NOP) * 5000) + ran(0x100000, 1, 1)
    records += [("site", dict(kind=1, image="a", address=0x102000, count=1))]
    for number in range(300):
        records += function(f"f{number}", 4 * number, words(RET)) + ran(4 * number, 1, 9)
    (site,) = summary_of(records, tmp_path)["disagreements"]
    page = only_page(tmp_path, "functions/cold*")
    assert site["link"].endswith("#0x102000") and {"0x101ffc", "0x102000", "0x102004"} <= page.ids
    assert len(page.rows) < 50
