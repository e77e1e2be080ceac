"""The Spark job, on a local cluster of two executors. `./dev release` runs this."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from fleets import write_fleet
from harness import ROOT, TEMPER, temper
from recordings import status_of, wait_until

SPARK = os.environ.get("TEMPER_SPARK")
pytestmark = pytest.mark.skipif(not SPARK, reason="TEMPER_SPARK names no Spark environment")

# Stands in for temper. It notes each caller, and while `hold` exists, the eighth call waits.
WATCHER = """#!/bin/sh
cd "$(dirname "$0")"
echo $(ps -o ppid= -p $(ps -o ppid= -p $PPID)) >>executors
if [ -e hold ] && [ $(wc -l <executors) -ge 8 ] && mkdir held 2>/dev/null; then
  echo $$ >pid && mv pid held/pid
  while [ -e hold ]; do sleep 0.1; done
fi
exec ./temper "$@"
"""


@pytest.fixture
def fleet(work, tmp_path):
    paths, _ = write_fleet(tmp_path / "runs", work, 2000)
    (tmp_path / "list").write_text("".join(f"{path}\n" for path in paths))
    (tmp_path / "temper").symlink_to(TEMPER)
    (tmp_path / "watcher").write_text(WATCHER)
    (tmp_path / "watcher").chmod(0o755)
    return paths


def start(folder, *flags):
    settings = ["driver.host=127.0.0.1", "driver.bindAddress=127.0.0.1", "ui.enabled=false"]
    command = [f"{SPARK}/bin/spark-submit", "--master", "local-cluster[2,1,1024]"]
    command += [word for each in settings for word in ("--conf", f"spark.{each}")]
    command += [ROOT / "tools/spark_merge.py", "@list", "-o", "sum", "--temper", folder / "watcher"]
    environment = os.environ | {
        "PATH": f"{SPARK}/bin:{os.environ['PATH']}",
        "JAVA_HOME": f"{SPARK}/lib/jvm",
        "SPARK_SCALA_VERSION": "2.13",
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
    }
    with (folder / "log").open("w") as log:
        return subprocess.Popen(
            [*command, *flags], cwd=folder, env=environment, stdout=log, stderr=log
        )


def ancestors(pid):
    while pid > 1:
        yield (pid := int(status_of(pid, "PPid")))


def on_one_machine(paths):
    return temper("merge", *paths, "-o", "-", text=False).stdout


def test_two_executors_give_the_same_bytes(fleet, tmp_path):
    job = start(tmp_path)
    assert job.wait() == 0, (tmp_path / "log").read_text()[-4000:]
    assert (tmp_path / "sum").read_bytes() == on_one_machine(fleet)
    callers = (tmp_path / "executors").read_text().split()
    assert len(set(callers[:20])) == 2


def test_an_executor_may_be_killed(fleet, tmp_path):
    (tmp_path / "hold").touch()
    with start(tmp_path) as job:
        try:
            wait_until((tmp_path / "held/pid").exists, seconds=300)
            family = list(ancestors(int((tmp_path / "held/pid").read_text())))
            executor = family[family.index(job.pid) - 1]
            assert b"ExecutorBackend" in Path(f"/proc/{executor}/cmdline").read_bytes()
            os.kill(executor, signal.SIGKILL)
        finally:
            (tmp_path / "hold").unlink()
    assert job.returncode == 0 and "Lost executor" in (tmp_path / "log").read_text()
    assert (tmp_path / "sum").read_bytes() == on_one_machine(fleet)


def test_a_corrupt_recording_fails_the_job_unless_skipped(fleet, tmp_path):
    bad = fleet.pop(1234)
    bad.write_bytes(bad.read_bytes()[:500])
    assert start(tmp_path).wait() == 1
    assert f"temper: error: {bad}: " in (tmp_path / "log").read_text()
    assert not (tmp_path / "sum").exists()

    assert start(tmp_path, "--skip-bad").wait() == 0
    assert (tmp_path / "log").read_text().count(f"skipped {bad}: ") == 1
    assert (tmp_path / "sum").read_bytes() == on_one_machine(fleet)
