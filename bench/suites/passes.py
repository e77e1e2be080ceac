"""What each pass of `temper optimize` adds: the speed with it over the speed without it."""

import re
import shutil

from bench.timing import evict, speedup, take_turns
from bench.tools import TEMPER, run
from bench.workloads import programs


def switches() -> dict[str, str]:
    """By pass, the option that departs from the default."""
    text = " ".join(run(TEMPER, "optimize", "--help").split())
    lists = re.findall(r"(--(?:dis|en)able) PASS.*?passes: ((?:[\w-]+, )*[\w-]+)", text)
    return {name: option for option, names in lists for name in names.split(", ")}


def main() -> None:
    options = switches()
    for workload, rounds in (programs.cc1(), 3), (programs.sqlite_driver(), 21):
        folders = {name: workload.optimize(f"passes-{name}") for name in ("default", "A-A")}
        for name, option in options.items():
            folders[name] = workload.optimize(f"passes-{name}", option, name)
        evict(*(folder / workload.binaries[0].name for folder in folders.values()))
        jobs = {name: workload.job(folder, "test") for name, folder in folders.items()}
        # With so many variants, long turns would let the machine drift between them.
        costs = take_turns(jobs, rounds, turn=0.02)
        for name in list(costs)[1:]:
            without, with_it = (
                ("default", name) if options.get(name) == "--enable" else (name, "default")
            )
            print(
                f"  {workload.name:7} {name:17} {speedup(costs[without], costs[with_it])}",
                flush=True,
            )
        for folder in folders.values():
            shutil.rmtree(folder)
