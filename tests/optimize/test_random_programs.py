"""Programs from csmith give the same checksum after a rewrite. TEMPER_RANDOM_PROGRAMS=N runs N."""

import os
import random

import pytest
from harness import LLVM, build, run, temper
from rewriting import stress

COUNT = int(os.environ.get("TEMPER_RANDOM_PROGRAMS", 4))
CHOICES = [
    ["-O0", "-O1", "-O2", "-O3", "-Os"],
    ["-fuse-ld=bfd", "-fuse-ld=gold", "-fuse-ld=lld", "-fuse-ld=mold"],
    ["-pie", "-no-pie -fno-pie"],
    ["", "-s"],
    ["", "", "-fcf-protection", "-fno-asynchronous-unwind-tables"],
    ["", "-fno-inline"],  # leaves small functions for temper to inline
]
TIMED_OUT = 124


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1, COUNT + 1))
def test_a_random_program(tmp_path, seed):
    chance = random.Random(seed)
    compiler = chance.choice(["gcc", LLVM / "clang"])
    flags = " ".join(map(chance.choice, CHOICES)).split()
    # Some programs never end; the next of the seed's series stands in for them.
    for attempt in range(seed * 100, seed * 100 + 100):
        run("csmith", "--seed", attempt, "--max-funcs", 5, "-o", "random.c", cwd=tmp_path)
        options = ["-w", "-I/usr/include/csmith", f"-B{LLVM}", *flags]
        original = build(tmp_path / "app", tmp_path / "random.c", *options, compiler=compiler)
        expected = run("timeout", "0.2", original, status=None)
        if expected.returncode != TIMED_OUT:
            break
    assert expected.stdout.startswith("checksum")

    stress(original, tmp_path / "shuffled", seed)
    temper("instrument", original, "-o", tmp_path / "counting")
    assert run(tmp_path / "shuffled").stdout == expected.stdout
    assert run(tmp_path / "counting").stdout == expected.stdout
    temper("optimize", original, "-p", tmp_path / "counting.counts", "-o", tmp_path / "fast")
    assert run(tmp_path / "fast").stdout == expected.stdout
