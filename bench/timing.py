"""Interleaved timing. Only ratios taken within one run mean anything on a shared machine."""

import math
import os
import random
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bench.tools import Word


@dataclass(frozen=True)
class Job:
    command: Sequence[Word]
    env: Mapping[str, str] = field(default_factory=dict)
    cores: int = 1


@dataclass(frozen=True)
class Cost:
    cpu: float  # user plus system seconds, children included
    wall: float
    memory: float  # peak resident MiB


@dataclass(frozen=True)
class Ratio:
    """The median of per-round ratios, with its 95% bootstrap interval."""

    median: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.median:.3f}x [{self.low:.3f}, {self.high:.3f}]"


def measure(job: Job) -> Cost:
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[-job.cores :]))
    with tempfile.NamedTemporaryFile("r") as peak, tempfile.TemporaryFile("w+") as errors:
        # A child's peak memory starts at its parent's, so a small parent has to report it.
        wrapper = ["taskset", "-c", cores, "/usr/bin/time", "-f", "%M", "-o", peak.name]
        start = time.perf_counter()
        child = subprocess.Popen(
            [*wrapper, *job.command],
            env={**os.environ, **job.env},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            errors.seek(0)
            raise SystemExit(f"{' '.join(map(str, job.command))} failed:\n{errors.read()[-4000:]}")
        return Cost(usage.ru_utime + usage.ru_stime, wall, int(peak.read()) / 1024)


def evict(*files: Path) -> None:
    """Drops files from the page cache: freshly written ones may sit on huge pages, unfairly."""
    for path in files:
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def interleave(jobs: Mapping[str, Job], rounds: int, warm_up: bool = True) -> dict[str, list[Cost]]:
    """Runs every job once a round, in shuffled order. TEMPER_BENCH_ROUNDS overrides `rounds`."""
    shuffler = random.Random(1)
    costs: dict[str, list[Cost]] = {name: [] for name in jobs}
    for job in jobs.values() if warm_up else ():
        measure(job)
    for _ in range(int(os.environ.get("TEMPER_BENCH_ROUNDS", rounds))):
        for name in shuffler.sample(list(jobs), len(jobs)):
            costs[name].append(measure(jobs[name]))
    return costs


def take_turns(jobs: Mapping[str, Job], rounds: int, turn: float = 0.1) -> dict[str, list[Cost]]:
    """Like interleave(), but the jobs of a round share one core in turns of `turn` seconds.

    A shared machine's speed drifts over seconds, so the drift hits every job alike, which cuts the
    noise severalfold. Each job must be a single process, and only its CPU time is meaningful.
    """
    shuffler = random.Random(1)
    costs: dict[str, list[Cost]] = {name: [] for name in jobs}
    core = str(max(os.sched_getaffinity(0)))
    for _ in range(int(os.environ.get("TEMPER_BENCH_ROUNDS", rounds))):
        waiting = shuffler.sample(list(jobs), len(jobs))
        children: dict[str, subprocess.Popen[bytes]] = {}
        while waiting:
            name = waiting.pop(0)
            if name not in children:
                command: list[Word] = ["taskset", "-c", core, *jobs[name].command]
                environment = {**os.environ, **jobs[name].env}
                children[name] = subprocess.Popen(
                    command, env=environment, stdout=subprocess.DEVNULL
                )
            child = children[name]
            os.kill(child.pid, signal.SIGCONT)
            time.sleep(turn)
            os.kill(child.pid, signal.SIGSTOP)
            _, status, usage = os.wait4(child.pid, os.WUNTRACED)
            if os.WIFSTOPPED(status):
                waiting.append(name)
                continue
            child.returncode = os.waitstatus_to_exitcode(status)
            if child.returncode != 0:
                for other in children.values():
                    other.kill()
                raise SystemExit(f"{name} failed with status {child.returncode}")
            costs[name].append(Cost(usage.ru_utime + usage.ru_stime, math.nan, math.nan))
    return costs


def cpu(cost: Cost) -> float:
    return cost.cpu


def wall(cost: Cost) -> float:
    return cost.wall


def memory(cost: Cost) -> float:
    return cost.memory


def median(costs: Sequence[Cost], metric: Callable[[Cost], float] = cpu) -> float:
    return statistics.median(map(metric, costs))


def summarize(ratios: Sequence[float]) -> Ratio:
    sampler = random.Random(1)
    medians = sorted(statistics.median(sampler.choices(ratios, k=len(ratios))) for _ in range(2000))
    return Ratio(statistics.median(ratios), medians[50], medians[-51])


def speedup(
    baseline: Sequence[Cost], other: Sequence[Cost], metric: Callable[[Cost], float] = cpu
) -> Ratio:
    """How many times smaller `other` is than `baseline`."""
    return summarize([metric(a) / metric(b) for a, b in zip(baseline, other, strict=True)])


def report_costs(costs: Mapping[str, Sequence[Cost]]) -> None:
    """Of the same job done by "BOLT" and by the others."""
    for name, cost in costs.items():
        print(f"  {name}: {median(cost):.2f} CPU s, {median(cost, memory):.0f} MiB")
    for name in (name for name in costs if name != "BOLT"):
        for label, metric in (("CPU time", cpu), ("memory", memory)):
            ratio = speedup(costs["BOLT"], costs[name], metric)
            print(f"  BOLT's {label} over that of {name}: {ratio}", flush=True)
