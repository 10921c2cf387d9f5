"""`tracemill annotate` against the emulator's counts, objdump and the source."""
import re
from collections import Counter

from support import LEDGER, SAMPLE, export, needs_shared, read_csv, report, run, tracemill

SAMPLE_FILES = ["--symfs", SAMPLE / "symfs", "--source-root", SAMPLE / "src"]


def margins(text):
    """Each line's figures by their headings, and what follows them."""
    ends = {}
    for line in text.splitlines():
        if re.fullmatch(r"( +[a-z_1]+)+", line):
            ends = {word[0]: word.end() for word in re.finditer(r"\S+", line)}
        elif line.startswith(" "):
            starts = [0, *ends.values()]
            cells = {name: line[start:ends[name]].strip().replace(",", "") for name, start in zip(ends, starts)}
            yield cells, line[starts[-1]:]


def instructions(text):
    return {found[1]: (cells, found[2]) for cells, rest in margins(text)
            if (found := re.match(r" +(0x[0-9a-f]+) +([0-9a-f]{8}) ", rest))}


@needs_shared
def test_instructions_have_the_emulators_counts_and_the_files_words():
    ran = [row for row in read_csv(LEDGER / "etm-thread/instructions.csv") if row["image"] == "/opt/ledger/ledger"]
    counts = {row["address"]: row["count"] for row in ran}
    dump = run(["aarch64-linux-gnu-objdump", "-d", LEDGER / "symfs" / ran[0]["image"][1:]]).stdout
    name, body = re.search(r"<(apply)>:\n(.*?)\n\n", dump, re.S).groups()
    words = {f"0x{address}": word for address, word in re.findall(r"^ +(\w+):\t(\w{8})", body, re.M)}
    text = tracemill("annotate", LEDGER / "etm-thread/perf.data", "--symfs", LEDGER / "symfs", "--function", name).stdout
    listed = instructions(text.split("\n\n")[0])
    assert {address: listed[address][1] for address in words} == words
    assert {address: cells["runs"] for address, (cells, _) in listed.items() if address in counts} == {
        address: counts[address] for address in words if address in counts}
    assert {cells["runs"] for address, (cells, _) in listed.items() if address not in counts} <= {"never", ""}


def test_spe_margins_add_up_the_samples():
    latency = Counter()
    for sample in export("spe", SAMPLE / "spe.data", *SAMPLE_FILES):
        latency[sample["address"]] += int(sample["total_latency"])
    listed = instructions(tracemill("annotate", SAMPLE / "spe.data", *SAMPLE_FILES, "--function=*").stdout)
    assert {address: int(cells["latency"]) for address, (cells, _) in listed.items() if cells.get("latency")} == latency


def test_a_file_has_its_text_its_counts_and_then_its_functions(tmp_path):
    report(tmp_path, SAMPLE / "etm.data", *SAMPLE_FILES)
    source, *functions = tracemill("annotate", tmp_path, "--file=table.c").stdout.split("\n\n")
    lines = list(margins(source))
    assert [rest.split("  ; ")[0].split()[1:] for _, rest in lines] == [
        line.split() for line in (SAMPLE / "src/table.c").read_text().splitlines()]
    record = re.search(r"SF:\S*table.c\n(.*?)end_of_record", (tmp_path / "coverage.info").read_text(), re.S)[1]
    for number, count in re.findall(r"^DA:(\d+),(\d+)", record, re.M):
        assert lines[int(number) - 1][0]["runs"] == (count if int(count) else "never")
    assert functions[0].startswith("find_slot in ")


def test_a_function_that_is_only_inlined_is_listed_where_it_lies():
    text = tracemill("annotate", SAMPLE / "etm.data", *SAMPLE_FILES, "--function=hash_*").stdout
    headings = [rest for _, rest in margins(text) if "+0x" in rest.split()[0]]
    assert headings and all("(inlined hash_" in heading for heading in headings)


def test_colour_is_for_terminals_unless_asked_for():
    words = ["annotate", SAMPLE / "spe.data", *SAMPLE_FILES, "--function=find_slot"]
    plain, coloured = tracemill(*words).stdout, tracemill(*words, "--color=always").stdout
    assert plain != coloured and re.sub(r"\x1b\[[\d;]*m", "", coloured) == plain


def test_a_glob_that_matches_nothing_is_named():
    words = ["annotate", SAMPLE / "etm.data", *SAMPLE_FILES]
    assert "--function GLOB" in tracemill(*words, expect=2).stderr
    assert "'absent' matches no function" in tracemill(*words, "--function=absent", expect=1).stderr
    assert "'absent' matches no function" in tracemill(*words, "--function=absent", "--function=main").stderr
    assert "'absent.c' matches no file" in tracemill(*words, "--file=absent.c", expect=1).stderr
