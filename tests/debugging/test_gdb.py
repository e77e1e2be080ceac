"""Breakpoints, variables, core dumps and probes, as gdb sees them."""

import re

import pytest
from debuggers import (
    C_SOURCES,
    CXX_SOURCES,
    PAST_THE_PATCH,
    PROGRAMS,
    backtraces,
    compile_sample,
    frames_in,
    gdb,
    on_each_stop,
    shuffle,
)
from harness import run


def marked_line(mark):
    lines = C_SOURCES[0].read_text().splitlines()
    return next(f"calls.c:{n}" for n, line in enumerate(lines, 1) if f"break: {mark}" in line)


def count_stops(binary, locations, condition=""):
    """Also checks that the program's result is unharmed."""
    breaks = [on_each_stop(f"{each} {condition}", f"echo at {each}\\n") for each in locations]
    text = gdb(binary, *breaks, "run")
    assert run(binary).stdout in text and "exited normally" in text, text
    return {each: text.count(f"at {each}\n") for each in locations}


@pytest.mark.parametrize("flags", ["-g", "-g -O0", "-gdwarf-4", "clang -g", "clang -g -O0"])
def test_breakpoints_are_hit(tmp_path, flags):
    original = compile_sample(tmp_path / "app", flags)
    for places in ["looping", "leaf", marked_line("call")], ["inner", marked_line("store")]:
        expected = count_stops(original, places)
        assert all(expected.values())
        # Shuffling would put inlined code ahead of its own entry, where gdb sets no breakpoint.
        assert count_stops(shuffle(original, "--disable", "inlining"), places) == expected


@pytest.mark.parametrize(
    "flags",
    [
        "-g",
        "-g -O0",
        "-gdwarf-4 -O1",
        "-g -O1 -fno-omit-frame-pointer",
        "clang -g",
        "clang -g -O0",
        "clang -g -O1 -fno-omit-frame-pointer",
    ],
)
def test_no_breakpoint_corrupts_a_patch(tmp_path, flags):
    shuffled = shuffle(compile_sample(tmp_path / "app", flags))
    lines = range(14, len(C_SOURCES[0].read_text().splitlines()))
    functions = ["main", "opening", "early", "outer", "inner"]
    for places in functions, [f"calls.c:{line}" for line in lines]:
        assert sum(count_stops(shuffled, places).values()) > 10


@pytest.mark.parametrize("flags", ["-O0", "-O0 -fcf-protection", "-O2", "clang -O0"])
def test_breakpoints_with_symbols_alone(tmp_path, flags):
    original = compile_sample(tmp_path / "app", flags)
    places = ["main", "looping", "opening", "leaf"]
    expected = count_stops(original, places)
    assert count_stops(shuffle(original), places, PAST_THE_PATCH) == expected


@pytest.mark.parametrize("flags", ["-g", "-g -O0", "-gdwarf-2", "-gdwarf-4", "clang -g"])
def test_arguments_and_locals_have_their_values(tmp_path, flags):
    def variables(binary):
        commands = [on_each_stop(marked_line("call"), "info locals", "print count"), "run"]
        return re.findall(r"^(?:\$\d+|i|total) = .*", gdb(binary, *commands), re.MULTILINE)

    original = compile_sample(tmp_path / "app", flags)
    shuffled = shuffle(original)
    assert "i = 11" in variables(original)
    assert variables(shuffled) == variables(original)
    assert backtraces(shuffled, "scalars") == backtraces(original, "scalars")


@pytest.mark.slow
@pytest.mark.parametrize("flags", ["-g", "clang -g"])
def test_cxx_functions_are_found_by_their_full_names(tmp_path, flags):
    original = compile_sample(tmp_path / "app", flags, CXX_SOURCES)
    stop = on_each_stop("geometry::survey", "print shape", "backtrace 1")
    text = gdb(shuffle(original), "set print object on", stop, "run")
    assert "side = 3" in text
    assert re.match(r"geometry::survey\b.* at .*shapes.cpp:", frames_in(text)[0])


def test_stepping_passes_through_a_patch(tmp_path):
    shuffled = shuffle(compile_sample(tmp_path / "app", "-g -O0"))
    text = gdb(shuffled, "tbreak main", "run", *["next"] * 5, "info locals")
    assert "rounds = 12" in text


@pytest.mark.parametrize("flags", ["-g", "-g -static", "-g -fno-asynchronous-unwind-tables"])
def test_a_core_dump_unwinds(tmp_path, flags):
    def frames_at_abort(binary):
        core = binary.with_suffix(".core")
        gdb(binary, "run abort", f"generate-core-file {core}")
        text = gdb(binary, "set print frame-arguments none", "echo ---", "backtrace", core=core)
        frames = frames_in(text.split("---")[1])
        return [frame for frame in frames if "/programs/" in frame]

    original = compile_sample(tmp_path / "app", flags)
    expected = frames_at_abort(original)
    assert [frame.split()[0] for frame in expected] == ["leaf", "scale", "looping", "main"]
    assert frames_at_abort(shuffle(original)) == expected


def test_probes_fire_once_with_their_arguments(tmp_path):
    def firings(binary):
        first = on_each_stop("-probe-stap sample:first", "print $_probe_arg0")
        odd = on_each_stop("-probe-stap sample:odd", "print {$_probe_arg0, $_probe_arg1}")
        return re.findall(r"^\$\d+ = .*", gdb(binary, first, odd, "run"), re.MULTILINE)

    original = compile_sample(tmp_path / "app", "", [PROGRAMS / "probes.c"])
    shuffled = shuffle(original)
    for function in "first", "branching":
        assert run("nm", shuffled).stdout.count(f" {function}\n") == 2
    assert len(firings(original)) == 7
    assert firings(shuffled) == firings(original)
