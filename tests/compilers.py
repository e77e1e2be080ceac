"""The three compilers that read temper's source profiles, and what their own dumps say."""

import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from harness import GCC16, LLVM, ROOT, build, run, temper

SOURCES = ROOT / "tests/source"
# Clang mangles the static functions of C, all of which take an unsigned here, to make them unique.
IR_NAME = r"@(?:_ZL\d+)?(\w+?)(?:j(?:\.__uniq\.\d+)?)?"


@dataclass(frozen=True)
class Gcc:
    name: str
    driver: str | Path
    format = "gcc"
    profiling_flags = ("-g",)

    def dump(self, source, profile, folder, *flags, stage="ipa-afdo"):
        dump = folder / "dump"
        options = [f"-fauto-profile={profile}", f"-fdump-{stage}={dump}", *flags]
        run(self.driver, "-O2", "-S", *options, source, "-o", folder / "output")
        return dump.read_text()

    def call_counts(self, source, profile, folder, *flags):
        """Maps each function, then each callee, to the count of the block that has the call."""
        counts, function, count = defaultdict(Counter), None, 0
        for line in self.dump(source, profile, folder, *flags).splitlines():
            if match := re.match(r"\w.* (\w+) \(.*\)$", line):
                function = match[1]
                counts.pop(function, None)
            elif line.startswith("  <bb "):
                match = re.search(r"\[count: (\d+)\]", line)
                count = int(match[1]) if match else 0
            elif match := re.match(r"  (\w+) \(\);", line):
                counts[function][match[1]] += count
        return counts

    def promoted_targets(self, source, profile, folder):
        dump = self.dump(source, profile, folder, stage="ipa-profile_estimate")
        return set(re.findall(r"Indirect call -> speculative call \S+ => (\w+)", dump))


@dataclass(frozen=True)
class Clang:
    name: str
    profiling_flags: tuple[str, ...] = ("-g", "-fdebug-info-for-profiling")
    driver = LLVM / "clang"
    format = "llvm"

    def dump(self, source, profile, folder, *flags):
        options = [*self.profiling_flags, f"-fprofile-sample-use={profile}", *flags]
        return run(self.driver, "-O2", "-S", "-emit-llvm", *options, source, "-o", "-")

    def call_counts(self, source, profile, folder, *flags):
        """Maps each function, then each callee, to the weight that the profile gave the call."""
        printing = ["-mllvm", "-print-after=sample-profile", "-mllvm", "-print-module-scope"]
        code = self.dump(source, profile, folder, *flags, *printing).stderr
        weights = dict(re.findall(r'^(!\d+) = !{!"branch_weights", i32 (\d+)}', code, re.M))
        counts, function = defaultdict(Counter), None
        for line in code.splitlines():
            if line.startswith("define"):
                function = re.search(rf"{IR_NAME}\(", line)[1]
            elif match := re.search(r"call void @(\w+)\(\).*!prof (!\d+)", line):
                counts[function][match[1]] += int(weights[match[2]])
        return counts

    def promoted_targets(self, source, profile, folder):
        code = self.dump(source, profile, folder).stdout
        return set(re.findall(rf"icmp eq ptr %\S+, {IR_NAME}\b", code))


GCC_12 = Gcc("gcc12", "gcc-12")
GCC_16 = Gcc("gcc16", GCC16 / "bin/x86_64-conda-linux-gnu-gcc")
CLANG = Clang("clang")
CLANG_PROBES = Clang("clang-probes", ("-g", "-fpseudo-probe-for-profiling"))


@dataclass(frozen=True)
class Trained:
    binary: Path
    recording: Path

    def export(self, format, *options, name="profile"):
        output = self.binary.with_name(f"{name}.{format}")
        arguments = ["-p", self.recording, "--format", format, "-o", output, *options]
        temper("export", self.binary, *arguments)
        return output


def train(compiler, folder, *sources, flags=(), mode="lookahead"):
    """Builds files of tests/source for profiling, and records a run."""
    paths = [SOURCES / name for name in (*sources, "marks.c")]
    flags = [*compiler.profiling_flags, *flags]
    binary = build(folder / "program", *paths, *flags, compiler=compiler.driver)
    recording = folder / "perf.data"
    temper("record", "-o", recording, "--mode", mode, "-F", 1000, "--", binary)
    return Trained(binary, recording)


def read_profile(path):
    """The functions of a GCC or LLVM profile by name, as `temper show --json` gives them."""
    return {f["name"]: f for f in json.loads(temper("show", "--json", path).stdout)["functions"]}


def walk(instance, path=()):
    """Yields an instance and all that is inlined in it, each with the lines of its calls."""
    yield path, instance
    for callee in instance["inlined"]:
        yield from walk(callee, (*path, callee["line"]))
