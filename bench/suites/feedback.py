"""What GCC and Clang gain from temper's profiles, beside their own instrumented PGO.

TEMPER_BENCH_PROGRAMS (sqlite json) and TEMPER_BENCH_COMPILERS (gcc12 gcc16 clang22) choose a part.
Builds and recordings are kept, so a second run only times.
"""

import os
import random
import shutil
import statistics
from collections.abc import Callable, Sequence
from pathlib import Path

from bench.timing import Cost, Job, evict, measure, speedup
from bench.tools import LLVM, TEMPER, run
from bench.workloads import json_tool, sqlite
from bench.workloads.compiled import CLANG_22, GCC_12, GCC_16, Compiler, Program

PROGRAMS: dict[str, Callable[[], Program]] = {"sqlite": sqlite.program, "json": json_tool.program}
COMPILERS = {compiler.name: compiler for compiler in (GCC_12, GCC_16, CLANG_22)}
LINES = ["-fdebug-info-for-profiling"]
PROBES = ["-fpseudo-probe-for-profiling"]


def instrumented(program: Program, compiler: Compiler) -> Path:
    folder = program.folder(compiler)
    is_clang = compiler is CLANG_22
    flag = f"-fprofile-generate={folder}/raw" if is_clang else "-fprofile-generate"
    counting = program.build(compiler, "counting", flag)
    counts = folder / "exact.profdata"
    if not (folder / "exact").exists():
        run(counting, program.train)
        if is_clang:
            run(LLVM / "llvm-profdata", "merge", folder / "raw", "-o", counts)
    flag = f"-fprofile-use={counts}" if is_clang else "-fprofile-use"
    return program.build(compiler, "exact", flag)


def sampled(
    program: Program, compiler: Compiler, binary: Path, mode: str, flags: Sequence[str]
) -> Path:
    recording = binary.with_suffix(f".{mode}.data")
    if not recording.exists() or recording.stat().st_mtime < binary.stat().st_mtime:
        rate = ["--training"] if mode == "lookahead" else ["--mode", "timer", "-F", "20000"]
        run(TEMPER, "record", *rate, "-o", recording, "--", binary, program.train)
    profile = recording.with_suffix(".profile")
    kind = "llvm" if compiler is CLANG_22 else "gcc"
    run(TEMPER, "export", binary, "-p", recording, "--format", kind, "-o", profile)
    use = "-fprofile-sample-use" if compiler is CLANG_22 else "-fauto-profile"
    name = f"{binary.name}-{mode}"
    return program.build(compiler, name, f"{use}={profile}", *flags, inputs=[profile])


def build_variants(program: Program, compiler: Compiler) -> dict[str, Path]:
    flags = LINES if compiler is CLANG_22 else []
    plain = program.build(compiler, "plain", "-g", *flags)
    variants = {
        "-O2": plain,
        "-O2 again": Path(shutil.copy(plain, plain.with_name("again"))),
        "instrumented": instrumented(program, compiler),
        "look-ahead": sampled(program, compiler, plain, "lookahead", flags),
        "timer": sampled(program, compiler, plain, "timer", flags),
    }
    if compiler is CLANG_22:
        probed = program.build(compiler, "probe", "-g", *PROBES)
        variants["look-ahead, probes"] = sampled(program, compiler, probed, "lookahead", PROBES)
    if len({run(binary, program.test) for binary in variants.values()}) != 1:
        raise SystemExit(f"the builds in {plain.parent} print different results")
    return variants


def time_variants(program: Program, variants: dict[str, Path]) -> dict[str, list[Cost]]:
    """Where a program's pages and stack land is worth several percent, so each round moves both."""
    shuffler = random.Random(1)
    costs: dict[str, list[Cost]] = {name: [] for name in variants}
    for _ in range(int(os.environ.get("TEMPER_BENCH_ROUNDS", 61))):
        for name in shuffler.sample(list(variants), len(variants)):
            evict(variants[name])
            variants[name].read_bytes()
            padding = {"PADDING": "x" * shuffler.randrange(4096)}
            costs[name].append(measure(Job([variants[name], program.test], padding)))
    return costs


def share_of_gain(plain: Sequence[Cost], best: Sequence[Cost], other: Sequence[Cost]) -> str:
    """The time that `other` saves over the time that `best` saves, with a 95% interval."""
    rounds = [(1 - b.cpu / a.cpu, 1 - c.cpu / a.cpu) for a, b, c in zip(plain, best, other)]

    def share(chosen: Sequence[tuple[float, float]]) -> float:
        whole, part = (statistics.median(savings) for savings in zip(*chosen))
        return float(part / whole)

    sampler = random.Random(1)
    shares = sorted(share(sampler.choices(rounds, k=len(rounds))) for _ in range(2000))
    return f"{share(rounds):4.0%} [{shares[50]:.0%}, {shares[-51]:.0%}] of the gain"


def main() -> None:
    for name in os.environ.get("TEMPER_BENCH_PROGRAMS", " ".join(PROGRAMS)).split():
        program = PROGRAMS[name]()
        for compiler in os.environ.get("TEMPER_BENCH_COMPILERS", " ".join(COMPILERS)).split():
            costs = time_variants(program, build_variants(program, COMPILERS[compiler]))
            plain = costs.pop("-O2")
            print(f"{name}, {compiler}: speedup over -O2")
            for variant, each in costs.items():
                share = share_of_gain(plain, costs["instrumented"], each)
                print(f"  {variant:20}{speedup(plain, each)}  {share}", flush=True)
