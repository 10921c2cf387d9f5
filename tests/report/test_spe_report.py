"""Miss statistics, the data side and their findings."""
import html
import json
import re
import shutil
from collections import Counter
from dataclasses import replace
from random import Random

import pytest
from spe_inputs import HIT, L1D_MISS, LLC_MISS, PATH, PID, Demo
from support import (LEDGER, RECORDINGS, SAMPLE, folder_bytes, needs_shared, read_csv, report, run,
                     tracemill)
from synth import (Etm, Mapping, Operation, Recording, Spe, SpeEvent, SpeSample, instruction_total,
                   random_flow, random_program)

BITS = {"l1d_miss": 3, "tlb_miss": 5, "branch_miss": 7, "llc_miss": 9, "remote_access": 10}
FIND = ["--symfs", LEDGER / "symfs"]
HEAP, PEER_CORE, DRAM = 0xFFFF_0000_0000, 9, 14


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return Demo(tmp_path_factory.mktemp("demo"))


def summary_of(demo, recording, folder, *options):
    return report(folder / "report", recording.write(folder / "perf.data"), *demo.find, *options)


def sampled(demo, folder, samples, **setup):
    recording = demo.recording(**setup)
    recording.spe_samples(samples)
    return summary_of(demo, recording, folder)


def findings(summary, kind):
    return [finding["title"] for finding in summary["findings"] if finding["kind"].endswith(kind)]


