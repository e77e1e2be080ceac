"""Every thread and process of a command is recorded, with whatever the machine allows."""

import re
import shutil
from pathlib import Path

import pytest

from harness import TEMPER, build, run, temper, temper_error
from recordings import places, record, samples

HERE = Path(__file__).parent
FAMILY = {("scenes", name) for name in ("work", "work_in_thread", "work_in_child")}


@pytest.mark.parametrize("mode", ["lookahead", "timer"])
def test_threads_forks_and_execs_as_an_ordinary_user(ordinary_temper, scenes, data, mode):
    words = ["record", "-o", "-", "--mode", mode, "-F", "1000", "--", scenes, "family"]
    data.write_bytes(run(*ordinary_temper, *words, text=False).stdout)
    seen = places(data)
    assert FAMILY <= set(seen)
    assert seen["scenes", "work_in_thread"] > 1.5 * seen["scenes", "work_in_child"] > 15


@pytest.mark.parametrize("flag", ["-static", "-static-pie"])
def test_static_program(tmp_path, data, flag):
    record(data, build(tmp_path / "scenes", HERE / "scenes.c", flag), "spin", 30)
    assert places(data)["scenes", "work"] > 20


def test_default_rate(scenes, data):
    record(data, scenes, "spin", 400, flags=["--mode", "lookahead"])
    assert 8 <= len(samples(data)) <= 100


def test_training_sees_a_run_of_two_milliseconds(scenes, data):
    record(data, scenes, "spin", 2, flags=["--mode", "lookahead", "--training"])
    assert sum(len(sample.branches) for sample in samples(data)) > 50_000


def test_processes_shorter_than_the_period_get_their_share(scenes, data):
    script = f"for i in $(seq 60); do {scenes} spin 3; done"
    record(data, "sh", "-c", script, flags=["--mode", "lookahead", "-F", "100"])
    assert places(data)["scenes", "work"] >= 4


def denied(programs, calls, data, *command, **options):
    words = [word for call in calls for word in (programs / "deny", call)]
    options["env"] = {
        "ASAN_OPTIONS": "detect_leaks=0"
    }  # a sanitized temper's own check needs ptrace
    return run(*words, TEMPER, "record", "-o", data, "-F", "1000", "--", *command, **options)


def test_without_perf_events_traces_come_by_the_wall_clock(programs, scenes, data):
    result = denied(programs, ["perf_event_open"], data, scenes, "family")
    assert "in lookahead mode" in result.stderr and "seccomp" in result.stderr
    assert FAMILY <= set(places(data))


@pytest.mark.parametrize("scene", ["busy_waits", "child_exits_during_write", "job_control"])
def test_the_wall_clock_disturbs_nothing(programs, scenes, data, scene):
    denied(programs, ["perf_event_open"], data, scenes, scene)


def test_without_ptrace_the_kernel_samples(programs, scenes, data):
    result = denied(programs, ["ptrace"], data, scenes, "family")
    assert "in hardware mode" in result.stderr or "ptrace is denied" in result.stderr
    assert FAMILY <= set(places(data))


def test_without_either_nothing_runs(programs, tmp_path, data):
    result = denied(
        programs, ["ptrace", "perf_event_open"], data, "touch", tmp_path / "x", status=1
    )
    assert "ptrace_scope" in result.stderr and "perf_event_open" in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_hardware_mode_records_branches_or_says_that_it_cannot(scenes, data):
    has_recorder = (
        run("perf", "record", "-b", "-o", "/dev/null", "true", status=None).returncode == 0
    )
    if has_recorder:
        record(data, scenes, "spin", 100, flags=["--mode", "hardware"])
        assert any(sample.branches for sample in samples(data))
    else:
        error = temper_error("record", "-o", data, "--mode", "hardware", "--", "true")
        assert "--mode lookahead" in error and not data.exists()


def test_training_traces_only_the_binary_and_its_copies(scenes, tmp_path):
    copy = shutil.copy(scenes, tmp_path / "copy")
    script = f"i=0; while [ $i -lt 100000 ]; do i=$((i+1)); done; exec {copy} spin 30"
    report = temper("optimize", scenes, "-o", tmp_path / "out", "--", "sh", "-c", script).stderr
    assert float(re.search(r"samples: \S+ \((\S+)%\) in this binary", report)[1]) > 70
