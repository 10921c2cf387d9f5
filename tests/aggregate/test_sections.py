"""What a merge skips must change nothing. The same records in single frames cannot be skipped."""
import pytest

from programs import stage
from report_inputs import SYMBOLIZED, encode_records, loosened, profile, ran, small_program, stream

AGGREGATED, RUN = 3, 39
TEXTS = [b"one\ntwo\nthree\n", b"zero\none\ntwo\nthree\n"]


def tabled(part_stage, records):
    """Passing a stream on puts the facts of its build into tables."""
    return stage("extract", stream(part_stage, records), "-")


@pytest.mark.parametrize("make", [profile, lambda records: tabled(SYMBOLIZED, records),
                                  lambda records: tabled(AGGREGATED, records)],
                         ids=["profiles", "symbolized", "profiles with no image_text"])
def test_one_build_with_two_texts_merges_as_if_nothing_were_skipped(make):
    inputs = b"".join(make(small_program(text=text, count=count)) for count, text in enumerate(TEXTS * 2, 1))
    expected = stage("aggregate", loosened(inputs))
    assert stage("aggregate", inputs) == expected
    assert stage("aggregate", stage("extract", inputs, "--by-reference", "-")) == expected


def test_a_builds_facts_leave_extract_once():
    code = bytes(range(128)) * 4
    stored = profile([*small_program(), ("function", dict(image="a", address=1 << 20, size=len(code), code=code))])
    for options, copies in ([], 5), (["--by-reference"], 1):
        assert loosened(stage("extract", stored * 5, *options, "-")).count(code) == copies


def test_figures_that_a_later_release_keeps_by_run_add_up():
    fields = [("image", "STRING"), *((name, "NUMBER") for name in ("address", "instructions", "width", "count"))]
    layouts = {"run": (RUN, [("recording", "STRING")]), "range": (16, [*fields, ("finer_key", "NUMBER")]),
               "part": (4, [("stage", "NUMBER")])}
    records = [("part", dict(stage=AGGREGATED))]
    for count in 2, 3:
        records += [("run", dict(recording=str(count))), ("range", dict(ran(8, 1, count)[0][1], finer_key=count))]
    assert stage("aggregate", encode_records(records, layouts)) == profile(ran(8, 1, 5)[:1])
