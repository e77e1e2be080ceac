"""temper beside BOLT at its best on cc1: the gain, and the cost of optimising."""

from bench.timing import Job, evict, interleave, report_costs, speedup, summarize, take_turns
from bench.tools import TEMPER, run, work_folder
from bench.workloads import bolt, compilers, programs


def main() -> None:
    cc1, counts, folder = compilers.cc1("relocations"), bolt.exact_counts(), work_folder("bolt")
    outputs = {name: folder / name for name in ("BOLT", "BOLT-all", "temper-exact")}
    layout = bolt.optimize_command(cc1, counts, outputs["BOLT"], bolt.WITH_RELOCATIONS)
    ours = Job([TEMPER, "optimize", cc1, "-p", counts, "-o", outputs["temper-exact"]])
    stored = folder / "cc1.temper"
    run(TEMPER, "merge", counts, "--binary", cc1, "-o", stored)
    from_stored = Job([TEMPER, "optimize", cc1, "-p", stored, "-o", outputs["temper-exact"]])
    tools = {"BOLT": Job(layout), "temper": ours, "temper, from .temper": from_stored}
    report_costs(interleave(tools, rounds=3, warm_up=False))
    flags = [*bolt.WITH_RELOCATIONS, *bolt.INLINING, "-hugify"]
    run(*bolt.optimize_command(cc1, counts, outputs["BOLT-all"], flags))

    stripped = programs.cc1()
    outputs["temper"] = stripped.optimize("temper") / stripped.binaries[0].name
    binaries = {"original": cc1, "A-A": stripped.binaries[0], **outputs}
    evict(*binaries.values())
    jobs = {name: Job(compilers.cc1_command(binary, "test")) for name, binary in binaries.items()}
    costs = take_turns(jobs, rounds=5)
    speedups = {name: speedup(costs["original"], costs[name]) for name in list(costs)[1:]}
    for name, ratio in speedups.items():
        print(f"  {name:13} {ratio}")
    best = max(("BOLT", "BOLT-all"), key=lambda name: speedups[name].median)
    rounds = zip(costs["original"], costs[best], costs["temper"])
    shares = [
        (plain.cpu / ours.cpu - 1) / (plain.cpu / peer.cpu - 1) for plain, peer, ours in rounds
    ]
    print(f"  temper's gain over that of {best}: {summarize(shares)}")
