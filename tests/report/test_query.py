"""`tracemill query` against perf's reports, the emulator's counts and binutils."""
import bisect
import csv
import io
import json
import re
from collections import Counter

import pytest

from support import LEDGER, RECORDINGS, SAMPLE, needs_shared, read_csv, report, run, tracemill
from synth import Etm, Recording, instruction_order, instruction_total, random_flow, random_program

STACKS = RECORDINGS / "stacks"
STACK_FILES = ["--symfs", STACKS / "symfs", "--kallsyms", STACKS / "kallsyms"]
LEDGER_FILES = ["--symfs", LEDGER / "symfs"]
SAMPLE_FILES = ["--symfs", SAMPLE / "symfs", "--source-root", SAMPLE / "src"]
ETM, SPE = SAMPLE / "etm.data", SAMPLE / "spe.data"


def query(*args):
    return list(csv.DictReader(io.StringIO(tracemill("query", *args, "--format=csv").stdout)))


def column(rows, figure, *keys):
    """The rows that have some of that figure."""
    return {row[keys[0]] if len(keys) == 1 else tuple(row[key] for key in keys): int(row[figure])
            for row in rows if int(row[figure])}


def scripted(case):
    """Each sample that perf printed: its thread, and its functions from the innermost on."""
    for sample in (STACKS / case / "perf-script.txt").read_text().strip().split("\n\n"):
        head, *frames = sample.splitlines()
        comm, tid = re.match(r"(.*?) +\d+/(\d+)", head).groups()
        yield f"{tid}:{comm}", [frame.split()[1].split("+")[0] for frame in frames]


@needs_shared
@pytest.mark.parametrize("case", ["cpu-fp", "threads", "pie-fp"])
def test_functions_and_threads_are_perfs(case):
    data = STACKS / case / "perf.data"
    rows = {(row["comm"], row["function"]): row for row in query(data, *STACK_FILES, "--by=comm,function")}
    reported = re.findall(r"^ +([\d.]+)% +([\d.]+)% +(\S+) +\S+ +\[\.\] (\w+) *$",
                          (STACKS / case / "perf-report.txt").read_text(), re.M)
    own = {(comm, name): shares for *shares, comm, name in reported if re.fullmatch(r"main|level\d|\w+_leaf", name)}
    names = {name for _, name in own}
    assert len(own) >= 4
    whole = sum(int(row["period"]) for row in rows.values())
    for key, (children, self) in own.items():
        assert f"{float(rows[key]['percent']):.2f}" == self
        # perf takes a few callers from a stale link register.
        assert 100 * int(rows[key]["children_period"]) / whole == pytest.approx(float(children), abs=0.7)
    samples = list(scripted(case))
    assert column(query(data, *STACK_FILES, "--by=thread"), "samples", "thread") == Counter(
        thread for thread, _ in samples)
    pairs = column(query(data, *STACK_FILES, "--by=thread,function"), "samples", "thread", "function")
    assert {key: count for key, count in pairs.items() if key[1] in names} == Counter(
        (thread, frames[0]) for thread, frames in samples if frames[0] in names)


@needs_shared
def test_callers_and_callees_are_those_of_perfs_stacks():
    data = STACKS / "threads/perf.data"
    arcs = Counter(arc for _, frames in scripted("threads") for arc in set(zip(frames[1:], frames)))
    both = column(query(data, *STACK_FILES, "--by=caller,callee"), "children_samples", "caller", "callee")
    callers = query(data, *STACK_FILES, "--by=caller", "--function=level2")
    callees = query(data, *STACK_FILES, "--by=callee", "--function=level1")
    assert both["level1", "level2"] == pytest.approx(arcs["level1", "level2"], abs=3)
    assert callers[0]["caller"] == "level1" and callees[0]["callee"] == "level2"
    assert int(callers[0]["children_samples"]) == int(callees[0]["children_samples"]) == both["level1", "level2"]


