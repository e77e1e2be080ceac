"""Every command beside its peer, on a small and a large input that no other suite uses.

TEMPER_BENCH_PROGRAMS=small or large runs one half, and TEMPER_BENCH_JOBS=PATTERN some of the jobs.
"""

import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from bench.timing import Cost, Job, interleave, measure, median, memory, speedup
from bench.tools import LLVM, ROOT, TEMPER, run, work_folder
from bench.workloads.stacks import cut_into_stacks, record_traces

# Each job's name, temper's arguments, and the peer's command. A word in braces is an input.
JOBS = [
    (
        "record, timer",
        "record --mode timer -o {out} -- {run}",
        "perf record -e cpu-clock:u -F 997 -o {out} -- {run}",
    ),
    ("show", "show {data}", "perf report --stats -i {data}"),
    ("diff", "diff {data} {other}", "perf diff {data} {other}"),
    ("merge", "merge {data} {other} -o {out}", ""),
    ("report", "report {bin} -p {data}", "perf report --stdio -i {data}"),
    ("heatmap", "heatmap {bin} -p {data} -o {out}", "llvm-bolt-heatmap {bin} -p {data} -o {out}"),
    ("stats", "stats {bin} -p {fdata}", "llvm-bolt {bin} -data {fdata} -dyno-stats -o /dev/null"),
    (
        "export bolt",
        "export {bin} -p {data} --format bolt -o {out}",
        "perf2bolt {bin} -p {data} -o {out}",
    ),
    (
        "export llvm",
        "export {bin} -p {data} --format llvm -o {out}",
        "llvm-profgen --binary {bin} --perfdata {data} -o {out}",
    ),
    (
        "export gcc",
        "export {bin} -p {data} --format gcc -o {out}",
        "create_gcov --binary={bin} --profile={data} --gcov={out}",
    ),
    ("export pprof", "export {bin} -p {data} --format pprof -o {out}", ""),
    ("groups", "groups {bin} -p {data}", ""),
    ("instrument", "instrument {bin} -o {out}", "llvm-bolt {bin} -instrument -o {out}"),
    (
        "optimize",
        "optimize {bin} -p {fdata} -o {out}",
        "llvm-bolt {bin} -data {fdata} -reorder-blocks=ext-tsp -o {out}",
    ),
    (
        "merge, fdata",
        "merge {many_fdata} --binary {bin} -o {out}",
        "merge-fdata {many_fdata} -o {out}",
    ),
    ("as merge-fdata", "merge-fdata {many_fdata} -o {out}", "merge-fdata {many_fdata} -o {out}"),
    (
        "merge, LLVM",
        "merge {many_llvm} -o {out}",
        "llvm-profdata merge --sample --extbinary {many_llvm} -o {out}",
    ),
    (
        "merge, GCC",
        "merge {many_gcc} -o {out}",
        "profile_merger {many_gcc} --gcov_version=1 --output_file={out}",
    ),
    ("show, LLVM", "show {llvm} --json", "llvm-profdata show --sample --json {llvm}"),
    ("diff, LLVM", "diff {llvm} {llvm}", "llvm-profdata overlap --sample {llvm} {llvm}"),
]
FOLDER = work_folder("commands")


@dataclass(frozen=True)
class Subject:
    command: list[str]
    megabytes: int  # of each recording
    copies: int  # of a profile, to merge
    rounds: int
    beyond_peers: tuple[str, ...] = ()  # jobs


def small() -> Subject:
    flags = ["-O2", "-gdwarf-4", "-pthread", "-Wl,--emit-relocs"]
    run("gcc", *flags, ROOT / "bench/workloads/threads.c", "-o", FOLDER / "sort")
    return Subject([str(FOLDER / "sort"), "0"], megabytes=1, copies=2, rounds=9)


def large() -> Subject:
    """Debian's debug build of Python, parsing and printing some of its own library."""
    program = FOLDER / "python/usr/bin/python3.11d"
    if not program.exists():
        run("apt-get", "download", "python3.11-dbg", cwd=FOLDER)
        run("dpkg-deb", "-x", *FOLDER.glob("python3.11-dbg*.deb"), FOLDER / "python")
    script = "import ast, _pydecimal; tree = ast.parse(open(_pydecimal.__file__).read()); "
    script += "compile(ast.unparse(tree), '', 'exec')"
    command = ["env", "PYTHONHOME=/usr", str(program), "-B", "-c", script]
    # create_gcov cannot read its DWARF 5, and BOLT cannot instrument it without relocations.
    return Subject(command, 100, copies=100, rounds=3, beyond_peers=("export gcc", "instrument"))


def prepare(subject: Subject) -> dict[str, str]:
    """The words that JOBS leaves open."""
    binary = next(Path(word) for word in subject.command if word.startswith(str(FOLDER)))
    words = {"bin": [binary], "out": [FOLDER / "output"]}
    for name in ("data", "other"):
        traces = record_traces(FOLDER / f"{binary.name}-{name}.traces", subject.command, 3000)
        words[name] = [cut_into_stacks(traces, subject.megabytes)]
    # Debian's profile_merger reads only version 1.
    formats = {"fdata": ["bolt"], "llvm": ["llvm"], "gcc": ["gcc", "--gcov-version=1"]}
    for name, flags in formats.items():
        path = FOLDER / f"{binary.name}.{name}"
        run(TEMPER, "export", binary, "-p", *words["data"], "-o", path, "--format", *flags)
        words |= {name: [path], f"many_{name}": [path] * subject.copies}
    quoted = {name: shlex.join(map(str, paths)) for name, paths in words.items()}
    return quoted | {"run": shlex.join(subject.command)}


def describe(costs: list[Cost]) -> str:
    return f"{1000 * median(costs):8.1f} ms{median(costs, memory):6.0f} MiB"


def compare(name: str, own: list[str], peer: list[str], rounds: int) -> None:
    stand_in = TEMPER.parent / "libexec/temper" / own[0]
    job = Job([stand_in, *own[1:]] if stand_in.exists() else [TEMPER, *own])
    measure(job)
    jobs = {"temper": job, "A/A": job}
    if peer:
        jobs["peer"] = Job(peer, {"PATH": f"{LLVM}:{os.environ['PATH']}"})
    costs = interleave(jobs, rounds, warm_up=False)
    line = f"  {name:<15}{describe(costs['temper'])}"
    line += f"  A/A {speedup(costs['A/A'], costs['temper']).median:.2f}"
    if peer:
        line += f"  {peer[0]:<18}{describe(costs['peer'])}"
        line += f"  {speedup(costs['peer'], costs['temper'])}"
    print(line, flush=True)


def main() -> None:
    for size in os.environ.get("TEMPER_BENCH_PROGRAMS", "small large").split():
        subject = {"small": small, "large": large}[size]()
        words = prepare(subject)
        print(f"{size}: temper, then the peer and its CPU time over temper's")
        for name, *commands in JOBS:
            if re.search(os.environ.get("TEMPER_BENCH_JOBS", ""), name):
                own, peer = (shlex.split(each.format_map(words)) for each in commands)
                compare(name, own, [] if name in subject.beyond_peers else peer, subject.rounds)
