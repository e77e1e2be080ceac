import pytest

from harness import build, temper
from profiles import SOURCES, build_work


@pytest.fixture(scope="session")
def work(tmp_path_factory):
    return build_work(tmp_path_factory.mktemp("work") / "work")


@pytest.fixture(scope="session")
def varied(tmp_path_factory):
    """A C++ program, and a look-ahead recording of it."""
    folder = tmp_path_factory.mktemp("varied")
    binary = build(folder / "varied", SOURCES / "varied.cpp", "-Wl,--emit-relocs", compiler="g++")
    options = ["--mode", "lookahead", "-F", "2000", "--trace-length", "512"]
    temper("record", *options, "-o", folder / "perf.data", "--", binary, 10_000_000)
    return binary, folder / "perf.data"
