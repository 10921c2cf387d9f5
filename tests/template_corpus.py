"""Reports that between them take every turn in the templates. All but the sample are synthesized."""
import os

from call_corpus import crashes_and_durations
from cycle_inputs import cycles_and_losses
from nightly_corpus import judged_nights
from nightly_inputs import ETM, LOSS, gates_option, night
from report_inputs import (CBZ_SKIP_ONE, NOP, RET, SAMPLE_ARGUMENTS, SYMBOLIZED, VERIFIED,
                           every_topic, function, image, problem, profile, ran, report_stage,
                           small_program, stream, traced, words)
from sample_corpus import sampled_runs
from support import BIN, SAMPLE, VARIANT, run, tracemill
from type_corpus import data_types
from verdict_inputs import FOLDED, MERGED, added, copy, every_state, judged, source

FILE, BLR, UNVERIFIED, SOME_LINES = "/project/app.c", 0xD63F0000, 4, 3
# Keeps the scripts, which have probes in them, and answers with more than enough empty drawings.
GNUPLOT = '#!/bin/sh\ncat >>"$0.scripts"\nyes "<svg></svg>" | head -n 200\n'


class Corpus:
    def __init__(self, folder, templates):
        self.folder, self.output = folder, []
        self.options = ["--templates", templates]
        self.env = {"PATH": f"{folder}:{os.environ['PATH']}"}
        (folder / "gnuplot").write_text(GNUPLOT)
        (folder / "gnuplot").chmod(0o755)

    def report(self, data, *arguments, env=None):
        """Reports on a profile or on records, and returns the report's folder."""
        out = self.folder / str(len(self.output))
        done = report_stage(data if isinstance(data, bytes) else profile(data), "-o", out,
                            *self.options, *arguments, expect=None, env=env or self.env)
        assert (out / "index.html").exists(), done.stderr
        self.output += [path.read_text() for path in out.rglob("*.*")
                        if path.suffix not in (".tmr", ".json")]
        return out

    def compare(self, before, after, *arguments):
        return self.report(after, "--baseline", self.report(before), *arguments)


def the_sample(corpus):
    out = corpus.folder / "sample"
    tracemill("report", *SAMPLE_ARGUMENTS, SAMPLE / "spe.data", "--calls", "-o", out, env=corpus.env)
    corpus.report((out / "profile.tmr").read_bytes())
    corpus.report(small_program(), env={"PATH": ""})  # without gnuplot
    namesakes = small_program() + [("function", dict(
        image="a", address=0x1018, size=4, name="work", origin="_Z4worki", file=FILE, line=5,
        instructions=1, code=words(RET))), *row(0x1018, 5)]
    corpus.output.append(report_stage(profile(namesakes), "--export", "cobertura", *corpus.options).stdout)


def row(address, line, file=FILE):
    return [("row", dict(image="a", address=address, size=4, file=file, line=line, is_statement=1))]


def counter(name, value):
    return [("counter", dict(name=name, value=value))]


def changed(records, kind, **fields):
    return [(name, {**old, **fields} if name == kind else old) for name, old in records]


def troubles(corpus):
    everything = every_topic(b"x")
    corpus.report([
        *everything, *problem(), *counter("trace.doubtful_instructions", 2), *counter("trace.gaps", 1),
        *[record for n in range(5) for record in problem(2, "note", f"Note {n}.", image_path="/lib")],
        ("image", dict(image="b", path="/lib/b", status=UNVERIFIED, detail=SOME_LINES, is_requested=1)),
        ("image", dict(image="c", path="/lib/c")), ("image", dict(image="d", path="/lib/d")),
        *ran(0x1000, 1, 10**6, "b"), *ran(0x1000, 1, 10**6, "c"),
        ("function", dict(image="b", address=0x1000, size=8, name="bare", instructions=2)),
        ("traced", dict(image="b", end=2**63)),
        ("patch", dict(image="a", address=0x1008, original=0x14000002)),
        *[("site", dict(image="c", address=4 * n, kind=kind, detail="IRQ", count=1))
          for n in range(201) for kind in (0, 1)]], *gates_option(corpus.folder, dict(require="trace")))
    corpus.report(small_program(traced_end=0x100c) + problem(1, "snapshot"))
    corpus.report(small_program() + problem(image_path="/lib"))
    corpus.report(changed(small_program(), "image", detail=SOME_LINES))
    corpus.report(counter("trace.bytes", 9) + problem(kind="missing-image"))
    corpus.report([*changed(small_program(), "source", text=b"a // LCOV_EXCL_LINE\nb\nc\n"),
                   *[("scope", dict(is_exclusion=n, pattern=p)) for n, p in enumerate(["*", "none"])]])


