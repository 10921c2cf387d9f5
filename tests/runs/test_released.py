"""What release 1 offered and stored goes on working. Never make the files in tests/stored again.

interface.json lists its names. reports/ holds folders that it wrote for the synthesized sample and
for a profile written by hand, less their pages; history_v1/sample holds nights of four of them.
"""
import json
import lzma
import re
import shutil

import pytest
from report_inputs import SAMPLE_ARGUMENTS, encode_records
from support import BIN, ROOT, SAMPLE, report, run, tracemill

STORED = ROOT / "tests/stored/v1"
INTERFACE = json.loads((STORED / "interface.json").read_text())
REPORTS = sorted(path.name for path in (STORED / "reports").iterdir())
# Sentences may be reworded; the figures beside them may not change.
PROSE = {"message", "remedy", "title", "evidence", "amount", "tracemill"}
# Release 1 counted rows of the line table and machine branches, where statements and the source's
# branches now count. These figures, and the lists that follow from them, are corrected.
CORRECTED_METRICS = {"lines", "branches"}
CORRECTED = re.compile(r"(\.coverage|^\.runs\[\d+\])\.(lines|branches)\.|^\.untested\.|^\.runs\[\d+\]\.alone_at")


def unpack(name, tmp_path):
    folder = tmp_path / name
    folder.mkdir()
    for path in (STORED / "reports" / name).iterdir():
        (folder / path.stem).write_bytes(lzma.decompress(path.read_bytes()))
    return folder


