import json
import shutil

import pytest

from harness import symbols, temper, temper_error
from perf_files import CACHE_MISSES, CYCLES, PerfFile
from profiles import BASE, EVEN, LOOP, ODD, ROUNDS_EDGES, build_work, edges, fdata, samples, show


def merge(output, *inputs):
    temper("merge", *inputs, "-o", output)
    return output


def diff(*arguments):
    return json.loads(temper("diff", *arguments, "--json").stdout)


def test_order_and_grouping_do_not_matter(work, varied, tmp_path):
    a = work.traced(3).write(tmp_path / "a")
    b = work.loaded(events=(CYCLES, CACHE_MISSES)).sample(work.at(ODD), period=9)
    b = b.sample(work.at(LOOP), event=1).write(tmp_path / "b")
    c = varied[1]
    at_once = merge(tmp_path / "abc", a, b, c).read_bytes()
    assert merge(tmp_path / "cba", c, b, a).read_bytes() == at_once
    nested = merge(tmp_path / "nested", merge(tmp_path / "b1", b), merge(tmp_path / "ca", c, a))
    assert nested.read_bytes() == at_once


def test_a_stored_profile_gives_what_its_recording_does(varied, tmp_path):
    binary, data = varied
    stored = merge(tmp_path / "stored", data)
    assert stored.stat().st_size < data.stat().st_size / 20
    assert fdata(binary, stored) == fdata(binary, data)
    reports = [
        temper("report", binary, "-p", path, "--function", "pick", "--json").stdout
        for path in (stored, data)
    ]
    assert reports[0] == reports[1] and "mispredicts" in reports[0]


def test_weights_and_folders(work, tmp_path):
    (tmp_path / "runs/deeper").mkdir(parents=True)
    one = work.traced().write(tmp_path / "runs/one")
    shutil.copy(one, tmp_path / "runs/deeper/two")
    (tmp_path / "runs/notes.txt").write_text("two runs\n")
    result = temper("merge", one, "--weight", f"3,{tmp_path / 'runs'}", "-o", tmp_path / "sum")
    assert "notes.txt: not a profile" in result.stderr
    assert edges(work.path, tmp_path / "sum") == {edge: 7 * n for edge, n in ROUNDS_EDGES.items()}
    assert show(tmp_path / "sum")["samples"] == 7


@pytest.mark.parametrize("weight", ["3", "0,a", "1.5,a", "-1,a"])
def test_bad_weights(tmp_path, weight):
    assert "whole number" in temper_error(
        "merge", f"--weight={weight}", "-o", tmp_path / "o", status=2
    )


def test_counts_never_wrap_around(work, tmp_path):
    data = work.traced().write(tmp_path / "data")
    assert "64 bits" in temper_error("merge", "--weight", f"{2**63},{data}", "-o", tmp_path / "out")


def test_events_stay_apart(work, tmp_path):
    a = work.loaded().sample(work.at(LOOP)).write(tmp_path / "a")
    b = work.loaded(events=(CACHE_MISSES,)).sample(work.at(ODD)).write(tmp_path / "b")
    both = merge(tmp_path / "both", a, b)
    assert samples(work.path, both, "--event", "cycles") == {LOOP: 1}
    assert samples(work.path, both, "--event", "cache-misses") == {ODD: 1}
    assert samples(work.path, merge(tmp_path / "one", both, "--event", "cache-misses")) == {ODD: 1}
    assert "unlike events" in temper("diff", a, b).stderr


def test_nothing_to_merge(work, tmp_path):
    assert "no counts" in temper_error(
        "merge", work.loaded().write(tmp_path / "a"), "-o", tmp_path / "o"
    )
    assert not (tmp_path / "o").exists()


def split_between_work_and_main(work, path, in_work, in_main):
    data = work.loaded().sample(work.at(EVEN), period=in_work)
    return data.sample(BASE + symbols(work.path)["main"].start, period=in_main).write(path)


def test_overlap_and_movers(work, tmp_path):
    a = split_between_work_and_main(work, tmp_path / "a", 90, 10)
    b = split_between_work_and_main(work, tmp_path / "b", 6, 4)
    result = diff(a, b)
    assert result["overlap"] == result["address_overlap"] == pytest.approx(0.7)
    moved = {mover["function"]: mover["b"] - mover["a"] for mover in result["movers"]}
    assert moved == pytest.approx({"work": -0.3, "main": 0.3})
    assert "overlap 0.7000" in temper("diff", a, b).stdout


def test_overlap_runs_from_zero_to_one(work, varied, tmp_path):
    assert diff(varied[1], varied[1]) == {"overlap": 1, "address_overlap": 1, "movers": []}
    assert diff(varied[1], work.traced().write(tmp_path / "data"))["overlap"] == 0


def test_stored_profiles_of_two_builds_compare_by_name_without_binaries(tmp_path):
    stored = []
    for level in ("-O0", "-O2"):
        work = build_work(tmp_path / "work", level)
        data = split_between_work_and_main(work, tmp_path / "data", 3, 1)
        stored.append(merge(tmp_path / f"stored{level}", data))
    work.path.unlink()
    assert diff(*stored) == {"overlap": 1, "movers": []}


def test_binaries_that_have_moved(work, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))  # perf may have cached a copy there
    a, b = (
        PerfFile().load(work.path, BASE, "/gone/work").sample(work.at(at)).write(tmp_path / f"{at}")
        for at in (LOOP, ODD)
    )
    assert diff(a, b)["overlap"] == 0
    assert diff(a, b, "--binary", work.path) == {"overlap": 1, "address_overlap": 0, "movers": []}
