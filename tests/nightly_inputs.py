"""Synthesized nights for the tests of comparison, history and gates."""
import json
import zlib

from report_inputs import LINES, NOP, SYMBOLIZED, VERIFIED, profile, report_stage, stream, words
from support import BIN, LEDGER, run

LEDGER_FILES = ["--symfs", LEDGER / "symfs", "--source-map", f"/build/ledger={LEDGER / 'src'}"]
ETM, SPE, SAMPLED = 1, 2, 0
COUNTER, CLOCK, OFF_CPU = 0, 1, 3
LOSS = ("problem", dict(severity=0, kind="trace-lost", message="Trace was lost.", count=1))


def recording(name, runs=None, misses=None, samples=None, *, path="/opt/app", file="/src/app.c",
              base=0x1000, text=None, first_line=1, cpu="0x410fd0c1", period=1024, spe_config=None,
              command="perf record", extra=(), run_name="", sampled=("cpu-clock", CLOCK, 1)):
    """The records of a program whose functions are each one line and one instruction.

    `runs` gives traced counts, `misses` SPE's (L1D misses, loads) and `samples` cpu-clock's counts,
    each by function. A function is NAME or (NAME, FILE). A miss takes 128 cycles and a hit 4.
    `sampled` is the sampled event's name, kind and period.
    """
    runs, misses, samples = runs or {}, misses or {}, samples or {}
    image, (event_name, kind, weight) = dict(image=f"build-{name}"), sampled
    records = [("recording", dict(id=name, name="perf.data", cpu_id=cpu, command=command, run=run_name,
                                  is_named=bool(run_name))),
               ("image", dict(image, path=path, status=VERIFIED, detail=LINES)), *extra]

    def event(index, title, source, **more):
        records.append(("event", dict(recording=name, index=index, name=title, source=source,
                                      period=period, **more)))

    if runs:
        event(0, "cs_etm//u", ETM)
        records += [("traced", dict(image, end=2**64 - 1)),
                    ("counter", dict(name="trace.bytes", value=100)),
                    ("counter", dict(name="trace.instructions", value=sum(runs.values())))]
    if misses:
        event(1, "arm_spe//", SPE, **(spe_config or {}))
        records.append(("counter", dict(name="spe.samples", value=sum(n for _, n in misses.values()))))
    if samples:
        total = sum(samples.values())
        event(2, event_name, SAMPLED)
        records += [("counter", dict(name="samples", value=total)),
                    ("measure", dict(event=event_name, kind=kind, has_chains=1, samples=total,
                                     period=total * weight)),
                    ("frame", dict(depth=0, id=1, name="app"))]
    for index, key in enumerate({**runs, **misses, **samples}):
        function, source = key if isinstance(key, tuple) else (key, file)
        at, line = dict(image, address=base + 4 * index), first_line + index
        records += [("function", dict(at, size=4, name=function, origin=function.split(".")[0],
                                      file=source, line=line, instructions=1, code=words(NOP))),
                    ("row", dict(at, size=4, file=source, line=line, is_statement=1))]
        if runs.get(key):
            records.append(("range", dict(at, instructions=1, width=4, count=runs[key])))
        if key in misses:
            missed, loads = misses[key]
            latency = 128 * missed + 4 * (loads - missed)
            records += [("spe_instruction", dict(
                at, samples=loads, l1d_miss=missed, l1d_access=loads, loads=loads,
                total_latency=latency, load_latency=latency,
                filtered=loads if (spe_config or {}).get("config2") else 0)),
                ("spe_load", dict(at, cycles=128, count=missed)),
                ("spe_load", dict(at, cycles=4, count=loads - missed))]
        if samples.get(key):
            frame = zlib.crc32(f"{name} {index}".encode())
            records += [("frame", dict(depth=1, id=frame, parent=1, kind=1, name=image["image"],
                                       address=at["address"])),
                        ("path", dict(event=event_name, frame=frame, samples=samples[key],
                                      period=samples[key] * weight))]
    if text:
        records.append(("source", dict(file=file, text=text)))
    return records


