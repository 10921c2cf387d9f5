"""Findings on SPE samples blame only what the samples bear out."""
import re
from dataclasses import replace

import pytest

from browser import WIDTHS
from programs import binutils
from spe_inputs import HIT, L1D_MISS, LLC_MISS, Demo
from support import LEDGER, needs_shared, read_csv, report
from synth import Mapping, SpeEvent

L1D, L2, SYSTEM_CACHE, DRAM = 0, 8, 11, 14
TEXT = 0xFFFF_8000_0800_0000


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return Demo(tmp_path_factory.mktemp("demo"))


def reported(demo, folder, samples, kernel_map=False):
    recording = demo.recording()
    if kernel_map:
        recording.mmap(-1, Mapping("[kernel.kallsyms]_stext", TEXT, 4096, TEXT))
    recording.spe_samples(samples)
    (folder / "kallsyms").write_text(f"{TEXT:x} T _stext\n{TEXT + 64:x} T copy_page\n{TEXT + 128:x} T _etext\n")
    summary = report(folder / "out", recording.write(folder / "perf.data"), *demo.find,
                     *["--kallsyms", folder / "kallsyms"] * kernel_map)
    return summary, {finding["kind"]: finding for finding in summary["findings"]}


def load(demo, events, issue, translation, memory, **fields):
    return demo.load(events, issue_latency=issue, translation_latency=translation,
                     total_latency=issue + translation + memory, **fields)


@pytest.mark.parametrize("events, parts, kind, title", [
    (HIT, (31, 1, 4), "slow-issue", "to issue, not for memory: 73.8%"),
    (HIT | SpeEvent.TLB_MISS, (1, 31, 4), "slow-translation", "for address translation: 73.8%"),
    (L1D_MISS, (10, 1, 25), "slow-line", "for memory: 59.5%"),
    (HIT, (1, 1, 34), None, None)])
def test_a_slow_load_is_blamed_only_on_the_part_that_it_waits_for(demo, tmp_path, events, parts, kind, title):
    summary, found = reported(demo, tmp_path, [load(demo, events, *parts), load(demo, HIT, 1, 1, 4, function="bump")] * 50)
    assert {name: each["title"] for name, each in found.items() if name.startswith("slow-")} == (
        {kind: f"main.c:5 waits {title} of the load latency"} if kind else {})
    waits = summary["spe"]["load_waits"]
    assert [waits[part]["cycles"] for part in ("issue", "translation", "memory")] == [
        50 * (slow + quick) for slow, quick in zip(parts, (1, 1, 4))]
    assert list(summary["spe"]["lines"][0]["latency_shares"].values()) == pytest.approx(
        [part / 36 for part in parts], abs=1e-4)


def test_few_samples_give_their_sources_and_no_rate(demo, tmp_path):
    _, found = reported(demo, tmp_path, [demo.load(data_source=L1D, function="bump")] * 500
                        + [demo.load(LLC_MISS, data_source=DRAM, total_latency=300)] * 7
                        + [demo.load(LLC_MISS, data_source=SYSTEM_CACHE, total_latency=90)] * 13)
    assert found["miss-source"]["evidence"].startswith("Its sampled loads came from DRAM (7), system cache (13).")
    assert "rate" not in found["miss-source"]["evidence"]
    text, page = ((tmp_path / "out" / name).read_text() for name in ("summary.txt", "index.html"))
    assert re.search(r"SPE samples\n +Loads came from +L1D: 500 +system cache: 13 +DRAM: 7\n", text)
    assert re.search(r"LLC misses +20 +of 20 LLC accesses, too few for a rate", text)
    assert page.index("Sampled loads came from") < page.index("<span>L1D misses")
    assert "of 20: too few for a rate" in page and "100% of 20" not in page


def test_codes_whose_meaning_is_unknown_do_not_lead(demo, tmp_path):
    _, found = reported(demo, tmp_path, [demo.load(LLC_MISS, data_source=3)] * 40)
    assert "came from" not in found["miss-source"]["evidence"] + (tmp_path / "out/summary.txt").read_text()


@pytest.mark.parametrize("kernel_map", [True, False])
@pytest.mark.parametrize("in_kernel, is_said", [(56, True), (5, False)])
def test_misses_that_are_the_kernels_are_called_so(demo, tmp_path, in_kernel, is_said, kernel_map):
    miss = demo.load(L1D_MISS, data_source=L2)
    summary, found = reported(demo, tmp_path, [demo.load()] * 300 + [miss] * (62 - in_kernel)
                              + [replace(miss, pc=TEXT + 64, level=1)] * in_kernel, kernel_map)
    assert summary["spe"]["kernel"]["l1d_miss"] == in_kernel
    assert re.search(rf"L1D misses +62 .*; {in_kernel} in the kernel", (tmp_path / "out/summary.txt").read_text())
    assert ("kernel-misses" in found) == is_said
    if is_said:
        assert found["kernel-misses"]["title"] == "90.3% of the L1D misses are in the kernel"
    if is_said and kernel_map:
        assert found["miss-source"]["title"].startswith("copy_page, in the kernel, causes 90.3%")


@needs_shared
def test_the_first_screen_gives_a_line_its_own_share_and_shows_intervals(chromium, tmp_path):
    """By the sample's own list, and binutils' line table."""
    missed = [row["address"] for row in read_csv(LEDGER / "spe-threads/samples.csv")
              if int(row["events"], 16) & SpeEvent.LLC_MISS]
    lines = binutils("addr2line", "-se", LEDGER / "symfs/opt/ledger/ledger", *missed).splitlines()
    share = sum(line.split()[0] == "ledger.c:65" for line in lines) / len(missed)
    report(tmp_path, LEDGER / "spe-threads/perf.data", "--symfs", LEDGER / "symfs")
    page = chromium.open(tmp_path / "index.html")
    assert page.text(".top tr", "LLC misses").split()[2:6] == ["audit", "100%", "ledger.c:65", f"{share:.1%}"]
    assert re.search(r"likely [\d.]+% to [\d.]+%", page.text(".tile", "LLC misses"))
    assert re.search(r"100%\s+[\d.]+%–100%", page.text("#miss-lines tbody tr", "ledger.c:65"))
    for width in WIDTHS:
        for name in "index.html", "misses.html":
            assert chromium.open(tmp_path / name, width).layout_faults() == []


def test_tables_of_data_say_when_they_are_selections(demo, tmp_path):
    reported(demo, tmp_path, [demo.load(data=(1 << 32) + 2048 * number) for number in range(240)])
    assert re.findall(r"A selection: the (\d+) of (\d+)", (tmp_path / "out/data.html").read_text()) == [
        ("100", "120"), ("100", "240")]
