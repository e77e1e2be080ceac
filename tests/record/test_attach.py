"""Recording a running process, and every way of ending that, leaves it unharmed."""

import os
import random
import signal
import statistics
import subprocess
import time

import pytest

from harness import TEMPER, temper
from recordings import children_of, places, status_of, wait_until


@pytest.fixture
def server(scenes):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([scenes, "server"], **pipes) as process:
        process.stdout.readline()
        (child,) = children_of(process.pid).values()
        try:
            yield process
        finally:
            if process.poll() is None:
                os.kill(child, signal.SIGKILL)
                process.kill()


def interruptions(server):
    """Ends the server, and returns how often its system calls failed."""
    marks, _ = server.communicate(timeout=60)
    assert server.returncode == 0
    return len(marks)


def attach(server, data, rate=20_000):
    words = ["record", "--mode", "lookahead", "-F", str(rate), "--trace-length", "16", "-o", data]
    process = subprocess.Popen(
        [TEMPER, *words, "--pid", str(server.pid)], stderr=subprocess.DEVNULL
    )
    return process, wait_until(lambda: int(status_of(server.pid, "TracerPid")))


def is_free(server):
    return status_of(server.pid, "TracerPid") == "0"


@pytest.mark.parametrize("mode", ["lookahead", "timer"])
def test_records_a_process_and_its_children(server, data, mode):
    temper("record", "--mode", mode, "-F", 1000, "--pid", server.pid, "--duration", 0.5, "-o", data)
    assert {("scenes", "work"), ("scenes", "work_in_child")} <= set(places(data))
    assert is_free(server) and status_of(server.pid, "State") == "R"
    assert interruptions(server) == 0


@pytest.mark.slow
def test_at_the_default_rate_clocks_run_in_shifts(server, data):
    command = [TEMPER, "record", "--mode", "lookahead", "--pid", str(server.pid), "-o", data]
    with subprocess.Popen([*command, "--duration", "4"]) as process:
        recorder = wait_until(lambda: int(status_of(server.pid, "TracerPid")))
        descriptors = []
        for _ in range(400):
            descriptors.append(len(os.listdir(f"/proc/{recorder}/fd")))
            time.sleep(0.005)
    resting = statistics.median(descriptors)
    assert any(count >= resting + 2 for count in descriptors)  # a clock for each process
    assert process.returncode == 0 and is_free(server) and interruptions(server) == 0
    assert {("scenes", "work"), ("scenes", "work_in_child")} <= set(places(data))


def test_interrupt_completes_the_recording(server, data):
    process, _ = attach(server, data, rate=1000)
    time.sleep(0.3)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 0 and is_free(server) and places(data)


def test_ends_with_the_process(scenes, data):
    with subprocess.Popen([scenes, "spin", "700"]) as process:
        temper("record", "-F", 1000, "--pid", process.pid, "-o", data, timeout=60)
    assert process.returncode == 0 and places(data)["scenes", "work"] > 0


def test_stopped_process_stays_stopped(scenes, data):
    with subprocess.Popen([scenes, "spin", "9e4"]) as process:
        try:
            process.send_signal(signal.SIGSTOP)
            wait_until(lambda: status_of(process.pid, "State") == "T")
            temper("record", "--pid", process.pid, "--duration", 0.05, "-o", data)
            wait_until(lambda: status_of(process.pid, "State") == "T")
        finally:
            process.kill()


@pytest.mark.parametrize("victims", ["temper", "recorder", "both"])
def test_killing_temper_never_stops_the_process(server, data, victims):
    chance = random.Random(1)
    for _ in range(int(os.environ.get("TEMPER_KILLS", 25))):
        process, recorder = attach(server, data)
        time.sleep(chance.uniform(0, 0.01))
        if victims != "temper":
            os.kill(recorder, signal.SIGKILL)
        if victims != "recorder":
            process.kill()
        assert process.wait(60) in (1, -signal.SIGKILL)
        wait_until(lambda: is_free(server))
        time.sleep(0.002)
        assert os.waitpid(server.pid, os.WNOHANG | os.WUNTRACED) == (0, 0)
    assert not data.exists()
    # Only a killed recorder costs the process anything: a SIGCONT, which may interrupt a call.
    assert interruptions(server) == 0 or victims != "temper"
