"""temper's own output as BIN: reports show it as it ran, and source formats show its original."""

import json
from pathlib import Path

import pytest
from compilers import CLANG_PROBES, GCC_12, train
from harness import ROOT, build, run, temper
from stepping import step_through


def as_json(command, binary, profile):
    return json.loads(temper(command, binary, "-p", profile, "--json").stdout)


@pytest.mark.parametrize(
    "source, compiler",
    [(Path(__file__).with_name("mixed.c"), "gcc"), (ROOT / "tests/profile/varied.cpp", "g++")],
    ids=["c", "c++"],
)
def test_pieces_are_counted_with_their_function(source, compiler, tmp_path):
    flags = ["-g", "-no-pie", "-fno-pie", "-Wl,-z,now"]
    original, fast = build(tmp_path / "app", source, *flags, compiler=compiler), tmp_path / "fast"
    temper("optimize", original, "-p", step_through(original, 700).profile, "-o", fast)
    assert ".cont\n" in run("nm", fast).stdout
    steps = step_through(fast, 700)

    functions = as_json("report", fast, steps.profile)["functions"]
    names = [function["symbol"] for function in functions]
    assert len(set(names)) == len(names) and "main.original" in names
    assert not [name for name in names if name.endswith((".cont", ".cold"))]
    assert functions[names.index("main")]["count"] == 1
    executed = as_json("stats", fast, steps.profile)["counters"]["executed instructions"]
    assert executed == pytest.approx(sum(steps.counts().values()), rel=0.01)


@pytest.mark.parametrize(
    "compiler, has_debug_file", [(GCC_12, False), (GCC_12, True), (CLANG_PROBES, False)]
)
def test_source_formats_are_those_of_the_original(compiler, has_debug_file, tmp_path):
    trained = train(compiler, tmp_path, "branches.c", flags=["-grecord-gcc-switches"])
    original, fast, data = trained.binary, tmp_path / "fast", tmp_path / "fast.data"
    if has_debug_file:
        run("objcopy", "--only-keep-debug", original, tmp_path / "program.debug")
        run("objcopy", "-S", f"--add-gnu-debuglink={tmp_path}/program.debug", original)
    temper("optimize", original, "-p", trained.recording, "-o", fast)
    temper("record", "-o", data, "--mode", "lookahead", "-F", 1000, "--", fast)
    formats = [compiler.format, "llvm-text", "order", "lcov"]
    commands = [["export", "--format", name, "-o", "-"] for name in formats]
    for command in [*commands, ["groups", "--format", "json"]]:
        ours, theirs = (temper(*command, each, "-p", data, text=False) for each in (fast, original))
        assert ours.stdout == theirs.stdout, command
