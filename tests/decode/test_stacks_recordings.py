"""Recordings that perf made on arm64, against perf's own counts and the workloads' sources."""
import random
import re
from collections import Counter

import pytest
from support import RECORDINGS, folder_bytes, needs_shared, problem_kinds, report, tracemill

pytestmark = needs_shared
STACKS, PUBLIC = RECORDINGS / "stacks", RECORDINGS / "public"
USER_FILES = ["--symfs", STACKS / "symfs", "--buildid-dir", STACKS / "buildid"]
FILES = [*USER_FILES, "--kallsyms", STACKS / "kallsyms"]
ON_CPU = ["cpu-fp", "cpu-dwarf", "compressed", "compressed-dwarf", "pipe", "threads",
          "buildid-mmap", "pac-fp", "pac-dwarf", "sve-dwarf"]
SWITCHES = ["sched-dwarf", "sched-fp-systemwide", "no-eh-frame-hdr"]
FORKS = ["pie-fp", "pie-dwarf"]

# Who calls whom, from the heads of the files in stacks/src.
CALLERS = {
    "level1": "main", "level2": "level1", "level3": "level2", "spin_leaf": "level3",
    "spin_inlined": "level3", "worker_outer": "worker_main", "worker_inner": "worker_outer",
    "worker_leaf": "worker_inner", "parent_work": "main", "parent_leaf": "parent_work",
    "child_work": "main", "child_leaf": "child_work", "execed_work": "main",
    "execed_leaf": "execed_work", "execed_clock": "main",
}
STARTS = {"main": r"_start;__libc_start_main;(__libc_start_call_main|libc\.so\.6@0x\w+)",
          "worker_main": "thread_start;start_thread"}
MAIN, WORKER = "main;level1;level2;level3;", "worker_main;worker_outer;"


def folded(data, *options):
    lines = tracemill("export", "folded", data, *options).stdout.splitlines()
    chains = Counter({line.rpartition(" ")[0]: int(line.rpartition(" ")[2]) for line in lines})
    assert len(chains) == len(lines)
    return chains


def case_chains(case, *options):
    return folded(STACKS / case / "perf.data", *FILES, *options)


def under(chains, text):
    return sum(count for chain, count in chains.items() if f";{text};" in f"{chain};")


def perf_samples(case):
    """(comm, period, event) of each sample that perf script printed."""
    return re.findall(r"^(\S+) +-?\d+/-?\d+ .*?\d\.\d+: +(\d+) (\S+): ",
                      (STACKS / case / "perf-script.txt").read_text(), re.M)


@pytest.mark.parametrize("case", ON_CPU + SWITCHES + FORKS)
def test_counts_and_periods_equal_perfs(case, tmp_path):
    samples = perf_samples(case)
    summary = report(tmp_path, STACKS / case / "perf.data", *FILES)
    assert summary["events"] == [{"name": samples[0][2], "samples": len(samples),
                                  "period": sum(int(period) for _, period, _ in samples)}]
    threads = {row["name"]: row["children"]["samples"]
               for row in summary["call_graphs"][0]["threads"]}
    assert sum(threads.values()) == len(samples)
    for comm, count in Counter(comm for comm, _, _ in samples).items():
        assert comm == ":-1" or threads[comm] >= count


@pytest.mark.parametrize("case", ON_CPU + SWITCHES + FORKS)
def test_every_chain_through_the_workload_is_the_sources(case):
    checked = 0
    for chain, count in case_chains(case).items():
        frames = chain.split(";")[1:]
        own = [index for index, name in enumerate(frames) if name in CALLERS]
        if not own:
            continue
        expected = [frames[own[-1]]]
        while expected[0] in CALLERS:
            expected.insert(0, CALLERS[expected[0]])
        assert re.fullmatch(";".join([STARTS[expected[0]], *expected]),
                            ";".join(frames[:own[-1] + 1]))
        checked += count
    assert checked > 0.8 * sum(comm != "swapper" for comm, _, _ in perf_samples(case)) - 20


