"""Programs that benchmarks compile from source. Each build is made once and kept."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.tools import GCC16, LLVM, Word, run, work_folder


@dataclass(frozen=True)
class Compiler:
    name: str
    c: Word
    cpp: Word


GCC_12 = Compiler("gcc12", "gcc-12", "g++-12")
GCC_16 = Compiler(
    "gcc16", GCC16 / "bin/x86_64-conda-linux-gnu-gcc", GCC16 / "bin/x86_64-conda-linux-gnu-g++"
)
CLANG_22 = Compiler("clang22", LLVM / "clang", LLVM / "clang++")


@dataclass(frozen=True)
class Program:
    name: str
    sources: Sequence[Path]
    flags: Sequence[str]
    # The only argument of a training run, and of a timed one.
    train: Path
    test: Path

    def folder(self, compiler: Compiler) -> Path:
        return work_folder(f"{self.name}/{compiler.name}")

    def _copy(self, source: Path) -> Path:
        """Paths end up in the binary, which should not depend on where the repository is."""
        copy = work_folder(self.name) / source.name
        if not copy.exists() or copy.read_bytes() != source.read_bytes():
            copy.write_bytes(source.read_bytes())
        return copy

    def build(
        self, compiler: Compiler, variant: str, *flags: str, inputs: Sequence[Path] = ()
    ) -> Path:
        """Compiles at -O2, unless the same flags, sources and `inputs` were compiled last time."""
        binary = self.folder(compiler) / variant
        driver = compiler.cpp if self.sources[0].suffix == ".cpp" else compiler.c
        # GCC finds instrumented counts by the output's name, so all variants claim the same one.
        names = [] if compiler is CLANG_22 else ["-dumpdir", f"{binary.parent}/program-"]
        sources = [self._copy(source) for source in self.sources]
        command = [driver, "-O2", "-Wl,--build-id", *names, *flags, *sources, *self.flags]

        digest = hashlib.sha256(repr(command).encode())
        for path in (*self.sources, *inputs):
            digest.update(path.read_bytes())
        stamp = binary.with_name(f"{variant}.stamp")
        if not stamp.exists() or stamp.read_text() != digest.hexdigest():
            run(*command, "-o", binary)
            stamp.write_text(digest.hexdigest())
        return binary
