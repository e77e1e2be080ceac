"""How much of a fresh profile's gain is kept by another build's, and by the optimised binary's."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench.suites.feedback import share_of_gain
from bench.timing import Cost, Job, evict, speedup, take_turns
from bench.tools import TEMPER, Word, run, work_folder
from bench.workloads import compilers, sqlite
from bench.workloads.compiled import GCC_12
from bench.workloads.compilers import Input

EARLIER_SQLITE = "better-sqlite3@12.6.2"


@dataclass(frozen=True)
class Change:
    name: str
    old: Path
    new: Path
    # Runs a build on an input, with the result going to a file or to standard output.
    command: Callable[[Path, Input, Word], list[Word]]
    rounds: int

    def file(self, name: str) -> Path:
        return work_folder(f"stale/{self.name}") / name


def sqlite_releases() -> Change:
    old, new = (
        sqlite.program(package).build(GCC_12, "plain")
        for package in (EARLIER_SQLITE, sqlite.PACKAGE)
    )
    return Change("sqlite", old, new, lambda binary, role, _: [binary, sqlite.script(role)], 61)


def cc1_relinked() -> Change:
    old, new = compilers.cc1("symbols"), compilers.cc1("shuffled")
    return Change("cc1", old, new, compilers.cc1_command, 3)


def stripped(change: Change, binary: Path, name: str) -> Path:
    run("strip", binary, "-o", change.file(name))
    return change.file(name)


def record(change: Change, binary: Path) -> Path:
    data = change.file("perf.data")
    run(
        TEMPER,
        "record",
        "--training",
        "-o",
        data,
        "--",
        *change.command(binary, "train", "/dev/null"),
    )
    return data


def output_of(change: Change, binary: Path) -> tuple[str, bytes]:
    file = change.file("output")
    file.write_bytes(b"")
    return run(*change.command(binary, "test", file)), file.read_bytes()


def prepare(change: Change) -> list[str]:
    """Writes each variant of the new build, and returns their names."""

    def optimize(variant: str, binary: Path, *options: Word) -> None:
        run(TEMPER, "optimize", binary, *options, "-o", change.file(variant))

    for variant in ("original", "A-A"):
        shutil.copy(change.new, change.file(variant))
    optimize("fresh", change.new, "-p", record(change, change.new))
    optimize("of-optimised", change.file("fresh"), "-p", record(change, change.file("fresh")))

    data = record(change, change.old)
    optimize("stale", change.new, "-p", data, "--stale")
    old, new = stripped(change, change.old, "old.stripped"), stripped(change, change.new, "new")
    optimize("stale-stripped", new, "-p", data, "--stale", "--binary", old)
    data.unlink()

    variants = ["A-A", "fresh", "of-optimised", "stale", "stale-stripped"]
    expected = output_of(change, change.new)
    for variant in variants[1:]:
        if output_of(change, change.file(variant)) != expected:
            raise SystemExit(f"{change.name}: {variant} does not give the original's output")
    return variants


def measure(change: Change, variants: list[str]) -> dict[str, list[Cost]]:
    binaries = {name: change.file(name) for name in ["original", *variants]}
    evict(*binaries.values())
    jobs = {name: Job(change.command(path, "test", "/dev/null")) for name, path in binaries.items()}
    return take_turns(jobs, change.rounds)


def report(change: Change, costs: dict[str, list[Cost]]) -> None:
    original, fresh = costs["original"], costs["fresh"]
    for variant in list(costs)[1:]:
        line = f"  {change.name:7} {variant:15} {speedup(original, costs[variant])}"
        if variant not in ("A-A", "fresh"):
            line += f"  {share_of_gain(original, fresh, costs[variant])}"
        print(line, flush=True)


def main() -> None:
    for change in (sqlite_releases(), cc1_relinked()):
        report(change, measure(change, prepare(change)))