@pytest.mark.parametrize("case", ON_CPU)
def test_time_shares_are_the_sources(case):
    chains = case_chains(case)
    spins = [under(chains, name) for name in ("spin_leaf", "spin_inlined", "worker_leaf")]
    # These two have few samples.
    allowance = 0.05 if case in ("sve-dwarf", "compressed-dwarf") else 0.03
    assert [count / sum(spins) for count in spins] == pytest.approx([0.6, 0.2, 0.2], abs=allowance)
    plain = case_chains(case, "--no-inline")
    assert not under(plain, "spin_inlined") and under(plain, "level3") == under(chains, "level3")


@pytest.mark.parametrize("case", FORKS)
def test_the_vdso_has_its_callers(case):
    chains = case_chains(case)
    inside = under(chains, "__kernel_clock_gettime")
    assert inside > 30
    assert under(chains, "main;execed_clock;clock_gettime;__kernel_clock_gettime") == inside
    assert not under(chains, "main;main")


def test_self_and_children_equal_perfs(tmp_path):
    graph, = report(tmp_path, STACKS / "cpu-fp" / "perf.data", *FILES)["call_graphs"]
    rows = {row["name"]: row for row in graph["functions"]}
    theirs = {name: (float(children), float(own)) for children, own, name in re.findall(
        r"^ +([\d.]+)% +([\d.]+)% .*\[\.\] (\S+)", (STACKS / "cpu-fp/perf-report.txt").read_text(),
        re.M)}
    for name in ("main", "level1", "spin_leaf", "worker_main", "worker_leaf"):
        ours = 100 * rows[name]["children"]["share"], 100 * rows[name]["self"]["share"]
        assert ours == pytest.approx(theirs[name], abs=0.006)
    assert [caller["name"] for caller in rows["level3"]["callers"]] == ["level2"]
    assert [callee["name"] for callee in rows["level3"]["callees"][:2]] == ["spin_leaf",
                                                                            "spin_inlined"]
    assert sum(row["self"]["samples"] for row in rows.values()
               if "inlined" not in row) == graph["samples"]


@pytest.mark.parametrize("kernel", [["--kallsyms", STACKS / "kallsyms"],
                                    ["--vmlinux", RECORDINGS / "kernel" / "vmlinux"]])
@pytest.mark.parametrize("case, rounds", zip(SWITCHES, [20, 20, 5]))
def test_one_chain_leads_from_main_to_the_scheduler(case, rounds, kernel):
    chains = folded(STACKS / case / "perf.data", *USER_FILES, *kernel)
    reading = [count for chain, count in chains.items() if re.search(
        MAIN + "read;el0t_64_sync;.*;__arm64_sys_read;ksys_read;vfs_read;pipe_read;schedule;"
        "__schedule$", chain)]
    assert reading == [rounds]
    assert not under(chains, "__schedule;__schedule")


def test_time_off_the_cpu_is_the_sources():
    chains = case_chains("sched-fp-systemwide", "--event", "off-cpu")
    waits = [under(chains, stack) for stack in (
        MAIN + "nanosleep", MAIN + "read", WORKER + "worker_inner;nanosleep", WORKER + "read")]
    assert [wait / sum(waits) for wait in waits] == pytest.approx(
        [40 / 150, 20 / 150, 10 / 150, 80 / 150], abs=0.03)
    assert waits[0] == pytest.approx(20 * 40_000, rel=0.05)


def test_waits_without_an_end_are_called_upper_bounds(tmp_path):
    summary = report(tmp_path, STACKS / "sched-dwarf" / "perf.data", *FILES)
    assert [graph["event"] for graph in summary["call_graphs"]] == ["sched:sched_switch",
                                                                    "off-cpu-at-most"]
    assert "no-switch-in" in problem_kinds(summary)


def test_tracepoint_fields_equal_perfs(tmp_path):
    case = STACKS / "sched-fp-systemwide"
    fields = report(tmp_path, case / "perf.data", *FILES)["call_graphs"][0]["fields"]
    script = (case / "perf-script.txt").read_text()
    assert len(fields) == 7
    for field in fields:
        theirs = Counter(re.findall(rf" {field['name']}=(\S+)", script))
        ours = {item["value"]: item["samples"] for item in field["values"]}
        if field["name"] == "prev_state":
            assert ours["1 (sleeping)"] == theirs["S"]
        else:
            assert ours.items() <= theirs.items()
            assert len(ours) + field["other_values"] == len(theirs)