def long_code(corpus):
    """More functions, files, instructions, pieces and branches than the pages list."""
    records = image() + traced()
    for n in range(3100):
        at, file = 0x1000 + 8 * n, f"/project/{n % 1100}.c"
        records += function(f"f{n}", at, words(CBZ_SKIP_ONE, RET), file=file, line=n + 1) + row(at, n + 1, file)
        if n < 110:
            records += ran(at, 1, 1) + [("branch", dict(image="a", address=at, taken=1))]
    corpus.report(records)
    bare = [*image(), *traced(), *function("unrun", 0x100, words(RET)),
            *function("long", 0x1000, words(CBZ_SKIP_ONE, BLR, *[NOP] * 7000)),
            *ran(0x1000, 2, 9), *ran(0x4000, 1, 9), ("branch", dict(image="a", address=0x1000, not_taken=9)),
            *[("edge", dict(image="a", address=0x1004, target_image="a", target=0x1000 + 0x100 * n,
                            kind=1, count=1)) for n in range(5)]]
    corpus.report(bare)
    long = image() + function("long", 0x1000, words(*[NOP] * 2000))
    corpus.report(long + traced() + ran(0x1000, 1000, 1) + ran(0x1000 + 4000, 600, 1000))
    corpus.report(long + counter("spe.samples", 61000) + [
        ("spe_instruction", dict(image="a", address=0x1000 + 4 * n, samples=1 if n < 1000 else 100)) for n in range(1600)])
    corpus.report(small_program() + row(0x1004, 7, "/project/other.h"))
    corpus.report(image() + traced() + [record for n in range(210) for record in (
        function(f"f{n}", 0x1000 + 4 * n, words(RET)) + ran(0x1000 + 4 * n, 1, 1))])


def over_budget(corpus):
    """More images, files and long names than the pages list, and more pages than the budget has."""
    name = "f<" + "long, " * 9000 + "int>"
    records = image() + traced() + [("source", dict(file=FILE, text=("x" * 900 + "\n") * 5000))]
    for n in range(8):
        records += function(f"{name}{n}", 0x1000 + 4 * n, words(RET), file=FILE, line=n + 1)
        records += row(0x1000 + 4 * n, n + 1) + ran(0x1000 + 4 * n, 1, 1)
    corpus.report(records, "--max-size", 10)
    records += row(0x1000, 1, "/project/b.c") + ran(0x1020, 1, 1) + row(0x1024, 1, "/project/idle.c")
    records += function("system", 0x1020, words(RET), file="/usr/include/a.h", line=1)
    records += row(0x1020, 1, "/usr/include/a.h")
    records += function("idle", 0x1024, words(RET), file="/project/idle.c", line=1)
    records += [record for n in range(1001) for record in image(f"/project/{n}", str(n))]
    corpus.report(records, "--max-files", 1)
    corpus.report([*image(), *traced(), *function("patched", 0x1000, words(*[NOP] * 201)), *ran(0x1000, 201, 1),
                   *[("patch", dict(image="a", address=0x1000 + 4 * n, original=RET)) for n in range(201)]])
    corpus.report(traced() + [record for n in range(1001) for record in (
        image(f"/{'x' * 2100}/{n}", str(n)) + ran(0x1000, 1, 1, str(n)))], "--max-size", 12, "--max-files", 30)


def merged_runs(corpus):
    def one_run(n):
        return stream(SYMBOLIZED, [
            *small_program(), ("recording", dict(id=str(n), name=f"run{n}")),
            ("event", dict(recording=str(n), name="cs_etm//", source=ETM)),
            *(ran(0x1010, 1, 1) if n % 2 else []), *(ran(0x1014, 1, 1) if n == 0 else [])])

    paths = [corpus.folder / f"run{n}.tmr" for n in range(22)]
    for n, path in enumerate(paths):
        path.write_bytes(one_run(n))
    corpus.report(run([BIN / "tracemill-aggregate", *paths], text=False).stdout)
    corpus.report(run([BIN / "tracemill-aggregate", *paths[:4]], text=False).stdout)
    untraced = [stream(SYMBOLIZED, [("recording", dict(id=f"s{n}", name=f"s{n}")),
                                    ("event", dict(recording=f"s{n}", name="e", source=n % 2 * 2))]) for n in range(8)]
    corpus.report(run([BIN / "tracemill-aggregate"], text=False,
                      stdin=b"".join([*map(one_run, range(196)), *untraced])).stdout)


