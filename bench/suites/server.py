"""Recording a live PostgreSQL by pid: what its clients lose, and what the recording gains."""

import os
import random
import re
import shutil
import tempfile
import time
from bisect import bisect_left
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from bench import timing
from bench.tools import TEMPER, Word, run, work_folder
from bench.workloads import postgres

CLIENTS = "--client=2"
BURSTS = {"select-only": 2000, "tpcb-like": 300}  # transactions, by script
WINDOWS = ("plain", "A/A", "recorded")


@dataclass(frozen=True)
class Window:
    seconds: float
    latencies: Sequence[int]  # microseconds

    def rate(self) -> float:
        return len(self.latencies) / self.seconds


def recorder(server: postgres.Server, seconds: float, output: Word) -> list[Word]:
    return [TEMPER, "record", f"--pid={server.pid}", f"--duration={seconds}", "-o", output]


def read_log(server: postgres.Server) -> tuple[list[float], list[int]]:
    """When each transaction ended, and how long it took."""
    (log,) = server.folder.glob("latency.*")
    ends, latencies = [], []
    with log.open() as lines:
        for _, _, latency, _, second, microsecond in map(str.split, lines):
            ends.append(int(second) + int(microsecond) / 1e6)
            latencies.append(int(latency))
    log.unlink()
    return ends, latencies


def alternate(server: postgres.Server, script: str, cycles: int, seconds: float) -> None:
    """One pgbench runs throughout. A recorded window is temper's whole life, from start to exit."""
    shuffler = random.Random(1)
    spans: dict[str, list[tuple[float, float]]] = {name: [] for name in WINDOWS}
    length = int(cycles * (2 * seconds + 0.04)) + 3
    flags = [f"--builtin={script}", f"--time={length}", f"--log-prefix={server.folder}/latency"]
    with ThreadPoolExecutor() as pool:
        client = pool.submit(run, *server.pgbench(CLIENTS, "--log", *flags))
        time.sleep(1)
        for _ in range(cycles):
            for name in shuffler.sample(WINDOWS, len(WINDOWS)):
                start = time.time()
                if name == "recorded":
                    run(*recorder(server, seconds, server.folder / "cycle.data"))
                else:
                    time.sleep(seconds / 2)
                spans[name].append((start, time.time()))
        assert not client.done(), "pgbench ended before the last cycle"
    ends, latencies = read_log(server)
    assert re.search(rf"processed: {len(ends)}\n.*failed transactions: 0 ", client.result())
    if script == "tpcb-like":
        assert int(server.query("select count(*) from pgbench_history")) == len(ends)

    print(f"  {script}, {cycles} cycles of {seconds} s; {len(ends):,} transactions, none lost:")
    windows = {
        name: [Window(b - a, latencies[bisect_left(ends, a) : bisect_left(ends, b)]) for a, b in at]
        for name, at in spans.items()
    }
    for name, each in windows.items():
        rate = timing.summarize([a.rate() / b.rate() for a, b in zip(each, windows["plain"])])
        waits = sorted(latency for window in each for latency in window.latencies)
        tail = ", ".join(f"p{p} {waits[int(len(waits) * p / 100)]} us" for p in (50, 99.9, 99.99))
        print(f"    {name:<10}throughput {rate}; {tail}", flush=True)


def train(seconds: int) -> Path:
    """A recording at the default rate, under a mix of scripts that is not measured."""
    recording = work_folder("server") / "live.data"
    mix = ["--builtin=select-only@5", "--builtin=simple-update@1", f"--time={seconds}"]
    with postgres.running() as server, ThreadPoolExecutor() as pool:
        pool.submit(run, *server.pgbench(CLIENTS, *mix))
        run(*recorder(server, seconds, recording))
    return recording


def rate(server: postgres.Server, script: str, core: int) -> float:
    flags = [f"--builtin={script}", f"--transactions={BURSTS[script]}", "--no-vacuum"]
    report = run("taskset", "-c", str(core), *server.pgbench(*flags))
    return float(report.partition("tps = ")[2].split()[0])


def gain(recording: Path, rounds: int) -> None:
    """Three servers take turns at short bursts, each on the one core that its client is on."""
    shuffler = random.Random(1)
    core = max(os.sched_getaffinity(0))
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o755)
        programs = {name: folder / name / "postgres" for name in ("plain", "A-A", "optimised")}
        for program in programs.values():
            program.parent.mkdir()
            shutil.copy(postgres.PROGRAMS / "postgres", program)
        fast = programs["optimised"]
        print(" ", run(TEMPER, "optimize", fast, "-p", recording, "-o", fast).splitlines()[0])
        timing.evict(*programs.values())
        servers = {name: stack.enter_context(postgres.running(programs[name])) for name in programs}
        for server in servers.values():
            os.sched_setaffinity(server.pid, {core})
        for script in BURSTS:
            rates: dict[str, list[float]] = {name: [] for name in servers}
            for _ in range(rounds):
                for name in shuffler.sample(list(servers), len(servers)):
                    rates[name].append(rate(servers[name], script, core))
            for name in ("A-A", "optimised"):
                ratio = timing.summarize([a / b for a, b in zip(rates[name], rates["plain"])])
                print(f"    {script:<13}{name:<11}throughput {ratio}", flush=True)


def main() -> None:
    # With everything on one core, none of temper's work is hidden.
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    with postgres.running() as server:
        for script in BURSTS:
            alternate(server, script, cycles=100, seconds=1)
    os.sched_setaffinity(0, cores)
    gain(train(seconds=60), rounds=30)
