"""What `temper record` costs, and how true its traces are."""

import re
import struct
import subprocess
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench import timing
from bench.tools import LLVM, ROOT, TEMPER, Word, run, work_folder
from bench.workloads import compilers, sqlite
from bench.workloads.compiled import CLANG_22, GCC_12, Compiler

RATES: dict[str, list[str]] = {
    "default": [],
    "-F 1000": ["-F", "1000"],
    "--training": ["--training"],
}
RECORD_MMAP2, RECORD_SAMPLE = 10, 9


def recorded(command: Sequence[Word], flags: Sequence[str], output: Word) -> list[Word]:
    return [TEMPER, "record", "--mode", "lookahead", *flags, "-o", output, "--", *command]


def sqlite_command(compiler: Compiler) -> list[Word]:
    program = sqlite.program()
    return [program.build(compiler, "recorded", "-g"), program.train]


def overhead(name: str, command: Sequence[Word], rounds: int) -> None:
    """Program and recorder share one core, so that none of the recorder's work is hidden."""
    jobs = {"plain": timing.Job(command), "A/A": timing.Job(command)}
    jobs |= {
        rate: timing.Job(recorded(command, flags, "/dev/null")) for rate, flags in RATES.items()
    }
    costs = timing.interleave(jobs, rounds, warm_up=False)
    print(
        f"  {name}, {timing.median(costs['plain'], timing.wall):.1f} s; elapsed time against that:"
    )
    for job in list(jobs)[1:]:
        print(f"    {job:<11}{timing.speedup(costs[job], costs['plain'], timing.wall)}", flush=True)


def overhead_side_by_side(name: str, command: Sequence[Word], rounds: int) -> None:
    """Runs all variants at once on one core, where a noisy machine slows them alike.

    timing.take_turns() will not do: it stops one process, and a recorded run is several.
    """
    output = work_folder("record") / "overhead.data"
    jobs = [timing.Job(words) for words in (command, command, recorded(command, [], output))]
    with ThreadPoolExecutor(len(jobs)) as pool:
        plain, again, sampled = zip(*(list(pool.map(timing.measure, jobs)) for _ in range(rounds)))
    print(f"  {name}, {timing.median(plain):.1f} s; CPU time against that, side by side:")
    print(f"    {'A/A':<11}{timing.speedup(again, plain)}")
    print(f"    {'default':<11}{timing.speedup(sampled, plain)}", flush=True)


def exact_branches(name: str, command: Sequence[Word]) -> Counter[int]:
    """How often each jump and call in the command's executable is taken, by callgrind."""
    listing = work_folder("record") / f"{name}.callgrind"
    if not listing.exists():
        flags = ["--collect-jumps=yes", "--dump-instr=yes", "--dump-line=no", "--skip-plt=no"]
        flags += ["--compress-pos=no", "--compress-strings=no", f"--callgrind-out-file={listing}"]
        run("valgrind", "--tool=callgrind", *flags, *command)
    counts: Counter[int] = Counter()
    wanted, is_wanted = f"ob={Path(command[0]).resolve()}", False
    lines = iter(listing.read_text(errors="replace").splitlines())
    for line in lines:
        if line.startswith("ob="):
            is_wanted = line == wanted
        elif is_wanted and (branch := re.match(r"(?:jump|jcnd|calls)=(\d+)\S* (\w+)", line)):
            source = next(lines).split()[0]
            if source != branch[2]:  # a repeated string instruction is listed as a jump to itself
                counts[int(source, 16)] += int(branch[1])
    return counts


def records(command: Sequence[Word]) -> Iterator[tuple[int, bytes]]:
    """The records of a perf.data pipe, which can be gigabytes."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout is not None
        process.stdout.read(16)
        while header := process.stdout.read(8):
            kind, _, size = struct.unpack("<IHH", header)
            yield kind, process.stdout.read(size - 8)


def sampled_branches(command: Sequence[Word], flags: Sequence[str]) -> Counter[int]:
    """By link-time address, for an executable from GNU ld."""
    program = Path(command[0]).resolve()
    is_position_independent = "DYN" in run("readelf", "-h", program)
    counts: Counter[int] = Counter()
    shift = 0
    for kind, body in records(recorded(command, flags, "-")):
        if kind == RECORD_SAMPLE:
            counts.update(array("Q", body[40:])[::3])
        elif kind == RECORD_MMAP2 and body[64:].startswith(bytes(program) + b"\0"):
            start, _, offset = struct.unpack_from("<3Q", body, 8)
            shift = start - offset if is_position_independent else 0
    return Counter({source - shift: count for source, count in counts.items()})


def accuracy(name: str, command: Sequence[Word]) -> None:
    exact = exact_branches(name, command)
    total = exact.total()
    print(f"  {name}, {total:,} taken jumps and calls:")
    for rate, flags in RATES.items():
        sampled = sampled_branches(command, flags)
        seen = {source: sampled[source] for source in exact if source in sampled}
        size = sum(seen.values())
        overlap = sum(min(count / size, exact[source] / total) for source, count in seen.items())
        covered = sum(exact[source] for source in seen) / total
        print(f"    {rate:<11}{size:>11,} sampled, overlap {overlap:.3f}, covering {covered:.2%}")


def bolt_mismatches(name: str, command: Sequence[Word]) -> None:
    data = work_folder("record") / "bolt.data"
    run(*recorded(command, RATES["-F 1000"], data))
    report = run(LLVM / "perf2bolt", command[0], "-p", data, "-o", data.with_suffix(".fdata"))
    for line in report.splitlines():
        if "brstack entries" in line or "mismatching" in line:
            print(f"  {name}: {line}")


def repeated(command: Sequence[Word], times: int) -> list[Word]:
    return ["sh", "-c", f'for i in $(seq {times}); do "$@"; done', "sh", *command]


def small_compilation() -> list[Word]:
    source = work_folder("record") / "word_count.ii"
    run("g++", "-E", ROOT / "bench/workloads/word_count.cpp", "-o", source)
    return [compilers.cc1plus(), "-fpreprocessed", "-quiet", "-O2", source, "-o", "/dev/null"]


def main() -> None:
    cc1 = compilers.cc1_command(compilers.cc1("symbols"), "test")
    cc1plus = small_compilation()
    database = sqlite_command(GCC_12)

    overhead_side_by_side("cc1, twice", repeated(cc1, 2), rounds=2)
    overhead_side_by_side("SQLite, 30 times", repeated(database, 30), rounds=2)
    overhead_side_by_side("/bin/true, 3,000 times", repeated(["/bin/true"], 3000), rounds=2)
    overhead("SQLite", database, rounds=5)
    overhead("cc1plus", cc1plus, rounds=5)
    accuracy("SQLite", database)
    accuracy("cc1plus", cc1plus)
    # BOLT ignores the functions that GCC splits in two, and counts their traces as mismatching.
    bolt_mismatches("SQLite", sqlite_command(CLANG_22))
