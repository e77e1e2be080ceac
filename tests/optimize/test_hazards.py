"""Code that depends on its own addresses, or is entered in unusual ways, keeps working."""

import re

import pytest
from harness import build, run, temper
from rewriting import PROGRAMS, Sample, stress

HAZARDS = Sample(("hazards_main.c", "hazards.S"), ("400000",), ())
CHECKS = re.findall(r"^ +CHECK\((\w+)\)", (PROGRAMS / "hazards_main.c").read_text(), re.MULTILINE)
# These go on in the original, at a place that nothing should reach and that traps would fill.
FALLING_BACK = ["survives_assertion", "steps_over_trap"]
BUILDS = ["", "stripped", "-no-pie -fno-pie", "clang -no-pie -fno-pie stripped", "-shared -fPIC"]


@pytest.fixture(scope="module", params=BUILDS, ids=lambda flags: flags or "plain")
def versions(request, tmp_path_factory):
    """The ways to run the original, and then each rewrite of it."""
    folder = tmp_path_factory.mktemp("hazards")
    original = HAZARDS.build(folder / "original", request.param)
    is_library = "-shared" in request.param
    host = build(folder / "host", original) if is_library else original
    ways = {
        "trained": ["--", host, *HAZARDS.training],
        "shuffled": ["--stress", 1],
        "trapped": ["--stress", 2, "--stress-traps"],
    }
    commands = {"original": [host]}
    for name, options in ways.items():
        temper("optimize", original, "-o", folder / name, *options)
        preloaded = ["env", f"LD_PRELOAD={folder / name}", host]
        commands[name] = preloaded if is_library else [folder / name]
    return commands


@pytest.mark.parametrize("check", CHECKS)
def test_a_hazard_gives_the_same_result(versions, check):
    outputs = {name: run(*start, 64, check, status=None).stdout for name, start in versions.items()}
    assert outputs["original"].startswith(check)
    if check in FALLING_BACK:
        del outputs["trapped"]
    assert [name for name in outputs if outputs[name] != outputs["original"]] == []


@pytest.mark.parametrize("linker", ["bfd", "gold"])
def test_split_stacks(tmp_path, linker):
    """Gold replaces the check of the stack's limit in functions that call ordinary code."""
    sample = Sample(("recursion.c",), (), ())
    original = sample.build(tmp_path / "app", f"-fsplit-stack -fuse-ld={linker}")
    assert "split stack" in stress(original, tmp_path / "shuffled")
    assert sample.output(tmp_path / "shuffled") == sample.output(original)


@pytest.mark.parametrize("nops", ["5", "7,2"])
def test_patchable_entries_stay(tmp_path, nops):
    sample = Sample(("recursion.c",), (), ())
    original = sample.build(tmp_path / "app", f"-fpatchable-function-entry={nops}")
    assert re.search("patchable site: .*descend", stress(original, tmp_path / "shuffled"))


@pytest.mark.parametrize(
    "flags", ["", "-fno-plt", "-mtls-dialect=gnu2", "-ftls-model=initial-exec"]
)
def test_thread_locals_of_a_library(tmp_path, flags):
    sample = Sample(("thread_locals.c",), ("20000000",), ("1000",))
    library = sample.build(tmp_path / "library.so", f"-shared -fPIC {flags}")
    host = build(tmp_path / "host", library)
    stress(library, tmp_path / "shuffled")
    temper("optimize", library, "-o", tmp_path / "trained", "--", host, *sample.training)
    for name in ("shuffled", "trained"):
        assert sample.output(host, env={"LD_PRELOAD": tmp_path / name}) == sample.output(host)
