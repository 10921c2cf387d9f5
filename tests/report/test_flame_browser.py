"""Flame graphs, heaviest stacks and the first screen of sampled runs, in Chromium."""
import re

import pytest
from browser import WIDTHS, served_like_jenkins
from report_inputs import RET, function, image, profile, report_stage, words
from sample_inputs import HOSTILE, STACK_FILES, STACKS, Scene
from support import RECORDINGS, needs_shared, report, tracemill

WIDTH_OF_FRAMES = """const boxes = all(".flame b");
    return boxes.map((box) => [box.textContent, Math.round(100 * box.offsetWidth / boxes[0].offsetWidth)]);"""
TOP = [["all", 100], ["demo", 100], ["main", 100]]


@pytest.fixture(scope="module", name="folder")
def small_report(tmp_path_factory):
    scene = Scene(tmp_path_factory.mktemp("flame"))
    event = scene.event()
    for chain in [["main", "walk", "leaf"]] * 2 + [["main", "walk", "walk"], ["main", HOSTILE]]:
        scene.sample(event, *chain)
    scene.report()
    assert 'demo;main;<script>alert(1)</script>:"x" 1' in scene.folded()
    return scene.folder / "report"


@pytest.mark.parametrize("page", ["index.html", "call_graphs/event-1.html"])
def test_zoom_and_search(chromium, folder, page):
    whole = chromium.open(folder / page).run(WIDTH_OF_FRAMES)
    assert whole == [*TOP, [HOSTILE, 25], ["walk", 75], ["leaf", 50], ["walk", 25]]
    chromium.click(".flame b", "walk")
    assert chromium.run(WIDTH_OF_FRAMES) == [*TOP, ["walk", 100], ["leaf", 67], ["walk", 33]]
    assert chromium.text(".flame-detail") == "walk75.0% of all · 3 samples · demo"
    chromium.type(".flame input", "WAL")
    assert chromium.text(".flame-found") == "75.0% match · 2 frames"
    chromium.type(".flame input", "alert")
    assert chromium.text(".flame-found") == "25.0% match · 1 frame · 1 outside the zoom"
    assert chromium.texts(".flame b.holds") == ["main"]
    chromium.click(".flame-links button")
    assert chromium.run(WIDTH_OF_FRAMES) == [*TOP, [HOSTILE, 100]]
    chromium.click(".flame-bar button")
    assert chromium.run(WIDTH_OF_FRAMES) == whole and not chromium.texts(".flame-plain")


def test_a_frame_leads_to_its_callers_and_code_and_back(chromium, folder):
    chromium.open(folder / "index.html").click(".flame b", "leaf")
    zoomed = chromium.run(WIDTH_OF_FRAMES)
    chromium.follow(".flame-links a", "callers")
    assert re.match(r"leaf.*Called from\s+walk", chromium.text(":target"), re.S)
    chromium.back()
    assert chromium.run(WIDTH_OF_FRAMES) == zoomed == [*TOP, ["walk", 100], ["leaf", 100]]
    chromium.follow(".flame-links a", "code")
    assert chromium.text("h1") == "leaf"


def test_a_stack_leads_to_its_callers_and_code(chromium, folder):
    chromium.open(folder / "call_graphs/event-1.html").follow("#stacks .path a", "walk")
    assert re.match(r"walk.*Called from\s+main", chromium.text(":target"), re.S)
    chromium.follow("#stacks a", "code")
    assert chromium.text("h1") == "leaf"


def test_search_finds_frames_that_are_too_deep_to_draw(chromium, tmp_path):
    scene = Scene(tmp_path)
    event = scene.event(longest_chain=1000)
    scene.sample(event, "main", *["walk"] * 500, "leaf")
    scene.sample(event, "main", "other")
    scene.report()
    assert not chromium.open(tmp_path / "report/index.html").texts(".flame b", "leaf")
    chromium.type(".flame input", "leaf")
    assert chromium.text(".flame-found") == "50.0% match · 1 frame · 1 not drawn"
    assert chromium.run("""const box = one(".flame b.holds");
        one(".flame-scroll").scrollIntoView({ block: "center" });
        return [box.textContent, isInSight(box)];""") == ["walk", True]
    chromium.follow(".flame-links a", "code")
    assert chromium.text("h1") == "leaf"


