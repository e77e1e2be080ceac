"""Each export is opened by the viewer that it is for."""

import gzip
import json
import re
from collections import Counter
from pathlib import Path

import pytest
from harness import build, run, temper, temper_error

MIXED = Path(__file__).with_name("mixed.c")


def export(binary, profile, format, folder):
    output = folder / f"profile.{format}"
    temper("export", binary, "-p", profile, "--format", format, "-o", output)
    return output


def pprof_top(path, *options):
    """Maps each name to its own and its cumulative cost."""
    text = run("go", "tool", "pprof", "-top", "-nodefraction=0", *options, path).stdout
    rows = re.findall(r"^ *(\d+) +\S+% +\S+% +(\d+) +\S+% +(.*)$", text, re.M)
    return {name: (int(own), int(cumulative)) for own, cumulative, name in rows}


def annotate(path, *options):
    """Maps each function to its cost."""
    result = run("callgrind_annotate", "--threshold=100", "--auto=no", *options, path)
    assert result.stderr == ""
    costs = Counter()
    for cost, name in re.findall(r"^ *([\d,]+) \(.*%\)  \S*?:(\S+)", result.stdout, re.M):
        costs[name] += int(cost.replace(",", ""))
    return costs


def instructions_by_function(steps):
    counts = Counter()
    for instruction, count in steps.counts().items():
        counts[instruction.function] += count
    return counts


def line_counts(tracefile):
    return {int(a): int(b) for a, b in re.findall(r"^DA:(\d+),(\d+)", tracefile.read_text(), re.M)}


def test_pprof_shows_executed_instructions_and_inlining(mixed, tmp_path, line_of):
    output = export(mixed.binary, mixed.profile, "pprof", tmp_path)
    costs = pprof_top(output, "-noinlines")
    assert {name: own for name, (own, _) in costs.items()} == instructions_by_function(mixed)
    lines = pprof_top(output, "-lines")
    assert lines[f"bump {MIXED}:{line_of('inlined')} (inline)"][0] >= 2000


def test_pprof_carries_call_stacks(tmp_path):
    binary, recording = build(tmp_path / "mixed", MIXED, "-g", "-O0"), tmp_path / "perf.data"
    run("perf", "record", "-q", "-N", "-e", "cpu-clock:u", "-g", "-o", recording, binary, 40000)
    output = export(binary, recording, "pprof", tmp_path)
    costs = pprof_top(output, "-noinlines", "-sample_index=samples")
    assert costs["main"][1] > costs["spin"][0] * 0.9 > 10 * costs["main"][0]
    assert "Type: cpu-clock" in run("go", "tool", "pprof", "-top", output).stdout


def test_callgrind_annotate_shows_own_and_inclusive_costs(mixed, tmp_path):
    output = export(mixed.binary, mixed.profile, "callgrind", tmp_path)
    expected = instructions_by_function(mixed)
    assert annotate(output) == expected
    callees = "main choose quarter twice thrice tail_calls jumps_away spin rand@plt".split()
    assert annotate(output, "--inclusive=yes")["main"] == sum(expected[name] for name in callees)
    assert re.search(r"=> \S+:spin \(100x\)", run("callgrind_annotate", output).stdout)


def test_plain_samples_of_a_stripped_binary_are_passed_on_as_they_are(mixed, tmp_path):
    start = min(each.address for each in mixed.counts() if each.function == "spin")
    run("strip", mixed.binary, "-o", tmp_path / "stripped")
    (tmp_path / "samples").write_text(f"E cycles\nS {start:x} 70\n")
    arguments = tmp_path / "stripped", tmp_path / "samples"
    assert annotate(export(*arguments, "callgrind", tmp_path)) == {f"sub_{start:x}": 70}
    assert pprof_top(export(*arguments, "pprof", tmp_path)) == {f"sub_{start:x}": (70, 70)}
    options = ["-p", arguments[1], "--format", "lcov", "-o", tmp_path / "lcov"]
    assert "-g" in temper_error("export", arguments[0], *options)


def test_genhtml_opens_traces_with_no_line_marked_as_missed(mixed, tmp_path, line_of):
    output = export(mixed.binary, mixed.profile, "lcov", tmp_path)
    counts = line_counts(output)
    assert (counts[line_of("a quarter")], counts[line_of("inlined")]) == (50, 2000)
    assert line_of("never") not in counts and 0 not in counts.values()
    result = run("genhtml", output, "-o", tmp_path / "html")
    assert result.stderr == "" and f"({len(counts)} of {len(counts)} lines)" in result.stdout


def test_exact_counts_agree_with_gcov_on_which_lines_ran(tmp_path, line_of):
    run(build(tmp_path / "covered", MIXED, "-O0", "--coverage"))
    run("gcov", "--json-format", *tmp_path.glob("*.gcda"), cwd=tmp_path)
    [listing] = tmp_path.glob("*.gcov.json.gz")
    [file] = json.loads(gzip.decompress(listing.read_bytes()))["files"]
    theirs = {line["line_number"]: line["count"] > 0 for line in file["lines"]}

    binary = build(tmp_path / "mixed", MIXED, "-O0", "-g")
    temper("instrument", binary, "-o", tmp_path / "counting")
    run(tmp_path / "counting")
    output = export(binary, tmp_path / "counting.counts", "lcov", tmp_path)
    ours = line_counts(output)
    assert {line: ours[line] > 0 for line in theirs} == theirs
    assert (ours[line_of("never")], ours[line_of("a quarter")]) == (0, 50)
    assert "FNDA:0,never_called\n" in output.read_text()
    run("genhtml", output, "-o", tmp_path / "html")


@pytest.mark.slow
def test_lines_skipped_by_a_throw_or_an_exit_did_not_run(tmp_path):
    source = MIXED.with_name("leaves_early.cpp")
    binary = build(tmp_path / "program", source, "-O0", "-g", compiler="g++")
    temper("instrument", binary, "-o", tmp_path / "counting")
    run(tmp_path / "counting")
    counts = line_counts(export(binary, tmp_path / "counting.counts", "lcov", tmp_path))
    marks = dict(enumerate((line.partition("  // ")[2] for line in source.open()), 1))
    expected = {line: int(mark) for line, mark in marks.items() if mark}
    assert {line: counts[line] for line in expected} == expected and len(expected) == 6


@pytest.mark.parametrize("format", ["callgrind", "lcov"])
def test_odd_names_cannot_break_a_line(named, tmp_path, format):
    output = export(named.binary, named.profile, format, tmp_path)
    assert b"\x1b" not in output.read_bytes() and b"\\x1b" in output.read_bytes()
