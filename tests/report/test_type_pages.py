"""Types and fields in the summary, on their pages, beside the code, and in advice."""
import html
import re

import pytest
from programs import GXX, binutils
from spe_inputs import HIT, L1D_MISS, PID
from support import SAMPLE, folder_bytes, report
from typed_inputs import Typed, sample

HEAP, PEER_CORE, DRAM = 0x7000_0000, 9, 14
SOURCES = {"shop.cpp": """\
namespace shop {
struct Base { char kind; };
template <class T> struct Order : Base {
    T id;
    char note[100];
    unsigned is_open : 1, side : 2;
    double price;
    long volume;
    char rest[56];
};
}
using Order = shop::Order<long>;
struct tallies { volatile long reads, writes; };
#define CASE extern "C" __attribute__((noinline))
CASE double worth(Order *order) {
    return order->id
        * order->price;
}
CASE long volume(Order *order) { return order->volume; }
CASE void count_read(tallies *all) { all->reads++; }
CASE void count_write(tallies *all) { all->writes++; }
CASE long cast(void *unknown) { return *(long *)unknown; }
int main() { return 0; }
"""}
ORDER = "shop::Order<long int>"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return Typed(tmp_path_factory.mktemp("shop"), SOURCES, compiler=GXX)


def on_orders(shop, function, count, events=L1D_MISS, step=192, **fields):
    return [sample(access, HEAP + step * number + access.offset, events, **fields)
            for access in shop.accesses_in(function) for number in range(count)]


def summary_of(shop, folder, samples, *options):
    return report(folder / "report", shop.record(samples, folder / "perf.data"), *shop.find, *options)


def rows_of(page):
    body = page.read_text().split('id="layout"')[1]
    return [[html.unescape(re.sub("<[^>]+>", "", cell)).strip() for cell in re.split("<td[^>]*>", row)[1:]]
            for row in re.findall(r"<tr.*<td.*", body)]


def test_types_and_fields_are_ranked_and_all_samples_accounted_for(shop, tmp_path):
    (cast,) = shop.accesses_in("cast")
    spe = summary_of(shop, tmp_path, on_orders(shop, "worth", 5, total_latency=100) + on_orders(shop, "volume", 7, HIT)
                     + on_orders(shop, "count_read", 2, HIT, step=0x10000)[1::2]
                     + [sample(cast, HEAP + 192 + 128, L1D_MISS, total_latency=300), sample(cast, 0x100)])["spe"]
    assert [(each["name"], each["samples"], each["l1d_miss"], each["cycles"]["total"]) for each in spe["fields"]] == [
        (f"{ORDER}.id", 5, 5, 500), (f"{ORDER}.price", 5, 5, 500), (f"{ORDER}.volume", 8, 1, 370),
        ("tallies.reads", 2, 0, 20)]
    assert [(each["name"], each["size"], each["loads"], each["stores"], each["lent"]) for each in spe["types"]] == [
        (ORDER, 192, 18, 0, 1), ("tallies", 16, 1, 1, 0)]
    assert [(each["reason"], each["samples"]) for each in spe["naming"]["unnamed"]] == [("no-variable", 1)]
    assert spe["naming"]["named"]["samples"] == spe["samples"] - 1


