"""Runs the fuzzers of tests/fuzz: briefly from a fixed seed, or for FUZZ_SECONDS each.

`make fuzz` builds them. What one finds is saved in the build folder, and named in the failure.
"""
import os
import subprocess

import pytest

import fuzz_seeds
from support import BUILD, ROOT

FUZZERS = BUILD / "fuzz" / "fuzzers"
SECONDS = int(os.environ.get("FUZZ_SECONDS", 0))
SHORT_RUNS = 1500
WRITING_REPORTS = {"report": 300, "history": 300}  # each of their runs takes far longer


@pytest.mark.skipif(not FUZZERS.is_dir(), reason="the fuzzers are not built; run `make fuzz`")
@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("tests/fuzz/*.c")))
def test_fuzzer_finds_nothing(name, tmp_path):
    corpus = FUZZERS / f"{name}-corpus" if SECONDS else tmp_path / "corpus"
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(getattr(fuzz_seeds, name)()):
        (corpus / f"seed-{number}").write_bytes(seed)
    for found in (ROOT / "tests/fuzz/found").glob(f"{name}-*"):
        (corpus / found.name).write_bytes(found.read_bytes())
    symfs, scratch = tmp_path / "symfs", tmp_path / "scratch"
    fuzz_seeds.install(symfs)
    scratch.mkdir()
    environment = {**os.environ, "FUZZ_SYMFS": str(symfs), "FUZZ_SCRATCH": str(scratch), "HOME": str(scratch)}
    if name in WRITING_REPORTS:
        fuzz_seeds.write_nights(scratch)
        environment["PATH"] = "/nonexistent"  # gnuplot would take most of the time
    # Interned strings are never freed, so a long run must restart now and then.
    length = [f"-max_total_time={SECONDS}", "-fork=1", "-ignore_timeouts=0", "-ignore_ooms=0"] if SECONDS else [
        f"-runs={WRITING_REPORTS.get(name, SHORT_RUNS)}", "-seed=1"]
    done = subprocess.run(
        [FUZZERS / name, corpus, *length, "-timeout=20", "-malloc_limit_mb=256", "-rss_limit_mb=4096",
         "-close_fd_mask=3", f"-artifact_prefix={FUZZERS / name}-"],
        capture_output=True, check=False, env=environment)
    log = done.stderr.decode(errors="replace")
    (FUZZERS / f"{name}.log").write_text(log)
    assert done.returncode == 0 and "cov: " in log, log[-6000:]