def stacks(corpus):
    """A deep, recursive stack and many shallow ones, in each kind of event."""
    def graph(event, kind, unnamed, has_chains=1):
        frames = [dict(depth=0, id=1, name="main"), dict(depth=0, id=2, name="worker")]
        frames += [dict(depth=n, id=10 + n, parent=9 + n if n > 1 else 1, kind=1, name="a", address=0x1000)
                   for n in range(1, 8 if unnamed else 405)]
        frames += [dict(depth=2, id=1000 + n, parent=11, kind=1, name="a", address=0x2000 + 4 * n)
                   for n in range(20 if unnamed else 610)]
        frames += [dict(depth=1, id=3, parent=2, kind=2, name="b", address=0x40),
                   dict(depth=2, id=4, parent=3, kind=1, name="k", address=0x1000)]
        counts = {frame["id"]: 100 for frame in frames if frame["depth"]} | {3: unnamed or 1}
        total = sum(counts.values())
        return [*[("frame", frame) for frame in frames],
                ("measure", dict(event=event, kind=kind, has_chains=has_chains, samples=total, period=9 * total)),
                *[("path", dict(event=event, frame=frame, samples=count, period=9 * count))
                  for frame, count in counts.items()],
                *[("field_value", dict(event=event, field="f", value=str(n), samples=1)) for n in range(10)]]

    code = [*small_program(), *counter("samples", 1), ("image", dict(image="b", path="/lib/b")),
            ("image", dict(image="k", path="[kernel.kallsyms]", is_kernel=1, status=VERIFIED)),
            ("function", dict(image="k", address=0x1000, size=4, name="schedule", instructions=1)),
            ("inlined", dict(image="a", address=0x1000, depth=1, size=4, origin="in", name="in", file=FILE,
                             call_file=FILE, call_line=1, line=1, entry=0x1000)),
            *[record for n in range(610) for record in function(f"f{n}", 0x2000 + 4 * n, words(RET))]]
    corpus.report(code + graph("cycles", 0, 0))
    for event, kind, unnamed, has_chains in [("cpu-clock", 1, 10**5, 1), ("cpu-clock", 1, 200, 0),
                                             ("off-cpu", 3, 200, 1), ("off-cpu-at-most", 3, 200, 1)]:
        corpus.report(code + graph(event, kind, unnamed, has_chains))
    corpus.compare(night("a", samples=dict(f=900, g=100)), night("b", samples=dict(f=100, g=900)))


def spe(corpus):
    records = every_topic(b"x")
    for kind in "spe_instruction", "spe_thread", "spe_cpu", "spe_moment", "spe_use":
        records = changed(records, kind, remote_access=50, memory_access=500)
    touch = next(fields for kind, fields in records if kind == "spe_touch")
    records += [("spe_touch", dict(touch, start=0x2010 + n, tid=3 + n, cpu=3 + n, data_address=0x2010 + n))
                for n in range(20)]
    records += [("spe_floor", dict(type=kind)) for kind in (51, 52)]
    records += [("spe_instruction", dict(image="a", address=0x9000, samples=9, total_latency=9))]
    records = changed(changed(records, "spe_touch", physical_address=0x8000), "spe_cpu", core="", midr=1)
    corpus.report(changed(records, "spe_floor", heat=1)
                  + [("spe_heat", dict(type=kind, samples=500, misses=3)) for kind in (51, 52)])
    for shift in 22, 32:
        corpus.report(changed(changed(records, "spe_moment", time=1 << shift, time_shift=shift),
                              "spe_cell", time=1 << shift))
    corpus.report(changed(changed(records, "spe_touch", data_image=""), "variable", is_symbol=0))
    corpus.report(changed(changed(every_topic(b"x"), "image", is_kernel=1), "spe_instruction", llc_miss=5, llc_access=9))
    many = [row for n in range(2, 700) for row in [
        ("row", dict(image="a", address=0x9000 + 4 * n, size=4, file=FILE, line=n)),
        ("spe_instruction", dict(image="a", address=0x9000 + 4 * n, samples=1, total_latency=n)),
        ("spe_thread", dict(pid=1, tid=n, samples=1, total_latency=n)),
        ("spe_use", dict(data_image="a", data_address=n << 12, image="a", address=0x9000, samples=1)),
        ("spe_mapping", dict(pid=n, samples=1)), ("spe_page", dict(start=n << 12, samples=1)),
        ("spe_touch", dict(touch, start=n << 12))]]
    corpus.report(every_topic(b"x") + many)
    corpus.report(night("a", misses=dict(f=(50, 100)), spe_config=dict(config=1 << 33, config2=64)))


