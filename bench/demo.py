"""Optimises Debian's C++ compiler, checks that its output is unchanged, and times it."""

import shutil
import subprocess

from bench.timing import Job, evict, speedup, take_turns
from bench.tools import TEMPER, run, work_folder
from bench.workloads.compilers import cc1plus, cc1plus_command

ROUNDS = 3


def main() -> None:
    folder = work_folder("demo")
    original, twin, optimized = (
        folder / name for name in ("cc1plus", "cc1plus.twin", "cc1plus.fast")
    )
    for copy in (original, twin):
        shutil.copy(cc1plus(), copy)

    print(f"Optimising {cc1plus()} from one run of it", flush=True)
    training = cc1plus_command(original, "train")
    subprocess.run([TEMPER, "optimize", original, "-o", optimized, "--", *training], check=True)

    before, after = (run(*cc1plus_command(each, "test", "-")) for each in (original, optimized))
    if before != after:
        raise SystemExit("The optimised compiler gives different output.")
    print(f"\nOn another source file, both give the same {len(after):,} bytes of assembly.")

    print(f"Timing that file, {ROUNDS} rounds", flush=True)
    evict(original, twin, optimized)
    jobs = {each.name: Job(cc1plus_command(each, "test")) for each in (original, twin, optimized)}
    costs = take_turns(jobs, ROUNDS)
    print(
        f"  speedup:                       {speedup(costs[original.name], costs[optimized.name])}"
    )
    print(f"  noise (a copy of the original): {speedup(costs[original.name], costs[twin.name])}")


main()
