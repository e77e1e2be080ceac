"""Helpers for tests of `temper record`. Recordings are read by perf, not by temper."""

import re
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from harness import run, temper


@dataclass(frozen=True)
class Sample:
    pid: int
    tid: int
    branches: list  # of (from, to), oldest first


def record(data, *command, flags=("--mode", "lookahead", "-F", "2000"), **options):
    return temper("record", "-o", data, *flags, "--", *command, **options)


def samples(data):
    found = []
    text = run("perf", "script", "-f", "-i", data, "-F", "pid,tid,brstack").stdout
    for line in text.splitlines():
        ids, *entries = line.split()
        branches = [tuple(int(word, 16) for word in entry.split("/")[:2]) for entry in entries]
        found.append(Sample(*map(int, ids.split("/")), branches[::-1]))
    return found


def places(data):
    """Counts samples by (file name, symbol)."""
    text = run("perf", "script", "-f", "-i", data, "-F", "ip,sym,dso").stdout
    return Counter((Path(file).name, name) for name, file in re.findall(r"\w+ (.+) \((.*)\)", text))


def build_id(binary):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", binary).stdout)[1]


def status_of(pid, field):
    return re.search(rf"^{field}:\s+(\S+)", Path(f"/proc/{pid}/status").read_text(), re.M)[1]


def children_of(pid):
    listing = run("ps", "-o", "pid=,comm=", "--ppid", pid, status=None).stdout
    return {name: int(child) for child, name in map(str.split, listing.splitlines())}


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.002)
    return value
