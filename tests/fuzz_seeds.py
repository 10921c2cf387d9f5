"""The inputs that each fuzzer starts from. A function has its fuzzer's name."""
import bz2
import gzip
import io
import json
import lzma
import re
import tarfile
import tempfile
from pathlib import Path

from programs import stage
from report_inputs import SAMPLE_SOURCES, SYMBOLIZED, every_topic, loosened, profile, report_stage
from report_inputs import stream as written_stream
from support import BIN, RECORDINGS, ROOT, SAMPLE, run
from synth import (CoreSight, Etm, Event, Mode, Recording, Sampled, Spe, encode, frame, random_flow,
                   random_program, sample_flow, write_elf)

PROGRAM, SMALL = random_program(1, "/program"), random_program(2, "/small", functions=2)
PERF_CONTEXT_USER = 2**64 - 512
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
        with tempfile.TemporaryDirectory() as folder:
            run(["aarch64-linux-gnu-gcc", "-O2", "-xc", "-", "-o", f"{folder}/seed", *flags], stdin=source)
            yield Path(folder, "seed").read_bytes()


def dwarf():
    source = "struct S { int f(int x) { return x ? g(x) * x : 1; } int g(int); };\n" \
             "int near(S *s, int x) { while (x--) s->g(s->f(x)); return x; }\n"
    gcc, clang = ["aarch64-linux-gnu-gcc"], ["clang", "--target=aarch64-linux-gnu"]
    for command in ([*gcc, "-gdwarf-3"], [*gcc, "-gdwarf-5"], [*gcc, "-flto"], [*clang, "-gdwarf-5"],
                    [*gcc, "-gdwarf-4", "-gsplit-dwarf"], [*clang, "-gdwarf-5", "-gsplit-dwarf"]):
        with tempfile.TemporaryDirectory() as folder:
            inside, objcopy = ["env", "-C", folder], "aarch64-linux-gnu-objcopy"
            Path(folder, "seed.cc").write_text(source)
            run([*inside, *command, "-g", "-O2", "-fPIC", "-c", "seed.cc"])
            run([*inside, *gcc, "-g", "-shared", "-nostdlib", "-Wl,-z,max-page-size=16", "seed.o", "-o", "seed"])
            if "-gsplit-dwarf" in command:
                run([*inside, "llvm-dwp", "seed.dwo", "-o", "seed.dwp"])
                listing = run([*inside, "aarch64-linux-gnu-readelf", "-SW", "seed.dwp"]).stdout
                for name in re.findall(r"\.debug_\S+", listing):
                    run([*inside, objcopy, f"--dump-section={name}=section", "seed.dwp", "copy"])
                    run([*inside, objcopy, f"--add-section={name}=section", "seed"])
            yield Path(folder, "seed").read_bytes()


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


def kallsyms():
    yield (b"\xef\xbb\xbfffff800008010000 T _stext\r\nffff800008010000 t $x\nffff800008010040 W weak\n"
           b"ffff800008011000 D _etext\nffff800001000000 t demo_read\t[demo_mod]\n0000000000000000 T hidden\n")


def archive():
    build_id, elf = "ab" * 20, write_elf(bytes(16), 0x1000, {"f": range(0x1000, 0x1010)}, build_id=b"\xab" * 20)
    members = {f"bin/app/{build_id}/elf": elf, f".build-id/ab/{build_id[2:]}/debug": elf[:64],
               f"[kernel.kallsyms]/{build_id}/kallsyms": next(kallsyms()), f"{'long' * 30}/{build_id}": b""}
    for form in tarfile.GNU_FORMAT, tarfile.PAX_FORMAT:
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w", format=form) as tar:
            for name, content in members.items():
                member = tarfile.TarInfo(name)
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
        yield packed.getvalue()
    for content in packed.getvalue(), elf:
        yield from (gzip.compress(content, mtime=0), bz2.compress(content), lzma.compress(content),
                    run(["zstd", "-c"], stdin=content, text=False).stdout)


def history():
    yield from (path.read_bytes() for path in sorted(ROOT.glob("tests/history_v1/*/*.json")))
    with tempfile.TemporaryDirectory() as folder:
        write_nights(Path(folder))
        yield from (path.read_bytes() for path in sorted(Path(folder).glob("history/*.json")))


def write_nights(folder):
    """A history, its last night as a baseline, and gates."""
    for scale in 3, 2:
        report_stage(profile(every_topic(b"name", scale)), "--history", folder / "history",
                     "-o", folder / "baseline")
    (folder / "gates.json").write_bytes((ROOT / "jobs/gates.json").read_bytes())


def install(symfs):
    """The images that the seeds name."""
    for program in PROGRAM, SMALL:
        program.install(symfs)
    for root in SAMPLE / "symfs", RECORDINGS / "stacks/symfs":
        for file in filter(Path.is_file, root.rglob("*")):
            link = symfs / file.relative_to(root)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(file)


def small_recording():
    """Trace, SPE and a call chain."""
    recording = Recording(etm=Etm(timestamp_every=20), spe=Spe())
    recording.start_process(1, "small", [SMALL.mapping])
    flow = random_flow(1, {1: SMALL}, 30, overflows=0.1)
    recording.trace(flow)
    recording.spe_samples(sample_flow(flow, SMALL.word_at, 8))
    event = recording.add_event(Event("cpu-clock", type=1, config=0, sample_type=Sampled.CALLCHAIN))
    caller, callee = (function.start for function in SMALL.functions[:2])
    recording.add_sample(event, 1, callee, callchain=[PERF_CONTEXT_USER, callee, caller + 4])
    return recording.to_bytes()


def staged(*later):
    """Streams from decode, after those of the `later` stages that the driver would run."""
    small, sample = small_recording(), (SAMPLE / "etm.data").read_bytes()
    with tempfile.TemporaryDirectory() as symfs:
        install(Path(symfs))
        for data, options in ((sample, ["--calls"]), (small, []), (small, ["--shard", "1/2"]),
                              (small, ["--ordered"]), (small, ["--ordered", "--calls"])):
            stream = stage("decode", stage("extract", data), "--symfs", symfs, *options)
            if "symbolize" in later:
                stream = stage("symbolize", stream, "--symfs", symfs, *SAMPLE_SOURCES)
            yield stage("aggregate", stream) if "aggregate" in later and "--ordered" not in options else stream


def symbolize():
    yield from map(loosened, staged())


def aggregate():
    yield from map(loosened, staged("symbolize"))
    yield written_stream(SYMBOLIZED, every_topic(b"name"))


def table():
    yield from staged("symbolize", "aggregate")
    yield profile(every_topic(b"name"))


def report():
    yield from map(loosened, table())
