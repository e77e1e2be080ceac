from pathlib import Path

import pytest
from harness import build, run
from stepping import step_through

MIXED = Path(__file__).with_name("mixed.c")


@pytest.fixture(scope="session")
def mixed(tmp_path_factory):
    """The steps of mixed.c."""
    binary = tmp_path_factory.mktemp("mixed") / "mixed"
    return step_through(build(binary, MIXED, "-g", "-no-pie", "-Wl,-z,now,--emit-relocs"))


@pytest.fixture(scope="session")
def line_of():
    """Finds the line of mixed.c that ends in a comment."""
    lines = MIXED.read_text().splitlines()
    return lambda comment: next(n for n, s in enumerate(lines, 1) if s.endswith(f"// {comment}"))


@pytest.fixture(scope="session")
def markup():
    return "</script><!--<img src=x onerror=\"document.title='run'\">&amp;"


@pytest.fixture(scope="session")
def named(tmp_path_factory, markup):
    """The steps of names.cpp, whose hottest function's name is markup, an escape and a bad byte."""
    binary = tmp_path_factory.mktemp("names") / "names"
    build(binary, MIXED.with_name("names.cpp"), "-g", "-no-pie", compiler="g++")
    steps = step_through(binary)
    run("objcopy", "--redefine-sym", f"renamed={markup}\x1b\udcff", binary)
    return steps
