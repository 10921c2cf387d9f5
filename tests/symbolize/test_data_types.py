"""The type and the field that each sampled load and store is named with."""
import bisect
import re
import struct
from collections import Counter, defaultdict
from random import Random

import pytest
from kernel_inputs import KERNEL_PID
from programs import CLANG, GCC, GXX, binutils, build
from spe_inputs import HIT, PID
from support import ROOT, export, run, tracemill
from synth import Mapping, Mode, Operation, Recording, Spe, SpeSample
from synth.elf import Elf
from synth.kernel import LINKED_AT
from synth.qemu import SYSROOT
from typed_inputs import Typed, accesses_of, sample

HEAP = 0x7000_0000
PLAIN = ["-fno-tree-vectorize", "-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer"]
CLOBBERS = "".join(f'"x{number}", ' for number in (*range(29), 30))
CASES = {"cases.c": """\
#include <stddef.h>
#include <stdlib.h>
struct link { struct link *next, *previous; };
struct point { int x, y; };
struct item {
    long id;
    struct point corners[4];
    struct { struct item *owner; short level; } place;
    union { double real; struct point pair; } as;
    unsigned ready : 1, kind : 5;
    struct link queue;
    long weight;
    char text[];
};
typedef struct { long used, peak; } pool;
struct hidden;
pool pools[8];
struct item *current;
#define CASE __attribute__((noinline))
CASE struct item *newest(void) { return current; }
CASE void escape(void *pointer) { __asm__ volatile("" : "+r"(pointer) : : "memory"); }
CASE long nested(struct item *item) { return item->place.owner->place.level; }
CASE long indexed(struct item *item, long i) { return item->corners[i].y; }
CASE long united(struct item *item) { return item->as.pair.y; }
CASE long bits(struct item *item) { return item->kind; }
CASE long open_end(struct item *item, long i) { return item->text[i]; }
CASE long global(long i) { return pools[i].peak; }
CASE long returned(void) { return newest()->weight; }
CASE long stepped(pool *all, long count) {
    long sum = 0;
    for (long i = 0; i < count; i++)
        sum = sum * 3 + all[i].peak;
    return sum;
}
CASE long contained(struct link *head) {
    long sum = 0;
    for (struct link *at = head; at; at = at->next) {
        struct item *item = (struct item *)((char *)at - offsetof(struct item, queue));
        sum += item->weight;
    }
    return sum;
}
CASE long spilled(struct item *item) {
    struct item *owner = item->place.owner;
    __asm__ volatile("" : : : CLOBBERS "memory");
    return owner->id;
}
CASE void fresh(long peak) {
    pool *made = malloc(sizeof *made);
    made->peak = peak;
    escape(made);
}
CASE long scalar(long *numbers) { return numbers[3]; }
CASE long cast(void *unknown) { return ((long *)unknown)[1]; }
CASE long beyond(struct point *point) { return ((long *)point)[9]; }
CASE long opaque(struct hidden *hidden) { return *(long *)hidden; }
CASE long either(pool *left, struct link *right, long choice) {
    return *(volatile long *)(choice ? (char *)left + 8 : (char *)right + 8);
}
CASE void count_used(pool *shared) { __atomic_fetch_add(&shared->used, 1, __ATOMIC_RELAXED); }
CASE void count_peak(pool *shared) { __atomic_fetch_add(&shared->peak, 1, __ATOMIC_RELAXED); }
int main(void) { return 0; }
""".replace("CLOBBERS", CLOBBERS)}
# The offsets follow from the procedure call standard. An index that is not known leaves the element.
NAMED = {"nested": {"item 40 place.owner", "item 48 place.level"},
         "indexed": {"point 4 y item.corners[].y"},
         "united": {"item 60 as.pair.y"},
         "bits": {"item 64 ready|kind"},
         "open_end": {"char 0 item.text[]"},
         "global": {"pool 8 peak"},
         "returned": {"item 88 weight"},
         "stepped": {"pool 8 peak"},
         "contained": {"item 88 weight", "link 0 next"},
         "spilled": {"item 40 place.owner", "item 0 id"},
         "fresh": {"pool 8 peak"},
         "scalar": {"long 0"},
         "cast": {"no-variable"}, "beyond": {"outside-type"}, "opaque": {"incomplete-type"},
         "either": {"paths-differ"}}


