"""Helpers for tests of an installed temper."""

import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

from harness import ROOT, run

NOBODY = 65534
PROGRAM = ROOT / "bench/workloads/branchy.c"


@contextmanager
def ordinary_home():
    """A folder outside the checkout, and a run() that works there as a user other than root."""
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        prefix = ["env", "-i", f"HOME={home}", "PATH=/usr/bin:/bin"]
        if os.geteuid() == 0:
            shutil.chown(home, NOBODY, NOBODY)
            prefix += ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        yield home, lambda *command, **options: run(*prefix, *command, cwd=home, **options)


def is_optimized(binary):
    return ".temper" in run("readelf", "-SW", binary).stdout


def check_main_job(prefix, home, as_user):
    """Optimises a stock program with the temper under `prefix`."""
    command = ["-9", "-c", "/usr/bin/bash"]
    program = prefix / "bin/temper"
    job = [program, "optimize", "/usr/bin/gzip", "-o", "gzip", "--", "gzip", *command]
    as_user(*job)
    assert is_optimized(home / "gzip") and (home / "gzip").stat().st_uid != 0
    fast, plain = (as_user(each, *command, text=False).stdout for each in ("./gzip", "gzip"))
    assert fast == plain
    assert "--gcov" in as_user(prefix / "libexec/temper/create_gcov", "--help").stdout
    assert "--skip-bad" in as_user("man", "-M", prefix / "share/man", "temper").stdout
