"""The part of template_corpus.py that is about suites, repeats and the reasons for changes."""
from nightly_inputs import (LOSS, SERVE_AFTER, SERVE_BEFORE, gates_option, merged, night, recording, repeats, serve, suite,
                            timed)
from report_inputs import profile


def judged_nights(corpus):
    tests = {f"t{n}": {"main": 1000 + n} for n in range(102)}
    history = ["--history", corpus.folder / "suite-history"]
    before = corpus.report(suite("a", {**tests, "gone": {"main": 5}}), *history)
    wide = {f"f{n}": 1000 for n in range(45)}
    corpus.report(suite("b", {**tests, "t0": wide, "new": {"main": 5}}, t1=dict(extra=[LOSS])), "--baseline", before, *history)

    gates = gates_option(corpus.folder, dict(metric="time", function="*", max_increase=0), dict(metric="time", max_increase=0))
    long = [(f"step{n}();", n, 0) for n in range(70)]
    corpus.compare(serve("a", SERVE_BEFORE), serve("b", [*SERVE_AFTER, *long], "-Os"), *gates)
    corpus.compare(profile(timed("a", dict(f=5000))), profile(timed("b", dict(f=6000))), *gates)
    corpus.compare(*(repeats(name, [dict(f=own + n, g=1000 + n, h=1000 + n) for n in (-60, 0, 60)])
                     for name, own in [("a", 1000), ("b", 1120)]))
    corpus.compare(profile(timed("a", dict(f=500, g=900), runs=dict(f=100, g=900))),
                   profile(timed("b", dict(f=2000, g=100), runs=dict(f=200, g=300))))
    corpus.compare(*(merged([recording(f"{name}{n}", dict(f=5), path=f"/opt/{n}", run_name=str(n), extra=[
        ("compiler", dict(image=f"build-{name}{n}", producer=name))]) for n in range(2)]) for name in ("gcc", "clang")))
    corpus.compare(night("a", dict(f=5, g=5)), night("b", dict(f=0, g=0, h=1)),
                   *gates_option(corpus.folder, dict(metric="lines", function="*", max_decrease=0)))

    for n in range(6):
        corpus.report(suite(str(n), {"slow": {"f": 1000 if n < 3 else 2000}, "same": {"f": 500}}),
                      "--history", corpus.folder / "run-history")
