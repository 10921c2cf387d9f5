"""The way from a red night to its cause, in a browser."""
import pytest
from browser import WIDTHS
from nightly_inputs import SERVE_AFTER, SERVE_BEFORE, compare, gates_option, night, serve, suite

BEFORE = dict(parse=5000, emit=3000, tidy=1000, check=2000, idle=0)
AFTER = dict(parse=6000, emit=30000, tidy=0, check=1000, idle=500)


@pytest.fixture(scope="module", name="red")
def a_red_night(tmp_path_factory):
    folder, text = tmp_path_factory.mktemp("red"), "".join(f"{name}();\n" for name in BEFORE).encode()
    compare(folder, night("a", BEFORE, text=text), night("b", AFTER, text=text), *gates_option(
        folder, dict(name="Size", metric="instructions", function="emit", max_increase=10**6, max_increase_percent=50),
        dict(name="Tested", metric="lines", function="tidy", max_decrease=0)), expect=3)
    return folder / "after/index.html"


def test_a_failed_gate_names_its_limit_and_leads_to_the_cause(chromium, red):
    message = chromium.open(red).text("#gates td", "3,000 to 30,000")
    assert "up by at most 50%" in message and "1,000,000" not in message
    chromium.follow("#gates a", "Why")
    assert "It ran more often." in chromium.text("#why") and "emit();" in chromium.text("#lines .most")
    chromium.open(red).follow("#gates a", "Lost lines")
    line = chromium.text(":target")
    assert "tidy();" in line and "lost" in line and chromium.run("return isInSight(one(':target td'));")


def test_a_function_that_stopped_running_is_not_green(chromium, red):
    colours = chromium.open(red).run("""return args.map(
        (text) => getComputedStyle(one("#changes td span", text)).color);""", "stopped running", "+900.0%", "-50.0%")
    assert colours[0] == colours[1] != colours[2]


def test_a_comparison_sorts_by_change(chromium, red):
    def names():
        rows = zip(chromium.column("#changes", "Where"), chromium.column("#changes", "Figure"))
        return [name.removesuffix("app.c") for name, figure in rows if figure == "Instructions run"]

    chromium.open(red).click("#changes th button", "Change")
    assert names() == ["idle", "emit", "parse", "check", "tidy"]
    chromium.click("#changes th button", "Change")
    assert names() == ["tidy", "check", "parse", "emit", "idle"]


def test_the_pages_fit_every_width(chromium, tmp_path):
    summary = compare(tmp_path / "time", serve("a", SERVE_BEFORE), serve("b", SERVE_AFTER, "-Os"),
                      *gates_option(tmp_path, dict(metric="time", function="*", max_increase=0)), expect=3)
    compare(tmp_path / "suite", suite("a", dict(one=BEFORE, two=BEFORE)), suite("b", dict(one=AFTER, three=AFTER)))
    for page in tmp_path / "time/after" / summary["gates"][0]["link"], *tmp_path.glob("*/after/index.html"):
        for width in WIDTHS:
            assert chromium.open(page, width).layout_faults() == [], (page, width)
