"""Real programs to optimise. Each is trained on one input, and checked and timed on another."""

import random
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.timing import Job
from bench.tools import TEMPER, Word, run, work_folder
from bench.workloads import compilers, postgres, sqlite
from bench.workloads.compiled import GCC_12
from bench.workloads.compilers import Input

LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")


@dataclass(frozen=True)
class Workload:
    name: str
    binaries: list[Path]
    # One process that uses the binaries in a folder, and prints its result.
    job: Callable[[Path, Input], Job]

    def folder(self, variant: str) -> Path:
        return work_folder(f"optimize/{self.name}/{variant}")

    def copy(self, variant: str) -> Path:
        for binary in self.binaries:
            shutil.copy(binary, self.folder(variant))
        return self.folder(variant)

    def profile(self) -> Path:
        """From one training run, which is made once."""
        profile = self.folder("original") / "training.temper"
        if not profile.exists():
            job, recording = self.job(self.copy("original"), "train"), profile.with_suffix(".data")
            record: list[Word] = [TEMPER, "record", "--training", "-o", recording]
            run(*record, "--", *job.command, env=job.env)
            run(TEMPER, "merge", recording, "-o", profile)
            recording.unlink()
        return profile

    def optimize(self, variant: str, *options: str) -> Path:
        for binary in self.binaries:
            output = self.folder(variant) / binary.name
            run(TEMPER, "optimize", binary, "-p", self.profile(), "-o", output, *options)
        return self.folder(variant)


def cc1() -> Workload:
    binary = compilers.cc1("stripped")
    return Workload(
        "cc1",
        [binary],
        lambda folder, which: Job(compilers.cc1_command(folder / binary.name, which, "-")),
    )


def clang() -> Workload:
    def job(folder: Path, which: Input) -> Job:
        return Job(compilers.clang_command(which, "-"), {"LD_LIBRARY_PATH": str(folder)})

    return Workload("clang", compilers.CLANG_LIBRARIES, job)


def cc1plus() -> Workload:
    return Workload(
        "cc1plus",
        [compilers.cc1plus()],
        lambda folder, which: Job(compilers.cc1plus_command(folder / "cc1plus", which, "-")),
    )


def sqlite_driver() -> Workload:
    binary = sqlite.program().build(GCC_12, "plain")
    return Workload(
        "sqlite", [binary], lambda folder, which: Job([folder / binary.name, sqlite.script(which)])
    )


def python() -> Workload:
    scripts = {
        "train": "import glob, tokenize\n"
        "for path in sorted(glob.glob('/usr/lib/python3.11/[a-p]*.py')):\n"
        "    print(len(list(tokenize.tokenize(open(path, 'rb').readline))))",
        "test": "import ast, difflib\n"
        "for name in 'argparse', 'inspect', 'tarfile', 'typing':\n"
        "    text = open(f'/usr/lib/python3.11/{name}.py').read()\n"
        "    again = ast.unparse(ast.parse(text))\n"
        "    print(len(list(difflib.ndiff(text.splitlines(), again.splitlines()))))",
    }

    def job(folder: Path, which: Input) -> Job:
        settings = {"PYTHONHOME": "/usr", "PYTHONHASHSEED": "1"}
        return Job([folder / "python3.11", "-S", "-c", scripts[which]], settings)

    return Workload("python", [Path("/usr/bin/python3.11")], job)


def _statements(which: Input) -> Iterator[str]:
    rng = random.Random(which)
    rows = 20_000 if which == "train" else 50_000
    yield "CREATE TEMP TABLE account(id int PRIMARY KEY, branch int, balance int, note text)"
    yield "CREATE TEMP TABLE history(account int, delta int)"
    yield f"INSERT INTO account SELECT n, n % 50, 0, md5(n::text) FROM generate_series(1, {rows}) n"
    yield "ANALYZE account"
    for _ in range(25_000):
        key, delta = rng.randrange(rows), rng.randrange(-999, 999)
        choices = [
            f"SELECT balance FROM account WHERE id = {key}",
            f"UPDATE account SET balance = balance + {delta} WHERE id = {key}",
            f"INSERT INTO history VALUES ({key}, {delta})",
            f"SELECT sum(balance), max(note) FROM account WHERE id BETWEEN {key} AND {key + 9}",
            f"SELECT b.note FROM account a JOIN account b ON b.id = a.branch WHERE a.id = {key}",
        ]
        yield rng.choices(choices, [3, 6, 6, 1, 1] if which == "train" else [8, 2, 1, 3, 3])[0]


def postgresql() -> Workload:
    """In single-user mode, with a database for each variant."""

    def job(folder: Path, which: Input) -> Job:
        script, home = work_folder("postgres") / f"{which}.sql", folder / "home"
        if not script.exists():
            script.write_text("".join(f"{statement};\n" for statement in _statements(which)))
        if not home.exists():
            home.mkdir()
            postgres.create_database(home)
        server: list[Word] = [folder / "postgres", "--single", "-F", "-D", home / "data"]
        command = [*postgres.as_owner(), *server, "-c", "log_checkpoints=off", "postgres"]
        return Job(["sh", "-c", 'cd / && exec "$@" < "$0"', script, *command])

    return Workload("postgres", [postgres.PROGRAMS / "postgres"], job)


def rustc() -> Workload:
    """The part of the compiler that is written in Rust, checking a library."""

    def job(folder: Path, which: Input) -> Job:
        crate = {"train": "serde", "test": "regex-syntax"}[which]
        [source] = Path("/usr/share/cargo/registry").glob(f"{crate}-[0-9]*/src/lib.rs")
        edition = {"train": "2015", "test": "2018"}[which]
        flags = ["--crate-type=lib", f"--edition={edition}", "--cap-lints=allow", "--sysroot=/usr"]
        output = ["--cfg", 'feature="std"', "--emit=mir=/dev/stdout", f"--out-dir={folder}"]
        return Job(["/usr/bin/rustc", *flags, *output, source], {"LD_LIBRARY_PATH": str(folder)})

    return Workload("rustc", sorted(LIBRARIES.glob("librustc_driver-*.so")), job)


def gdb() -> Workload:
    def job(folder: Path, which: Input) -> Job:
        library = LIBRARIES / {"train": "libm.so.6", "test": "libc.so.6"}[which]
        options = ["-nx", "-batch", "-readnow", "-data-directory", "/usr/share/gdb"]
        commands = ["-iex=set debug-file-directory /usr/lib/debug", "-ex=info functions"]
        return Job([folder / "gdb", *options, *commands, library], {"PYTHONHOME": "/usr"})

    return Workload("gdb", [Path("/usr/bin/gdb")], job)


def perl() -> Workload:
    def job(folder: Path, which: Input) -> Job:
        kind, pattern = {"train": ("Text", "Test*/*.pm"), "test": ("Man", "Math/*.pm")}[which]
        pages = sorted(Path("/usr/share/perl/5.36").glob(pattern))
        script = f"Pod::{kind}->new(errors => 'none')->parse_file($_) for @ARGV"
        return Job(
            [folder / "perl", f"-MPod::{kind}", "-e", script, *pages], {"PERL_HASH_SEED": "1"}
        )

    return Workload("perl", [Path("/usr/bin/perl")], job)


COMPILERS = [cc1, clang, cc1plus]
OTHERS = [sqlite_driver, python, postgresql, rustc, gdb, perl]
