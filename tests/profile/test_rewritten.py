"""A profile of temper's output serves the original."""

import json
import shutil
from collections import Counter

import pytest

from harness import LLVM, build, run, symbols, temper, temper_error
from perf_files import PerfFile
from profiles import SOURCES, fates, fdata
from rewriting import CONTROL_FLOW, sections
from stepping import step_through


def report(binary, profile, *options):
    return json.loads(temper("report", binary, "-p", profile, "--json", *options).stdout)


@pytest.mark.parametrize(
    "source, compiler, flag, how",
    [
        ("varied.cpp", "g++", "-O2", "optimize"),
        ("evolving.c", LLVM / "clang", "-fcf-protection=full", "optimize"),
        ("evolving.c", "gcc", "-Os", "stress"),
    ],
)
def test_every_branch_of_a_run_is_recovered(tmp_path, source, compiler, flag, how):
    flags = ["-no-pie", "-fno-pie", "-Wl,-z,now", flag]
    original = build(tmp_path / "app", SOURCES / source, *flags, compiler=compiler)
    truth = step_through(original, 700).profile
    output = tmp_path / "out"
    command = {
        "optimize": ["optimize", original, "-p", truth],
        "stress": ["optimize", original, "--stress", 1],
    }
    temper(*command[how], "-o", output)
    steps = step_through(output, 700)
    assert sum(n for each, n in steps.counts().items() if "temper" in each.section) > 1000
    assert fdata(original, steps.profile, "--binary", output) == fdata(original, truth)


@pytest.fixture(scope="module")
def deployed(varied, tmp_path_factory):
    """An optimised and stripped copy of `varied`, and a recording of that."""
    folder = tmp_path_factory.mktemp("deployed")
    temper("optimize", varied[0], "-p", varied[1], "-o", folder / "fast")
    options = ["--mode", "lookahead", "-F", "2000", "--trace-length", "512"]
    temper("record", *options, "-o", folder / "perf.data", "--", folder / "fast", 10_000_000)
    return folder / "fast", folder / "perf.data"


def test_a_recording_serves_both_binaries_and_is_all_accounted_for(varied, deployed):
    (original, _), (fast, data) = varied, deployed
    ours, theirs = report(original, data), report(fast, data)
    assert ours["samples"] == theirs["samples"] and ours["branches"] == theirs["branches"]
    calls = Counter()
    for row in map(str.split, fdata(original, data).splitlines()):
        if row[5] == "0":
            calls[row[1], row[4]] += int(row[7])
    assert calls["main", "pick"] / calls["main", "twice"] == pytest.approx(2, rel=0.15)
    assert calls["pick", "halve"] / calls["main", "pick"] == pytest.approx(1 / 7, rel=0.15)


def test_every_command_takes_it(varied, deployed, tmp_path):
    (original, old_data), data = varied, deployed[1]
    for command in (
        ["stats"],
        ["heatmap", "-o", tmp_path / "map"],
        ["report", "--function", "pick"],
    ):
        assert "as the original" in temper(*command, original, "-p", data).stderr
    temper("optimize", original, "-p", data, "-o", tmp_path / "again")
    assert run(tmp_path / "again", 5000).stdout == run(original, 5000).stdout
    compared = json.loads(temper("diff", old_data, data, "--json").stdout)
    assert compared["overlap"] > 0.8 and compared["address_overlap"] > 0.8


def test_a_stored_profile_needs_no_optimised_file_and_still_serves_one(varied, deployed, tmp_path):
    original, fast = varied[0], deployed[0]
    moved = shutil.copy(fast, tmp_path / "moved")
    options = ["--mode", "lookahead", "-F", "2000"]
    temper("record", *options, "-o", tmp_path / "data", "--", moved, 5_000_000)
    expected = fdata(original, tmp_path / "data"), fdata(fast, tmp_path / "data")
    temper("merge", tmp_path / "data", "-o", tmp_path / "stored")
    moved.unlink()

    assert (fdata(original, tmp_path / "stored"), fdata(fast, tmp_path / "stored")) == expected
    assert "--binary" in temper_error("report", original, "-p", tmp_path / "data")
    assert fdata(original, tmp_path / "data", "--binary", fast) == expected[0]

    temper("merge", tmp_path / "stored", tmp_path / "data", "-o", tmp_path / "mixed")
    mixed = report(original, tmp_path / "mixed")
    assert "left out" in " ".join(mixed["warnings"])
    assert fates(mixed["samples"])["other_binaries"] >= fates(mixed["samples"])["this_binary"]


def test_merging_does_not_depend_on_grouping(deployed, tmp_path):
    data = deployed[1]
    temper("merge", data, "-o", tmp_path / "one")
    temper("merge", tmp_path / "one", data, "-o", tmp_path / "stepwise")
    temper("merge", data, data, "-o", tmp_path / "whole")
    assert (tmp_path / "stepwise").read_bytes() == (tmp_path / "whole").read_bytes()


def test_samples_in_added_code_are_accounted_for(tmp_path):
    original = build(tmp_path / "app", SOURCES / "work.s", SOURCES / "work_main.c")
    temper("instrument", original, "-o", tmp_path / "counting")
    added = sections(tmp_path / "counting")
    listing = run("readelf", "-lW", tmp_path / "counting").stdout
    _, offset, address, *_ = [row for row in map(str.split, listing.splitlines()) if "E" in row][-1]
    data = PerfFile().map(tmp_path / "counting", int(address, 16), 1 << 20, int(offset, 16))
    copy = max(
        int(line.split()[0], 16)
        for line in run("nm", tmp_path / "counting").stdout.splitlines()
        if line.endswith(" work")
    )
    data.sample(copy).sample(copy).sample(added[".runtime.temper"].start)
    found = report(original, data.write(tmp_path / "data"))
    assert fates(found["samples"]) == {"this_binary": 2, "unmatched": 1}
    assert [each["name"] for each in found["functions"] if each["count"]] == ["work"]
    assert copy not in symbols(original)["work"]


@pytest.mark.slow
def test_with_no_build_id_the_code_tells_the_original(tmp_path):
    original = CONTROL_FLOW.build(tmp_path / "app", "-Wl,--build-id=none")
    other = CONTROL_FLOW.build(tmp_path / "other", "-Wl,--build-id=none -O1")
    fast, _ = CONTROL_FLOW.optimize(original)
    temper("record", "-F", "2000", "-o", tmp_path / "data", "--", fast, "30000", "3")
    assert "as the original" in temper("stats", original, "-p", tmp_path / "data").stderr
    assert "not a profile of it" in temper_error("stats", other, "-p", tmp_path / "data")