def said(row):
    words = [row[f"data_{name}"] for name in ("type", "offset", "field", "container", "unnamed")]
    return " ".join(filter(None, words)).replace("long int", "long")


def names_in(typed, functions, *options):
    accesses = [access for function in functions for access in typed.accesses_in(function)]
    data = typed.record(map(sample, accesses), typed.folder / "perf.data")
    names = defaultdict(set)
    for access, row in zip(accesses, export("spe", data, *typed.find, *options), strict=True):
        names[access.function].add(said(row))
    return names


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    return Typed(tmp_path_factory.mktemp("cases"), CASES, ["-O2", "-g", *PLAIN])


@pytest.mark.parametrize("compiler, flags", [
    (GCC, "-O2 -g"), (CLANG, "-O2 -g"), (GCC, "-O2 -gdwarf-4"), (GCC, "-O2 -gdwarf-2"), (GCC, "-O0 -g"),
    (GCC, "-O2 -g -gsplit-dwarf"), (GCC, "-O2 -gdwarf-4 -gsplit-dwarf"), (GCC, "-O2 -g -gz -fPIC"),
    (GCC, "-O2 -g -fdebug-types-section"), (GCC, "-O2 -gdwarf-4 -fdebug-types-section"), (CLANG, "-O0 -g")])
def test_each_way_to_a_field_is_followed(tmp_path, compiler, flags):
    names = names_in(Typed(tmp_path, CASES, [*flags.split(), *PLAIN], compiler), NAMED)
    names["contained"] = {name.replace("item 72 queue.", "link 0 ") for name in names["contained"]}
    names["global"] -= {"constant"}  # the GOT
    if "-O0" in flags:
        names["cast"] = {name.replace("untyped", "no-variable") for name in names["cast"]}
    assert names == NAMED


def test_without_debug_information_nothing_is_named(tmp_path):
    assert set().union(*names_in(Typed(tmp_path, CASES, ["-O2"]), NAMED).values()) == {"no-dwarf"}


def test_the_cache_and_the_engine_change_nothing(cases, tmp_path):
    cache = f"--cache-dir={tmp_path}"
    assert names_in(cases, ["nested"], cache) == {"nested": NAMED["nested"]}
    for options in [cache], [cache], ["--no-cache", "--libdwarf"], ["--no-cache", "--jobs=1"]:
        assert names_in(cases, ["nested", "bits"], *options) == {name: NAMED[name] for name in ("nested", "bits")}


def test_samples_at_one_address_lend_a_type_unless_one_disagrees(cases, tmp_path):
    (cast,), (peak,), (index,) = (cases.accesses_in(name) for name in ("cast", "global", "indexed"))
    (bits,), (scalar,) = cases.accesses_in("bits"), cases.accesses_in("scalar")
    lenders = [sample(peak, HEAP + 8), sample(peak, HEAP + 0x1008), sample(bits, HEAP + 0x1000 + 64),
               sample(bits, HEAP + 0x2000 + 64)]
    asked = [(cast, HEAP, "pool 0 used"), (scalar, HEAP + 8, "pool 8 peak"), (cast, HEAP + 16, "no-variable"),
             (cast, HEAP + 0x1008, "no-variable"), (index, HEAP + 0x2000 + 28, "item 28 corners[].y")]
    data = cases.record(lenders + [sample(access, at) for access, at, _ in asked], tmp_path / "perf.data")
    assert list(map(said, export("spe", data, *cases.find)))[len(lenders):] == [name for *_, name in asked]


@pytest.mark.parametrize("function, objects, other, name", [
    ("cast", 4, None, "pool 8 peak"), ("beyond", 4, None, "pool 8 peak"),
    ("cast", 3, None, "no-variable"),  # too few agree
    ("cast", 12, HEAP, "no-variable"),  # another field
    ("cast", 12, HEAP + 0x88, "no-variable"),  # between two known objects, and off their grid
    ("either", 4, None, "paths-differ")])  # it serves several types
