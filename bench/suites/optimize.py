"""How much faster `temper optimize` makes nine programs, beside BOLT on the stock compilers."""

import statistics
import subprocess

from bench.timing import Job, Ratio, evict, interleave, measure, median, speedup, take_turns, wall
from bench.tools import LLVM, TEMPER, Word, run
from bench.workloads import bolt, programs
from bench.workloads.programs import Workload

LEAST_ROUNDS = 5
SECONDS_FOR_EACH = 15


def prepare_bolt(workload: Workload) -> None:
    """The most that BOLT can do with a stock binary and no branch hardware."""
    folder = workload.folder("BOLT")
    if all((folder / binary.name).exists() for binary in workload.binaries):
        return
    training = workload.job(workload.folder("original"), "train")
    recording, counts = folder / "perf.data", folder / "counts.fdata"
    record: list[Word] = ["perf", "record", "-N", "-e", "cpu-clock:u", "-F", "20000"]
    run(*record, "-o", recording, "--", *training.command, env=training.env)
    for binary in workload.binaries:
        source = workload.folder("original") / binary.name
        run(LLVM / "perf2bolt", source, "--allow-stripped", "--ba", "-p", recording, "-o", counts)
        flags = ["--allow-stripped", *bolt.LAYOUT]
        run(*bolt.optimize_command(source, counts, folder / binary.name, flags))


def output_of(workload: Workload, variant: str) -> bytes | None:
    job = workload.job(workload.folder(variant), "test")
    settings = [f"{name}={value}" for name, value in job.env.items()]
    result = subprocess.run(["env", *settings, *job.command], capture_output=True)
    return result.stdout if result.returncode == 0 else None


def prepare(workload: Workload, with_bolt: bool) -> list[str]:
    """Returns the variants that work."""
    variants = [workload.copy("original").name, workload.copy("A-A").name]
    workload.optimize("temper")
    expected = output_of(workload, "original")
    if not expected or output_of(workload, "temper") != expected:
        raise SystemExit(f"{workload.name}: temper's binary does not give the original's output")
    if with_bolt:
        prepare_bolt(workload)
        if output_of(workload, "BOLT") == expected:
            variants.append("BOLT")
        else:
            print(f"  {workload.name:9} BOLT     crashes or gives other output")
    return [*variants, "temper"]


def report_speedups(workload: Workload, variants: list[str]) -> Ratio:
    folders = {variant: workload.folder(variant) for variant in variants}
    seconds = measure(workload.job(folders["original"], "test")).cpu
    rounds = max(LEAST_ROUNDS, round(SECONDS_FOR_EACH / seconds)) | 1
    evict(*(folder / binary.name for folder in folders.values() for binary in workload.binaries))
    costs = take_turns({name: workload.job(each, "test") for name, each in folders.items()}, rounds)
    for variant in variants[1:]:
        print(f"  {workload.name:9} {variant:8} {speedup(costs['original'], costs[variant])}")
    print(f"  {workload.name:9} original {seconds:.2f} s, {rounds} rounds", flush=True)
    return speedup(costs["original"], costs["temper"])


def report_short_run(workload: Workload, training: list[str], arguments: list[str]) -> None:
    """A run of a few milliseconds. "temper" was trained on a long run, and "short" on a short."""
    [binary], jobs = workload.binaries, {}
    source, output = (workload.folder(each) / binary.name for each in ("original", "short"))
    settings = workload.job(source.parent, "train").env
    run(TEMPER, "optimize", source, "-o", output, "--", source, *training, env=settings)
    for variant in "original", "A-A", "temper", "short":
        evict(workload.folder(variant) / binary.name)
        jobs[variant] = Job([workload.folder(variant) / binary.name, *arguments], settings)
    costs = interleave(jobs, rounds=300)
    title = f"{workload.name}, {median(costs['original'], wall) * 1000:.0f} ms"
    for variant in list(jobs)[1:]:
        print(f"  {title}: {variant:8} {speedup(costs['original'], costs[variant], wall)}")


def main() -> None:
    ratios = []
    for make in *programs.COMPILERS, *programs.OTHERS:
        workload, is_compiler = make(), make in programs.COMPILERS
        variants = prepare(workload, with_bolt=is_compiler)
        ratios.append(report_speedups(workload, variants).median)
    print(f"  geometric mean: {statistics.geometric_mean(ratios):.3f}x")
    report_short_run(programs.python(), ["-S", "-c", "print(1)"], ["-S", "-c", "pass"])
    report_short_run(programs.perl(), ["-e", "use Carp"], ["-e", "use strict; use warnings"])
