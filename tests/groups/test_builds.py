"""Recorded runs give groups that CMake and lld build with, to the same effect."""

import json
import shutil
from pathlib import Path

import pytest
from grouping import groups
from harness import LLVM, build, run, temper, temper_error
from recordings import record

PROJECT = Path(__file__).parent / "project"
SOURCES = [*sorted(PROJECT.rglob("*.c")), "-DFACTOR=5"]


def cmake_build(source, tree, *settings):
    flags = ["-DCMAKE_C_FLAGS=-O2 -g", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    run("cmake", "-G", "Ninja", "-S", source, "-B", tree, *flags, *settings)
    run("ninja", "-C", tree)
    return tree / "app"


def recorded(binary):
    record(f"{binary}.data", binary, "30000000")
    return f"{binary}.data"


def calls(binary, callee):
    listing = run("objdump", "-d", binary).stdout.splitlines()
    return any("call" in line and line.endswith(f"<{callee}>") for line in listing)


@pytest.mark.slow
def test_cmake_groups_inline_and_behave_the_same(tmp_path):
    source = shutil.copytree(PROJECT, tmp_path / "first copy")
    plain = cmake_build(source, tmp_path / "plain")
    profile = recorded(plain)
    found, refusals = groups(plain, profile, "--unity")
    assert {name: others for name, others in found.items() if others} == {
        "step.c": ["mix.c"],
        "mix.c": ["step.c"],
    }
    assert refusals["step.c", "extra.c"][0] == "target"
    assert refusals["step.c", "tuned.c"] == ("options", "-DFACTOR=5")
    assert refusals["step.c", "tally.c"][1].startswith("state in ")

    output = tmp_path / "groups.cmake"
    temper("groups", plain, "-p", profile, "--format=cmake", "-o", output)
    moved = source.rename(tmp_path / "another checkout")
    grouped = cmake_build(moved, tmp_path / "grouped", f"-DGROUPS={output}")
    assert run(grouped, "12345").stdout == run(plain, "12345").stdout
    assert calls(plain, "mix") and not calls(grouped, "mix")
    error = temper_error("groups", grouped, "-p", recorded(grouped), "--format=cmake")
    assert "unity build already" in error


def test_lld_imports_the_workload(tmp_path):
    clang = LLVM / "clang"
    plain = build(tmp_path / "plain", "-g", "-grecord-command-line", *SOURCES, compiler=clang)
    workload = tmp_path / "workload.json"
    options = ["--format=thinlto", "--exclude=extra.c", "-o", workload]
    temper("groups", plain, "-p", recorded(plain), *options)
    assert json.loads(workload.read_text())["run"] == ["mix", "tally", "tuned"]

    flags = ["-flto=thin", "-fuse-ld=lld", "-Wl,-mllvm,-import-instr-limit=0"]
    flags += [f"-Wl,-mllvm,-thinlto-workload-def={workload}"]
    thin = build(tmp_path / "thin", *flags, *SOURCES, compiler=clang)
    assert calls(thin, "extra") and not calls(thin, "mix")
    assert run(thin, "12345").stdout == run(plain, "12345").stdout


@pytest.mark.parametrize(
    "compiler, flags",
    [("gcc", ["-flto"]), (LLVM / "clang", ["-flto=thin", "-fuse-ld=lld"])],
    ids=["gcc", "clang"],
)
def test_inlining_of_the_profiled_build_is_kept(tmp_path, compiler, flags):
    binary = build(
        tmp_path / "lto", "-g", "-grecord-gcc-switches", *flags, *SOURCES, compiler=compiler
    )
    found, _ = groups(binary, recorded(binary), "--cutoff=0", "--max-memory=1")
    kept = {name for others in found.values() for name in others}
    assert {"mix.c", "tally.c", "extra.c"} <= kept and "rare.c" not in kept


def test_calls_through_the_plt_count(tmp_path):
    sources = [source for source in SOURCES if source != PROJECT / "main.c"]
    library = build(tmp_path / "libcore.so", "-g", "-shared", "-fPIC", *sources)
    app = build(tmp_path / "app", PROJECT / "main.c", library)
    assert calls(library, "mix@plt")
    found, _ = groups(library, recorded(app))
    assert set(found["step.c"]) == {"extra.c", "mix.c", "tally.c", "tuned.c"}
