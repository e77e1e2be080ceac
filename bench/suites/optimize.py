"""How much faster `temper optimize` makes three compilers, and what it costs, beside BOLT."""

import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench.timing import Job, cpu, evict, interleave, median, memory, speedup, take_turns
from bench.tools import LLVM, TEMPER, Word, run, work_folder
from bench.workloads import compilers
from bench.workloads.compilers import Input

BOLT_LAYOUT = ["-reorder-blocks=ext-tsp", "-split-functions", "-split-all-cold"]
BOLT_WITH_RELOCATIONS = [*BOLT_LAYOUT, "-reorder-functions=cdsort", "-split-eh", "-icf=safe"]
ROUNDS = 5


@dataclass(frozen=True)
class Workload:
    name: str
    binaries: list[Path]
    # The job that uses the binaries in a folder, given its input and output.
    job: Callable[[Path, Input, Word], Job]

    def folder(self, variant: str) -> Path:
        return work_folder(f"optimize/{self.name}/{variant}")


def workloads() -> list[Workload]:
    cc1 = compilers.cc1("stripped")
    return [
        Workload(
            "cc1",
            [cc1],
            lambda folder, *files: Job(compilers.cc1_command(folder / cc1.name, *files)),
        ),
        Workload(
            "clang",
            compilers.CLANG_LIBRARIES,
            lambda folder, *files: Job(
                compilers.clang_command(*files), {"LD_LIBRARY_PATH": str(folder)}
            ),
        ),
        Workload(
            "cc1plus",
            [compilers.cc1plus()],
            lambda folder, *files: Job(compilers.cc1plus_command(folder / "cc1plus", *files)),
        ),
    ]


def prepare_temper(workload: Workload) -> None:
    training = workload.job(workload.folder("original"), "train", "/dev/null")
    for binary in workload.binaries:
        source, output = (workload.folder(each) / binary.name for each in ("original", "temper"))
        run(TEMPER, "optimize", source, "-o", output, "--", *training.command, env=training.env)


def prepare_bolt(workload: Workload) -> None:
    """The most that BOLT can do with a stock binary and no branch hardware."""
    folder = workload.folder("BOLT")
    if all((folder / binary.name).exists() for binary in workload.binaries):
        return
    training = workload.job(workload.folder("original"), "train", "/dev/null")
    recording, counts = folder / "perf.data", folder / "counts.fdata"
    record: list[Word] = ["perf", "record", "-N", "-e", "cpu-clock:u", "-F", "20000"]
    run(*record, "-o", recording, "--", *training.command, env=training.env)
    for binary in workload.binaries:
        source: list[Word] = [workload.folder("original") / binary.name, "--allow-stripped"]
        run(LLVM / "perf2bolt", *source, "--ba", "-p", recording, "-o", counts)
        run(LLVM / "llvm-bolt", *source, "-data", counts, "-o", folder / binary.name, *BOLT_LAYOUT)


def output_of(workload: Workload, variant: str) -> bytes | None:
    output = workload.folder(variant) / "output"
    job = workload.job(workload.folder(variant), "test", output)
    settings = [f"{name}={value}" for name, value in job.env.items()]
    result = subprocess.run(["env", *settings, *job.command], capture_output=True)
    return output.read_bytes() if result.returncode == 0 else None


def prepare(workload: Workload) -> list[str]:
    """Returns the variants that work."""
    for binary in workload.binaries:
        for variant in ("original", "A-A"):
            shutil.copy(binary, workload.folder(variant))
    prepare_temper(workload)
    prepare_bolt(workload)
    expected = output_of(workload, "original")
    if expected is None or output_of(workload, "temper") != expected:
        raise SystemExit(f"{workload.name}: temper's binary does not give the original's output")
    if output_of(workload, "BOLT") == expected:
        return ["A-A", "BOLT", "temper"]
    print(f"  {workload.name:8} BOLT     crashes or gives other output")
    return ["A-A", "temper"]


def report_speedups(workload: Workload, variants: list[str]) -> None:
    folders = {variant: workload.folder(variant) for variant in ["original", *variants]}
    evict(*(folder / binary.name for folder in folders.values() for binary in workload.binaries))
    jobs = {name: workload.job(folder, "test", "/dev/null") for name, folder in folders.items()}
    costs = take_turns(jobs, ROUNDS)
    for variant in variants:
        ratio = speedup(costs["original"], costs[variant])
        print(f"  {workload.name:8} {variant:8} {ratio}", flush=True)


def report_cost() -> None:
    """Both tools get the same counts, and the binary with relocations that BOLT needs."""
    cc1, folder = compilers.cc1("relocations"), work_folder("optimize/cost")
    recording, counts = folder / "perf.data", folder / "counts.fdata"
    training = compilers.cc1_command(cc1, "train")
    run(TEMPER, "record", "--training", "-o", recording, "--", *training)
    run(TEMPER, "export", cc1, "-p", recording, "--format", "bolt", "-o", counts)
    recording.unlink()
    jobs = {
        "BOLT": Job(
            [
                LLVM / "llvm-bolt",
                cc1,
                "-data",
                counts,
                "-o",
                folder / "bolt",
                *BOLT_WITH_RELOCATIONS,
            ]
        ),
        "temper": Job([TEMPER, "optimize", cc1, "-p", counts, "-o", folder / "temper"]),
    }
    costs = interleave(jobs, rounds=1, warm_up=False)
    for name, cost in costs.items():
        print(f"  cost of {name}: {median(cost):.2f} CPU s, {median(cost, memory):.0f} MiB")
    for label, metric in (("CPU time", cpu), ("memory", memory)):
        ratio = speedup(costs["BOLT"], costs["temper"], metric).median
        print(f"  BOLT's {label} over temper's: {ratio:.1f}x")

    variants = {"original": cc1, "BOLT": folder / "bolt", "temper": folder / "temper"}
    evict(*variants.values())
    jobs = {name: Job(compilers.cc1_command(binary, "test")) for name, binary in variants.items()}
    costs = take_turns(jobs, ROUNDS)
    for name in ("BOLT", "temper"):
        print(f"  speedup from those counts, {name}: {speedup(costs['original'], costs[name])}")


def main() -> None:
    for workload in workloads():
        report_speedups(workload, prepare(workload))
    report_cost()
