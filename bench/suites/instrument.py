"""What `temper instrument` costs beside BOLT, and how much it slows a program."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from bench.timing import Cost, Job, evict, interleave, report_costs, speedup, take_turns
from bench.tools import ROOT, TEMPER, run, work_folder
from bench.workloads import bolt, compilers


def report_cost(cc1: Path, folder: Path) -> None:
    jobs = {
        "BOLT": Job(bolt.instrument_command(folder / "BOLT")),
        "temper": Job([TEMPER, "instrument", cc1, "-o", folder / "temper"]),
    }
    report_costs(interleave(jobs, rounds=2, warm_up=False))
    for name in jobs:
        print(f"  {name}'s output: {(folder / name).stat().st_size >> 20} MiB")


def report_slowdowns(title: str, costs: Mapping[str, list[Cost]]) -> None:
    for name in list(costs)[1:]:
        print(f"  {title}, {name}: takes {speedup(costs[name], costs['original'])}", flush=True)


def report_cc1(cc1: Path, folder: Path) -> None:
    evict(cc1, folder / "BOLT", folder / "temper")
    jobs = {name: Job(compilers.cc1_command(folder / name, "train")) for name in ("BOLT", "temper")}
    original = Job(compilers.cc1_command(cc1, "train"))
    report_slowdowns("cc1", take_turns({"original": original, "A/A": original, **jobs}, rounds=5))


def report_threads(folder: Path) -> None:
    plain, counting = folder / "sort", folder / "sort.counting"
    run("gcc", "-O2", "-pthread", ROOT / "bench/workloads/threads.c", "-o", plain)
    run(TEMPER, "instrument", plain, "-o", counting)
    for threads in ("0", "1", "2"):
        binaries = {"original": plain, "A/A": plain, "temper": counting}
        jobs = {name: Job([binary, threads], cores=2) for name, binary in binaries.items()}
        report_slowdowns(f"sorting on {threads} threads", interleave(jobs, rounds=3, warm_up=False))


def main() -> None:
    cc1, folder = compilers.cc1("relocations"), work_folder("instrument")
    report_cost(cc1, folder)
    report_cc1(cc1, folder)
    report_threads(folder)
    shutil.rmtree(folder)
