"""Profilers can name the copies, and find their originals."""

import pytest
from debuggers import compile_sample, instructions, origins, shuffle
from harness import LLVM, run


@pytest.mark.parametrize("flags", ["", "-s -rdynamic"])
def test_perf_names_the_copies(tmp_path, flags):
    shuffled = shuffle(compile_sample(tmp_path / "app", flags))
    recording = tmp_path / "perf.data"
    options = ["--no-buildid-cache", "-e", "cpu-clock:u", "-o", recording]
    run("perf", "record", *options, shuffled, env={"ROUNDS": 30_000_000})
    report = run("perf", "report", "-i", recording, "--stdio", "--sort=symbol").stdout
    assert {"leaf", "opening", "scale"} <= set(report.split())


@pytest.mark.parametrize("strip", ["strip", LLVM / "llvm-strip", "eu-strip"])
def test_the_map_to_the_original_survives_strip(tmp_path, strip):
    original = compile_sample(tmp_path / "app", "")
    shuffled = shuffle(original)
    run(strip, shuffled)
    build_id, origin_of = origins(shuffled)
    assert f"Build ID: {build_id}\n" in run("readelf", "-n", original).stdout

    before = instructions(original)
    after = instructions(shuffled, ".text.hot.temper", ".text.cold.temper")
    computing = {at: text for at, text in after.items() if text.startswith(("add", "cmp", "test"))}
    assert len(computing) > 10
    for address, text in computing.items():
        assert before[origin_of[address]].split()[0] == text.split()[0]
