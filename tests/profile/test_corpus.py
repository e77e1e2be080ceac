"""Recordings by other people's perf and simpleperf, in the folder that TEMPER_CORPUS names."""

import csv
import os
from pathlib import Path

import pytest

from harness import run, temper
from profiles import show

CORPUS = Path(os.environ.get("TEMPER_CORPUS", "/nonexistent"))
LIST = CORPUS / "expected.tsv"
ROWS = list(csv.DictReader(LIST.read_text().splitlines(), delimiter="\t")) if LIST.exists() else []

pytestmark = pytest.mark.skipif("TEMPER_CORPUS" not in os.environ, reason="TEMPER_CORPUS is unset")


def test_the_corpus_is_there():
    assert ROWS


@pytest.mark.parametrize("row", ROWS, ids=[row["file"] for row in ROWS])
def test_totals_match_from_a_file_a_pipe_and_a_stored_copy(row, tmp_path):
    path = CORPUS / row["file"]
    shown = show(path)
    for total in ("samples", "branch_entries"):
        assert shown[total] == int(row[total]) == sum(shown["accounting"][total].values())
    assert "unmapped" not in shown["accounting"]["samples"]
    assert show("-", input=path.read_bytes(), text=False) == shown
    temper("merge", path, "-o", tmp_path / "stored.temper")
    assert show(tmp_path / "stored.temper") == shown


@pytest.mark.parametrize("name", ["armv7-32bit", "pipe-3.4", "intel-lbr16-raw-callgraph-3.4"])
def test_samples_lie_in_the_binaries_where_perf_finds_them(name):
    path = CORPUS / f"{name}.data"
    lines = run("perf", "script", "-f", "-G", "-F", "ip,dso", "-i", path).stdout.splitlines()
    files = [row for row in show(path)["binaries"] if row["kind"] == "file" and row["samples"]]
    assert files
    for row in files:
        assert row["samples"] == sum(line.endswith(f"({row['path']})") for line in lines)