def comparisons(corpus):
    corpus.report(small_program(), "--baseline", corpus.folder / "absent")
    damaged = corpus.report(small_program())
    (damaged / "profile.tmr").write_text("damaged")
    corpus.report(small_program(), "--baseline", damaged)
    corpus.compare(every_topic(b"x"), every_topic(b"x", 5))
    few = {f"f{n}": 1000 * (n % 2) for n in range(460)}
    flipped = {name: 1000 - count for name, count in few.items()} | {"new": 9000}
    corpus.compare(night("a", few, dict(f1=(50, 100))), night("b", flipped, dict(f1=(51, 100))))
    corpus.compare(night("a", dict(f=5000, g=0, gone=9000), file=""), night("b", dict(f=0, g=5000), file=""))
    text = b"one\ntwo\n"
    corpus.compare(night("a", dict(f=5, g=0), text=text), night("b", dict(f=0, g=5), text=text))
    corpus.compare(night("a", dict(f=5, g=0)), night("b", dict(f=0, g=9), extra=[LOSS]))
    corpus.compare(night("a", dict(f=5), dict(f=(5, 90))), night("b", dict(f=5), dict(f=(50, 90)), period=64))


def history(corpus):
    """Many functions change their level twice, and one night was recorded in another way."""
    folder, baseline = corpus.folder / "history", []
    for n in range(17):
        level = 1 + (n > 5) + 3 * (n > 14)
        data = night(str(n), {f"f{k}": 10**6 * level + n for k in range(110)} | {"rare": n % 2},
                     dict(f0=(1000 * level, 10000)), period=64 if n == 2 else 1024)
        if n == 16:
            (folder / sorted(path.name for path in folder.glob("*.json"))[0]).write_text("damaged")
        options = ["--history", folder, "--label", f"night-{n}", *baseline]
        if n in (1, 16):
            out = corpus.report(data, *options)
        else:
            report_stage(data, "-o", out := corpus.folder / "night", *options, env={"PATH": ""})
        baseline = ["--baseline", out]


def gates(corpus):
    data = night("a", {f"f{n}": 5 for n in range(25)} | {"idle": 0}, extra=[LOSS])
    passing, undecided = dict(name="Traced", require="trace"), dict(metric="lines", min=100)
    failing = [dict(name="Few", metric="instructions", function=glob, max=1) for glob in ("*", "f0")]
    for chosen in [passing], [passing, undecided], [passing, undecided, *failing]:
        corpus.report(data, *gates_option(corpus.folder, *chosen))


def patches(corpus):
    def created(path, lines):
        return (f"--- a/{path}\n+++ b/{path}\n@@ -0,0 +1,{len(lines)} @@\n"
                + "".join(f"+{line}\n" for line in lines))

    patch, lines = corpus.folder / "patch", [f"line {n}" for n in range(300)]
    patch.write_text(created("app.c", lines) + created("other.c", ["new"]) + created("README", ["words"]))
    corpus.report(night("a", {f"f{n}": n < 2 for n in range(300)} | {("g", "/src/other.c"): 1},
                        text="\n".join(lines), extra=[("source", dict(file="/src/other.c", text="old\n" * 301))]),
                  "--diff", patch, "--baseline", corpus.folder / "absent")
    corpus.report(night("a", samples=dict(f=9)), "--diff", patch)


def verdicts(corpus):
    patch = corpus.folder / "patch"
    records = [*every_state(), *copy("work", 0x10, 9), *copy("work.part.0", 0x20, 0), *copy("twin", 0x30, 0, 20),
               *source("/project/b.c", {1: 1} | dict.fromkeys(range(2, 60), MERGED), dict(inlined=(1, 1), g=(2, FOLDED))),
               *copy("inlined", 0x40, 0, path="/project/b.c"),
               ("coverage", dict(machine_branches_hit=1, machine_branches_total=2))]
    for change in added("app.c", 1, 9) + added("b.c", 1, 59), added("b.c", 2, 1):
        patch.write_text(change)
        corpus.report(judged(records), "--diff", patch, "--fail-under-lines", 1)
    corpus.report(judged([*records, LOSS]))
    large = source(lines={1: 1}, functions={"f" * 11 * 2**20: (1, 1)})
    corpus.output.append(report_stage(judged(large), "--export", "cobertura", *corpus.options).stdout)


def without_text(corpus):
    corpus.report(profile(small_program()), "--no-source")


def plain_metrics(corpus):
    out = corpus.folder / "variant"
    run([VARIANT, "-o", out, *corpus.options], stdin=profile(small_program()), env=corpus.env)
    corpus.output += [path.read_text() for path in [*out.rglob("*.html"), out / "summary.txt"]]


def write_corpus(folder, templates):
    """Returns all that was written from `templates`."""
    corpus = Corpus(folder, templates)
    for write in (the_sample, troubles, long_code, over_budget, merged_runs, stacks, sampled_runs, spe, comparisons,
                  history, gates, patches, verdicts, without_text, data_types, judged_nights, plain_metrics,
                  crashes_and_durations, cycles_and_losses):
        write(corpus)
    return "".join(corpus.output) + (folder / "gnuplot.scripts").read_text()