def night(*arguments, **how):
    return profile(recording(*arguments, **how))


def merged(recordings, *options):
    records = [record for each in recordings for record in [("part", dict(stage=SYMBOLIZED)), *each]]
    return run([BIN / "tracemill-aggregate", *options], stdin=stream(SYMBOLIZED, records[1:]), text=False).stdout


def suite(name, tests, **how):
    """A night of several named runs, each a program of its own. `tests` has the traced counts of each."""
    return merged([recording(f"{name}-{test}", runs, run_name=test, path=f"/opt/{test}", file=f"/src/{test}.c",
                             **how.get(test, {})) for test, runs in tests.items()])


def timed(name, samples, **how):
    """A recording with 4,000 samples in a second."""
    return recording(name, samples=samples, sampled=("cpu-clock", CLOCK, 250000), **how)


def repeats(name, all_samples, **how):
    return merged([timed(f"{name}{number}", samples, **how) for number, samples in enumerate(all_samples)], "--repeats")


def serve(name, lines, flags="-O2"):
    """`serve` has one instruction on each line. `lines` gives each one's text, own samples and samples in `log`."""
    image = dict(image=f"build-{name}")
    extra = [("function", dict(image, address=0x2000, size=4 * len(lines), name="serve", origin="serve", file="/src/serve.c",
                               line=1, instructions=len(lines), code=words(*[NOP] * len(lines)))),
             ("source", dict(file="/src/serve.c", text="".join(f"{text}\n" for text, _, _ in lines))),
             ("compiler", dict(image, producer=f"GNU C17 12.2.0 -g {flags}")), ("compiler", dict(image, producer="GNU AS 2.40"))]
    for index, (_, own, below) in enumerate(lines):
        address, frame = 0x2000 + 4 * index, 100 + 2 * index
        extra += [("row", dict(image, address=address, size=4, file="/src/serve.c", line=index + 1, is_statement=1)),
                  ("frame", dict(depth=1, id=frame, parent=1, kind=1, name=image["image"], address=address)),
                  ("frame", dict(depth=2, id=frame + 1, parent=frame, kind=1, name=image["image"], address=0x1000)),
                  ("measure", dict(event="cpu-clock", kind=1, samples=own + below, period=(own + below) * 250000)),
                  *[("path", dict(event="cpu-clock", frame=at, samples=count, period=count * 250000))
                    for at, count in [(frame, own), (frame + 1, below)] if count]]
    return profile(timed(name, {"log": 1}, extra=extra))


SERVE_BEFORE = [("parse();", 200, 0), ("old();", 40, 0), ("log();", 4, 100)]
SERVE_AFTER = [("parse();", 200, 0), ("verify();", 504, 0), ("/* Note. */", 0, 0), ("log();", 4, 300)]


def judge(data, out, *arguments, expect=0):
    """Reports on a profile; returns summary.json, with what went to standard error as "stderr"."""
    done = report_stage(data, "-o", out, *arguments, expect=expect)
    summary = json.loads((out / "summary.json").read_text())
    assert summary["exit_code"] == done.returncode
    return {**summary, "stderr": done.stderr}


def compare(folder, before, after, *arguments, **how):
    judge(before, folder / "before")
    return judge(after, folder / "after", "--baseline", folder / "before", *arguments, **how)


def real_changes(summary):
    return {(change["metric"], change["name"]) for change in summary["comparison"]["changes"]
            if change["judgement"] == "real" and change["level"] == "function"}


def results(summary):
    return [gate["result"] for gate in summary["gates"]]


def gates_option(folder, *gates):
    (folder / "gates.json").write_text(json.dumps({"gates": gates}))
    return ["--gates", folder / "gates.json"]


def binomial(generator, tries, chance):
    return sum(generator.random() < chance for _ in range(tries))
