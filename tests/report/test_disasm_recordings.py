"""`tracemill disasm` against objdump and against an emulator's log of a real kernel."""
import array
import csv
import json
import lzma
import re
from collections import Counter

import pytest

from disasm_listing import Event, Instruction, instructions, list_code, objdump, parse
from support import ENGINES, LEDGER, RECORDINGS, needs_shared, report, run, tracemill

pytestmark = needs_shared

KERNEL = RECORDINGS / "kernel"
KCORE_DIR = KERNEL / "etm-kcore/perf.data/kcore_dir"
KERNEL_FILES = ["--symfs", RECORDINGS / "stacks/symfs", "--vmlinux", KERNEL / "vmlinux"]
# LLVM's names for what objdump calls otherwise.
SYNONYMS = {"b.cc": "b.lo", "b.cs": "b.hs", "clearbhb": "hint", "sxtl": "sshll", "sxtl2": "sshll2",
            "uxtl": "ushll", "uxtl2": "ushll2"}


def assert_decodes_as_objdump(folder, code):
    distinct = array.array("I", sorted(set(array.array("I", code)))).tobytes()
    expected = objdump(folder, distinct, 0x10000000)
    listed = {item.address: item for item in list_code(distinct, 0x10000000)}
    assert len(expected) > 50
    for address, (mnemonic, operands) in expected.items():
        item = listed[address]
        assert item.mnemonic in (mnemonic, SYNONYMS.get(mnemonic)), item
        if re.fullmatch(r"bl?|b\.\w+|[ct]bn?z|adrp?", mnemonic):
            assert item.operands.split(" <")[0].split()[-1] == operands.split("//")[0].split()[-1]


def test_every_word_of_the_running_kernels_text_is_decoded(tmp_path):
    symbols = {line.split()[2]: int(line.split()[0], 16)
               for line in (KCORE_DIR / "kallsyms").read_text().splitlines()}
    segments = run(["aarch64-linux-gnu-readelf", "-lW", KCORE_DIR / "kcore"]).stdout
    offset, address = (int(word, 16) for word in re.search(r"LOAD +(\w+) (\w+)", segments).groups())
    start, end = (symbols[name] - address + offset for name in ("_stext", "_etext"))
    assert_decodes_as_objdump(tmp_path, (KCORE_DIR / "kcore").read_bytes()[start:end])


def test_every_word_of_the_ledger_and_its_libraries_is_decoded(tmp_path):
    binaries = [path for path in (LEDGER / "symfs").rglob("*") if path.is_file()]
    assert len(binaries) >= 3
    for path in binaries:
        run(["aarch64-linux-gnu-objcopy", "-Obinary", "-j.text", path, tmp_path / "text"])
        assert_decodes_as_objdump(tmp_path, (tmp_path / "text").read_bytes())


def test_two_cpus_interleave_by_time():
    text = tracemill("disasm", LEDGER / "etm-cpus/perf.data", "--symfs", LEDGER / "symfs").stdout
    headings = [item.heading for item in instructions(text)]
    with open(LEDGER / "etm-cpus/instructions.csv", newline="") as file:
        assert len(headings) == sum(int(row["count"]) for row in csv.DictReader(file))
    times = [float(heading.time) for heading in headings if heading.time != "-"]
    assert times and times == sorted(times)
    assert sum(left.cpu != right.cpu for left, right in zip(headings, headings[1:])) > 2


def kernel_listing(case, *options):
    return list(parse(tracemill("disasm", KERNEL / case / "perf.data", *KERNEL_FILES, *options).stdout))


def true_flow():
    return lzma.decompress((KERNEL / "flow.txt.xz").read_bytes()).decode().split()


def patched_words():
    """The table's own counts are not those of the traced flow, so the emulator's log gives them."""
    counts = Counter(true_flow())
    with open(KERNEL / "patched.tsv", newline="") as file:
        return [{**row, "executed": counts["0x" + row["pc"]]}
                for row in csv.DictReader(file, delimiter="\t") if counts["0x" + row["pc"]]]


@pytest.mark.parametrize("engine", ENGINES)
def test_the_kernel_listing_is_what_ran(engine):
    listed = kernel_listing("etm-kcore", "--engine", engine)
    steps = [hex(item.address) if isinstance(item, Instruction) else item.words.split()[1].rstrip(",")
             for item in listed if isinstance(item, Instruction) or "return address" in item.words]
    assert steps == true_flow()
    executed = [item for item in listed if isinstance(item, Instruction)]
    assert not [item for item in executed if item.mnemonic == ".inst"]
    assert Counter((item.address, item.encoding) for item in executed if item.was) == {
        (int(row["pc"], 16), row["kcore"]): row["executed"] for row in patched_words()}
    # The two words that ftrace reserves at the start of a function come before its first line.
    in_kernel = [item for item in executed
                 if item.address >> 63 and not re.fullmatch(r"\S+\+0x[04]", item.heading.rest)]
    assert sum(bool(re.search(r"\.[chS]:\d+", item.heading.rest)) for item in in_kernel) > 0.99 * len(in_kernel)
    assert len(in_kernel) > 0.95 * sum(item.address >> 63 for item in executed)
    returns = [before for before, item in zip(listed, listed[1:])
               if isinstance(item, Event) and item.words == "exception return"]
    assert returns == [item for item in executed if item.mnemonic == "eret"]


def test_without_kcore_the_listing_breaks_off_and_says_so():
    listed = kernel_listing("etm-no-kcore")
    assert any(isinstance(item, Event) and "trace lost" in item.words for item in listed)
    executed = [item for item in listed if isinstance(item, Instruction)]
    assert not [item for item in executed if item.mnemonic == ".inst" or item.was]
    invented = Counter(hex(item.address) for item in executed) - Counter(true_flow())
    assert sum(invented.values()) <= len(executed) / 1000
    for before, item in zip(listed, listed[1:]):
        if isinstance(before, Instruction) and isinstance(item, Instruction):
            assert item.address == before.address + 4 or re.match(r"b|[ct]bn?z|e?ret", before.mnemonic)


def test_the_report_has_the_kernels_exceptions_and_patches(tmp_path):
    summary = report(tmp_path, KERNEL / "etm-kcore/perf.data", *KERNEL_FILES)
    kinds = Counter()
    for site in summary["exception_sites"]:
        kinds[site["kind"]] += site["count"]
    assert kinds == json.loads((KERNEL / "exceptions.json").read_text())
    # KASLR moves the kernel by a multiple of 2 MiB.
    assert sorted((int(site["address"], 16) % 2**21, site["count"], site["was_word"], site["is_word"])
                  for site in summary["patched_sites"]) == sorted(
        (int(row["pc"], 16) % 2**21, row["executed"], "0x" + row["vmlinux"], "0x" + row["kcore"])
        for row in patched_words())
    assert "disagreements" not in summary
