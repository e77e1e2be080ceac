"""Where benchmarks find programs and keep their files."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TEMPER = ROOT / "build/temper"
LLVM = Path("/usr/lib/llvm-22/bin")
GCC16 = Path(os.environ.get("TEMPER_GCC16", Path.home() / ".cache/temper/gcc16"))

Word = str | Path


def work_folder(name: str) -> Path:
    """A folder that lasts between runs, so that workloads are built once."""
    folder = Path(os.environ.get("TEMPER_BENCH_FOLDER", ROOT / "build/bench")) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def run(*command: Word, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> str:
    """Returns the command's standard output; stops the benchmark if it fails."""
    result = subprocess.run(
        command,
        cwd=cwd,
        env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if result.returncode != 0:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{result.stderr[-4000:]}")
    return result.stdout
