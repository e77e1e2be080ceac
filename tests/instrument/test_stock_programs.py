"""Debian's programs can be instrumented, behave as before, and are optimised from the counts."""

from pathlib import Path

import pytest
from harness import run, temper
from rewriting import PROGRAMS

pytestmark = pytest.mark.slow


def check(tmp_path, original, output_with):
    """`output_with` runs the work with a given copy of the binary."""
    counting, fast = (tmp_path / folder / original.name for folder in ("counting", "fast"))
    counting.parent.mkdir()
    fast.parent.mkdir()
    expected = output_with(original)
    temper("instrument", original, "-o", counting)
    assert output_with(counting) == expected
    assert (
        "Optimised" in temper("optimize", original, "-p", f"{counting}.counts", "-o", fast).stdout
    )
    assert output_with(fast) == expected


def test_cc1plus(tmp_path):
    source = tmp_path / "input.ii"
    run("g++", "-E", PROGRAMS / "exceptions.cpp", "-o", source)
    original = Path(run("g++", "-print-prog-name=cc1plus").stdout.strip())
    options = ["-quiet", "-fpreprocessed", "-O2", "-frandom-seed=1", source, "-o", "-"]
    check(tmp_path, original, lambda binary: run(binary, *options).stdout)


def test_python(tmp_path):
    script = """
import json, re, threading
results = {}
def work(n): results[n] = len(re.findall(r"\\d\\d", json.dumps(list(range(n * 999)))))
threads = [threading.Thread(target=work, args=(n,)) for n in range(4)]
for thread in threads: thread.start()
for thread in threads: thread.join()
print(sorted(results.items()))
"""
    check(tmp_path, Path("/usr/bin/python3.11"), lambda binary: run(binary, "-c", script).stdout)


def test_libsqlite3(tmp_path):
    query = """create table t as select value v, value % 7 g from generate_series(1, 9999);
               create index i on t(g); select g, sum(v), max(hex(v)) from t group by g"""

    def output_with(library):
        return run(
            "/usr/bin/sqlite3", ":memory:", query, env={"LD_LIBRARY_PATH": library.parent}
        ).stdout

    check(tmp_path, Path("/usr/lib/x86_64-linux-gnu/libsqlite3.so.0"), output_with)