def test_an_instruction_takes_the_field_that_its_samples_agree_on(cases, tmp_path, function, objects, other, name):
    (peak,), (loose,) = cases.accesses_in("global"), cases.accesses_in(function)
    samples = [sample(access, HEAP + 0x100 * number + 8) for number in range(objects) for access in (peak, loose, loose)]
    samples += [sample(loose, other)] * bool(other) + [sample(loose, HEAP + 0x9008)]
    assert said(export("spe", cases.record(samples, tmp_path / "perf.data"), *cases.find)[-1]) == name


@pytest.mark.parametrize("callers, names", [
    ({PID: ["count_used"], PID + 1: ["count_peak"]}, ["pool 0 used", "pool 8 peak"]),
    ({PID: ["count_used", "count_peak"], PID + 1: []}, ["atomic", "atomic"])])
def test_an_atomic_takes_the_field_that_its_threads_calls_agree_on(cases, tmp_path, callers, names):
    listing = binutils("objdump", "-d", cases.program)
    helper = next(each for each in cases.accesses_in("__aarch64_ldadd8_relax") if each.base == "x1")
    recording = cases.recording()
    recording.fork(PID, PID + 1, is_thread=True)
    calls = [SpeSample(tid, int(re.search(rf"<{function}>:.*?(\w+):\t\w+ \tbl\t", listing, re.S)[1], 16),
                       Operation.BRANCH, HIT) for tid in callers for function in callers[tid]]
    recording.spe_samples(calls + [sample(helper, tid=tid) for tid in callers])
    cache = f"--cache-dir={tmp_path}"
    names_in(cases, ["nested"], cache)  # the build's entry is then that of another recording
    for option in "--no-cache", cache:
        rows = export("spe", recording.write(tmp_path / "perf.data"), *cases.find, option)
        assert list(map(said, rows))[len(calls):] == names


@pytest.mark.parametrize("compiler", [GCC, CLANG], ids=["gcc", "clang"])
def test_the_pieces_of_a_split_variable_keep_their_types(tmp_path, compiler):
    typed = Typed(tmp_path, {"split.c": """\
typedef struct { long used, peak; } pool;
struct view { long count; pool *first, *end; };
void *(*volatile take)(void);
long in_register(long i) {
    struct view all = {400, take()};
    all.end = all.first + 400;
    take();
    return all.first[i].peak;
}
long in_frame(long i) {
    struct view all = {400, take()};
    __asm__ volatile("" : : : CLOBBERS "memory");
    return all.first[i].peak;
}
int main(void) { return 0; }
""".replace("CLOBBERS", CLOBBERS)}, ["-O2", "-g", *PLAIN], compiler)
    for names in names_in(typed, ["in_register", "in_frame"]).values():
        assert "pool 8 peak" in names


def test_one_recording_lends_nothing_to_another(cases, tmp_path):
    (cast,), (peak,) = cases.accesses_in("cast"), cases.accesses_in("global")
    first = cases.record([sample(peak, HEAP + 8), sample(cast, HEAP)], tmp_path / "first.data")
    second = cases.record([sample(cast, HEAP)], tmp_path / "second.data")
    assert list(map(said, export("spe", first, second, *cases.find))) == ["pool 8 peak", "pool 0 used", "no-variable"]


def test_a_kernel_has_data_for_each_cpu_and_a_current_task(tmp_path):
    vmlinux = build(tmp_path, {"core.c": """\
struct rq { long running, switches; } runqueues __attribute__((section(".data..percpu")));
struct task_struct { long state; int pid; } init_task;
unsigned long __per_cpu_offset[64];
#define READ(name) ({ unsigned long value; __asm__("mrs %0, " #name : "=r"(value)); value; })
#define SHIFT(offset) ({ unsigned long at; __asm__("" : "=r"(at) : "0"(&runqueues)); (struct rq *)(at + offset); })
long _stext(void) { return SHIFT(READ(tpidr_el1))->switches; }
long other(long cpu) { return SHIFT(__per_cpu_offset[cpu])->running; }
long getpid(void) { return ((struct task_struct *)READ(sp_el0))->pid; }
"""}, ["-O2", "-g", "-fno-toplevel-reorder", "-nostdlib", "-static", "-fno-pie", f"-Wl,-e,_stext,-Ttext={LINKED_AT:#x}"])
    recording = Recording(spe=Spe(), mode=Mode.SYSTEM_WIDE)
    recording.mmap(KERNEL_PID, Mapping("[kernel.kallsyms]_stext", LINKED_AT, 4096, LINKED_AT, 0, Elf(vmlinux).build_id()))
    recording.start_process(PID, "demo", [])
    recording.spe_samples([sample(access, level=1) for access in accesses_of(vmlinux)])
    rows = export("spe", recording.write(tmp_path / "perf.data"), "--vmlinux", vmlinux)
    assert list(map(said, rows)) == ["rq 8 switches", "long unsigned int 0", "rq 0 running", "task_struct 8 pid"]


