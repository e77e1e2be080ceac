"""Sample programs for the rewriter's tests, and the ways to build them."""

import re
from dataclasses import dataclass

from harness import LLVM, ROOT, build, run, temper

PROGRAMS = ROOT / "tests/optimize/programs"


@dataclass(frozen=True)
class Sample:
    sources: tuple
    training: tuple
    # Takes paths that training does not.
    checking: tuple

    def build(self, output, flags=""):
        """`flags` may start with "clang"; "stripped" strips the result."""
        words = flags.split()
        is_cxx = self.sources[0].endswith(".cpp")
        compiler = ("g++" if is_cxx else "gcc", LLVM / ("clang++" if is_cxx else "clang"))
        options = [{"stripped": "-s"}.get(word, word) for word in words if word != "clang"]
        sources = [PROGRAMS / source for source in self.sources]
        arguments = [*sources, "-pthread", f"-B{LLVM}", *options]
        return build(output, *arguments, compiler=compiler["clang" in words])

    def output(self, binary, **options):
        return run(binary, *self.checking, **options).stdout

    def optimize(self, binary, *options):
        """Returns the new binary and the summary."""
        output = binary.with_suffix(".fast")
        result = temper("optimize", binary, "-o", output, *options, "--", binary, *self.training)
        return output, result.stdout


CALLS = Sample(("calls_main.c", "calls.S"), ("2000000",), ("1000", "rare"))
CONTROL_FLOW = Sample(("control_flow.c",), ("10000", "3"), ("3000", "11"))
EXCEPTIONS = Sample(("exceptions.cpp",), ("100000",), ("2000", "7"))
ODD_CODE = Sample(("odd_code_main.c", "odd_code.S"), ("50000",), ("1000", "all"))
RUNTIME_FEATURES = Sample(("runtime_features.c",), ("200000",), ("3000",))


def stress(binary, output, seed=1):
    """Shuffles every function, and fills the dead originals with traps. Returns the summary."""
    return temper("optimize", binary, "-o", output, "--stress", seed, "--stress-traps").stdout


def sections(binary):
    """Maps each section's name to its addresses."""
    rows = re.findall(r"\] (\S+) +\S+ +(\w{16}) \w+ (\w+)", run("readelf", "-SW", binary).stdout)
    return {name: range(int(at, 16), int(at, 16) + int(size, 16)) for name, at, size in rows}


def share_run_in_copies(binary, *arguments):
    """Of the instructions that the binary itself executes, according to valgrind."""
    trace = binary.with_suffix(".callgrind")
    options = ["--dump-instr=yes", "--compress-pos=no", "--compress-strings=no", "--dump-line=no"]
    run(
        "valgrind",
        "--tool=callgrind",
        f"--callgrind-out-file={trace}",
        *options,
        binary,
        *arguments,
    )
    ranges = sections(binary)
    counts = dict.fromkeys([".text", ".text.hot.temper", ".text.cold.temper"], 0)
    lines = iter(trace.read_text().splitlines())
    for line in lines:
        if line.startswith("calls="):
            next(lines)
        elif line.startswith("0x"):
            address, count = line.split()
            for name in counts:
                counts[name] += int(count) if int(address, 16) in ranges.get(name, ()) else 0
    return 1 - counts[".text"] / sum(counts.values())
