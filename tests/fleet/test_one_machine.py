import pytest

from fleets import write_fleet
from harness import TEMPER, run, temper, temper_error
from profiles import show

DAMAGE = {
    "emptied": lambda data: b"",
    "start zeroed": lambda data: bytes(64) + data[64:],
    "cut in half": lambda data: data[: len(data) // 2],
    "build ids cut off": lambda data: data[:-20],
    "end zeroed": lambda data: data[:-400] + bytes(400),
}


def merged(*arguments):
    return temper("merge", *arguments, "-o", "-", text=False).stdout


def test_threads_and_grouping_do_not_change_the_sum(work, tmp_path):
    paths, samples = write_fleet(tmp_path / "runs", work, 300)
    parts = [tmp_path / f"part-{start}" for start in range(3)]
    for index, part in enumerate(parts):
        temper("merge", "--partial", *paths[100 * index : 100 * index + 100], "-o", part)
    assert merged(*paths, "-j1") == merged(tmp_path / "runs", "-j5") == merged(*parts)
    assert sum(show(part)["samples"] for part in parts) == samples


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_corrupt_recording_fails_the_merge_unless_skipped(work, tmp_path, damage):
    paths, _ = write_fleet(tmp_path / "runs", work, 170)
    for bad in paths[160:162]:
        bad.write_bytes(DAMAGE[damage](bad.read_bytes()))
    error = temper_error("merge", tmp_path / "runs", "-j4", "-o", tmp_path / "sum")
    assert str(paths[160]) in error and "--skip-bad" in error
    assert not (tmp_path / "sum").exists()

    said = temper("merge", tmp_path / "runs", "--skip-bad", "-o", tmp_path / "sum").stderr
    assert f"skipped {paths[160]}: " in said and f"skipped {paths[161]}: " in said
    assert "Skipped 2 of 170 profiles" in said
    assert (tmp_path / "sum").read_bytes() == merged(*paths[:160], *paths[162:])


def test_skipping_hides_no_other_failure(work, tmp_path):
    good, bad = work.traced().write(tmp_path / "good"), tmp_path / "bad"
    bad.write_text("rubbish")
    skipping = ["merge", "--skip-bad", "-o", tmp_path / "sum"]
    assert "no counts" in temper_error(*skipping, bad)
    assert "absent" in temper_error(*skipping, "--partial", good, "--binary", tmp_path / "absent")
    assert "64 bits" in temper_error(*skipping, good, "--weight", f"{2**63},{good}")


@pytest.mark.slow
def test_memory_does_not_follow_the_number_of_recordings(work, tmp_path):
    paths, _ = write_fleet(tmp_path / "runs", work, 2000)

    def peak(files):
        command = [TEMPER, "merge", "-j2", *files, "-o", tmp_path / "sum"]
        return int(run("/usr/bin/time", "-f", "%M", *command).stderr.split()[-1])

    assert peak(paths) < peak(paths[:200]) + 3000
