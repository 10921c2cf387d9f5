"""For template_corpus.py: synthesized crashes and durations."""
from call_inputs import TID, VISITS_ARGUMENTS, Server
from report_inputs import RET, function, small_program, words
from support import tracemill
from synth import Etm

CYCLES, NANOSECONDS = 1, 2


def crashes_and_durations(corpus):
    def render(*arguments):
        tracemill("report", *arguments, "--calls", "-o", folder / "report", env={"PATH": ""})
        corpus.report((folder / "report/profile.tmr").read_bytes())

    (folder := corpus.folder / "calls").mkdir()
    server = Server(folder)
    render(*VISITS_ARGUMENTS)
    render(*server.traced(server.flow, etm=Etm(cycle_counts=True)))
    render(*server.traced(server.whole))
    records = small_program() + [("ending", dict(number=n, tid=TID + n, exception="dabort")) for n in range(12)]
    records += [("trail", dict(trail=1, index=n, kind=3, name="[trace lost]")) for n in range(17)]
    for n in range(31):
        records += function(f"f{n}", 0x2000 + 4 * n, words(RET))
        records += [("duration", dict(image="a", address=0x2000 + 4 * n, unit=CYCLES, count=1)),
                    ("duration", dict(exception="svc", system_call=str(n), unit=NANOSECONDS, count=1))]
    corpus.report(records + [("duration", dict(exception="irq", unit=NANOSECONDS, count=9)),
                             ("slow_call", dict(exception="irq", unit=NANOSECONDS, duration=9, is_outlier=1))])
