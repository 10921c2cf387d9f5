"""Every kind of page in browsers: at any width, with any names, and where scripts are forbidden."""
import shutil

import pytest
from browser import WIDTHS, served_like_jenkins
from report_inputs import SAMPLE_ARGUMENTS
from support import SAMPLE, report
from test_names_stay_text import PAGE_KINDS, write_nights


@pytest.fixture(scope="module", name="sample")
def sample_report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser") / "report"
    return folder, report(folder, *SAMPLE_ARGUMENTS, SAMPLE / "spe.data", "--calls")


@pytest.fixture(scope="module", name="nightly")
def nightly_report(tmp_path_factory):
    return write_nights(tmp_path_factory.mktemp("nightly"))[0]


def one_of_each_kind(folder):
    return [*folder.glob("*.html"),
            *(max(pages, key=lambda page: page.stat().st_size)
              for kind in folder.iterdir() if (pages := list(kind.glob("*.html"))))]


def test_each_kind_of_page_has_even_tables_and_fits_any_width(chromium, sample):
    for page in one_of_each_kind(sample[0]):
        assert chromium.open(page).run("""return all(".data, .code").every((table) => [...table.rows].every(
            (row) => row.cells.length === table.rows[0].cells.length || row.querySelector("[colspan]")));"""), page
        for width in WIDTHS:
            chromium.resize(width)
            assert chromium.layout_faults() == [], (page, width)


@pytest.mark.parametrize("kind", sorted(PAGE_KINDS))
def test_every_kind_of_page_works_whatever_the_names(chromium, nightly, kind):
    chromium.open(min(nightly.glob(f"{kind}/*.html"), default=nightly / f"{kind}.html"))
    assert "=1</title></script>" in chromium.text()
    chromium.type(".search input", "=1</title>")
    assert "`touch mark`" in chromium.wait("all('.matches li').length && one('.matches').innerText")
    assert chromium.run("""
        for (const control of document.querySelectorAll("th button, .flame b")) {
            control.dispatchEvent(new Event("mouseover", { bubbles: true }));
            control.click();
        }
        return document.querySelectorAll("blink, [onclick]").length;""") == 0
    chromium.resize(WIDTHS[-1])
    assert chromium.layout_faults() == []


def test_the_index_alone_sorts_and_filters(chromium, sample, tmp_path):
    folder, summary = sample
    chromium.open(shutil.copy(folder / "index.html", tmp_path / "mailed.html"))
    counts = [f"{count:,}" for count in sorted(row["executed"] for row in summary["functions"])]
    for expected in counts[::-1], counts:
        chromium.click("#functions th button", "Instructions run")
        assert chromium.column("#functions", "Instructions run") == expected
    chromium.type("#functions input", "FIND_SLOT")
    assert chromium.column("#functions", "Function") == ["find_slot"]
    chromium.type(".search input", "main")
    assert "the report's folder" in chromium.wait("one('.search').innerText")


def test_pages_read_well_where_scripts_and_inline_styles_are_forbidden(chromium, sample):
    folder, summary = sample
    with served_like_jenkins(folder) as address:
        for page in one_of_each_kind(folder):
            chromium.open(address + str(page.relative_to(folder)))
            assert chromium.run("""return [all("input, button, .flame-boxes").length,
                getComputedStyle(one(".bar")).position];""") == [0, "sticky"], page
            assert chromium.layout_faults() == [], page
        chromium.open(address + "index.html")
        assert chromium.run("return all('.plot svg').length") >= 3
        assert len(chromium.column("#functions", "Function")) == len(summary["functions"])
        chromium.follow("#functions a", "find_slot")
        assert chromium.text("h1") == "find_slot"


def test_firefox_searches_sorts_and_comes_back(firefox, sample):
    folder, summary = sample
    firefox.open(folder / "index.html")
    assert firefox.layout_faults() == []
    firefox.type("#functions input", "table_")
    firefox.click("#functions th button", "Function")
    names = sorted(row["name"] for row in summary["functions"] if "table_" in row["name"])
    assert firefox.column("#functions", "Function") == names
    firefox.follow("#functions a", "table_count")
    firefox.back()
    assert firefox.column("#functions", "Function") == names
    firefox.type(".search input", "table.c")
    firefox.wait("all('.matches a').length")
    firefox.follow(".matches a", "table.c")
    firefox.resize(WIDTHS[1])
    assert firefox.text("h1") == "table.c" and firefox.layout_faults() == []
