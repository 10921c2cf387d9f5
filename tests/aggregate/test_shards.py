"""Long fragments split at their synchronizations, and shards merge, with no change to the result."""
import pytest

from support import (ENGINES, LEDGER, RECORDINGS, SAMPLE, export, folder_bytes, needs_shared, report,
                     tracemill)
from synth import (CoreSight, Etm, Recording, exports, instruction_counts, random_flow,
                   random_program)

PIECE_SIZE = 2 << 20


@pytest.fixture(scope="module", params=["framed", "raw"])
def long_fragment(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    programs = {100: random_program(1, "/bin/one"), 200: random_program(2, "/bin/two")}
    is_raw = request.param == "raw"
    recording = Recording(etm=Etm(ete=is_raw, branch_broadcast=True, timestamp_every=3), cpus=(0, 1),
                          coresight=CoreSight(raw_cpus=frozenset({0, 1} if is_raw else ())))
    for pid, program in programs.items():
        program.install(folder)
        recording.start_process(pid, "long", [program.mapping])
    flows = {100: random_flow(1, {100: programs[100]}, 600_000 if is_raw else 300_000)}
    if not is_raw:
        flows[200] = random_flow(2, {200: programs[200]}, 250_000)
    recording.trace(flows[100], beside={} if is_raw else {1: flows[200]})
    data = recording.write(folder / "perf.data")
    assert data.stat().st_size > PIECE_SIZE
    expected = sum((instruction_counts(flow, [programs[pid].mapping]) for pid, flow in flows.items()),
                   exports.instructions([]))
    return (data, "--symfs", folder), expected


@pytest.mark.parametrize("engine", ENGINES)
def test_a_fragment_in_pieces_gives_the_known_flow(long_fragment, engine):
    arguments, expected = long_fragment
    assert exports.instructions(export("instructions", *arguments, "--engine", engine)) == expected


def test_jobs_do_not_change_the_report(long_fragment, tmp_path):
    for jobs in (1, 4):
        assert report(tmp_path / str(jobs), *long_fragment[0], "--jobs", jobs)["verdict"] == "complete"
    assert folder_bytes(tmp_path / "1") == folder_bytes(tmp_path / "4")


def assert_shards_merge(folder, arguments, count):
    report(folder / "whole", *arguments)
    for number in range(1, count + 1):
        part = report(folder / str(number), *arguments, "--shard", f"{number}/{count}")
        assert "shard" in {problem["kind"] for problem in part["problems"]}
    report(folder / "merged", *(folder / str(number) / "profile.tmr" for number in range(count, 0, -1)))
    assert folder_bytes(folder / "merged") == folder_bytes(folder / "whole")


def test_the_shards_of_one_fragment_merge(long_fragment, tmp_path):
    assert_shards_merge(tmp_path, long_fragment[0], 3)


@pytest.mark.parametrize("name", ["etm.data", "spe.data"])
def test_the_shards_of_the_sample_merge(name, tmp_path):
    assert_shards_merge(tmp_path, (SAMPLE / name, "--symfs", SAMPLE / "symfs"), 2)


@needs_shared
@pytest.mark.parametrize("data, files", [
    ("ledger/etm-truncated", "ledger"), ("ledger/etm-cpus", "ledger"), ("ledger/spe-context", "ledger"),
    ("stacks/cpu-fp", "stacks")])
def test_shards_merge_with_their_losses_counted_once(data, files, tmp_path):
    assert_shards_merge(tmp_path, (RECORDINGS / data / "perf.data", "--symfs", RECORDINGS / files / "symfs"), 3)


@needs_shared
def test_a_missing_shard_is_a_loss_and_a_doubled_one_is_refused(tmp_path):
    arguments = LEDGER / "etm-thread/perf.data", "--symfs", LEDGER / "symfs"
    for number in (1, 3):
        report(tmp_path / str(number), *arguments, "--shard", f"{number}/3")
    one, three = tmp_path / "1/profile.tmr", tmp_path / "3/profile.tmr"
    summary = report(tmp_path / "out", one, three)
    assert summary["verdict"] == "partial"
    assert any("2/3" in problem["message"] for problem in summary["problems"])
    assert "1/3" in tracemill("report", one, one, "-o", tmp_path / "out", expect=1).stderr


def test_calls_refuse_shards():
    done = tracemill("report", SAMPLE / "etm.data", "--calls", "--shard", "1/2", expect=2)
    assert "--shard" in done.stderr
