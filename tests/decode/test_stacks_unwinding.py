"""A sample at every instruction of a program, against the calls and returns that it made."""
import random
from collections import Counter

import pytest
from programs import CLANG, GCC, LLD, RECORDED_AS, binutils, build, symbols
from support import problem_kinds, report, tracemill
from synth import Elf, Recording
from synth.sampling import FP, LR, SP, add_moment, clock, every_moment

SOURCE = r"""
#define OWN __attribute__((noinline, used))
volatile long sink;

__asm__(".pushsection .text\n.globl _start\n.type _start, %function\n_start:\n"
#ifdef __GCC_HAVE_DWARF2_CFI_ASM
        ".cfi_startproc\n.cfi_undefined x30\n"
#endif
        "mov x29, 0\nmov x30, 0\nbl work\nbrk 0\n"
#ifdef __GCC_HAVE_DWARF2_CFI_ASM
        ".cfi_endproc\n"
#endif
        ".size _start, .-_start\n"
        "nop\n.type restore, %function\nrestore: mov x8, 139\nsvc 0\n.size restore, 8\n"
        ".type on_signal, %function\non_signal: nop\nb handle\n.size on_signal, 8\n"
        ".popsection");
extern char restore[], on_signal[];

static inline __attribute__((always_inline)) long call(long number, long a, long b, long c, long d)
{
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b,
        x2 __asm__("x2") = c, x3 __asm__("x3") = d;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
    return x0;
}

OWN long leaf(long n) { return n + sink; }
OWN long tail(long n) { return leaf(n + 1); }
OWN long stale_link(long n) { n = leaf(n); sink = n; sink = n + 1; return leaf(n) + 1; }
OWN long wrapped(long n) { if (n & 1) return sink; return leaf(n) * leaf(n + 2); }
OWN long recurse(long n) { if (!n) return leaf(n); n = recurse(n - 1); sink = n; return n; }
OWN long sized(long n) { volatile char bytes[n]; bytes[0] = 1; return leaf(n) + bytes[0]; }
OWN long large(long n) { volatile char bytes[4400]; bytes[n] = 1; return leaf(n) + bytes[n]; }
OWN long choose(long n)
{
    switch (n) {
    case 0: sink = 3; break;
    case 1: sink = leaf(n); break;
    case 2: sink += 7; break;
    case 3: sink = tail(n); break;
    case 4: sink ^= 9; break;
    case 5: sink = wrapped(n); break;
    case 6: sink *= 3; break;
    }
    return leaf(n) + 1;
}
OWN void handle(void) { sink = stale_link(1); }
OWN void raise_signal(void)
{
    static long action[] = {(long)on_signal, 0x04000000, (long)restore, 0};
    call(134, 10, (long)action, 0, 8);
    call(129, call(172, 0, 0, 0, 0), 10, 0, 0);
    sink = 1;
}
OWN __attribute__((noreturn)) void leave(void) { for (;;) call(93, 0, 0, 0, 0); }
OWN void work(void)
{
    sink = tail(1) + stale_link(2) + wrapped(1) + wrapped(2) + recurse(3) + sized(40) + large(5);
    for (long n = 0; n < 7; n++)
        choose(n);
#ifdef SIGNAL
    raise_signal();
#endif
    leave();
}
"""
TID = 1000
BARE = ["-static", "-nostdlib", "-fno-pie", "-fno-stack-protector"]
NO_TABLES = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]
NO_POINTER = ["-O2", "-fomit-frame-pointer", "-DSIGNAL"]
SIGNED = "-mbranch-protection=pac-ret+leaf"


class Run:
    def __init__(self, folder, compiler, flags):
        self.folder = folder
        self.program = build(folder, {"demo.c": SOURCE}, [*BARE, *flags], compiler)
        self.moments = every_moment(self.program)
        self.functions = symbols(self.program)
        self.installed = folder / "symfs" / RECORDED_AS[1:]
        self.installed.parent.mkdir(parents=True)
        self.installed.write_bytes(self.program.read_bytes())

    def name(self, address):
        return next(name for name, (start, size) in self.functions.items()
                    if 0 <= address - start < size)

    def expected(self, moments=None):
        return Counter(";".join(["demo", *map(self.name, moment.frames)])
                       for moment in moments or self.moments)

    def record(self, moments=None, dwarf=True):
        recording = Recording()
        event = clock(recording, dwarf=dwarf)
        recording.start_process(TID, "demo", Elf(self.program).mappings(RECORDED_AS))
        for moment in moments or self.moments:
            add_moment(recording, event, TID, moment)
        return recording.write(self.folder / "perf.data"), "--symfs", self.folder / "symfs"


def folded(*arguments):
    lines = tracemill("export", "folded", "--no-inline", *arguments).stdout.splitlines()
    return Counter({line.rpartition(" ")[0]: int(line.rpartition(" ")[2]) for line in lines})


@pytest.fixture(scope="module", name="plain")
def plain_run(tmp_path_factory):
    return Run(tmp_path_factory.mktemp("plain"), GCC, NO_POINTER)


