"""Settings and fixtures for every test file."""
import gc
import os
import tempfile

import pytest

from browser import chromium, firefox
from support import RECORDINGS, run

__all__ = ["chromium", "firefox"]  # fixtures

# Flows and listings are millions of tuples with no cycles, which the collector would walk in vain.
gc.set_threshold(1_000_000)


@pytest.fixture(scope="session", autouse=True)
def own_surroundings():
    """No test uses the user's cache, or asks a server of the user's for files."""
    for name in [name for name in os.environ if name.startswith("DEBUGINFOD_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory(prefix="tracemill-tests.") as folder:
        os.environ["XDG_CACHE_HOME"] = folder
        yield


@pytest.fixture(scope="session")
def vmlinux_without_lines(tmp_path_factory):
    """The public kernel. Its DWARF takes most of a report's time, and few tests ask about it."""
    path = tmp_path_factory.mktemp("stripped") / "vmlinux"
    run(["aarch64-linux-gnu-objcopy", "--strip-debug", RECORDINGS / "kernel/vmlinux", path])
    return path
