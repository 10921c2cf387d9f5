"""Profiles whose derived records are written by hand, so that each state is there for certain."""
from report_inputs import RET, image, ran, stream, traced, words

AGGREGATED, TOTAL, IMAGE, FILE, FUNCTION = 3, 0, 1, 2, 3
TRUE, FALSE, CASE, DEFAULT, OTHER = range(5)
NO_CODE, SELECT, MERGED, FOLDED = "no-code", "select", "merged", "folded"
REASONS = [None, NO_CODE, SELECT, MERGED, FOLDED]


def _state(value):
    """A state is a count or a reason."""
    return (0, REASONS.index(value)) if isinstance(value, str) else (value, 0)


def _figures(name, states):
    return {f"{name}_hit": sum(count > 0 for count, _ in states),
            f"{name}_total": sum(not unsure for _, unsure in states),
            f"{name}_unsure": sum(unsure > 0 for _, unsure in states)}


def source(path="/project/app.c", lines=None, functions=None, decisions=()):
    """`lines` has each line's state; `functions` each name's (line, state); and a decision is its
    line followed by a (kind, target line, state) for each way."""
    lines, functions = lines or {}, functions or {}
    records = [("source", dict(file=path, text="x\n" * max([0, *lines])))] if len(lines) < 1000 else []
    for line, state in lines.items():
        count, unsure = _state(state)
        records.append(("line", dict(file=path, line=line, is_counted=int(not unsure), count=count, unsure=unsure)))
    for name, (line, state) in functions.items():
        count, unsure = _state(state)
        records += [("source_function", dict(file=path, origin=name, name=name, line=line, in_scope=1,
                                             ran=int(count > 0), entries=count, unsure=unsure)),
                    ("definition", dict(image="a", file=path, origin=name, name=name, line=line, fate=int(not count)))]
    outcomes = [dict(file=path, line=line, decision=number, way=way, kind=kind, target_line=target,
                     count=_state(state)[0], unsure=_state(state)[1])
                for number, (line, *ways) in enumerate(decisions) for way, (kind, target, state) in enumerate(ways)]
    figures = {**_figures("lines", [_state(state) for state in lines.values()]),
               **_figures("functions", [_state(state) for _, state in functions.values()]),
               **_figures("branches", [(each["count"], each["unsure"]) for each in outcomes])}
    # The total's figures merge by addition.
    return [*records, *[("outcome", each) for each in outcomes],
            ("coverage", dict(figures, level=FILE, file=path, in_scope=1)), ("coverage", dict(figures, level=TOTAL))]


def copy(name, address, executed, line=1, path="/project/app.c"):
    """One instruction of the function whose name is the first part of `name`."""
    return [("function", dict(image="a", address=address, size=4, name=name, origin=name.split(".")[0],
                              file=path, line=line, instructions=1, code=words(RET))),
            ("coverage", dict(level=FUNCTION, image="a", address=address, in_scope=1, executed=executed,
                              entries=executed, instructions_hit=int(executed > 0), instructions_total=1,
                              functions_hit=int(executed > 0), functions_total=1)),
            *(ran(address, 1, executed) if executed else [])]


def judged(records, name="tonight", rules=1, instructions=1000):
    return stream(AGGREGATED, [
        *image(), *traced(), *records, ("recording", dict(id=name, name="perf.data")),
        ("counter", dict(name="trace.bytes", value=1)), ("counter", dict(name="trace.instructions", value=instructions)),
        ("coverage", dict(level=TOTAL, in_scope=1, rules=rules, instructions_hit=1, instructions_total=2))])


def every_state():
    return source(
        lines={1: 9, 2: 9, 3: 0, 4: SELECT, 5: 9, 6: 4, 7: 5, 8: 0, 9: 9, 10: 9, 11: 9,
               20: FOLDED, 30: 0, 31: NO_CODE, 32: 0},
        functions=dict(work=(1, 9), twin=(20, FOLDED), dropped=(30, 0), unused=(40, 0)),
        decisions=[(2, (TRUE, 3, 0), (FALSE, 4, 9)), (4, (TRUE, 0, SELECT), (FALSE, 0, SELECT)),
                   (5, (CASE, 6, 4), (CASE, 7, 5), (DEFAULT, 8, 0)), (9, (TRUE, 10, 9), (FALSE, 0, MERGED)),
                   (10, *[(CASE, 12 + way, int(way < 2)) for way in range(8)]),
                   *[(11, (TRUE, 0, 0), (FALSE, 0, 0))] * 7])


def added(path, first, count):
    return f"--- a/{path}\n+++ b/{path}\n@@ -{first - 1},0 +{first},{count} @@\n" + "+x\n" * count