@pytest.mark.parametrize("compiler, flags", [
    (GCC, ["-O0"]), (GCC, ["-O2"]), (GCC, ["-O2", SIGNED]), (GCC, ["-O2", *NO_TABLES]),
    (GCC, ["-O2", "-mno-omit-leaf-frame-pointer"]), (CLANG, ["-O2", *LLD]),
    (CLANG, ["-O2", *LLD, *NO_TABLES, SIGNED]),
], ids=["O0", "O2", "signed", "no-tables", "leaf-frames", "clang", "clang-no-tables"])
def test_frame_pointer_chains_have_each_caller_once(tmp_path, compiler, flags):
    run = Run(tmp_path, compiler, flags)
    assert "demo;_start;work;recurse;recurse;recurse;recurse" in run.expected()
    assert folded(*run.record(dwarf=False)) == run.expected()


@pytest.mark.parametrize("compiler, flags", [
    (GCC, NO_POINTER), (GCC, ["-O0", "-DSIGNAL"]), (GCC, [*NO_POINTER, SIGNED]),
    (GCC, [*NO_POINTER, *NO_TABLES, "-g"]), (GCC, [*NO_POINTER, *NO_TABLES, "-g", "-gz"]),
    (CLANG, [*NO_POINTER, *LLD, "-fasynchronous-unwind-tables"]),
], ids=["eh-frame", "O0", "signed", "debug-frame", "compressed", "clang"])
def test_dwarf_unwinding_is_exact_everywhere_and_across_a_signal(tmp_path, compiler, flags):
    run = Run(tmp_path, compiler, flags)
    assert "demo;_start;work;raise_signal;restore;handle;stale_link;leaf" in run.expected()
    assert any(moment.registers[LR] >> 48 for moment in run.moments) == (SIGNED in flags)
    assert folded(*run.record()) == run.expected()


def test_a_separate_debug_file_supplies_the_table(tmp_path):
    run = Run(tmp_path, GCC, [*NO_POINTER, *NO_TABLES, "-g"])
    debug = run.installed.with_suffix(".debug")
    binutils("objcopy", "--only-keep-debug", run.program, debug)
    binutils("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", run.installed)
    assert folded(*run.record()) == run.expected()


def test_code_without_a_table_is_unwound_by_its_prologue(tmp_path):
    run = Run(tmp_path, GCC, [*NO_POINTER, *NO_TABLES])
    assert folded(*run.record()) == run.expected()


def test_a_short_copy_is_marked_and_counted(plain, tmp_path):
    deep = next(moment for moment in plain.moments if len(moment.frames) == 6)
    recording = plain.record([deep, *[deep._replace(stack=deep.stack[:16])] * 3])
    (whole, _), = plain.expected([deep]).items()
    chains = folded(*recording)
    assert chains.pop(whole) == 1
    (short, count), = chains.items()
    thread, mark, inner = short.split(";", 2)
    assert (thread, mark, count) == ("demo", "[cut: stack copy too small]", 3)
    assert whole.endswith(";" + inner)
    summary = report(tmp_path / "report", *recording)
    assert summary["verdict"] == "partial"
    assert [each["count"] for each in summary["problems"] if each["kind"] == "stack-cut"] == [3]


def test_a_missing_binary_ends_the_chain_with_a_mark(plain, tmp_path):
    data = plain.record()[0]
    assert folded(data) == {"demo;[cut: binary missing];[demo]": len(plain.moments)}
    counts = {each["kind"]: each["count"] for each in report(tmp_path, data)["problems"]}
    assert counts == {"missing-image": len(plain.moments), "stack-cut": len(plain.moments)}


def test_a_damaged_stack_ends_only_its_own_chain(plain, tmp_path):
    moment = next(each for each in plain.moments if plain.name(each.frames[-1]) == "leaf"
                  and plain.name(each.frames[-2]) == "stale_link")
    recording = plain.record([moment, moment._replace(stack=b"\x41" * len(moment.stack))])
    assert folded(*recording) == {"demo;_start;work;stale_link;leaf": 1,
                                  "demo;[cut: damaged stack];stale_link;leaf": 1}
    assert "damaged-stack" in problem_kinds(report(tmp_path, *recording))


def test_unwinding_ends_on_stacks_made_of_return_addresses(plain):
    generator = random.Random(1)
    words = [address + 4 * step for moment in plain.moments for address in moment.frames
             for step in (0, 1)]

    def scrambled(moment):
        choices = [*generator.sample(words, 3), moment.registers[SP]]
        registers = list(moment.registers)
        registers[FP], registers[LR] = moment.registers[SP], choices[0]
        return moment._replace(registers=registers, stack=b"".join(
            generator.choice(choices).to_bytes(8, "little") for _ in range(1024)))

    moments = list(map(scrambled, plain.moments))
    assert folded(*plain.record(moments)).total() == len(moments)


@pytest.mark.parametrize("seed", range(12))
def test_unwinding_ends_whatever_the_table_holds(plain, tmp_path, seed):
    fields = binutils("readelf", "-SW", plain.program).split(" .eh_frame ")[1].split()
    start, size = int(fields[2], 16), int(fields[3], 16)
    generator, content = random.Random(seed), bytearray(plain.program.read_bytes())
    for _ in range(2 + 4 * seed):
        content[start + generator.randrange(size)] = generator.randrange(256)
    damaged = tmp_path / RECORDED_AS[1:]
    damaged.parent.mkdir(parents=True)
    damaged.write_bytes(content)
    assert folded(plain.record()[0], "--symfs", tmp_path).total() == len(plain.moments)
