"""Records of cycles and of losses, written by hand, for tests and for template_corpus.py."""
import json
import re

from nightly_inputs import gates_option
from report_inputs import RET, function, image, profile, ran, report_stage, small_program, traced, words
from support import ROOT

FILE = "/project/app.c"
CAUSES = dict(re.findall(r"C\((\w+), (\d+), ", (ROOT / "pipeline/stream/problem_causes.h").read_text()))


def summary_of(records, folder):
    report_stage(profile(records), "-o", folder)
    return json.loads((folder / "summary.json").read_text())


def counters(values):
    return [("counter", dict(name=name, value=value)) for name, value in values.items()]


def timed_program(threshold=256):
    """Three functions of one instruction and one line each. The first has 100 runs with no cycles."""
    records = image() + traced() + [("source", dict(file=FILE, text=b"a();\nb();\nc();\n"))]
    for n, (name, runs, timed, cycles) in enumerate(
            [("busy", 6100, 6000, 6000), ("stalled", 100, 100, 3000), ("mild", 500, 500, 1000)]):
        at = dict(image="a", address=0x1000 + 4 * n)
        records += function(name, at["address"], words(RET), file=FILE, line=n + 1) + ran(at["address"], 1, runs)
        records += [("row", dict(at, size=4, file=FILE, line=n + 1, is_statement=1)),
                    ("timing", dict(at, instructions=1, width=4, millicycles=1000 * cycles, timed=timed))]
    return records + counters({"trace.cycles": 10_750, "trace.cycles.after_gaps": 700,
                               "trace.cycles.unknown_counts": 2, f"trace.cycles.threshold.{threshold}": 1})


def loss(cause, kind, unit, count, **more):
    return [("problem", dict(cause=int(CAUSES[cause]), kind=kind, unit=unit, count=count,
                             message=f"The story of {cause}.", remedy=f"The remedy for {cause}.", **more))]


def cycles_and_losses(corpus):
    corpus.report(timed_program())
    corpus.report([(kind, {**fields, "file": ""} if kind == "function" else fields)
                   for kind, fields in timed_program() if kind != "row"])
    corpus.report(small_program() + counters({"samples": 100}) + loss("CHAIN_LIMIT", "stack-cut", "sample", 1),
                  *gates_option(corpus.folder, dict(require="trace")))
