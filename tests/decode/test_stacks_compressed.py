"""Unwinding through a compressed .debug_frame, against the calls and returns that a program made."""
import pytest
from programs import GCC, RECORDED_AS, binutils
from support import BUILD, run
from test_stacks_unwinding import NO_TABLES, Run, folded


@pytest.fixture(scope="module", name="demo")
def run_with_only_debug_frame(tmp_path_factory):
    flags = ["-O2", "-fomit-frame-pointer", *NO_TABLES, "-g"]
    return Run(tmp_path_factory.mktemp("compressed"), GCC, flags)


@pytest.mark.parametrize("method, listed", [
    ("zlib", "ZLIB,"), ("zstd", "ZSTD,"), ("zlib-gnu", ".zdebug_frame")])
def test_each_compression_of_the_table_is_read(demo, tmp_path, method, listed):
    # Decode gets no symbols, so it can find no prologue and has only the table to go by.
    stripped = tmp_path / RECORDED_AS[1:]
    stripped.parent.mkdir(parents=True)
    binutils("objcopy", "--strip-all", "--keep-section=.debug_frame", demo.program, stripped)
    binutils("objcopy", f"--compress-debug-sections={method}", stripped)
    assert listed in binutils("readelf", "-tW", stripped)

    stream, *with_names = demo.record()
    for stage, options in [("extract", []), ("decode", ["--symfs", tmp_path]),
                           ("symbolize", with_names), ("aggregate", [])]:
        output = tmp_path / f"{stage}.tmr"
        run([BUILD / "bin" / f"tracemill-{stage}", stream, *options, "-o", output])
        stream = output
    assert folded(stream) == demo.expected()