def functions_of(image):
    """From an address to its function's name, by nm."""
    lines = run(["aarch64-linux-gnu-nm", "-n", LEDGER / "symfs" / image.lstrip("/")]).stdout.splitlines()
    symbols = [(int(line[:16], 16), line[19:]) for line in lines if line[17] in "tT" and "$" not in line]
    return lambda address: symbols[bisect.bisect(symbols, (int(address, 16), "~")) - 1][1]


@needs_shared
def test_trace_is_what_the_emulator_ran():
    ran = read_csv(LEDGER / "etm-thread/instructions.csv")
    data = [LEDGER / "etm-thread/perf.data", *LEDGER_FILES]
    assert column(query(*data, "--by=instruction"), "instructions", "image", "instruction") == column(
        ran, "count", "image", "address")
    program = "/opt/ledger/ledger"
    name_of, expected = functions_of(program), Counter()
    for row in ran:
        if row["image"] == program:
            expected[name_of(row["address"])] += int(row["count"])
    found = column(query(*data, "--image", program), "instructions", "function")
    heavy = dict(expected.most_common(4))
    assert {name: found[name] for name in heavy} == heavy
    assert sum(found.values()) == sum(expected.values())


@needs_shared
def test_spe_is_the_samples_added_up():
    samples = read_csv(LEDGER / "spe-threads/samples.csv")
    rows = query(LEDGER / "spe-threads/perf.data", *LEDGER_FILES, "--by=thread,image", "--sort=misses")
    latency, misses = Counter(), Counter()
    for sample in samples:
        latency[sample["tid"], sample["image"]] += int(sample["total_latency"])
        misses[sample["tid"], sample["image"]] += int(sample["events"], 16) >> 3 & 1
    for row in rows:
        row["thread"] = row["thread"].split(":")[0]
    assert column(rows, "latency", "thread", "image") == latency
    assert [int(row["l1d_miss"]) for row in rows] == sorted(misses.values(), reverse=True)


@needs_shared
def test_runs_and_a_baseline_show_each_recordings_own_counts(tmp_path):
    cases = ["etm-thread", "etm-thread-second-run"]
    counts = [Counter(), Counter()]
    for case, count in zip(cases, counts):
        for row in read_csv(LEDGER / case / "instructions.csv"):
            count[row["image"], row["address"]] += int(row["count"])
    first, second = (LEDGER / case / "perf.data" for case in cases)
    rows = query(f"--run=a={first}", f"--run=b={second}", *LEDGER_FILES, "--by=run")
    assert column(rows, "instructions", "run") == {"a": counts[0].total(), "b": counts[1].total()}
    report(tmp_path, first, *LEDGER_FILES)
    rows = query(second, *LEDGER_FILES, "--by=instruction", "--baseline", tmp_path, "--sort=change")
    changes = {key: counts[1][key] - counts[0][key] for key in {*counts[0], *counts[1]}}
    assert column(rows, "instructions_change", "image", "instruction") == {
        key: change for key, change in changes.items() if change}
    assert abs(int(rows[0]["instructions_change"])) == max(map(abs, changes.values()))


@pytest.fixture(name="stored", scope="module")
def stored_report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    report(folder, ETM, SPE, *SAMPLE_FILES)
    return folder


@pytest.mark.parametrize("keys", ["image", "file", "function", "line", "file,line", "instruction", "run",
                                  "caller,callee", "variable", "run,function", "type,field"])
def test_a_stored_profile_answers_as_its_recordings_do(stored, keys):
    rows = query(stored, "--by", keys)
    assert rows and list(rows[0])[:keys.count(",") + 1] == keys.split(",")
    assert rows == query(ETM, SPE, *SAMPLE_FILES, "--by", keys)


