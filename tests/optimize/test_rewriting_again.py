"""Rewriting temper's output gives what rewriting its original would."""

import shutil

import pytest
from debuggers import PROGRAMS, backtraces, compile_sample, verifier_errors
from harness import LLVM, build, run, temper, temper_error
from rewriting import CONTROL_FLOW, EXCEPTIONS, stress


def assert_no_trace_of_the_first_rewrite(original, folder):
    for each in ("direct", "twice"):
        (folder / each).mkdir()
    stress(original, folder / "once", seed=1)
    stress(original, folder / "direct/app", seed=2)
    stress(folder / "once", folder / "twice/app", seed=2)
    direct, twice = (
        {file.name: file.read_bytes() for file in (folder / each).iterdir()}
        for each in ("direct", "twice")
    )
    assert [name for name in direct if direct[name] != twice.get(name)] == []


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "-s -rdynamic",
        "-g -no-pie -Wl,--emit-relocs",
        "-g -static",
        "-g -gz -fuse-ld=gold -Wl,--build-id=none",
        "-gdwarf-4 -fno-asynchronous-unwind-tables -fuse-ld=mold",
        "clang -g -fuse-ld=lld -fcf-protection=full",
    ],
)
def test_the_second_output_is_the_same_bytes(tmp_path, flags):
    assert_no_trace_of_the_first_rewrite(compile_sample(tmp_path / "app", flags), tmp_path)


def test_probes_do_not_pile_up(tmp_path):
    original = build(tmp_path / "app", PROGRAMS / "probes.c", "-g")
    assert_no_trace_of_the_first_rewrite(original, tmp_path)


@pytest.mark.parametrize("split", ["before", "after"])
def test_a_separate_debug_file_follows(tmp_path, split):
    def split_off(binary):
        run("objcopy", "--only-keep-debug", binary, f"{binary}.dbg")
        run("objcopy", "--strip-all", f"--add-gnu-debuglink={binary}.dbg", binary)

    original = compile_sample(tmp_path / "app", "-g")
    expected = backtraces(original)
    known_errors = set(verifier_errors(original))
    if split == "before":
        split_off(original)
    stress(original, tmp_path / "once", seed=1)
    if split == "after":
        split_off(tmp_path / "once")
    (tmp_path / "app.dbg").unlink(missing_ok=True)
    temper("optimize", tmp_path / "once", "-o", tmp_path / "twice", "--stress", 2)
    assert backtraces(tmp_path / "twice") == expected
    assert set(verifier_errors(tmp_path / "twice.debug")) <= known_errors


@pytest.fixture(scope="module")
def once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("once")
    original = EXCEPTIONS.build(folder / "app", "-g")
    stress(original, folder / "once")
    return folder / "once", EXCEPTIONS.output(original)


@pytest.mark.parametrize(
    "tool",
    [["strip"], ["strip", "-g"], ["strip", "-x"], [LLVM / "llvm-strip"], ["eu-strip"]],
    ids=str,
)
def test_it_may_have_been_stripped(once, tmp_path, tool):
    stripped = shutil.copy(once[0], tmp_path / "stripped")
    run(*tool, stripped)
    stress(stripped, tmp_path / "twice", seed=2)
    assert EXCEPTIONS.output(tmp_path / "twice") == once[1]
    assert run("readelf", "-SlsW", tmp_path / "twice").stderr == ""
    run("strip", tmp_path / "twice")
    assert EXCEPTIONS.output(tmp_path / "twice") == once[1]


def test_an_edit_would_be_lost_so_it_is_refused(once, tmp_path):
    edited = shutil.copy(once[0], tmp_path / "edited")
    run("patchelf", "--set-rpath", "/some/library/path", edited)
    assert "was edited" in temper_error("optimize", edited, "-o", tmp_path / "out", "--stress", 1)
    assert not (tmp_path / "out").exists()


def test_training_runs_the_optimised_binary_and_may_replace_it(tmp_path):
    original = CONTROL_FLOW.build(tmp_path / "app")
    expected = CONTROL_FLOW.output(original)
    fast, _ = CONTROL_FLOW.optimize(original)
    size = fast.stat().st_size
    original.unlink()
    for _ in range(2):
        result = temper("optimize", fast, "-o", fast, "--", fast, *CONTROL_FLOW.training)
        assert "from its original" in result.stderr
        assert CONTROL_FLOW.output(fast) == expected
    assert fast.stat().st_size <= size + 4096