def test_a_type_has_a_page_that_the_code_links_to(shop, tmp_path):
    summary = summary_of(shop, tmp_path, on_orders(shop, "worth", 3))
    out, (order,) = tmp_path / "report", summary["spe"]["types"]
    lines = {access.offset: re.search(r":(\d+)", binutils("addr2line", "-e", shop.program, hex(access.address)))[1]
             for access in shop.accesses_in("worth")}
    rows = rows_of(out / order["page"])
    assert [row[:3] for row in rows] == [
        ["0", "1", "base class"], ["0", "1", "kind"], ["1", "7", "hole"], ["8", "8", "id"], ["16", "100", "note"],
        ["Cache line 1, from offset 64"], ["116:0", "1 bit", "is_open"], ["116:1", "2 bits", "side"], ["117", "3", "hole"],
        ["120", "8", "price"], ["Cache line 2, from offset 128"], ["128", "8", "volume"], ["136", "56", "rest"]]
    assert rows[3][3:7] == ["long int", "3", "0", "50.0%"] and rows[3][-1] == f"shop.cpp:{lines[8]} in worth 100%"
    assert "100% of the sampled L1D misses it did" in (out / order["page"]).read_text()

    price = next(each for each in summary["spe"]["fields"] if each["field"] == "price")
    assert f'id="{price["link"].split("#")[1]}"' in (out / order["page"]).read_text()
    link = f'href="../{price["link"]}"'
    assert re.search(rf'id="L{lines[120]}".*{link}', (out / summary["files"][0]["page"]).read_text())
    assert re.search(rf'#120\].*{link}', (out / summary["functions"][0]["page"]).read_text())
    assert price["link"] in (out / "index.html").read_text().split('id="next"')[0]
    report(tmp_path / "again", out / "profile.tmr")
    assert folder_bytes(tmp_path / "again/types") == folder_bytes(out / "types")


@pytest.mark.parametrize("change, expected", [
    ({}, ["fields-apart", "line-little-used"]),
    ({"count": 9}, []),  # too few to tell
    ({"events": HIT}, []),
    ({"step": 0}, []),  # one object does not miss for want of room
    ({"data_source": PEER_CORE}, []),  # to pack them would make it worse
    ({"function": "volume"}, ["line-little-used"]),
])
def test_advice_needs_evidence(shop, tmp_path, change, expected):
    summary = summary_of(shop, tmp_path, on_orders(shop, **{"function": "worth", "count": 40, "data_source": DRAM} | change))
    advice = summary["spe"]["types"][0]["advice"]
    assert [each["kind"] for each in advice] == expected
    assert [each["kind"] for each in summary["findings"] if each["link"].startswith("types/")] == expected[:1]
    if not change:
        assert advice[0]["title"] == f"{ORDER}.id and {ORDER}.price lie in different cache lines"
        assert "16 bytes of its 192, and fill 12.5% of the lines" in advice[1]["evidence"]


@pytest.mark.parametrize("moves", [True, False])
@pytest.mark.parametrize("second, offset, sentence", [
    ("count_write", 8, "tallies.reads and tallies.writes share a line, and two threads write them."),
    ("count_read", 16, "Copies of tallies.reads share a line, and two threads write them.")])
def test_the_fields_of_a_shared_line_are_named(shop, tmp_path, moves, second, offset, sentence):
    recording = shop.recording()
    recording.fork(PID, PID + 1, is_thread=True)
    for cpu, (function, at) in enumerate([("count_read", HEAP), (second, HEAP + offset)]):
        recording.spe_samples([sample(access, at, L1D_MISS if moves else HIT, PID + cpu,
                                      data_source=PEER_CORE * moves if access.is_load else None)
                               for access in shop.accesses_in(function)] * 20, cpu=cpu)
    summary = report(tmp_path / "report", recording.write(tmp_path / "perf.data"), *shop.find)
    assert [line["sentence"] for line in summary["spe"]["contended_lines" if moves else "shared_lines"]] == [sentence]
    assert sentence in (tmp_path / "report/index.html").read_text()
    assert [each["evidence"].startswith(sentence) for each in summary["findings"]
            if each["kind"] == "false-sharing"] == [True] * moves


def test_pages_of_types_keep_to_a_small_budget(shop, tmp_path):
    spe = summary_of(shop, tmp_path, on_orders(shop, "worth", 3), "--max-files", 20)["spe"]
    assert "page" not in spe["types"][0] and not (tmp_path / "report/types").exists()


def test_the_bundled_sample_has_a_type_page(tmp_path):
    types = report(tmp_path, SAMPLE / "spe.data", "--symfs", SAMPLE / "symfs")["spe"]["types"]
    page = next(each["page"] for each in types if each["name"] == "entry")
    assert [row[:3] for row in rows_of(tmp_path / page)] == [
        ["0", "4", "hash"], ["4", "4", "count"], ["8", "56", "word"], ["8", "1", "length"], ["9", "55", "letters"]]
