"""Three large compilers. Each trains on one file of GoogleTest and is timed on another."""

import shlex
from functools import cache
from pathlib import Path
from typing import Literal

from bench.tools import LLVM, Word, run, work_folder

Input = Literal["train", "test"]

GOOGLETEST = Path("/usr/src/googletest")
SOURCES = {
    "train": GOOGLETEST / "googlemock/test/gmock-nice-strict_test.cc",
    "test": GOOGLETEST / "googletest/src/gtest-all.cc",
}
CLANG_LIBRARIES = [
    Path("/usr/lib/x86_64-linux-gnu/libLLVM.so.22.1"),
    LLVM.parent / "lib/libclang-cpp.so.22.1",
]


def preprocessed(compiler: Path, which: Input) -> Path:
    output = work_folder("compilers") / f"{which}.{compiler.name}.ii"
    if not output.exists():
        folders = ["googletest", "googletest/include", "googlemock", "googlemock/include"]
        includes = [f"-I{GOOGLETEST / folder}" for folder in folders]
        run(compiler, "-std=c++17", "-O2", "-E", *includes, SOURCES[which], "-o", output)
    return output


def cc1(variant: Literal["relocations", "symbols", "stripped", "shuffled"]) -> Path:
    """Clang's compiler proper. The variants hold the same code, but not the same build id.

    The last has symbols, and its functions and data in a random order.
    """
    output = work_folder("compilers") / f"cc1.{variant}"
    if output.exists():
        return output
    main = output.with_name("cc1_main.o")
    if not main.exists():
        flags = run(LLVM / "llvm-config", "--cxxflags").split()
        source = Path(__file__).with_name("cc1_main.cpp")
        run(LLVM / "clang++", "-O1", "-fPIC", *flags, "-c", source, "-o", main)
    libraries = LLVM.parent / "lib"
    archives = sorted(libraries.glob("libclang[A-Z]*.a")) + sorted(libraries.glob("libLLVM*.a"))
    system = run(LLVM / "llvm-config", "--link-static", "--system-libs").split()
    extra: dict[str, list[str]] = {
        "relocations": ["-Wl,--emit-relocs"],
        "symbols": [],
        "stripped": ["-s"],
        "shuffled": ["-Wl,--shuffle-sections=.text*=1,--shuffle-sections=.rodata*=1"],
    }
    linker = [
        f"--ld-path={LLVM / 'ld.lld'}",
        "-Wl,--gc-sections,--build-id,--as-needed",
        *extra[variant],
    ]
    run(LLVM / "clang++", "-pie", main, *archives, *linker, *system, "-o", output)
    return output


@cache
def cc1_arguments(which: Input) -> list[str]:
    """What Clang's driver would pass to its compiler proper, without the output file."""
    clang = LLVM / "clang++"
    source = preprocessed(clang, which)
    listing = run(
        "sh", "-c", '"$@" 2>&1', "sh", clang, "-###", "-std=c++17", "-O2", "-w", "-c", source
    )
    words = shlex.split(listing.splitlines()[-1])[2:]
    del words[words.index("-o") : words.index("-o") + 2]
    return words


def cc1_command(binary: Path, which: Input, output: Word = "/dev/null") -> list[Word]:
    return [binary, *cc1_arguments(which), "-o", output]


def clang_command(which: Input, output: Word = "/dev/null") -> list[Word]:
    """Debian's clang, which spends its time in CLANG_LIBRARIES."""
    return [LLVM / "clang", "-cc1", *cc1_arguments(which), "-o", output]


def cc1plus() -> Path:
    """Debian's GCC: stripped, and not position-independent."""
    return Path(run("g++", "-print-prog-name=cc1plus").strip())


def cc1plus_command(binary: Path, which: Input, output: Word = "/dev/null") -> list[Word]:
    source = preprocessed(Path("g++"), which)
    flags = ["-fpreprocessed", "-quiet", "-std=c++17", "-O2", "-w", "-frandom-seed=1"]
    return [binary, *flags, source, "-o", output]
