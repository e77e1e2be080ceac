"""What gdb and the symbolisers say about a program, in forms that do not depend on its layout."""

import re
from collections import Counter

from harness import LLVM, ROOT, build, run, temper

PROGRAMS = ROOT / "tests/debugging/programs"
C_SOURCES = (PROGRAMS / "calls.c", PROGRAMS / "scale.c")
CXX_SOURCES = (PROGRAMS / "shapes.cpp",)
# A call from original code stops at the entry patch, a jump that may follow an endbr64, too.
PAST_THE_PATCH = "if *(unsigned char*)($pc + 4 * (*(unsigned*)$pc == 0xfa1e0ff3)) != 0xe9"


def compile_sample(output, flags, sources=C_SOURCES):
    """`flags` may start with "clang"."""
    words = flags.split()
    is_cxx = sources[0].suffix == ".cpp"
    compiler = "g++" if is_cxx else "gcc"
    if "clang" in words:
        compiler = LLVM / ("clang++" if is_cxx else "clang")
        words.remove("clang")
    return build(output, *sources, f"-B{LLVM}", *words, compiler=compiler)


def shuffle(binary, *options, seed=1):
    output = binary.with_name("shuffled")
    temper("optimize", binary, "-o", output, "--stress", seed, *options)
    return output


def gdb(binary, *commands, core=None):
    """Runs the commands, each of which may be several lines, and returns all that gdb prints."""
    script = binary.with_name("commands.gdb")
    script.write_text("\n".join(["set width 0", "set breakpoint pending off", *commands]) + "\n")
    options = ["-nx", "-batch", "-iex", "set debuginfod enabled off", "-x", script]
    # Reading the C library's debug file would take most of the time.
    options += ["-iex", "set debug-file-directory"]
    result = run("gdb", *options, binary, *([core] if core else []), timeout=60)
    assert not re.search("(?i)dwarf error|internal-error|corrupt", result.stderr), result.stderr
    return result.stdout


def frames_in(text):
    """Each frame as gdb prints it, without addresses."""
    lines = re.findall(r"^#\d+ +(?:0x\w+ in )?(.*)", text, re.MULTILINE)
    return [re.sub(r"0x[0-9a-f]+", "ADDRESS", line) for line in lines]


def on_each_stop(location, *commands):
    return "\n".join([f"break {location}", "commands", "silent", *commands, "continue", "end"])


def backtraces(binary, arguments="none"):
    """The frames at each call of leaf()."""
    settings = [f"set print frame-arguments {arguments}", "set print entry-values no"]
    text = gdb(binary, *settings, on_each_stop(f"leaf {PAST_THE_PATCH}", "backtrace"), "run")
    assert "exited normally" in text, text
    return frames_in(text)


def verifier_errors(binary):
    """The kinds of error that llvm-dwarfdump finds. Compilers' own output has some.

    Version 22 loops for ever on a call site inside a lexical block, so the C samples have none.
    """
    text = run(LLVM / "llvm-dwarfdump", "--verify", binary, status=None, timeout=5).stdout
    errors = re.findall(r"^error: (.*)", text, re.MULTILINE)
    return Counter(re.sub(r"0x\w+|\d+", "N", error) for error in errors)


def instructions(binary, *sections):
    """The address and text of each instruction."""
    options = [f"--section={section}" for section in sections]
    text = run("objdump", "-d", "--no-show-raw-insn", *options, binary).stdout
    return {int(at, 16): line for at, line in re.findall(r"^ +(\w+):\t(.*)", text, re.MULTILINE)}


def origins(binary):
    """Maps each byte of copied code to the original's, reading the map as the manual gives it."""
    dump = binary.with_name("origins")
    run("objcopy", f"--dump-section=.origins.temper={dump}", binary, "/dev/null")
    header, data = dump.read_bytes().split(b"\0", 1)
    stream = iter(data)

    def number(signed=False):
        value = shift = 0
        for byte in stream:
            value |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80:
                return value - (1 << shift if signed and byte & 0x40 else 0)

    mapping = {}
    address = origin = 0
    for _ in range(number()):
        head = number()
        size, is_made_up = head >> 2, head & 2
        address += number() if head & 1 else 0
        origin += number(signed=True)
        mapping |= {address + i: origin + (0 if is_made_up else i) for i in range(size)}
        address += size
        origin += 1 if is_made_up else size
    assert header[0] == 1
    return header[1:].decode(), mapping


def symbolize(tool, binary, addresses):
    """The inline stack of each address, as the lines that the tool prints."""
    text = "".join(f"{address:#x}\n" for address in addresses)
    output = run(tool, "-a", "-f", "-i", "-e", binary, input=text).stdout
    # binutils repeats a discriminator from the innermost frame, or from the address before.
    output = re.sub(r" \(discriminator \d+\)| \(\.co(ld|nt)\)|\.co(ld|nt)", "", output)
    return [stack.split() for stack in re.split(r"^0x\w+\n", output, flags=re.MULTILINE)[1:]]


def line_rows(binary):
    """The address, line and flags of each row, in the tables that units refer to."""
    units = run(LLVM / "llvm-dwarfdump", "--debug-info", "--recurse-depth=0", binary).stdout
    rows = []
    for offset in re.findall(r"DW_AT_stmt_list\t\((\w+)\)", units):
        table = run(LLVM / "llvm-dwarfdump", f"--debug-line={offset}", binary).stdout
        found = re.findall(r"^0x(\w{16}) +(\d+)[ \d]+(.*)", table, re.MULTILINE)
        rows += [(int(at, 16), int(line), flags) for at, line, flags in found]
    return rows
