"""BOLT's steps, for the benchmarks that compare with it."""

from pathlib import Path

from bench.tools import LLVM, Word, run, work_folder
from bench.workloads import compilers

LAYOUT = ["-reorder-blocks=ext-tsp", "-split-functions", "-split-all-cold"]
WITH_RELOCATIONS = [*LAYOUT, "-reorder-functions=cdsort", "-split-eh", "-icf=safe"]
INLINING = ["-inline-small-functions", "-inline-memcpy", "-icp=calls", "-peepholes=all"]


def counts_path() -> Path:
    return work_folder("bolt") / "cc1.fdata"


def instrument_command(output: Path) -> list[Word]:
    """Takes about 13 GiB of memory. A run of its output writes counts_path()."""
    counts = f"--instrumentation-file={counts_path()}"
    return [LLVM / "llvm-bolt", compilers.cc1("relocations"), "-instrument", counts, "-o", output]


def exact_counts() -> Path:
    """Of cc1's training run."""
    if not counts_path().exists():
        counting = work_folder("bolt") / "cc1.counting"
        run(*instrument_command(counting))
        run(*compilers.cc1_command(counting, "train"))
        counting.unlink()
    return counts_path()


def optimize_command(binary: Path, counts: Path, output: Path, flags: list[str]) -> list[Word]:
    return [LLVM / "llvm-bolt", binary, "-data", counts, "-o", output, *flags]