def run_accesses(typed, log):
    """Each load and store that ran, with the address that qemu's registers give it."""
    by_address = {access.address: access for access in typed.accesses if access.base != "sp"}
    states = run(["qemu-aarch64", "-L", SYSROOT, "-singlestep", "-d", "cpu,nochain", "-dfilter",
                  ",".join(f"{address:#x}+4" for address in by_address), typed.program, log, 24]).stderr
    for state in states.split(" PC=")[1:]:
        access = by_address[int(state[:16], 16)]
        registers = {f"x{int(name[1:])}": int(state[state.index(f"X{int(name[1:]):02}=") + 4:][:16], 16)
                     for name in (access.base, access.index) if name}
        yield access, access.data_address(registers)


def judge(log, ran, rows):
    entries = [(start, size, count, name.rstrip(b"\0").decode(), outer.rstrip(b"\0").decode())
               for start, size, count, name, outer in struct.iter_unpack("<3Q12s12s", log.read_bytes())]
    objects = sorted(entry for entry in entries if entry[2])
    verdicts = Counter()
    for (_, address), row in zip(ran, rows, strict=True):
        start, size, count, name, _ = objects[bisect.bisect(objects, (address + 1,)) - 1]
        if not start <= address < start + size * count:
            continue
        offset = (address - start) % size
        right = {(name, offset)} | {(inner, offset - at) for at, extent, _, inner, outer in entries
                                    if outer == name and at <= offset < at + extent}
        is_named = row["data_field"] and not row["data_type"].startswith("std::")
        verdicts["unnamed" if not is_named else
                 "right" if (re.sub(r"\w+::", "", row["data_type"]), int(row["data_offset"])) in right else "wrong"] += 1
    return verdicts


@pytest.mark.parametrize("source, compiler", [
    ("structures.c", GCC), ("structures.c", CLANG), ("classes.cpp", GXX),
    ("classes.cpp", ["clang++", "--target=aarch64-linux-gnu", "-std=c++17"])], ids=["gcc", "clang", "g++", "clang++"])
def test_names_agree_with_the_objects_that_a_program_logs(tmp_path, source, compiler):
    typed = Typed(tmp_path, {name: (ROOT / "tests/typed" / name).read_text() for name in (source, "log.h")},
                  compiler=compiler)
    ran = list(run_accesses(typed, tmp_path / "log"))
    # Without data addresses, the code alone has to tell.
    for has_addresses, least in (False, 0.6), (True, 0.95):
        data = typed.record([sample(access, at if has_addresses else None) for access, at in ran], tmp_path / "perf.data")
        verdicts = judge(tmp_path / "log", ran, export("spe", data, *typed.find))
        assert verdicts.total() > 2000
        assert verdicts["right"] >= least * verdicts.total() and verdicts["wrong"] <= 0.01 * verdicts.total(), verdicts


def test_damaged_debug_information_costs_only_names(cases, tmp_path):
    whole, random = cases.program.read_bytes(), Random(1)
    sections = re.findall(r"\.debug_(?:info|loclists) +\w+ +\w+ (\w+) (\w+)",
                          run(["aarch64-linux-gnu-readelf", "-SW", cases.program]).stdout)
    data = cases.record(map(sample, cases.accesses), tmp_path / "perf.data")
    (tmp_path / "opt").mkdir()
    for _ in range(20):
        damaged = bytearray(whole)
        for offset, size in sections * 4:
            damaged[int(offset, 16) + random.randrange(12, int(size, 16))] = random.choice([0, 1, random.randrange(256)])
        (tmp_path / "opt/typed").write_bytes(damaged)
        rows = tracemill("export", "spe", data, "--symfs", tmp_path, "--no-cache").stdout.splitlines()
        assert len(rows) == 1 + len(cases.accesses)