def differences(old, new, place=""):
    """Each value of `old` that `new` lacks or has otherwise. `new` may have more keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old.keys() - (PROSE & new.keys()):
            yield from differences(old[key], new.get(key), f"{place}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new)):
            yield from differences(*pair, f"{place}[{index}]")
    elif old != new:
        yield f"{place}: {old!r:.200} is now {new!r:.200}"


def functions_in(tracefile):
    return re.findall(r"^(?:SF|FN\w*):.*", tracefile.read_text(), re.M)


def key_paths(value, place=""):
    if isinstance(value, list):
        return {path for item in value for path in key_paths(item, place)}
    items = value.items() if isinstance(value, dict) else ()
    return {place}.union(*(key_paths(item, f"{place}.{key}") for key, item in items))


@pytest.mark.parametrize("name", REPORTS)
def test_a_stored_profile_gives_the_same_figures(name, tmp_path):
    old = unpack(name, tmp_path)
    new = report(tmp_path / "new", old / "profile.tmr")
    summary = json.loads((old / "summary.json").read_text())
    # There may be more findings, and they may lead to a better page.
    assert {(each["kind"], *each) for each in summary.pop("findings")} <= {(each["kind"], *each) for each in new["findings"]}
    assert [each for each in differences(summary, new) if not CORRECTED.search(each)] == []
    if (old / "coverage.info").exists():
        assert functions_in(tmp_path / "new/coverage.info") == functions_in(old / "coverage.info")


@pytest.mark.parametrize("name", REPORTS)
def test_a_stored_report_is_a_baseline_with_the_same_figures(name, tmp_path):
    old = unpack(name, tmp_path)
    gates = [{"metric": metric, "function": "*", "max_increase": 0, "max_decrease": 0}
             for metric in ("calls", "instructions", "lines")]
    (tmp_path / "gates.json").write_text(json.dumps({"gates": gates}))
    new = report(tmp_path / "new", old / "profile.tmr", "--baseline", old,
                 "--gates", tmp_path / "gates.json", expect=None)
    comparison = new["comparison"]
    assert comparison["baseline"] == "read" and comparison["totals"] and not comparison["changes"]
    for total in comparison["totals"]:
        is_coverage = total["metric"] in {*CORRECTED_METRICS, "functions", "instruction_coverage"}
        assert total["judgement"] == ("not judged" if is_coverage else "same")
    if new.get("trace", {}).get("instructions"):
        assert all(gate["checked"] and gate["result"] != "fail" for gate in new["gates"])


def test_stored_shards_merge_into_the_whole(tmp_path):
    merged = report(tmp_path / "merged", *(unpack(f"shard-{n}", tmp_path) / "profile.tmr" for n in (1, 2)))
    whole = report(tmp_path / "whole", *SAMPLE_ARGUMENTS)
    assert (merged["verdict"], merged["problems"]) == ("complete", [])
    assert merged["trace"] == whole["trace"]
    # Release 1 stored no columns or jump tables, so lines and branches must equal its own whole.
    stored = report(tmp_path / "stored", unpack("sample", tmp_path) / "profile.tmr")
    assert merged["coverage"] == stored["coverage"]
    for figure in whole["coverage"].keys() & {"functions", "instructions", "instructions_without_lines"}:
        assert merged["coverage"][figure] == whole["coverage"][figure]


@pytest.mark.parametrize("night", sorted((ROOT / "tests/history_v1/sample").glob("*.json")), ids=lambda path: path.name)
def test_a_stored_night_has_the_readings_that_its_profile_gives_today(night, tmp_path):
    def readings(path):
        return {(*(target.get(key) for key in ("level", "image", "file", "function")), *reading[:2]): reading[2:]
                for target in json.loads(path.read_text())["run"]["targets"] for reading in target["readings"]
                if reading[0] not in CORRECTED_METRICS}

    shutil.copytree(night.parent, tmp_path / "history")
    stored = unpack(json.loads(night.read_text())["label"], tmp_path)
    history = report(tmp_path / "new", stored / "profile.tmr", "--history", tmp_path / "history")["history"]
    assert (history["nights"], history["night"], history["warnings"]) == (4, int(night.name[:6]), [])
    assert readings(night).items() <= readings(tmp_path / "history" / night.name).items()


def test_the_keys_of_a_nightly_summary_stay(tmp_path):
    source = (SAMPLE / "src/table.c").read_text().splitlines(keepends=True)
    (tmp_path / "patch").write_text(f"--- /dev/null\n+++ b/table.c\n@@ -0,0 +1,{len(source)} @@\n"
                                    + "".join("+" + line for line in source))
    shutil.copytree(ROOT / "tests/history_v1/sample", tmp_path / "history")
    report(tmp_path / "baseline", unpack("cut", tmp_path) / "profile.tmr")  # so that its coverage is judged
    new = report(tmp_path / "new", unpack("sample", tmp_path) / "profile.tmr", "--history", tmp_path / "history",
                 "--baseline", tmp_path / "baseline", "--gates", ROOT / "jobs/gates.json",
                 "--diff", tmp_path / "patch", expect=None)
    old = json.loads(lzma.decompress((STORED / "nightly-summary.json.xz").read_bytes()))
    assert key_paths(old) - key_paths(new) == set()


@pytest.mark.parametrize("program", INTERFACE["options"])
def test_every_option_stays(program):
    text = run([BIN / program, *["report"] * (program == "tracemill"), "--help"]).stdout
    assert [option for option in INTERFACE["options"][program].split(" | ")
            if not re.search(rf"^ +{re.escape(option)}\s", text, re.M)] == []


def test_every_format_metric_and_make_variable_stays(tmp_path):
    def named_in(text):
        return set(re.findall(r"\w+", text))

    (tmp_path / "gates.json").write_text('{"gates": [{"metric": "?", "min": 1}]}')
    refusal = tracemill("report", *SAMPLE_ARGUMENTS, "-o", tmp_path, "--gates", tmp_path / "gates.json", expect=2)
    assert named_in(INTERFACE["metrics"]) <= named_in(refusal.stderr)
    assert named_in(INTERFACE["formats"]) <= named_in(tracemill("export", "?", *SAMPLE_ARGUMENTS, expect=2).stderr)
    assert named_in(INTERFACE["make_variables"]) <= named_in((ROOT / "make/report.mk").read_text())


def test_every_exit_code_stays(tmp_path):
    whole, cut = (unpack(name, tmp_path) / "profile.tmr" for name in ("sample", "cut"))
    (tmp_path / "empty").write_bytes(b"")
    for code, *arguments in [(0, cut), (1, tmp_path / "empty"), (2, whole, "--no-such-option"),
                             (3, whole, "--fail-under-lines", 100), (4, cut, "--fail-under-lines", 100),
                             (4, cut, "--strict")]:
        tracemill("report", *arguments, "-o", tmp_path / "new", expect=code)


def test_every_record_keeps_its_number_its_name_and_the_order_of_its_fields():
    layouts = {name: (int(text.split()[0]), [field.split(":") for field in text.split()[1:]])
               for name, text in INTERFACE["records"].items()}
    # Each field holds its own place, so that a shift shows.
    records = [(name, {field: place if kind in ("NUMBER", "HEX") else f"{place:02}"
                       for place, (field, kind) in enumerate(fields, 1)})
               for name, (_, fields) in layouts.items()]
    shown = {"NUMBER": int, "HEX": hex, "STRING": str, "BYTES": lambda text: text.encode().hex()}
    dumped = tracemill("dump", "-", stdin=encode_records(records, layouts)).stdout.splitlines()
    assert [json.loads(line, object_pairs_hook=list)[:len(values) + 1] for line, (_, values) in zip(dumped, records)] == [
        [("type", name), *((field, shown[kind](values[field])) for field, kind in layouts[name][1])]
        for name, values in records]
