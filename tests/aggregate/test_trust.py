"""What a problem means follows from its cause, and a merge judges as one decode would.

The recordings here are synthesized."""
import json
import re

import pytest
from programs import DEMO, RECORDED_AS, Demo, binutils, build
from report_inputs import SAMPLE_ARGUMENTS, SYMBOLIZED, problem, small_program, stream
from support import BIN, ROOT, SAMPLE, folder_bytes, problem_kinds, report, run
from synth import Etm, Recording, random_flow, random_program

ROWS = re.findall(r'C\((\w+), (\d+), "([\w-]+)", (\w+),', (ROOT / "pipeline/stream/problem_causes.h").read_text())
CAUSES = {name: int(number) for name, number, _, _ in ROWS}


def test_the_manual_lists_each_kind_under_its_severity():
    manual = (ROOT / "docs/usage.md").read_text()
    listed = {(kind, severity)
              for heading, severity in [("Losses", "LOSS"), ("Partial on purpose", "ON_PURPOSE"), ("Notes", "NOTE")]
              for cell in re.findall(r"^\| (`.*?) \|", manual.split(f"### {heading}\n")[1].split("\n#")[0], re.M)
              for kind in re.findall(r"`(.*?)`", cell)}
    assert listed == {(kind, severity) for _, _, kind, severity in ROWS}


def test_every_released_kind_has_a_cause():
    released = json.loads((ROOT / "tests/stored/v1/interface.json").read_text())["problem_kinds"].split()
    assert set(released) <= {kind for _, _, kind, _ in ROWS}


def test_every_cause_has_its_own_number_and_is_made_somewhere():
    code = "".join(path.read_text() for folder in ("stages", "pipeline/analysis", "pipeline/image") for path in (ROOT / folder).rglob("*.c"))
    assert len(set(CAUSES.values())) == len(ROWS)
    assert CAUSES.keys() <= set(re.findall(r"\bCAUSE_(\w+)", code))


def floor_gate(tmp_path, *records):
    """The exit code for a program that is covered in part, and the summary."""
    (tmp_path / "in.tmr").write_bytes(stream(SYMBOLIZED, [*small_program(), *records]))
    summary = report(tmp_path / "out", tmp_path / "in.tmr", "--fail-under-lines", 100, expect=None)
    return summary["exit_code"], summary


@pytest.mark.parametrize("records, code", [
    (problem(0, "spe-collision", unit="sample", cause=CAUSES["ETM_OVERFLOW"]), 4),
    (problem(0, "trace-lost", unit="time", cause=CAUSES["SPE_COLLISION"]), 3),
    (problem(0, "stack-cut", unit="sample", cause=10**6), 3),
    (problem(0, "of-a-later-release", cause=10**6), 4)])
def test_the_cause_decides_and_not_the_words(records, code, tmp_path):
    assert floor_gate(tmp_path, *records)[0] == code


@pytest.mark.parametrize("records, code", [
    (problem(0, "damaged-trace", unit="packet"), 4),
    (problem(0, "damaged-trace", unit="record"), 3),
    (problem(0, "missing-image", unit="time"), 4),
    (problem(0, "missing-image", unit="sample"), 3),
    (problem(0, "damaged-debug-info"), 3),
    (problem(1, "address-filter", "The recording has an address filter. Code outside it is not traced."), 3),
    (problem(1, "address-filter", "The recording starts and stops trace at chosen addresses."), 4)])
def test_a_problem_of_release_1_gets_its_cause(records, code, tmp_path):
    assert floor_gate(tmp_path, *records)[0] == code


def test_problems_merge_by_cause_and_subject(tmp_path):
    def counts(*records):
        return [each["count"] for each in floor_gate(tmp_path, *sum(records, []))[1]["problems"]]

    def overflow(message, **more):
        return problem(message=message, unit="time", cause=CAUSES["ETM_OVERFLOW"], **more)

    assert counts(overflow("Old words."), overflow("New words.")) == [4]
    assert counts(overflow("Of one.", subject="one"), overflow("Of two.", subject="two")) == [2, 2]
    # Release 1 stored no cause.
    assert counts(problem(message="One.", unit="time"), problem(message="Two.", unit="time")) == [2, 2]
    assert counts(problem(message="Same.", unit="time"), overflow("Same.")) == [4]


def test_two_cut_files_of_one_name_stay_apart(tmp_path):
    whole, paths = (SAMPLE / "etm.data").read_bytes(), [tmp_path / name / "perf.data" for name in "ab"]
    for lost, path in enumerate(paths, 1):
        path.parent.mkdir()
        path.write_bytes(whole[:-8 * lost])
    summary = report(tmp_path / "out", *paths, *SAMPLE_ARGUMENTS[1:])
    assert [each["kind"] for each in summary["problems"]].count("truncated-file") == 2


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("demo"), DEMO, ["-O0", "-g"])


@pytest.mark.parametrize("text, code", [
    (f"filter 0/0x100000 @{RECORDED_AS}", 3), ("filter * @demo", 3),
    ("start odd @demo, stop even @demo", 4), ("filter absent @demo", 4)])
def test_a_filter_is_a_gap_only_if_its_bounds_are_not_known(program, text, code, tmp_path):
    demo = Demo(program, name="filtered", perf_options=["--filter", text])
    summary = report(tmp_path, demo.data, "--symfs", demo.symfs, "--fail-under-lines", 100, expect=code)
    assert "address-filter" in problem_kinds(summary)


