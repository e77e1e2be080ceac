"""Debian's PostgreSQL with pgbench's tables, in a temporary folder and on a Unix socket there."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.tools import Word, run

PROGRAMS = Path("/usr/lib/postgresql/15/bin")
NOBODY = 65534


@dataclass(frozen=True)
class Server:
    pid: int
    folder: Path

    def pgbench(self, *flags: str) -> list[Word]:
        return [PROGRAMS / "pgbench", "-h", self.folder, "-U", "bench", *flags, "postgres"]

    def query(self, sql: str) -> str:
        return run(PROGRAMS / "psql", "-h", self.folder, "-U", "bench", "-XAtc", sql, "postgres")


def as_owner() -> list[Word]:
    """The server refuses to run as root."""
    if os.geteuid() != 0:
        return []
    return ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]


def create_database(folder: Path) -> None:
    if as_owner():
        shutil.chown(folder, NOBODY, NOBODY)
    run(*as_owner(), PROGRAMS / "initdb", "--no-sync", "-U", "bench", folder / "data", cwd=folder)


@contextmanager
def running(program: Path = PROGRAMS / "postgres") -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        create_database(folder)
        flags: list[Word] = ["-D", folder / "data", "-k", folder, "-h", "", "-F"]
        command = [*as_owner(), program, *flags]
        with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as process:
            try:
                ready: list[Word] = [PROGRAMS / "pg_isready", "-q", "-h", folder]
                while subprocess.run(ready).returncode != 0 and process.poll() is None:
                    time.sleep(0.05)
                server = Server(process.pid, folder)
                run(*server.pgbench("--initialize", "--scale=2"))
                yield server
            finally:
                process.send_signal(signal.SIGINT)