@pytest.mark.parametrize("case", ["pie-dwarf", "sched-fp-systemwide"])
def test_shards_and_jobs_change_nothing(case, tmp_path):
    data = STACKS / case / "perf.data"
    whole = report(tmp_path / "whole", data, *FILES, "--jobs", "1")
    report(tmp_path / "jobs", data, *FILES, "--jobs", "3")
    assert folder_bytes(tmp_path / "jobs") == folder_bytes(tmp_path / "whole")
    for number in (1, 2, 3):
        report(tmp_path / str(number), data, *FILES, "--shard", f"{number}/3")
    merged = report(tmp_path / "merged", *(tmp_path / f"{n}/profile.tmr" for n in (3, 1, 2)))
    assert merged["call_graphs"] == whole["call_graphs"] and merged["events"] == whole["events"]


def test_a_recording_without_binaries_says_who_ran_where(tmp_path):
    summary = report(tmp_path, PUBLIC / "graviton" / "perf.data")
    graph, = summary["call_graphs"]
    assert graph["samples"] == 4752 and "missing-image" in problem_kinds(summary)
    assert graph["threads"][0]["name"] == "swapper" and len(graph["threads"]) > 2
    assert "idle" in {finding["kind"] for finding in summary["findings"]}
    assert graph["functions"][0]["name"] == "[kernel.kallsyms]"
    assert graph["unnamed_addresses"][0]["share"] > 0.5


@pytest.mark.parametrize("name", ["sleep.compressed.data", "sleep.compressed.pipe.data"])
def test_compressed_recordings_of_a_new_perf(name, tmp_path):
    assert report(tmp_path, PUBLIC / "zstd" / name)["events"][0]["samples"] == 8


def test_branch_stacks_give_their_hottest_branches(tmp_path):
    graph, = report(tmp_path, PUBLIC / "branch-stacks" / "perf.data")["call_graphs"]
    assert graph["samples"] == 24 and graph["branches"]["taken"] > 24 * 10
    assert graph["branches"]["hottest"][0]["from"]["name"] in (tmp_path / "index.html").read_text()


def test_samples_are_in_the_margins_of_source_and_code(tmp_path):
    summary = report(tmp_path, STACKS / "cpu-fp" / "perf.data", *FILES,
                     "--source-map", f"/build/load/src={STACKS / 'src'}")
    rows = {row["name"]: row for row in summary["functions"]}
    samples = rows["spin_leaf"]["sampled"]["self"]["samples"]
    source = (tmp_path / summary["files"][0]["page"]).read_text().splitlines()
    assert "59.0%" in next(row for row in source if "void spin_leaf" in row) and samples == 584
    assert "↳ 59.0%" in next(row for row in source if "spin_leaf(30)" in row)
    code = (tmp_path / rows["level2"]["page"]).read_text().splitlines()
    assert "↳ 80.1%" in next(row for row in code if "&lt;level3&gt;" in row)
    assert rows["level2"]["sampled"]["children"]["share"] == pytest.approx(0.8008, abs=0.0001)


@pytest.mark.parametrize("case", ["sched-fp-systemwide", "sve-dwarf"])
@pytest.mark.parametrize("seed", range(4))
def test_scrambled_samples_give_a_report_or_an_error(case, seed, tmp_path):
    generator, content = random.Random(seed), bytearray((STACKS / case / "perf.data").read_bytes())
    for _ in range(300):
        content[generator.randrange(len(content) // 4, len(content))] = generator.randrange(256)
    (tmp_path / "perf.data").write_bytes(content)
    done = tracemill("report", tmp_path / "perf.data", *FILES, "-o", tmp_path / "out", expect=None)
    assert done.returncode == 0 or done.stderr.startswith(f"tracemill: {tmp_path}/perf.data")
