"""Runs the fuzzers of tests/fuzz: briefly from a fixed seed, or for FUZZ_SECONDS each.

`make fuzz` builds them. What one finds is saved in the build folder, and named in the failure.
"""
import json
import os
import subprocess

import pytest

from support import BIN, BUILD, LEDGER, RECORDINGS, ROOT, SAMPLE, run
from synth import (CoreSight, Etm, Mode, Recording, Spe, encode, frame, random_flow, random_program)

FUZZERS = BUILD / "fuzz" / "fuzzers"
SECONDS = int(os.environ.get("FUZZ_SECONDS", 0))
SHORT_RUNS = 1500
PROGRAM = random_program(1, "/program")
SNAPSHOT = b"""[device_list]\ndevice0=core.ini\ndevice1=source.ini\n[trace]\nmetadata=trace.ini\n\f\
[trace_buffers]\nbuffers=buffer0\n[buffer0]\nname=sink\nfile=data.bin\nformat=%s\n\
[source_buffers]\nsource=sink\n[core_trace_sources]\ncore=source\n\f\
[device]\nname=core\nclass=core\n[dump1]\nfile=data.bin\naddress=0x400000\noffset=0\nlength=0x800\n\f\
[device]\nname=source\nclass=trace_source\ntype=%s\n[regs]\nTRCCONFIGR(0x4)=0xc1\nTRCTRACEIDR=0x10\n\
TRCIDR0=0x28000ea1\nTRCIDR1=0x4100f403\nTRCIDR2=0x488\nTRCIDR8=0\nTRCDEVARCH=0x47705a13\nETMCR=0x10001000\n\
ETMIDR=0x411cf312\nETMCCER=0x34c01ac2\nETMTRACEIDR=0x10\n\f"""


def trace(seed, **setup):
    return encode(random_flow(seed, {1: PROGRAM}, 60), Etm(
        branch_broadcast=False, cycle_counts=True, timestamp_every=50, sync_every=100, variety=seed,
        **setup))


def etm():
    for setup in range(32):
        data = trace(setup, ete=bool(setup & 1), return_stack=bool(setup & 4))
        yield bytes([setup]) + (frame([(0x10, data)]) if setup & 2 else data)


def container():
    for header, mode in enumerate(Mode):
        recording = Recording(etm=Etm(), spe=Spe(), mode=mode, cpus=(0, 1), snapshot=4096 * (header == 1),
                              coresight=CoreSight(header=header))
        recording.start_process(1, "program", [PROGRAM.mapping])
        recording.fork(1, 2)
        recording.switch(0, 2, 1)
        recording.trace(random_flow(header, {1: PROGRAM}, 40))
        recording.add_aux(recording.spe_event, next(spe())[1:], tid=1)
        yield from (recording.to_bytes(), recording.to_bytes(pipe=True))
    for pattern in ("public/simpleperf/*.data", "public/zstd/*", "stacks/*/perf.data"):
        yield from (path.read_bytes() for path in sorted(RECORDINGS.glob(pattern))
                    if path.is_file() and path.stat().st_size < 200_000)
    yield from (path.read_bytes()[:60_000] for path in sorted(RECORDINGS.glob("stacks/*dwarf/perf.data")))


def stream():
    for data in container():
        if len(data) < 50_000:
            yield run([BIN / "tracemill-extract", "-"], stdin=data, text=False, expect=None).stdout


def spe():
    data = (SAMPLE / "spe.data").read_bytes()
    yield from (bytes([setup]) + data[80_000 + 997 * setup:][:600] for setup in range(16))
    yield from (b"\0" + path.read_bytes() for path in sorted(RECORDINGS.glob("public/spe-fragments/*.spe")))


def unwind():
    source = b"int far(int); int near(int x) { volatile int a[x]; return a[0] ? far(x) + 1 : 0; }"
    for flags in (["-c", "-g"], ["-shared", "-nostdlib", "-Wl,-z,max-page-size=16", "-mbranch-protection=standard"],
                  ["-shared", "-nostdlib", "-Wl,-z,max-page-size=16", "-g", "-gz", "-fno-unwind-tables",
                   "-fno-asynchronous-unwind-tables"]):
        run(["aarch64-linux-gnu-gcc", "-O2", "-xc", "-", "-o", FUZZERS / "seed", *flags], stdin=source)
        yield (FUZZERS / "seed").read_bytes()


def snapshot():
    for kind in (b"ETM4", b"ETE", b"PTM1.1", b"ETM3.5"):
        yield SNAPSHOT % (b"source_data", kind) + trace(1)
        yield SNAPSHOT % (b"coresight", kind) + frame([(0x10, trace(2))])


def gates():
    yield from (path.read_bytes() for path in sorted((ROOT / "jobs").glob("*.json")))
    yield json.dumps({"gates": [{"name": "lines", "metric": "lines", "min": 80, "file": "*.c"},
                                {"require": "trace"}]}).encode()


def diff():
    yield (b'diff --git "a/\\303.c" b/b.c\r\nrename from a.c\n--- "a/\\303.c"\n+++ b/b.c\t2020\n'
           b"@@ -1,2 +1,3 @@ main\n kept\n-old\n+new\n+more\n\\ No newline at end of file\n")


@pytest.mark.skipif(not FUZZERS.is_dir(), reason="the fuzzers are not built; run `make fuzz`")
@pytest.mark.parametrize("seeds", [container, stream, etm, spe, unwind, snapshot, gates, diff],
                         ids=lambda seeds: seeds.__name__)
def test_fuzzer_finds_nothing(seeds, tmp_path):
    name = seeds.__name__
    corpus = FUZZERS / f"{name}-corpus" if SECONDS else tmp_path / "corpus"
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
    for found in (ROOT / "tests/fuzz/found").glob(f"{name}-*"):
        (corpus / found.name).write_bytes(found.read_bytes())
    PROGRAM.install(tmp_path)
    for link in (*LEDGER.parent.glob("stacks/symfs/*"), *SAMPLE.glob("symfs/*")):
        if not (tmp_path / link.name).exists():
            (tmp_path / link.name).symlink_to(link)
    (tmp_path / "scratch").mkdir()
    # Interned strings are never freed, so a long run must restart now and then.
    length = [f"-max_total_time={SECONDS}", "-fork=1", "-ignore_timeouts=0", "-ignore_ooms=0"] if SECONDS else [
        f"-runs={SHORT_RUNS}", "-seed=1"]
    done = subprocess.run(
        [FUZZERS / name, corpus, *length, "-timeout=20", "-malloc_limit_mb=256", "-rss_limit_mb=4096",
         f"-artifact_prefix={FUZZERS / name}-"], capture_output=True, check=False,
        env={**os.environ, "FUZZ_SYMFS": str(tmp_path), "FUZZ_SCRATCH": str(tmp_path / "scratch")})
    log = done.stderr.decode(errors="replace")
    (FUZZERS / f"{name}.log").write_text(log)
    assert done.returncode == 0 and "cov: " in log, log[-6000:]
