"""With --stale, the profile of one build serves another."""

import json
import re
import shutil
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import LLVM, build, run, symbols, temper, temper_error
from perf_files import build_id_of
from profiles import SOURCES, fates, fdata
from stepping import step_through

ROUNDS = 1400


def release(output, *flags):
    output.parent.mkdir(exist_ok=True)
    return build(output, SOURCES / "evolving.c", "-no-pie", "-Wl,-z,now", *flags)


def stored(binary):
    """The exact counts of a run, in a file that needs no binary."""
    text, output = step_through(binary, ROUNDS).profile, binary.with_suffix(".temper")
    temper("merge", text, "--binary", binary, "-o", output)
    return output


@dataclass(frozen=True)
class Releases:
    old: Path
    new: Path
    old_profile: Path
    new_profile: Path


@pytest.fixture(scope="module")
def releases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("releases")
    old, new = release(folder / "1/app"), release(folder / "2/app", "-DNEXT")
    profiles = stored(old), stored(new)
    return Releases(old.rename(folder / "kept"), new, *profiles)


def edges(binary, profile, *options):
    rows = map(str.split, fdata(binary, profile, "--inferred", *options).splitlines())
    return Counter({(*row[1:3], *row[4:6]): int(row[7]) for row in rows})


def overlap(a, b):
    return sum((a & b).values()) / max(sum(a.values()), sum(b.values()))


def report(binary, profile, *options, **run_options):
    result = temper("report", binary, "-p", profile, "--json", *options, **run_options)
    return json.loads(result.stdout), result.stderr


def test_the_error_suggests_it(releases):
    assert "--stale" in temper_error("report", releases.new, "-p", releases.old_profile)


def test_changed_renamed_and_new_functions_get_their_counts(releases):
    truth = edges(releases.new, releases.new_profile)
    found = edges(releases.new, releases.old_profile, "--stale")
    assert overlap(found, truth) > 0.97
    calls = {(a, b): count for (a, _, b, offset), count in found.items() if offset == "0"}
    assert calls["step", "digest"] == calls["step", "clamp"] == ROUNDS // 7
    assert calls["step", "add"] == 3 * calls["step", "rotate"]
    assert ("step", "complain") not in calls


def test_it_says_how_much_matched_and_accounts_for_the_rest(releases):
    found, messages = report(releases.new, releases.old_profile, "--stale")
    share = float(re.search(r"matched ([\d.]+)% of the stale profile", messages)[1])
    assert 90 < share <= 100
    recorded = json.loads(temper("show", releases.old_profile, "--json").stdout)["branch_entries"]
    assert sum(fates(found["branches"]).values()) == recorded
    assert fates(found["branches"])["this_binary"] > 0.85 * recorded


@pytest.mark.parametrize("strip", [False, True], ids=["named", "stripped"])
def test_a_relink_loses_nothing(tmp_path, strip):
    old = release(tmp_path / "1/app", "-ffunction-sections", "-fuse-ld=lld", f"-B{LLVM}")
    shuffle = ["-fuse-ld=lld", f"-B{LLVM}", "-Wl,--shuffle-sections=.text*=1"]
    new = release(tmp_path / "2/app", "-ffunction-sections", *shuffle)
    assert symbols(old)["step"] != symbols(new)["step"]
    steps = step_through(old, ROUNDS).profile, step_through(new, ROUNDS).profile
    if strip:
        run("strip", old, new)
    assert edges(new, steps[0], "--binary", old, "--stale") == edges(new, steps[1])


def test_stripped_builds_match_by_content(releases, tmp_path):
    old, new = (shutil.copy(each, tmp_path / each.name) for each in (releases.old, releases.new))
    steps = step_through(old, ROUNDS).profile
    run("strip", old, new)
    found = edges(new, steps, "--binary", old, "--stale")
    assert overlap(found, edges(new, releases.new_profile)) > 0.9


@pytest.mark.parametrize("mode", ["lookahead", "timer"])
def test_a_recording_needs_the_old_binary(releases, tmp_path, mode):
    path = shutil.copy(releases.old, tmp_path / "app")
    temper("record", "--mode", mode, "-F", "5000", "-o", tmp_path / "data", "--", path, 20_000_000)
    expected, _ = report(releases.new, tmp_path / "data", "--stale")
    assert {"step", "digest", "main"} <= {each["name"] for each in expected["functions"]}

    shutil.copy(releases.new, path)
    assert "--binary" in temper_error("report", releases.new, "-p", tmp_path / "data", "--stale")
    assert (
        report(releases.new, tmp_path / "data", "--stale", "--binary", releases.old)[0] == expected
    )
    identity = build_id_of(releases.old)
    cached = tmp_path / ".debug/.build-id" / identity[:2] / identity[2:]
    cached.mkdir(parents=True)
    shutil.copy(releases.old, cached / "elf")
    assert report(releases.new, tmp_path / "data", "--stale", env={"HOME": tmp_path})[0] == expected


def test_yesterdays_optimised_binary_trains_todays_build(releases, tmp_path):
    fast = tmp_path / "app.fast"
    temper("optimize", releases.old, "-p", releases.old_profile, "-o", fast)
    profile = stored(fast)
    fast.unlink()
    found = edges(releases.new, profile, "--stale")
    assert found == edges(releases.new, releases.old_profile, "--stale")
    temper("optimize", releases.new, "-p", profile, "--stale", "-o", fast)
    assert run(fast, 5000).stdout == run(releases.new, 5000).stdout
    temper("heatmap", releases.new, "-p", profile, "--stale", "-o", tmp_path / "map")


def test_exact_counts_and_builds_with_no_id(tmp_path):
    old = release(tmp_path / "1/app", "-Wl,--build-id=none")
    new = release(tmp_path / "2/app", "-Wl,--build-id=none", "-DNEXT")
    for binary in (old, new):
        temper("instrument", binary, "-o", f"{binary}.counting")
        run(f"{binary}.counting", ROUNDS)
    assert "--stale" in temper_error("report", new, "-p", f"{old}.counting.counts")
    found = edges(new, f"{old}.counting.counts", "--stale")
    assert overlap(found, edges(new, f"{new}.counting.counts")) > 0.95


def test_fresh_and_stale_profiles_are_summed(releases):
    both = edges(releases.new, releases.old_profile, "-p", releases.new_profile, "--stale")
    fresh = edges(releases.new, releases.new_profile)
    assert overlap(both, fresh + fresh) > 0.97


def test_an_unrelated_program_is_still_refused(releases, varied, tmp_path):
    namesake = shutil.copy(varied[0], tmp_path / "app")
    for other in (namesake, varied[0], "/usr/bin/gzip"):
        message = temper_error("report", other, "-p", releases.old_profile, "--stale")
        assert "another program" in message
