"""A program whose branches lie at known offsets, and ways to ask temper what a profile says."""

import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from harness import build, symbols, temper
from perf_files import PerfFile

SOURCES = Path(__file__).parent / "profile"
BASE = 0x55_5555_400000
# Offsets in work.s.
LOOP, SKIP, ODD, EVEN, AGAIN, RETURN = 2, 6, 8, 0xB, 0xD, 0xF
# Three rounds of the loop, of which the second is odd.
ROUNDS = [(AGAIN, LOOP), (SKIP, EVEN), (AGAIN, LOOP), (AGAIN, LOOP), (SKIP, EVEN)]
ROUNDS_EDGES = {(AGAIN, LOOP): 3, (SKIP, EVEN): 2, (SKIP, ODD): 1, (ODD, EVEN): 1}


@dataclass(frozen=True)
class Work:
    path: Path
    start: int  # the link-time address of work()

    def at(self, offset, base=BASE):
        return base + self.start + offset

    def stack(self, offsets=ROUNDS, base=BASE):
        return [(self.at(a, base), self.at(b, base), *flags) for a, b, *flags in offsets]

    def loaded(self, **options):
        return PerfFile(**options).name("work").load(self.path, BASE)

    def traced(self, times=1, **options):
        data = self.loaded(**options)
        for _ in range(times):
            data.sample(self.at(EVEN), self.stack())
        return data


def build_work(output, *flags):
    path = build(output, SOURCES / "work.s", SOURCES / "work_main.c", *flags)
    return Work(path, symbols(path)["work"].start)


def show(profile, *options, **run_options):
    return json.loads(temper("show", profile, "--json", *options, **run_options).stdout)


def fates(tally):
    """One of a report's tallies, as a dictionary."""
    return {row["fate"]: row["count"] for row in tally}


def samples_by_path(shown):
    return {row["path"]: row["samples"] for row in shown["binaries"]}


def fdata(binary, profile, *options):
    return temper("export", binary, "-p", profile, "--format", "bolt", "-o", "-", *options).stdout


def edges(binary, profile, *options):
    """Maps the offsets of each edge inside work() to its count."""
    rows = (line.split() for line in fdata(binary, profile, *options).splitlines())
    return {(int(r[2], 16), int(r[5], 16)): int(r[7]) for r in rows if r[1] == r[4] == "work"}


def samples(binary, profile, *options):
    """Maps each sampled offset in work() to its count."""
    header, *lines = fdata(binary, profile, *options).splitlines()
    assert header.startswith("no_lbr ")
    rows = map(str.split, lines)
    # mold makes the symbol local.
    return Counter({int(r[2], 16): int(r[3]) for r in rows if r[1] in ("work", "work/1")})
