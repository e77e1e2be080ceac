"""Block counts from timer samples, raw and inferred: their overlap with callgrind's exact ones."""

import bisect
import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.tools import TEMPER, Word, run, work_folder
from bench.workloads import json_tool, sqlite
from bench.workloads.compiled import GCC_12

FOLDER = work_folder("inference")
RUNS = 5
PYTHON_JOB = """
import argparse, ast, difflib, inspect, json
text = inspect.getsource(argparse)
for _ in range(3):
    again = ast.unparse(ast.parse(text))
    json.loads(json.dumps(list(difflib.unified_diff(text.splitlines(), again.splitlines()))))
"""


PERL_JOB = r'$n{lc $_}++ for /\w+/g; END { print "$_ $n{$_}\n" for sort keys %n }'


@dataclass(frozen=True)
class Subject:
    name: str
    binary: Path
    command: Sequence[Word]


def subjects() -> Iterator[Subject]:
    for program in (sqlite.program(), json_tool.program()):
        binary = program.build(GCC_12, "inference")
        yield Subject(program.name, binary, [binary, program.train])
    python = Path(sys.executable).resolve()
    yield Subject("python", python, [python, "-c", PYTHON_JOB])
    library = Path("/usr/lib/x86_64-linux-gnu/liblzma.so.5").resolve()
    yield Subject("xz", library, ["xz", "-3", "-T1", "-c", sqlite.source()])
    yield Subject("gzip", Path("/usr/bin/gzip"), ["gzip", "-c", sqlite.source()])
    # The constants of the inference were chosen on the programs above, and not on these.
    yield Subject("perl", Path("/usr/bin/perl"), ["perl", "-ne", PERL_JOB, sqlite.source()])
    yield Subject("sort", Path("/usr/bin/sort"), ["sort", "--parallel=1", "-fbk2", sqlite.source()])
    sed: list[Word] = ["sed", "-E", "s/([a-z]+)[0-9]/<\\1>/g", sqlite.source()]
    yield Subject("sed", Path("/usr/lib/x86_64-linux-gnu/libc.so.6"), sed)


def run_quietly(*command: Word) -> None:
    run(
        "sh",
        "-c",
        '"$@" >/dev/null',
        "sh",
        *command,
        env={"PYTHONHASHSEED": "0", "PERL_HASH_SEED": "0"},
    )


def blocks_of(binary: Path) -> list[list[int]]:
    """The addresses of each basic block's instructions, by objdump and so not by temper."""
    listing = run("objdump", "-d", "--no-show-raw-insn", binary)
    rows = re.findall(r"^ +([0-9a-f]+):\t(?:notrack |bnd |repz )?(\S+) *(\S*)", listing, re.M)
    targets = {operand for _, name, operand in rows if name.startswith(("j", "call"))}
    blocks: list[list[int]] = [[]]
    for address, name, _ in rows:
        if address in targets and blocks[-1]:
            blocks.append([])
        if blocks[-1] or not name.startswith(("nop", "data16", "cs", "xchg")):
            blocks[-1].append(int(address, 16))
        if name.startswith(("j", "ret")):
            blocks.append([])
    return [block for block in blocks if block]


def costs_in(text: str, binary: Path) -> Counter[int]:
    """Reads a callgrind file: the cost of each of the binary's instructions by itself."""
    costs: Counter[int] = Counter()
    names: dict[str, str] = {}
    inside = is_call = False
    for line in text.splitlines():
        if match := re.fullmatch(r"(c?)ob=(\(\d+\)) ?(.*)", line):
            name = names.setdefault(match[2], match[3])
            inside = inside if match[1] else Path(name).resolve() == binary
        elif line.startswith("0x") and inside and not is_call:
            costs[int(line.split()[0], 16)] += int(line.split()[2])
        is_call = line.startswith("calls=")
    return costs


def exact_counts(subject: Subject) -> Counter[int]:
    output = FOLDER / f"{subject.name}.callgrind"
    if not output.exists():
        options = ["--dump-instr=yes", "--compress-pos=no", "--skip-plt=no"]
        run_quietly(
            "valgrind",
            "--tool=callgrind",
            *options,
            f"--callgrind-out-file={output}",
            *subject.command,
        )
    return costs_in(output.read_text(), subject.binary)


def sampled_counts(subject: Subject) -> tuple[Counter[int], Counter[int]]:
    """Samples at each address; and each instruction's count after inference."""
    data, edges = (FOLDER / f"{subject.name}.{suffix}" for suffix in ("data", "fdata"))
    if not data.exists():
        repeat: list[Word] = ["sh", "-c", f'for run in `seq {RUNS}`; do "$@"; done', "sh"]
        run_quietly(
            "perf",
            "record",
            "-e",
            "cpu-clock:u",
            "-F",
            "10000",
            "-o",
            data,
            "--",
            *repeat,
            *subject.command,
        )
    export: list[Word] = [TEMPER, "export", subject.binary, "--format"]
    run(*export, "bolt", "--inferred", "-p", data, "-o", edges)
    raw, inferred = (run(*export, "callgrind", "-p", path, "-o", "-") for path in (data, edges))
    return costs_in(raw, subject.binary), costs_in(inferred, subject.binary)


def overlap(a: Mapping[int, float], b: Mapping[int, float]) -> float:
    total_a, total_b = sum(a.values()), sum(b.values())
    return sum(min(count / total_a, b.get(key, 0) / total_b) for key, count in a.items())


def overlaps(subject: Subject) -> tuple[int, list[float]]:
    blocks = blocks_of(subject.binary)
    starts = [block[0] for block in blocks]

    def by_block(costs: Counter[int]) -> Counter[int]:
        sums: Counter[int] = Counter()
        for address, cost in costs.items():
            sums[bisect.bisect(starts, address) - 1] += cost
        return sums

    def entries(costs: Counter[int]) -> dict[int, float]:
        # A repeated string instruction counts once for each step, so a sum would mislead.
        return {index: costs[blocks[index][-1]] for index in by_block(costs)}

    samples, inferred = sampled_counts(subject)
    raw = by_block(samples)
    by_length = {index: count / len(blocks[index]) for index, count in raw.items()}
    exact = entries(exact_counts(subject))
    estimates: list[Mapping[int, float]] = [raw, by_length, entries(inferred)]
    return raw.total(), [overlap(exact, estimate) for estimate in estimates]


def main() -> None:
    print(f"  {'program':8}{'samples':>9}{'raw':>8}{'/ length':>10}{'inferred':>10}")
    for subject in subjects():
        samples, (raw, by_length, inferred) = overlaps(subject)
        print(f"  {subject.name:8}{samples:9,}{raw:8.3f}{by_length:10.3f}{inferred:10.3f}")
