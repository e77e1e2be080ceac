"""Exact profiles that owe nothing to temper: qemu-user lists the steps, objdump explains them."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from harness import run

TOOLS = {
    "x86_64": (["qemu-x86_64"], ["objdump", "-M", "intel"]),
    "aarch64": (["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"], ["aarch64-linux-gnu-objdump"]),
}
ALWAYS_TAKEN = {"jmp", "call", "ret", "b", "bl", "br", "blr"}
PREFIXES = {"cs", "data16", "notrack", "bnd", "lock"}


@dataclass(frozen=True)
class Instruction:
    address: int
    size: int
    mnemonic: str
    operands: str
    function: str
    section: str


def disassemble(binary, arch):
    """Maps addresses to instructions."""
    instructions, function, section = {}, "", ""
    for line in run(*TOOLS[arch][1], "-d", "-w", binary).stdout.splitlines():
        if match := re.fullmatch(r"Disassembly of section (.*):", line):
            section = match[1]
        elif match := re.fullmatch(r"[0-9a-f]+ <(.*)>:", line):
            function = match[1]
        elif match := re.fullmatch(r" *([0-9a-f]+):\t([0-9a-f ]+)\t(.*)", line):
            address, size = int(match[1], 16), len(match[2].replace(" ", "")) // 2
            mnemonic, *operands = [word for word in match[3].split() if word not in PREFIXES]
            instructions[address] = Instruction(
                address, size, mnemonic, " ".join(operands), function, section
            )
    return instructions


@dataclass(frozen=True)
class Steps:
    binary: Path
    # How often one instruction came right after another; None stands for any other binary's.
    pairs: Counter
    # The same run as BOLT's pre-aggregated text.
    profile: Path

    def counts(self):
        """How often each instruction ran."""
        counts = Counter()
        for (instruction, _), count in self.pairs.items():
            if instruction:
                counts[instruction] += count
        return counts


def is_taken(instruction, following):
    if instruction is None or following is None or instruction.mnemonic in ALWAYS_TAKEN:
        return True
    return following.address != instruction.address + instruction.size


def pre_aggregated(pairs):
    def place(instruction):
        return f"{instruction.address:x}" if instruction else "X:0"

    branches, ranges, start = Counter(), Counter(), None
    for instruction, following in pairs:
        if is_taken(instruction, following):
            branches[place(instruction), place(following)] += 1
            if start:
                ranges[place(start), place(instruction)] += 1
            start = following
    lines = [f"B {source} {target} {count} 0\n" for (source, target), count in branches.items()]
    return "".join(lines + [f"F {a} {b} {count}\n" for (a, b), count in ranges.items()])


def step_through(binary, *arguments, arch="x86_64"):
    """Runs a program that is not position-independent, one instruction at a time."""
    log = binary.with_name(binary.name + ".steps")
    run(*TOOLS[arch][0], "-singlestep", "-d", "exec,nochain", "-D", log, binary, *arguments)
    code = disassemble(binary, arch)
    addresses = re.findall(r"\[\w+/(\w+)/", log.read_text(errors="replace"))
    steps = [code.get(int(address, 16)) for address in addresses]
    log.unlink()
    pairs = [pair for pair in zip(steps, steps[1:]) if any(pair)]
    profile = binary.with_name(binary.name + ".txt")
    profile.write_text(pre_aggregated(pairs))
    return Steps(binary, Counter(pairs), profile)
