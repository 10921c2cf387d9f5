"""One troublesome name stands in every place that holds a name, in every page and export."""
import csv
import io
import json
import re
from xml.etree import ElementTree

import pytest
from disasm_listing import EXCEPTION, RANGE, flow
from nightly_inputs import gates_option
from report_inputs import (SYMBOLIZED, Page, assert_links_work, every_topic, profile,
                           report_stage, stream)

NAME = (b"=1</title></script></style><blink onclick=\"x\">-->]]>'`touch mark`|[a](b){{title}},;\\"
        b"\r\nsystem 'touch mark'\n\x1b[2J\xc2\x9b\xff\xc0\xef\xbf\xbe&amp;$(touch mark)")
START = "=1</title>"
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe]")
PAGE_KINDS = {"index", "misses", "data", "images", "files", "functions", "call_graphs", "types", "changes"}


def text_of(data):
    """Fails on invalid UTF-8, on a control character, and where a name has started a line."""
    text = data.decode()
    assert not CONTROL.search(text) and "\nsystem 'touch" not in text
    return text


def write_nights(folder):
    """Two nights with a baseline, a history and gates. Returns the second's folder and output."""
    label = NAME.decode(errors="surrogateescape")
    gates = gates_option(folder, dict(name=NAME.decode(errors="replace"), metric="instructions",
                                      function="*", max=1))
    out = folder / "a/b/report"
    for night in 1, 5:
        done = report_stage(profile(every_topic(NAME, night)), "-o", out, "--baseline", out,
                            "--history", folder / "history", "--label", label, *gates,
                            expect=3, text=False)
    return out, done


def test_every_file_of_a_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    out, done = write_nights(tmp_path)
    assert START in text_of(done.stdout) and START in text_of(done.stderr.encode())
    assert {path.name for path in tmp_path.iterdir()} == {"a", "history", "gates.json"}
    assert list(out.parent.iterdir()) == [out]
    kinds = set()
    for path in [*out.rglob("*.*"), *tmp_path.glob("history/*.json")]:
        text = "" if path.suffix == ".tmr" else text_of(path.read_bytes())
        if path.suffix == ".html":
            page = Page(path)
            assert not page.tags & {"blink", "onclick"}, path
            if START in page.text:
                kinds.add(path.stem if path.parent == out else path.parent.name)
        elif path.suffix in (".svg", ".xml"):
            assert not any("blink" in node.tag for node in ElementTree.fromstring(text).iter())
        elif path.suffix == ".json":
            assert json.loads(text)["label"].startswith(START)
    assert kinds >= PAGE_KINDS
    assert_links_work(out)
    summary = json.loads((out / "summary.json").read_text())
    spe = summary["spe"]
    for shown in [summary["recordings"][0]["command"], spe["threads"][0]["comm"],
                  spe["variables"][0]["name"], spe["contended_lines"][0]["name"],
                  summary["call_graphs"][0]["event"], summary["comparison"]["changes"][0]["name"],
                  summary["exception_sites"][0]["kind"], summary["gates"][0]["name"]]:
        assert START in shown or "touch mark" in shown
    markdown = (out / "summary.md").read_text()
    assert "touch mark" in markdown and not re.search(r"<|(?<!\\)(`touch|\|\\?\[a|\[a\])", markdown)


def exported(name, data):
    return text_of(report_stage(data, "--export", name, text=False).stdout)


IN_ORDER = [
    *flow(RANGE, 0x1000, 0x1004, comm=NAME), *flow(EXCEPTION, 0x1004, 0x1004, comm=NAME, detail=NAME),
    ("spe_sample", dict(present=2**16 - 1, comm=NAME, image_path=NAME, detail=NAME, source=NAME)),
    *[("call", dict(step=step, pid=1, tid=1, comm=NAME, kind=1, name="a", address=0x1000,
                    instructions=step)) for step in (0, 2)]]


def with_order():
    """A recording's own record comes before its sums."""
    return stream(SYMBOLIZED, sorted(every_topic(NAME), key=lambda record: record[0] != "recording") + IN_ORDER)


@pytest.mark.parametrize("name", ["instructions", "branches", "flow", "spe"])
def test_csv(name):
    data = with_order()
    rows = list(csv.reader(io.StringIO(exported(name, data))))
    cells = [cell for row in rows for cell in row if START in cell]
    assert len({len(row) for row in rows}) == 1
    assert cells and all(cell.startswith("'=") and cell.endswith("$(touch mark)") for cell in cells)


def test_folded_stacks_keep_their_frames():
    (line,) = exported("folded", profile(every_topic(NAME))).splitlines()
    stack, count = line.rsplit(" ", 1)
    assert [frame[:len(START)] for frame in stack.split(";")] == [START] * 3 and count == "500"


def test_perfetto_and_the_listing():
    data = with_order()
    events = json.loads(exported("perfetto", data))["traceEvents"]
    assert any(event.get("name", "").startswith(START) for event in events)
    assert exported("disasm", data).startswith(START)


def test_formats_for_other_tools():
    data = profile(every_topic(NAME))
    document = ElementTree.fromstring(exported("cobertura", data))
    assert any(method.get("name").startswith(START) for method in document.iter("method"))
    assert all(re.match("[A-Z]+:|end_of_record$", line) for line in exported("lcov", data).splitlines())
    for name in "autofdo", "bolt":
        assert exported(name, data)