def test_a_page_that_is_split_keeps_its_flame_graph_whole(tmp_path):
    names = [f"function_{number}_" + "long_" * 16 for number in range(7000)]
    records = [*image(), ("counter", dict(name="samples", value=1)), ("frame", dict(id=1, name="main")),
               ("measure", dict(event="cycles", has_chains=1, samples=len(names), period=len(names)))]
    for number, name in enumerate(names, 2):
        records += [*function(name, 4 * number, words(RET)), ("path", dict(event="cycles", frame=number, samples=1, period=1)),
                    ("frame", dict(depth=1, id=number, parent=1, kind=1, name="a", address=4 * number))]
    report_stage(profile(records), "-o", tmp_path, "--max-files", 20)
    parts = [path.read_text() for path in (tmp_path / "call_graphs").iterdir()]
    page, = (part for part in parts if '<div class="flame-boxes"' in part)
    assert len(parts) > 1 and max(map(len, parts)) <= 2_000_000
    drawn = set(re.findall(r'data-f="(\d+)"', page))
    assert len(drawn) > 500 and drawn <= set(re.findall(r'<li value="(\d+)"', page))


def test_a_flame_graph_without_scripts_and_inline_styles(chromium, folder):
    with served_like_jenkins(folder) as address:
        chromium.open(address + "index.html")
        assert not chromium.texts(".flame b")
        widths = chromium.run("""return all(".flame-plain rect").map((box) =>
            [box.nextSibling.textContent, box.getBoundingClientRect().width]);""")
        assert [[name, round(100 * width / widths[0][1])] for name, width in widths] == [
            *TOP[1:], [HOSTILE, 25], ["walk", 75], ["leaf", 50], ["walk", 25]]
        chromium.follow(".flame-plain text", "leaf")
        assert chromium.text(":target h3").startswith("leaf")


@needs_shared
def test_switches_are_ranked_by_time_waited(chromium, tmp_path):
    """The workload's two threads wait for each other in `read`, which is no more frequent than sleep."""
    report(tmp_path, STACKS / "sched-dwarf/perf.data", *STACK_FILES)
    chromium.open(tmp_path / "index.html")
    assert "by time waited" in chromium.text("#where caption")
    rows = chromium.texts("#where tr")
    times = [float(number) * (1000 if unit == "s" else 1) for number, unit in re.findall(r"([\d.]+) (m?s)\b", "\n".join(rows))]
    assert len(times) == len(rows) and times == sorted(times, reverse=True) and "read" in rows[0]
    assert re.fullmatch(r"worker waited up to 1\.\d+ s in read", chromium.text("#next a"))
    chromium.follow("#next a")
    assert "worker_outer" in chromium.texts(":target tr")[1]
    for width in WIDTHS:
        for page in "index.html", "call_graphs/event-2.html":
            assert chromium.open(tmp_path / page, width).layout_faults() == []


@needs_shared
def test_a_recording_that_lacks_only_names(chromium, tmp_path):
    data = RECORDINGS / "public/graviton/perf.data"
    summary = report(tmp_path / "report", data)
    trust = chromium.open(tmp_path / "report/index.html").text("#trust")
    assert not re.search(r"could not be read|lower bounds|-PID|`", trust)
    commands = chromium.texts("#trust code")
    assert "sudo cat /proc/kallsyms > kallsyms" in commands and "jcmd 26848 Compiler.perfmap" in commands
    pid, = re.findall(r"--pid (\d+)", chromium.text("#next"))
    assert {line.split(";")[0] for line in tracemill("export", "folded", data, "--pid", pid).stdout.splitlines()} == {"java"}
    kernel, = (image for image in summary["images"] if image["path"] == "[kernel.kallsyms]")
    assert "left out" not in chromium.open(tmp_path / "report" / kernel["page"]).text()
