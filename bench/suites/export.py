"""Exporting an LLVM profile: time, memory and agreement beside llvm-profgen.

TEMPER_BENCH_PROGRAMS=sqlite or ceph runs one half.
"""

import os
import re
from pathlib import Path

from bench.timing import Job, interleave, measure, median, memory, speedup, wall
from bench.tools import LLVM, TEMPER, Word, run, work_folder
from bench.workloads import ceph, sqlite
from bench.workloads.compiled import CLANG_22
from bench.workloads.stacks import cut_into_stacks, record_traces

FOLDER = work_folder("export")
OURS, THEIRS = FOLDER / "temper.profile", FOLDER / "profgen.profile"


def compare(title: str, binary: Path, data: Path, debug_file: Path | None = None) -> None:
    own: list[Word] = [TEMPER, "export", binary, "-p", data, "--format", "llvm", "-o", OURS]
    peer: list[Word] = [LLVM / "llvm-profgen", "--binary", binary, "--perfdata", data, "-o", THEIRS]
    if debug_file:
        own += ["--debug-file", debug_file]
        peer += ["--debug-binary", debug_file]
    jobs = {"temper": Job(own), "temper again": Job(own), "temper, two cores": Job(own, cores=2)}
    measure(jobs["temper"])
    costs = interleave(jobs | {"llvm-profgen": Job(peer)}, rounds=3, warm_up=False)

    print(f"{title}: {data.stat().st_size / 1e6:.0f} MB recording")
    for name, each in costs.items():
        print(
            f"  {name:18}{median(each, wall):7.3f} s{median(each, memory):7.0f} MiB"
            f"   time / temper's {speedup(each, costs['temper'], wall)}"
        )
    overlap = run(LLVM / "llvm-profdata", "overlap", "--sample", THEIRS, OURS)
    print("  " + ", ".join(re.findall(r"Whole program (.*%)", overlap)), flush=True)


def long_recording() -> None:
    program = sqlite.program()
    binary = program.build(CLANG_22, "plain", "-g", "-fdebug-info-for-profiling")
    traces = record_traces(FOLDER / "sqlite.traces", [binary, program.train], 10_000)
    compare("SQLite", binary, cut_into_stacks(traces, 300))


def much_dwarf() -> None:
    compare("ceph-mds, unstripped", ceph.unstripped(), ceph.recording())
    program, debug_file = ceph.packaged()
    compare("ceph-mds, with its compressed debug file", program, ceph.recording(), debug_file)


def main() -> None:
    for name in os.environ.get("TEMPER_BENCH_PROGRAMS", "sqlite ceph").split():
        {"sqlite": long_recording, "ceph": much_dwarf}[name]()
