"""For template_corpus.py: synthesized samples of threads, cores, counters and waits."""
from report_inputs import small_program
from sample_inputs import PID, Scene
from support import tracemill
from synth import Sampled

WEIGHED = Sampled.CALLCHAIN | Sampled.PERIOD


def sampled_runs(corpus):
    def profile_of(name, add_samples, count=1):
        inputs = []
        for number in range(count):
            (folder := corpus.folder / f"{name}{number}").mkdir()
            add_samples(scene := Scene(folder, command=[str(number)]))
            inputs += scene.arguments()
        tracemill("report", *inputs, "-o", folder / "report", env={"PATH": ""})
        return (folder / "report/profile.tmr").read_bytes()

    def counters(scene):
        scene.recording.fork(PID, 101, is_thread=True)
        for name, count in ("cycles", 30), ("instructions", 30), ("cache-misses", 1):
            for core, tid in ("a55", PID), ("a76", 101):
                event = scene.event(f"{core}/{name}/", fields=WEIGHED, period=9)
                for _ in range(count):
                    scene.sample(event, "main", "leaf", tid=tid)

    def waits(scene):
        scene.sample(scene.event("offcpu-time", 1, fields=WEIGHED, config=10, period=10**6), "main", "leaf")

    def clock(scene):
        event = scene.event("cpu-clock", 1, fields=WEIGHED, period=10**6)
        for _ in range(9):
            scene.recording.time += 10**9
            scene.sample(event, 0x1234, tid=scene.recording.time // 10**9)
        waits(scene)

    for arguments in ("counters", counters, 2), ("clock", clock), ("waits", waits):
        corpus.report(profile_of(*arguments))
    corpus.report([*small_program(), ("frame", dict(id=1, name="main")),
                   ("frame", dict(depth=1, id=2, parent=1, kind=1, name="a", address=0x1000)),
                   ("measure", dict(event="trace-cycles", kind=4, has_chains=1, samples=9, period=9)),
                   ("path", dict(event="trace-cycles", frame=2, samples=9, period=9, calls=1))])
    # More frames than the overview's flame graph can search.
    leaves = range(2, 7600)
    corpus.report([*small_program(), ("counter", dict(name="samples", value=1)), ("frame", dict(id=1, name="main")),
                   ("measure", dict(event="cycles", has_chains=1, samples=len(leaves), period=len(leaves))),
                   *[record for n in leaves for record in (
                       ("frame", dict(depth=1, id=n, parent=1, kind=3, name=f"[{n}]")),
                       ("path", dict(event="cycles", frame=n, samples=1, period=1)))]])
