"""A recorded program behaves as it does unrecorded."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import TEMPER, build, run
from recordings import children_of, places, record, status_of, wait_until

HERE = Path(__file__).parent


@pytest.mark.parametrize(
    "scene",
    [
        "busy_waits",
        "child_exits_during_wait",
        "child_exits_during_write",
        "timeout_amid_ignored_signals",
        "handled_signal_interrupts",
        "job_control",
        "faults",
    ],
)
def test_scene(scenes, data, scene):
    run(scenes, scene)
    record(data, scenes, scene, flags=["--mode", "lookahead", "-F", "10000"], timeout=60)


def test_streams_and_exit_status(data):
    result = record(data, "sh", "-c", "cat; echo oops >&2; exit 7", input="hello", status=7)
    assert result.stdout == "hello" and result.stderr.startswith("oops\n") and data.exists()


def test_death_by_signal(data):
    record(data, "sh", "-c", "kill -USR1 $$", status=-signal.SIGUSR1)
    assert data.exists()


def test_descriptors_limits_and_signal_state_are_inherited_unchanged(data):
    command = ["sh", "-c", "ls /proc/$$/fd; ulimit -a; exec grep ^Sig[BI] /proc/self/status"]
    parent = ["env", "--ignore-signal=HUP,CHLD", "--block-signal=USR2"]
    parent.append("ASAN_OPTIONS=disable_coredump=0")  # or a sanitized temper changes a limit
    with open(__file__) as extra:
        plain = run(*parent, *command, pass_fds=[extra.fileno()])
        recorded = run(
            *parent, TEMPER, "record", "-o", data, "--", *command, pass_fds=[extra.fileno()]
        )
    assert recorded.stdout == plain.stdout


def test_signal_to_temper_reaches_the_command(data):
    script = "trap 'exit 9' TERM; echo ready; while :; do :; done"
    words = [TEMPER, "record", "-o", data, "--", "sh", "-c", script]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as temper:
        temper.stdout.readline()
        temper.terminate()
        assert temper.wait(60) == 9 and data.exists()


def test_terminal_stops_continues_and_interrupts(scenes, data):
    terminal, line = os.openpty()
    shell = ["setsid", "--ctty", "bash", "--norc", "+o", "history", "-i"]
    with subprocess.Popen(shell, stdin=line, stdout=line, stderr=line) as bash:
        try:
            os.write(terminal, f"{TEMPER} record -F 1000 -o {data} -- {scenes} spin 9e4\n".encode())
            temper = wait_until(lambda: children_of(bash.pid).get("temper"))
            program = wait_until(lambda: children_of(temper).get("scenes"))
            os.write(terminal, b"\x1a")
            wait_until(lambda: status_of(temper, "State") == "T")
            wait_until(lambda: status_of(program, "State") in "tT")
            os.write(terminal, b"fg\n")
            wait_until(lambda: status_of(program, "State") == "R")
            os.write(terminal, b"\x03")
            wait_until(lambda: not children_of(bash.pid))
            os.write(terminal, b"exit $?\n")
            assert bash.wait(60) == 128 + signal.SIGINT and data.exists()
        finally:
            os.close(terminal)
            os.close(line)


def test_background_process_is_left_running(scenes, data):
    script = f"{scenes} spin 9e4 >/dev/null 2>&1 & echo $!; sleep 0.05"
    pid = int(record(data, "sh", "-c", script).stdout)
    try:
        assert (status_of(pid, "TracerPid"), status_of(pid, "State")) == ("0", "R")
    finally:
        os.kill(pid, signal.SIGKILL)


@pytest.mark.parametrize(
    "flags", [["-fsanitize=address"], ["-fsanitize=address", "-static-libasan"]]
)
def test_leak_sanitizer_still_works(tmp_path, data, flags):
    program = build(tmp_path / "leaks", HERE / "leaks.c", *flags)
    clean = {"ASAN_OPTIONS": "", "LSAN_OPTIONS": "exitcode=23"}
    record(data, program, env=clean)
    assert places(data)
    assert "detected memory leaks" in record(data, program, "leak", env=clean, status=23).stderr


def test_set_uid_child_keeps_its_privilege(ordinary_temper, programs, scenes):
    if os.geteuid() == 0:
        # It only prints its ids, and belongs to an account with no more rights than nobody's.
        program = Path(shutil.copy(scenes, programs / "privileged"))
        os.chown(program, 65533, -1)
        program.chmod(0o4755)
        script, expected = f"GREETING=hello {program} identity word", "65533 word hello\n"
    else:
        script = "chage --list $(id -un)"  # set-gid, to read the shadow file
        expected = run("sh", "-c", script).stdout
    result = run(*ordinary_temper, "record", "-o", "/dev/null", "--", "sh", "-c", script)
    assert result.stdout == expected and "was not recorded" in result.stderr
