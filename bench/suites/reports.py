"""What heatmap, stats and report cost on large compilers, and how well they agree with BOLT."""

import json
import os
import re
import tempfile
from dataclasses import replace
from pathlib import Path

from bench.timing import Cost, Job, cpu, interleave, median, memory, speedup, wall
from bench.tools import LLVM, TEMPER, Word, run, work_folder
from bench.workloads import compilers

CHROMIUM = """
    chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --window-size=1366,900
""".split()


def scratch(name: str) -> Path:
    return work_folder("reports") / name


def record(name: str, command: list[Word], *options: str) -> Path:
    if not scratch(name).exists():
        run(TEMPER, "record", *options, "-o", scratch(name), "--", *command)
    return scratch(name)


def record_cc1(mode: str, which: compilers.Input = "train") -> tuple[Path, Path]:
    binary = compilers.cc1("relocations")
    options = ["--mode", mode, "-F", "1000" if mode == "lookahead" else "10000"]
    return binary, record(f"cc1.{mode}.{which}", compilers.cc1_command(binary, which), *options)


def record_cc1plus() -> tuple[Path, Path]:
    binary = compilers.cc1plus()
    return binary, record("cc1plus", compilers.cc1plus_command(binary, "test"), "-F", "1000")


def temper(command: str, binary: Path, profile: Path, *options: Word) -> Job:
    return Job([TEMPER, command, binary, "-p", profile, *options])


def bolt_stats(binary: Path, *options: Word) -> Job:
    return Job([LLVM / "llvm-bolt", binary, "-dyno-stats", "-o", "/dev/null", *options])


def describe(costs: list[Cost]) -> str:
    return f"{median(costs):.2f} CPU s, {median(costs, memory):.0f} MiB"


def compare(name: str, ours: Job, theirs: Job, rounds: int) -> None:
    costs = interleave({"temper": ours, "again": ours, "BOLT": theirs}, rounds, warm_up=False)
    print(f"  {name}: temper {describe(costs['temper'])}; BOLT {describe(costs['BOLT'])}")
    time, space = (speedup(costs["BOLT"], costs["temper"], metric) for metric in (cpu, memory))
    noise = speedup(costs["again"], costs["temper"])
    print(f"    {time} faster, in {space} less memory; A/A {noise}")


def hotness(output: str) -> dict[str, float]:
    rows = scratch(f"{output}-section-hotness.csv").read_text().splitlines()[1:]
    return {row.split(", ")[0]: float(row.split(", ")[3]) for row in rows}


def compare_heatmaps(mode: str) -> None:
    binary, profile = record_cc1(mode)
    options = ["--block-size=64,4K,256K", "--max-address=0xffffffffffffffff"]
    ours = temper("heatmap", binary, profile, *options, "-o", scratch("ours"))
    options += ["--ba"] if mode == "timer" else []
    theirs = [str(LLVM / "llvm-bolt-heatmap"), str(binary), "-p", str(profile), *options]
    compare(f"heatmap, {mode}", ours, Job([*theirs, "-o", scratch("theirs")]), rounds=5)
    gap = max(abs(hotness("ours")[name] - value) for name, value in hotness("theirs").items())
    print(f"    section hotness differs by at most {gap:.2f} points")


def compare_stats() -> None:
    """BOLT is spared the conversion, which takes it longer than the statistics do."""
    binary, profile = record_cc1("lookahead")
    fdata = scratch("cc1.fdata")
    run(*temper("export", binary, profile, "--format", "bolt", "-o", fdata).command)
    compare("stats", temper("stats", binary, profile), bolt_stats(binary, "-data", fdata), rounds=3)


def compare_counters() -> None:
    """BOLT leaves out the functions whose indirect jumps it cannot follow, and names them."""
    binary, profile = record_cc1("lookahead")
    log = scratch("bolt.log")
    if not log.exists():
        # Its threads would garble each other's lines.
        job = bolt_stats(binary, "-p", profile, "-v=1", "--no-threads")
        log.write_text(run("sh", "-c", '"$@" 2>&1', "sh", *job.command))
    left_out = set(re.findall(r"post-process indirect branches for ([^\s/(]+)", log.read_text()))
    theirs = re.findall(r"^ *([1-9]\d*) : ([\w -]+)$", log.read_text(), re.M)
    options = ["--json", "--sort-by", "all", "--limit", "1000000"]
    functions = json.loads(run(*temper("stats", binary, profile, *options).command))["functions"]
    shared = [function for function in functions if function["name"] not in left_out]
    for label, chosen in ("all functions", functions), (f"less BOLT's {len(left_out)}", shared):
        gap, name = max(
            (abs(sum(each["counters"][name] for each in chosen) / int(value) - 1), name)
            for value, name in theirs
        )
        print(f"    counters, {label}: within {gap:.2%} ({name})")


def time_reports(name: str, binary: Path, profile: Path) -> None:
    page = scratch(f"{name}.html")
    hottest = json.loads(run(*temper("report", binary, profile, "--json", "--limit", "1").command))
    variants: dict[str, list[Word]] = {
        "report": [],
        "report --json": ["--json"],
        "report --function": ["--function", hottest["functions"][0]["symbol"]],
        "report --html": ["--html", page],
    }
    jobs = {label: temper("report", binary, profile, *each) for label, each in variants.items()}
    for format in "pprof", "callgrind":
        jobs[format] = temper("export", binary, profile, "--format", format, "-o", "/dev/null")
    print(f"  {name}, {profile.stat().st_size / 1e6:.0f} MB of traces:")
    jobs = {label: replace(job, cores=2) for label, job in jobs.items()}
    for label, costs in interleave(jobs, rounds=3, warm_up=False).items():
        print(f"    {label}: {median(costs, wall):.2f} s on two cores; {describe(costs)}")
    print(f"    the page: {page.stat().st_size / 1e6:.1f} MB")


def time_page(page: Path) -> None:
    """From starting the browser to a screenshot of the finished page."""
    scratch("empty.html").write_text("")
    with tempfile.TemporaryDirectory() as folder:
        flags = [f"--user-data-dir={folder}", f"--screenshot={folder}/page.png"]
        flags += ["--no-sandbox"] if os.geteuid() == 0 else []
        pages = {"page": page, "empty": scratch("empty.html")}
        jobs = {
            name: Job([*CHROMIUM, *flags, path.as_uri()], cores=2) for name, path in pages.items()
        }
        costs = interleave(jobs, rounds=3)
    print(
        f"  Chromium starts and draws the page in {median(costs['page'], wall):.2f} s, "
        f"and an empty one in {median(costs['empty'], wall):.2f} s"
    )


def main() -> None:
    binary, profile = record_cc1("lookahead")
    time_reports("cc1", binary, profile)
    time_page(scratch("cc1.html").resolve())
    time_reports("cc1-long", *record_cc1("lookahead", "test"))
    time_reports("cc1plus", *record_cc1plus())
    for mode in "lookahead", "timer":
        compare_heatmaps(mode)
    compare_stats()
    compare_counters()