@needs_shared
@pytest.mark.parametrize("case", ["context", "partial", "switches", "thread", "threads", "v2"])
def test_sums_equal_the_known_samples(tmp_path, case):
    rows = read_csv(LEDGER / f"spe-{case}/samples.csv")
    summary = report(tmp_path, LEDGER / f"spe-{case}/perf.data", *FIND)
    spe = summary["spe"]
    assert spe["samples"] == len(rows) and "plots_missing" not in summary
    for key, bit in BITS.items():
        missed = [row for row in rows if int(row["events"], 16) >> bit & 1]
        assert spe[key] == len(missed)
        for table, name, column in [(spe["threads"], "tid", "tid"), (spe["cpus"], "cpu", "cpu"),
                                    ([each | each["spe"] for each in summary["images"] if "spe" in each], "path", "image")]:
            assert ({str(each.get(name, "")): each[key] for each in table if each[key]}
                    == Counter(row[column] for row in missed))
    for kind in ("total", "issue"):
        cycles = sorted(int(row[f"{kind}_latency"]) for row in rows)
        ranks = {name: cycles[-(-len(cycles) * percent // 100) - 1]
                 for name, percent in [("median", 50), ("p90", 90), ("p99", 99)]}
        assert spe["latency"][kind] == {"samples": len(rows), "sum": sum(cycles), **ranks}


@needs_shared
@pytest.mark.skipif(not shutil.which("perf"), reason="perf is absent")
@pytest.mark.parametrize("case", ["context", "partial", "switches", "thread", "threads"])
def test_functions_equal_perf(tmp_path, case):
    data = LEDGER / f"spe-{case}/perf.data"
    script = run(["perf", "script", "-f", "-i", data, *FIND, "-F", "event,ip,sym,dso"], env={"HOME": str(tmp_path)})
    named = re.findall(r"^ *([\w-]+): +\w+ (\w+) \((/opt/\S+)\)", script.stdout, re.M)
    expected = Counter((event.replace("-", "_"), name) for event, name, _ in named if event.replace("-", "_") in BITS)
    functions = [each for each in report(tmp_path / "report", data, *FIND)["functions"]
                 if "spe" in each and each["image"].startswith("/opt/") and "@" not in each["name"]]
    assert expected[("llc_miss", "audit")] > 50
    assert {(key, each["name"]): each["spe"][key] for each in functions for key in BITS if each["spe"][key]} == expected


@needs_shared
@pytest.mark.parametrize("case", ["context", "switches", "thread", "threads"])
def test_the_first_screen(tmp_path, case):
    summary = report(tmp_path, LEDGER / f"spe-{case}/perf.data", *FIND)
    assert re.fullmatch(r"audit causes .* LLC misses, .*on audit_table", findings(summary, "miss-source")[0])
    assert findings(summary, "sharing") == (["False sharing of shared_counters"] if case == "threads" else [])
    for finding in summary["findings"]:
        page, _, anchor = finding["link"].partition("#")
        assert not anchor or f'id="{anchor}"' in (tmp_path / (page or "index.html")).read_text()
    if case == "threads":
        [line] = summary["spe"]["contended_lines"]
        assert ({(each["tid"], each["variable"]) for each in line["accesses"]}
                == {(4101, "shared_counters+0"), (4102, "shared_counters+8")})


@needs_shared
def test_kernel_functions_have_names(tmp_path):
    kernel = RECORDINGS / "kernel"
    summary = report(tmp_path, kernel / "spe/perf.data", "--symfs", RECORDINGS / "stacks/symfs",
                     "--vmlinux", kernel / "vmlinux")
    expected = sum(row["image"] == "[kernel.kallsyms]" for row in read_csv(kernel / "spe/samples.csv"))
    assert sum(each["spe"]["samples"] for each in summary["functions"]
               if "spe" in each and each["image"] == "[kernel.kallsyms]") == expected
    assert summary["spe"]["operation_filters"] == ["branches", "loads", "stores"]
    assert "rate" in summary["spe"]["misses"]["l1d_miss"]


def test_rates_have_their_own_denominators(demo, tmp_path):
    branch = SpeSample(PID, demo.at("main"), Operation.CONDITIONAL_BRANCH)
    spe = sampled(demo, tmp_path, [demo.load(L1D_MISS)] * 81 + [demo.load()] * 182
                  + [demo.load(operation=Operation.OTHER)] * 50
                  + [branch] * 28 + [replace(branch, events=SpeEvent.BRANCH_MISS)], period=1000)["spe"]
    # Newcombe (1998), "Two-sided confidence intervals for the single proportion", table II.
    for key, expected in [("l1d_miss", (263, 0.2553, 0.3662)), ("branch_miss", (29, 0.0061, 0.1718))]:
        rate = spe["misses"][key]
        assert (rate["of"], rate["low"], rate["high"]) == pytest.approx(expected, abs=6e-5)
    assert spe["misses"]["remote_access"]["of"] == 263 and "llc_miss" not in spe["misses"]
    assert (spe["period"], spe["estimates"]["l1d_miss"]) == (768, 81 * 768)


@pytest.mark.parametrize("setup, has_rates", [
    ({"event_filter": 1 << 3}, False), ({"minimum_latency": 30}, False),
    ({"config": 1 << 33}, True), ({"event_filter": 1 << 1}, True)])
def test_filters(demo, tmp_path, setup, has_rates):
    summary = sampled(demo, tmp_path, [demo.load(LLC_MISS)] * 40, **setup)
    assert ('"rate"' in json.dumps(summary), "no_rates" in summary["spe"]) == (has_rates, not has_rates)
    for name in ("index.html", "summary.txt"):
        assert ("There are no rates" in (tmp_path / "report" / name).read_text()) != has_rates
    assert summary["spe"]["llc_miss"] == 40


def test_merging_with_a_filtered_recording_removes_the_rates(demo, tmp_path):
    paths = []
    for latency in (0, 30):
        recording = demo.recording(minimum_latency=latency)
        recording.spe_samples([demo.load(L1D_MISS)] * 5)
        paths.append(recording.write(tmp_path / f"{latency}.data"))
    spe = report(tmp_path / "report", *paths, *demo.find)["spe"]
    assert (spe["samples"], spe["filtered"], "rate" in spe["misses"]["l1d_miss"]) == (10, 5, False)


def test_a_rate_of_few_samples_does_not_rank(demo, tmp_path):
    def branches(function, missed, count):
        return [SpeSample(PID, demo.at(function), Operation.CONDITIONAL_BRANCH,
                          SpeEvent.BRANCH_MISS if n < missed else 0) for n in range(count)]

    summary = sampled(demo, tmp_path, branches("walk", 3, 3) + branches("bump", 100, 300) + branches("main", 110, 9000))
    assert findings(summary, "hard-branch") == ["The branch at main.c:10 is mispredicted 33.3% of the time"]


def test_inlined_code_counts_at_its_line_and_its_call_site(demo, tmp_path):
    summary = sampled(demo, tmp_path, [demo.load(LLC_MISS, data_source=12, total_latency=300)] * 12)
    spe = summary["spe"]
    assert {(line["line"], line["is_inlined"], line["llc_miss"]) for line in spe["lines"]} == {(5, False, 12), (8, True, 12)}
    assert [(step["name"], step["call_line"]) for step in spe["instructions"][0]["inlined"]] == [("fetch", 8)]
    assert [(each["source"], each["median"]) for each in spe["data_sources"]] == [("peer cluster", 300)]
    assert findings(summary, "slow-line") == ["main.c:5 waits for memory: 100% of the load latency"]
    for subject in (summary["files"][0], summary["functions"][0]):
        assert ">12/12<" in (tmp_path / "report" / subject["page"]).read_text()


@pytest.mark.parametrize("flags, bias", [
    (["-pie", "-fPIE"], 0xAAAA_0000_0000), (["-no-pie"], 0),
    (["-pie", "-fPIE", "-Wl,-z,separate-code,-z,max-page-size=4096"], 0xAAAA_0000_3000)])
@pytest.mark.parametrize("has_data_maps", [False, True])
def test_data_gets_its_variable_or_its_map(tmp_path, flags, bias, has_data_maps):
    demo = Demo(tmp_path, ["-O2", "-g", *flags], bias)
    recording = demo.recording()
    if has_data_maps:
        for start, path in [((demo.at("table") + 4095) & -4096, "//anon"), (HEAP, "[heap]")]:
            recording.mmap(PID, Mapping(start=start, size=8 << 20, offset=0, path=path, executable=False))
    recording.fork(PID, 200)
    addresses = [demo.at("table"), demo.at("table") + (8 << 20) - 8, demo.at("primes") + 24 | 0x2A << 56, HEAP + 64]
    recording.spe_samples([demo.load(L1D_MISS, data=address, tid=200) for address in addresses])
    spe = summary_of(demo, recording, tmp_path)["spe"]
    assert {each["name"]: each["l1d_miss"] for each in spe["variables"]} == {"table": 2, "primes": 1}
    maps = Counter()
    for each in spe["mappings"]:
        maps[each["path"]] += each["samples"]
    assert maps == {PATH: 3, "[heap]" if has_data_maps else "[unknown]": 1}
    assert {each["address"] for each in spe["cache_lines"]} == {hex(address % (1 << 56) & -64) for address in addresses}
    assert {each["address"] for each in spe["pages"]} == {hex(address % (1 << 56) & -4096) for address in addresses}


@pytest.mark.parametrize("change, expected", [
    ({}, ["false"]),
    ({"offset": 0}, ["true"]),
    ({"source": None}, ["false"]),
    ({"tid": 200, "physical": 0x8000_0000}, ["false"]),
    ({"tid": 200}, []),  # another process has its own copy
    ({"tid": PID}, []),  # one thread that moves
    ({"cpu": 0}, []),
    ({"writes": False}, []),
    ({"source": DRAM}, []),
    ({"delay": 10**9}, []),
])
def test_sharing(demo, tmp_path, change, expected):
    case = {"tid": 101, "cpu": 1, "offset": 8, "writes": True, "source": PEER_CORE, "physical": 0, "delay": 0} | change
    recording = demo.recording()
    recording.fork(PID, 101, is_thread=True)
    recording.fork(PID, 200)
    for tid, cpu, offset in [(PID, 0, 0), (case["tid"], case["cpu"], case["offset"])]:
        load = demo.load(L1D_MISS, "bump", demo.at("pair") + offset, tid, data_source=case["source"],
                         physical_address=case["physical"] + offset if case["physical"] else None)
        store = replace(load, operation=Operation.STORE, events=HIT, data_source=None)
        recording.spe_samples([load, store if case["writes"] else load] * 20, cpu=cpu)
        recording.time += case["delay"]
    lines = summary_of(demo, recording, tmp_path)["spe"]["contended_lines"]
    assert [(line["name"], line["sharing"]) for line in lines] == [("pair", kind) for kind in expected]


def test_past_the_caps_jobs_and_shards_change_nothing(demo, tmp_path):
    random, recording = Random(1), demo.recording()
    hot = demo.load(L1D_MISS, data=demo.at("pair"))
    for turn in range(60):
        cold = [demo.load(random.choice([HIT, L1D_MISS]), data=HEAP + random.randrange(1 << 36)) for _ in range(4000)]
        recording.spe_samples(cold + [hot] * 50, cpu=turn % 2)
    data = recording.write(tmp_path / "perf.data")
    spe = report(tmp_path / "one", data, *demo.find, "--jobs", 1)["spe"]
    assert spe["cache_lines_capped"] and spe["pages_capped"]
    assert "lower bounds" in (tmp_path / "one/data.html").read_text()
    assert (spe["cache_lines"][0]["name"], spe["cache_lines"][0]["l1d_miss"]) == ("pair", 3000)
    assert sum(each["samples"] for each in spe["mappings"]) == spe["samples"] == 60 * 4050
    assert (tmp_path / "one/profile.tmr").stat().st_size < 1 << 20
    report(tmp_path / "five", data, *demo.find, "--jobs", 5)
    assert folder_bytes(tmp_path / "one") == folder_bytes(tmp_path / "five")

    def spe_records(profile):
        lines = tracemill("dump", profile).stdout.splitlines()
        return [line for line in lines if re.search('"(spe_|variable")', line)]

    for count in (2, 7):
        for number in range(1, count + 1):
            report(tmp_path / f"shard{number}", data, *demo.find, "--shard", f"{number}/{count}")
        report(tmp_path / "merged", *(tmp_path / f"shard{n}/profile.tmr" for n in range(1, count + 1)))
        assert spe_records(tmp_path / "merged/profile.tmr") == spe_records(tmp_path / "one/profile.tmr") != []


def test_trace_and_samples_share_a_report(tmp_path):
    find = ["--symfs", SAMPLE / "symfs"]
    alone = report(tmp_path / "spe", SAMPLE / "spe.data", *find)
    traced = report(tmp_path / "etm", SAMPLE / "etm.data", *find)
    assert "spe" not in traced and "perf record -e arm_spe" in (tmp_path / "etm/index.html").read_text()
    both = report(tmp_path / "both", SAMPLE / "etm.data", SAMPLE / "spe.data", *find)
    assert both["coverage"] == traced["coverage"] and both["spe"]["misses"] == alone["spe"]["misses"]
    page = (tmp_path / "both" / both["functions"][0]["page"]).read_text()
    assert ">Runs<" in page and ">Cycles<" in page
    plots = {path.stem for path in (tmp_path / "both/plots").iterdir()}
    assert {"top-llc_miss", "latency-by-source", "misses-over-time", "address-by-time"} <= plots
    report(tmp_path / "again", tmp_path / "both/profile.tmr")
    assert folder_bytes(tmp_path / "again") == folder_bytes(tmp_path / "both")


def test_one_recording_with_trace_and_samples(tmp_path):
    program = random_program(seed=1)
    flow = random_flow(seed=1, programs={PID: program}, steps=200)
    recording = Recording(etm=Etm(), spe=Spe())
    recording.start_process(PID, "demo", [program.mapping])
    recording.trace(flow)
    recording.spe_samples([SpeSample(PID, flow[1].start, Operation.LOAD, LLC_MISS)] * 7)
    program.install(tmp_path / "symfs")
    summary = report(tmp_path / "report", recording.write(tmp_path / "perf.data"), "--symfs", tmp_path / "symfs")
    assert (summary["trace"]["instructions"], summary["spe"]["llc_miss"]) == (instruction_total(flow), 7)
    assert summary["verdict"] == "complete"


def test_names_stay_text(demo, tmp_path):
    recording, name = demo.recording(), "<i>`id`\"'"
    recording.comm(PID, name)
    recording.mmap(PID, Mapping(start=HEAP, size=4096, offset=0, path=f"/{name}", executable=False))
    recording.spe_samples([demo.load(L1D_MISS, data=HEAP)] * 3)
    summary = summary_of(demo, recording, tmp_path)
    assert summary["spe"]["threads"][0]["comm"] == name and "plots_missing" not in summary
    for page in ("index.html", "misses.html", "data.html", "plots/address-by-time.svg"):
        text = (tmp_path / "report" / page).read_text()
        assert "<i>`" not in text and "<i>`id`" in html.unescape(text)


def test_a_busy_line_of_quick_loads_is_not_called_slow(demo, tmp_path):
    summary = sampled(demo, tmp_path, [demo.load(total_latency=4)] * 100
                      + [demo.load(function="bump", total_latency=9)] * 20)
    assert summary["spe"]["lines"][0]["loads"] == 100 and findings(summary, "slow-line") == []


@needs_shared
def test_lost_samples_cast_no_doubt_on_whole_trace(tmp_path):
    report(tmp_path, LEDGER / "etm-thread/perf.data", LEDGER / "spe-context/perf.data",
           "--symfs", LEDGER / "symfs")
    pages = "".join(page.read_text() for page in tmp_path.rglob("*.html"))
    assert "spe-collision" in pages and "never ran" in pages
    assert not any(words in pages for words in ("not seen", "trace was lost", "were never ran"))
