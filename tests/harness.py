"""Helpers for tests that use temper as a user does: compile a program, run temper, compare."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("TEMPER_BUILD", ROOT / "build"))
TEMPER = BUILD / "temper"
LLVM = Path("/usr/lib/llvm-22/bin")
GCC16 = Path(os.environ.get("TEMPER_GCC16", Path.home() / ".cache/temper/gcc16"))


def run(*command, status=0, env=None, **options):
    """Runs a command and checks its exit status, unless `status` is None. `env` adds variables."""
    options.setdefault("text", True)
    if options["text"]:
        options.setdefault("errors", "replace")
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    words = [str(word) for word in command]
    environment = os.environ | {name: str(value) for name, value in (env or {}).items()}
    result = subprocess.run(words, capture_output=True, env=environment, **options)
    assert status is None or result.returncode == status, (
        f"{' '.join(words)} exited with {result.returncode}, not {status}\n"
        f"{result.stdout[-2000:]}\n{result.stderr[-4000:]}"
    )
    return result


def temper(*arguments, **options):
    return run(TEMPER, *arguments, **options)


def temper_error(*arguments, status=1, **options):
    """Checks that temper fails with exactly one error line, and returns that line."""
    lines = temper(*arguments, status=status, **options).stderr.splitlines()
    errors = [line for line in lines if line.startswith("temper: error: ")]
    assert len(errors) == 1, lines
    return errors[0]


def build(output, *arguments, compiler="gcc"):
    """Compiles and links `arguments` (sources and flags) at -O2, unless a flag says otherwise."""
    run(compiler, "-O2", "-Wl,--build-id", *arguments, "-o", output)
    return Path(output)


def symbols(binary):
    """Maps each defined symbol to its addresses, as nm reports them."""
    rows = (line.split() for line in run("nm", "-S", "--defined-only", binary).stdout.splitlines())
    return {
        row[-1]: range(int(row[0], 16), int(row[0], 16) + (int(row[1], 16) if row[3:] else 0))
        for row in rows
    }
