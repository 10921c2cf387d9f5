"""The pages in headless Chromium."""
import json
import shutil

import pytest
from browser import evaluate
from report_inputs import SAMPLE_ARGUMENTS
from support import report
from test_names_stay_text import PAGE_KINDS, write_nights

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")


@pytest.fixture(scope="module", name="sample")
def sample_report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser") / "report"
    return folder, report(folder, *SAMPLE_ARGUMENTS)


@pytest.mark.parametrize("table", ["images", "files", "functions"])
def test_pages_load_with_their_style_and_even_tables(sample, tmp_path, table):
    folder, summary = sample
    assert evaluate(folder / summary[table][0]["page"], """
        const isEven = (table) => [...table.rows].every((row) =>
            row.cells.length === table.rows[0].cells.length);
        return [getComputedStyle(document.querySelector(".bar")).position,
                [...document.querySelectorAll("table")].every(isEven)];
        """, tmp_path) == ["sticky", True]


@pytest.fixture(scope="module", name="nightly")
def nightly_report(tmp_path_factory):
    return write_nights(tmp_path_factory.mktemp("nightly"))[0]


@pytest.mark.parametrize("kind", sorted(PAGE_KINDS))
def test_every_kind_of_page_works_whatever_the_names(nightly, tmp_path, kind):
    page = min(nightly.glob(f"{kind}/*-*.html"), default=nightly / f"{kind}.html")
    assert evaluate(page, """
        for (const control of document.querySelectorAll("th button, .flame b")) {
            control.dispatchEvent(new Event("mouseover", { bubbles: true }));
            control.click();
        }
        return [getComputedStyle(document.querySelector(".bar")).position,
                document.querySelectorAll("blink, [onclick]").length,
                document.body.innerText.includes("=1</title></" + "script>")];
        """, tmp_path) == ["sticky", 0, True]


def test_the_index_alone_sorts_and_filters(sample, tmp_path):
    folder, summary = sample
    shutil.copy(folder / "index.html", tmp_path)
    wanted = summary["functions"][0]["name"]
    down, up, filtered = evaluate(tmp_path / "index.html", """
        const section = document.getElementById("functions");
        const heading = [...section.querySelectorAll("th")].find(
            (cell) => cell.textContent === "Instructions run");
        const column = (index) => [...section.querySelectorAll("tbody tr")].filter(
            (row) => row.offsetHeight).map((row) => row.cells[index].textContent);
        const sort = () => (heading.firstChild.click(), column(heading.cellIndex));
        const down = sort(), up = sort(), input = section.querySelector("input");
        input.value = %s;
        input.dispatchEvent(new Event("input"));
        return [down, up, column(0)];
        """ % json.dumps(wanted.upper()), tmp_path)
    counts = [f"{count:,}" for count in sorted(row["executed"] for row in summary["functions"])]
    assert up == counts and down == counts[::-1]
    assert wanted in filtered and len(filtered) < len(counts) / 2