def test_damaged_debug_information_is_a_loss_but_no_gap(program, tmp_path):
    demo = Demo(program, name="damaged")
    binutils("objcopy", "--dump-section", f".debug_info={tmp_path / 'info'}", demo.installed)
    (tmp_path / "info").write_bytes((tmp_path / "info").read_bytes() + b"\x20\0\0\0" + b"\xff" * 32)
    binutils("objcopy", "--update-section", f".debug_info={tmp_path / 'info'}", demo.installed)
    summary = report(tmp_path / "out", demo.data, "--symfs", demo.symfs, "--fail-under-lines", 100, expect=3)
    assert summary["verdict"] == "partial" and "damaged-debug-info" in problem_kinds(summary)


def test_one_shard_is_on_purpose_only_as_the_result_of_one_job(tmp_path):
    etm, spe, files = SAMPLE / "etm.data", SAMPLE / "spe.data", SAMPLE_ARGUMENTS[1:]
    job = report(tmp_path / "job", etm, spe, *files, "--shard", "1/2", "--strict")
    assert "shard" in problem_kinds(job)
    report(tmp_path / "half", etm, *files, "--shard", "1/2", "--strict")
    for other in ([], ["--shard", "2/2"]):
        report(tmp_path / "other", spe, *files, *other)
        merged = report(tmp_path / "merged", tmp_path / "half/profile.tmr", tmp_path / "other/profile.tmr",
                        "--strict", expect=4)
        assert problem_kinds(merged) & {"shard", "missing-shard"} == {"missing-shard"}


def record(path, flows, programs):
    recording = Recording(etm=Etm())
    for pid, each in programs.items():
        recording.start_process(pid, "app", [each.mapping])
    for flow in flows:
        recording.trace(flow)
    return recording.write(path)


AT_HAND, OTHER_BUILD = (random_program(seed, "/bin/app", has_build_id=False) for seed in (1, 2))
BYSTANDER = random_program(3, "/bin/bystander", has_build_id=False)


def statuses(summary):
    return {image["path"]: image["status"] for image in summary["images"]}


def in_shards(folder, data, count):
    for number in range(1, count + 1):
        report(folder / f"shard-{number}", data, "--symfs", folder, "--shard", f"{number}/{count}")
    return [folder / f"shard-{number}/profile.tmr" for number in range(1, count + 1)]


@pytest.fixture
def folder(tmp_path):
    AT_HAND.install(tmp_path)
    BYSTANDER.install(tmp_path)
    return tmp_path


@pytest.mark.parametrize("wrong_pieces, steps, right_steps, status", [
    (8, 6, 20, "withdrawn"),  # too few contradictions in any one shard
    (8, 400, 20, "withdrawn"),
    (3, 6, 40_000, "unverified")])  # enough in one shard, and rare in the whole
def test_shards_judge_an_image_as_the_whole_does(folder, wrong_pieces, steps, right_steps, status):
    flows = [*(random_flow(seed, {100: AT_HAND, 200: BYSTANDER}, right_steps, interrupts=0.3) for seed in range(3)),
             *(random_flow(seed, {100: OTHER_BUILD}, steps) for seed in range(wrong_pieces))]
    data = record(folder / "perf.data", flows, {100: AT_HAND, 200: BYSTANDER})
    whole = report(folder / "whole", data, "--symfs", folder)
    assert statuses(whole) == {"/bin/app": status, "/bin/bystander": "unverified"}
    assert "contradiction" in problem_kinds(whole)
    shards = in_shards(folder, data, 4)
    report(folder / "some", *shards[:2])
    for name, inputs in {"at-once": shards, "in-steps": [*shards[2:], folder / "some/profile.tmr"]}.items():
        report(folder / name, *inputs)
        assert folder_bytes(folder / name) == folder_bytes(folder / "whole")


def test_a_withdrawal_outlasts_a_merge_with_a_run_that_fits(folder):
    fits = record(folder / "fits.data", [random_flow(1, {100: AT_HAND}, 50_000)], {100: AT_HAND})
    wrong = record(folder / "wrong.data", [random_flow(seed, {100: OTHER_BUILD}, 6) for seed in range(8)], {100: AT_HAND})
    assert statuses(report(folder / "fits", fits, "--symfs", folder)) == {"/bin/app": "unverified"}
    merged = report(folder / "whole", fits, wrong, "--symfs", folder)
    assert statuses(merged) == {"/bin/app": "withdrawn"} and merged["trace"]["instructions"] == 0
    report(folder / "sharded", folder / "fits/profile.tmr", *in_shards(folder, wrong, 4))
    assert folder_bytes(folder / "sharded") == folder_bytes(folder / "whole")


def test_a_withdrawn_image_leaves_no_lines_or_sources_behind(program, tmp_path):
    """Here the file at hand is the same source, built another way."""
    other = build(tmp_path, DEMO, ["-O2", "-g"])
    demo = Demo(program, "40", name="rebuilt", change=lambda mapping: mapping._replace(build_id=b""))
    demo.installed.write_bytes(other.read_bytes())
    whole = report(tmp_path / "whole", demo.data, "--symfs", demo.symfs)
    assert statuses(whole)[RECORDED_AS] == "withdrawn"
    for number in (1, 2):
        report(tmp_path / str(number), demo.data, "--symfs", demo.symfs, "--shard", f"{number}/2")
    report(tmp_path / "merged", tmp_path / "1/profile.tmr", tmp_path / "2/profile.tmr")
    assert folder_bytes(tmp_path / "merged") == folder_bytes(tmp_path / "whole")


@pytest.mark.parametrize("stage", ["symbolize", "aggregate", "report"])
def test_the_greatest_stage_number_is_a_late_stage_like_any_other(stage, tmp_path):
    def outcome(number):
        done = run([BIN / f"tracemill-{stage}", "-o", tmp_path / "out"], stdin=stream(number, small_program()), expect=None)
        return done.returncode, done.stderr

    assert outcome(2**64 - 1) == outcome(99) == (0, "")
