"""Converting branch stacks: time and memory beside perf2bolt, llvm-profgen and create_gcov.

TEMPER_BENCH_PROGRAMS=tiny or cc1 runs one half. The inputs take 7 GB of disk.
"""

import os
from pathlib import Path

from bench.timing import Job, interleave, measure, median, memory, speedup, wall
from bench.tools import LLVM, TEMPER, Word, run, work_folder
from bench.workloads import compilers
from bench.workloads.stacks import cut_into_stacks, record_traces

FOLDER = work_folder("convert")
OUTPUT = FOLDER / "output"


def tiny() -> tuple[Path, Path]:
    binary = FOLDER / "branchy"
    if not binary.exists():
        source = Path(__file__).parent.parent / "workloads/branchy.c"
        # create_gcov 0.19 cannot read DWARF 5.
        run("gcc", "-O2", "-gdwarf-4", "-Wl,--build-id,--emit-relocs", source, "-o", binary)
    return binary, record_traces(FOLDER / "tiny.traces", [binary, "3000000"], 1000)


def cc1() -> tuple[Path, Path]:
    binary = compilers.cc1("relocations")
    command = compilers.cc1_command(binary, "train")
    return binary, record_traces(FOLDER / "cc1.traces", command, 1200)


def export(binary: Path, data: Word) -> list[Word]:
    return [TEMPER, "export", binary, "-p", data, "--format", "bolt", "-o", OUTPUT]


def peers(binary: Path, data: Path, has_dwarf: bool) -> dict[str, Job]:
    files = [f"--binary={binary}", f"--perfdata={data}", f"--output={OUTPUT}"]
    jobs = {
        "perf2bolt": Job([LLVM / "perf2bolt", binary, "-p", data, "-o", OUTPUT]),
        "llvm-profgen": Job([LLVM / "llvm-profgen", *files]),
    }
    if has_dwarf:
        jobs["create_gcov"] = Job(
            ["create_gcov", files[0], f"--profile={data}", f"--gcov={OUTPUT}"]
        )
    return jobs


def compare(jobs: dict[str, Job], rounds: int) -> None:
    measure(jobs["temper"])
    costs = interleave(jobs, rounds, warm_up=False)
    for name, each in costs.items():
        print(
            f"  {name:18}{median(each, wall):7.3f} s{median(each):8.3f} CPU s"
            f"{median(each, memory):7.0f} MiB   time / temper's"
            f" {speedup(each, costs['temper'], wall)}"
        )


def show_memory(binary: Path, traces: Path) -> None:
    for megabytes in (300, 3000):
        data = cut_into_stacks(traces, megabytes)
        piped: list[Word] = ["sh", "-c", 'cat "$0" | "$@"', data, *export(binary, "-")]
        from_file, from_pipe = (measure(Job(words)) for words in (export(binary, data), piped))
        print(
            f"  {megabytes:4} MB: {from_file.memory:.1f} MiB from a file,"
            f" {from_pipe.memory:.1f} MiB from a pipe"
        )


def main() -> None:
    for name in os.environ.get("TEMPER_BENCH_PROGRAMS", "tiny cc1").split():
        binary, traces = {"tiny": tiny, "cc1": cc1}[name]()
        print(f"{name}, 300 MB")
        data = cut_into_stacks(traces, 300)
        own = Job(export(binary, data))
        compare({"temper": own, "again": own, "two cores": Job(own.command, cores=2)}, rounds=7)
        # On cc1 the peers take over a minute a round, and the gap dwarfs the noise.
        is_tiny = name == "tiny"
        compare({"temper": own} | peers(binary, data, is_tiny), rounds=3 if is_tiny else 1)
        show_memory(binary, traces)
        if is_tiny:
            small = interleave({"": Job(export(binary, cut_into_stacks(traces, 1)))}, rounds=21)
            print(f"  1 MB: {1000 * median(small[''], wall):.1f} ms")
