"""Rewrites stock Debian programs and their libraries in four ways, and compares what they do.

Run as a program, it sweeps everything in sweep/commands.txt, or the programs named, and reports.
"""

import collections
import functools
import hashlib
import itertools
import re
import shlex
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT, run, temper

FOLDER = ROOT / "tests/sweep"
STRESS_MODES = ("shuffled", "trapped")
# The last is optimised from the counts that the runs of the one before it leave.
MODES = (*STRESS_MODES, "counting", "trained")
# Thousands of the "functions" in these are pieces of assembly, or its tables.
MOSTLY_ASSEMBLY = ("libcrypto.", "libGL")


@dataclass(frozen=True)
class Command:
    package: str
    words: tuple
    stdin: str
    is_sample: bool

    @property
    def program(self):
        found = shutil.which(self.words[0], path="/usr/bin:/bin")
        assert found, f"{self.words[0]} is missing; install {self.package}"
        return Path(found)

    def __str__(self):
        return " ".join([Path(self.words[0]).name, *self.words[1:3]])


def read_commands():
    commands = []
    for line in (FOLDER / "commands.txt").read_text().splitlines():
        if line.startswith("["):
            package = line.strip("[]")
        elif line and not line.startswith("#"):
            words, _, stdin = line.removeprefix("* ").partition(" < ")
            commands.append(Command(package, tuple(shlex.split(words)), stdin, line[0] == "*"))
    return commands


@dataclass(frozen=True)
class Rewrite:
    output: Path
    refusal: str
    copied: int
    left_alone: dict


def share_copied(rewrites):
    copied = sum(each.copied for each in rewrites)
    total = copied + sum(sum(each.left_alone.values()) for each in rewrites)
    return f"{copied:,} of {total:,} functions copied ({copied / max(total, 1):.2%})"


@functools.cache
def libraries_of(program):
    """Maps the name under which each library is loaded to its file."""
    listing = run("ldd", program, status=None).stdout
    return {name: Path(path) for name, path in re.findall(r"\t([^/\s]+) => (/\S+)", listing)}


class Sweep:
    def __init__(self, folder):
        self.folder = folder
        self.rewrites = {mode: {} for mode in MODES}
        self.expected = {}
        (folder / "inputs").mkdir()
        run(FOLDER / "inputs.sh", cwd=folder / "inputs")

    def job(self, binary, mode):
        if mode == "trained":
            return ["optimize", binary, "-p", f"{self.rewritten(binary, 'counting')}.counts"]
        return {
            "shuffled": ["optimize", binary, "--stress", 1],
            "trapped": ["optimize", binary, "--stress", 2, "--stress-traps"],
            "counting": ["instrument", binary],
        }[mode]

    def rewritten(self, binary, mode):
        """The binary itself if temper refuses it."""
        binary = binary.resolve()
        known = self.rewrites[mode]
        if binary not in known:
            output = self.folder / f"{mode}-{len(known)}"
            result = temper(*self.job(binary, mode), "-o", output, status=None)
            assert result.returncode in (0, 1), f"temper crashed on {binary}\n{result.stderr}"
            assert "came out wrong" not in result.stdout, f"{binary}: {result.stdout}"
            copied = re.search(r"(?:Shuffled|Instrumented|Optimised) ([\d,]+)", result.stdout)
            reasons = re.findall(r"Left alone ([\d,]+) \w+, as \w+ (.*?):", result.stdout)
            known[binary] = Rewrite(
                output if copied else binary,
                "" if copied else result.stderr.strip(),
                int(copied[1].replace(",", "")) if copied else 0,
                {reason: int(count.replace(",", "")) for count, reason in reasons},
            )
        return known[binary].output

    def observe(self, command, choose):
        """Runs the command with the binaries that `choose` gives, always under the same paths."""
        stage = self.folder / "stage"
        shutil.rmtree(stage, ignore_errors=True)
        work = shutil.copytree(self.folder / "inputs", stage / "work")
        (stage / "lib").mkdir()
        for name, library in libraries_of(command.program).items():
            (stage / "lib" / name).symlink_to(choose(library))
        result = run(
            command.program,
            *command.words[1:],
            executable=choose(command.program),
            cwd=work,
            env={"LD_LIBRARY_PATH": stage / "lib", "HOME": work, "LC_ALL": "C.UTF-8", "TZ": "UTC"},
            input=(work / command.stdin).read_bytes() if command.stdin else b"",
            text=False,
            status=None,
            timeout=300,
        )
        files = {
            str(path.relative_to(work)): hashlib.md5(path.read_bytes()).hexdigest()
            for path in work.rglob("*")
            if path.is_file()
        }
        return {
            "status": result.returncode,
            "stdout": result.stdout,
            "stderr": result.stderr,
            "files": files,
        }

    def difference(self, command, mode):
        if command not in self.expected:
            self.expected[command] = self.observe(command, lambda binary: binary)
        expected = self.expected[command]
        if expected["status"] != 0:
            return f"the original fails: {expected['stderr'][-300:]}"
        seen = self.observe(command, lambda binary: self.rewritten(binary, mode))
        parts = [part for part in expected if seen[part] != expected[part]]
        return f"{', '.join(parts)} changed (status {seen['status']})" if parts else None

    def report(self):
        rewrites = self.rewrites["shuffled"]
        refusals = [each.refusal for each in rewrites.values() if each.refusal]
        reasons = sum(
            (collections.Counter(each.left_alone) for each in rewrites.values()),
            collections.Counter(),
        )
        libraries = sum(".so" in path.name for path in rewrites)
        print(f"{len(rewrites) - libraries} programs and {libraries} libraries")
        print(f"{len(refusals)} refused", *refusals, sep="\n  ")
        for mode, each in self.rewrites.items():
            print(f"{sum(not rewrite.refusal for rewrite in each.values())} {mode}")
        compiled = [
            rewrites[path] for path in rewrites if not path.name.startswith(MOSTLY_ASSEMBLY)
        ]
        print(f"{share_copied(compiled)} outside {' and '.join(MOSTLY_ASSEMBLY)}")
        print(f"{share_copied(rewrites.values())} in all; left alone:")
        for reason, count in reasons.most_common():
            most = max(rewrites, key=lambda path: rewrites[path].left_alone.get(reason, 0))
            share = rewrites[most].left_alone[reason]
            print(f"  {count:7,} {reason} ({share:,} in {most.name})")


def main(names):
    commands = [each for each in read_commands() if not names or each.program.name in names]
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        sweep = Sweep(Path(folder))
        for mode, command in itertools.product(MODES, commands):
            if difference := sweep.difference(command, mode):
                failures += 1
                print(f"{command}, {mode}: {difference}", flush=True)
        sweep.report()
    print(f"{failures} failures, in {len(MODES)} runs each of {len(commands)} commands")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