def test_trace_is_told_apart_by_thread(tmp_path):
    program = random_program(1)
    program.install(tmp_path)
    recording, flows = Recording(etm=Etm(cycle_counts=True, cycle_threshold=4)), {}
    for tid in 7, 8:
        recording.start_process(tid, "twin", [program.mapping])
        recording.trace(flows.setdefault(tid, random_flow(tid, {tid: program}, 100 * tid)))
    data = recording.write(tmp_path / "perf.data"), "--symfs", tmp_path
    totals = {f"{tid}:twin": instruction_total(flow) for tid, flow in flows.items()}
    rows = query(*data, "--by=thread")
    assert column(rows, "instructions", "thread") == totals
    assert column(query(*data, "--by=comm"), "instructions", "comm") == {"twin": sum(totals.values())}
    assert column(query(*data, "--where=pid!=7"), "instructions", "function") == Counter(
        f"function_{number}" for _, address in instruction_order(flows[8])
        for number, span in enumerate(program.functions) if address in span)
    summary = report(tmp_path / "out", *data, "--calls")
    assert sum(column(rows, "cycles", "thread").values()) == summary["trace"]["cycle_counts"]["placed"]
    assert query(tmp_path / "out", "--by=thread") == rows
    assert "--tid" in tracemill("query", *data, "--by=thread,line", expect=1).stderr


def test_a_profile_without_calls_has_only_the_threads_of_its_samples(stored):
    assert query(stored, "--by=thread") == query(SPE, *SAMPLE_FILES, "--by=thread") != []


def test_coverage_is_that_of_the_lcov_file(stored):
    records = re.findall(r"SF:(.*?)\n.*?LF:(\d+)\nLH:(\d+)", (stored / "coverage.info").read_text(), re.S)
    rows = query(stored, "--by=file", "--sort=+coverage")
    assert [round(float(row["coverage"]), 2) for row in rows if row["coverage"]] == sorted(
        round(100 * int(hit) / int(found), 2) for _, found, hit in records)
    assert sum(int(row["lines_missed"]) for row in query(stored, "--by=line")) == sum(
        int(found) - int(hit) for _, found, hit in records)


def test_the_three_formats_hold_the_same_rows(stored):
    rows = query(stored, "--limit=3")
    objects = json.loads(tracemill("query", stored, "--limit=3", "--format=json").stdout)
    head, *lines = tracemill("query", stored, "--limit=3").stdout.splitlines()
    assert len(rows) == len(objects) == len(lines) == 3
    for row, item, line in zip(rows, objects, lines):
        assert (item["function"], item["instructions"]) == (row["function"], int(row["instructions"]))
        assert line[head.index("function"):] == row["function"]
        assert line[:head.index("instructions") + len("instructions")].endswith(f" {item['instructions']:,}")


def test_filters_on_one_key_are_alternatives_and_keep_the_shares(stored):
    every = {row["function"]: row for row in query(stored)}
    assert query(stored, "--function=find_*", "--where=function=main") == [every["main"], every["find_slot"]]
    assert [row["function"] for row in query(stored, "--file=table.c", "--where=function!=table_*")] == ["find_slot"]
    assert {row["file"].split("/")[-1] for row in query(stored, "--by=file", "--include=*.c", "--exclude=main.c")} == {
        "system.c", "table.c"}
    assert "'nothing*' matches no function" in tracemill("query", stored, "--function=nothing*").stderr


@pytest.mark.parametrize("words, status, message", [
    (["--by=colour"], 2, "choose from: image, file"), (["--where=main"], 2, "KEY=GLOB"),
    (["--sort=period"], 2, "one of: instructions"), (["--format=xml"], 2, "table, csv or json"),
    (["--event=cycles"], 1, "no sampled event"), (["--by=variable,thread"], 1, "`variable` needs"),
    (["--baseline=absent"], 1, "no report there")])
def test_a_question_that_has_no_answer_says_why(stored, words, status, message):
    done = tracemill("query", stored, *words, expect=status)
    assert message in done.stderr and not done.stdout


def test_a_name_stays_text():
    words = [f'--run=@sum,"a"={ETM}', *SAMPLE_FILES, "--by=run"]
    assert query(*words)[0]["run"] == "'@sum,\"a\""
    assert json.loads(tracemill("query", *words, "--format=json").stdout)[0]["run"] == '@sum,"a"'
