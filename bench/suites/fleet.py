"""Merging up to 2,000 recordings of cc1 on one machine: time and memory. They take 1 GB of disk."""

from bench.timing import Job, interleave, median, memory, wall
from bench.tools import TEMPER, Word, work_folder
from bench.workloads import compilers
from bench.workloads.stacks import deal_out, record_traces


def main() -> None:
    folder = work_folder("fleet")
    command = compilers.cc1_command(compilers.cc1("symbols"), "train")
    paths = deal_out(record_traces(folder / "cc1.traces", command, 1200), 2000, samples_each=10)
    merge: list[Word] = [TEMPER, "merge", "-o", folder / "sum.temper"]
    for files in (paths[:20], paths[:200], paths):
        jobs = {f"{cores} cores": Job([*merge, *files], cores=cores) for cores in (1, 2)}
        for name, costs in interleave(jobs, rounds=3, warm_up=False).items():
            print(
                f"  {len(files):6,} recordings, {name}: {median(costs, wall):6.2f} s,"
                f" {median(costs, memory):.0f} MiB",
                flush=True,
            )
