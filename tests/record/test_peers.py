"""Other tools read the recordings."""

import re
from pathlib import Path

import pytest

from harness import LLVM, build, run, temper
from recordings import build_id, places, record

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("peers")
    program = build(
        folder / "varied",
        HERE / "varied.cpp",
        "-std=c++20",
        "-gdwarf-4",
        "-DORDINARY",
        compiler="g++",
    )
    flags = ["--mode", "lookahead", "-F", "1000", "--trace-length", "6000"]
    record(folder / "perf.data", program, 10_000, flags=flags)
    return program, folder / "perf.data"


def test_perf_finds_build_ids(recorded):
    program, data = recorded
    assert f"{build_id(program)} {program}" in run("perf", "buildid-list", "-i", data).stdout


def test_perf2bolt_finds_no_mismatching_trace(recorded, tmp_path):
    program, data = recorded
    result = run(LLVM / "perf2bolt", program, "-p", data, "-o", tmp_path / "fdata")
    assert re.search(r"mismatching disassembled function contents: (\d+)", result.stdout)[1] == "0"
    assert "one_round" in (tmp_path / "fdata").read_text()


def test_llvm_profgen(recorded, tmp_path):
    program, data = recorded
    output = tmp_path / "profile"
    run(
        LLVM / "llvm-profgen",
        "--binary",
        program,
        "--perfdata",
        data,
        "--format=text",
        "-o",
        output,
    )
    assert int(re.search(r"^one_round:(\d+):", output.read_text(), re.M)[1]) > 1000


def test_create_gcov(recorded, tmp_path):
    program, data = recorded
    output = tmp_path / "profile"
    run("create_gcov", f"--binary={program}", f"--profile={data}", f"--gcov={output}")
    assert b"one_round" in output.read_bytes()


@pytest.mark.parametrize("mode", ["lookahead", "timer"])
def test_pipe_carries_build_ids_and_none_of_the_commands_output(scenes, data, mode):
    words = ["--mode", mode, "-F", "1000", "--", "sh", "-c", f"echo hello; {scenes} spin 50"]
    result = temper("record", "-o", "-", *words, text=False)
    assert result.stderr.startswith(b"hello\n")
    data.write_bytes(result.stdout)
    assert places(data)["scenes", "work"] > 10
    assert build_id(scenes) in temper("show", data, "--json").stdout


def test_two_builds_at_one_path_are_told_apart(tmp_path, data):
    builds = [build(tmp_path / name, HERE / "scenes.c", name, "-no-pie") for name in ("-O1", "-Os")]
    script = 'for file; do cp "$file" app; ./app spin 40; done'
    record(data, "sh", "-c", script, "sh", *builds, cwd=tmp_path)
    shown = temper("show", data, "--json").stdout
    assert all(build_id(program) in shown for program in builds)
