"""Counts survive every way that a process can end, multiply or be watched."""

import json
import os
import resource
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import build, run, temper, temper_error

SOURCE = Path(__file__).with_name("endings.c")


def make(folder, *flags):
    binary = build(folder / "app", SOURCE, "-pthread", *flags)
    temper("instrument", binary, "-o", folder / "counting")
    return binary, folder / "counting"


@pytest.fixture(scope="module", params=["-pie", "-static"])
def programs(request, tmp_path_factory):
    return make(tmp_path_factory.mktemp("app"), request.param)


def entries(binary, *profiles):
    """How often tick() and odd() were entered."""
    options = [word for profile in profiles for word in ("-p", profile)]
    listing = json.loads(temper("report", binary, *options, "--json").stdout)
    counts = {function["name"]: function["count"] for function in listing["functions"]}
    return counts["tick"], counts["odd"]


@pytest.mark.parametrize(
    "way, status, runs, files",
    [
        ("return", 0, 1, 1),
        ("_exit", 0, 1, 1),
        ("exec", 0, 2, 2),
        ("crash", -signal.SIGSEGV, 1, 1),
        ("kill", -signal.SIGKILL, 1, 1),
        ("threads", 0, 4, 1),
        ("fork", 0, 4, 4),
    ],
)
def test_counts_known_from_the_source(tmp_path, programs, way, status, runs, files):
    binary, counting = programs
    run(counting, way, 2_000_000, status=status, cwd=tmp_path, env={"TEMPER_COUNTS": "new/folder"})
    assert entries(binary, tmp_path / "new/folder") == (runs * 2_000_000, runs * 1_000_000)
    assert len(list((tmp_path / "new/folder").glob("*.counts"))) == files


def test_runs_add_up_and_folders_merge(tmp_path, programs):
    binary, counting = programs
    for folder, count in [("a", 10), ("a", 200), ("b", 3000)]:
        run(counting, "return", count, env={"TEMPER_COUNTS": tmp_path / folder})
    assert entries(binary, tmp_path / "a") == (210, 105)
    temper("merge", tmp_path / "a", tmp_path / "b", "-o", tmp_path / "sum.temper")
    assert entries(binary, tmp_path / "sum.temper") == (3210, 1605)


def test_a_running_server_can_be_read_and_then_killed(tmp_path, programs):
    binary, counting = programs
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        [counting, "serve", "50"], env={"TEMPER_COUNTS": tmp_path}, **pipes
    ) as server:
        try:
            assert server.stdout.readline() == b"ready\n"
            assert entries(binary, tmp_path) == (50, 25)
            server.stdin.close()
            while entries(binary, tmp_path)[0] < 1000:
                assert server.poll() is None
        finally:
            server.kill()
    ticks, odds = entries(binary, tmp_path)
    assert abs(ticks - 2 * odds) <= 3


def test_descriptors_signals_and_environment_are_untouched(tmp_path, programs):
    before, after = (run(each, "describe", 1, env={"TEMPER_COUNTS": tmp_path}) for each in programs)
    assert (after.stdout, after.stderr) == (before.stdout, "")


def test_an_unwritable_folder_costs_one_line(programs):
    result = run(programs[1], "fork", 10, env={"TEMPER_COUNTS": "/dev/null/counts"})
    [line] = result.stderr.splitlines()
    assert "/dev/null/counts" in line and "TEMPER_COUNTS" in line


def test_a_limit_on_file_size_does_not_kill_the_program(tmp_path, programs):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    result = run(programs[1], "return", 10, env={"TEMPER_COUNTS": tmp_path}, preexec_fn=limit)
    assert len(result.stderr.splitlines()) == 1


def test_a_library_in_a_host_that_knows_nothing_of_it(tmp_path):
    library = build(tmp_path / "libwork.so", SOURCE, "-shared", "-fPIC", "-Dmain=unused")
    (tmp_path / "host.c").write_text(
        """
        #include <pthread.h>
        #include <signal.h>
        #include <sys/wait.h>
        #include <unistd.h>
        void* work(void*);
        int main() {
          work((void*)10);
          pid_t child = fork();
          pthread_t thread;
          pthread_create(&thread, 0, work, (void*)1000000);
          work((void*)1000000);
          pthread_join(thread, 0);
          if (child) wait(0);
          raise(SIGKILL);
        }
        """
    )
    host = build(tmp_path / "host", tmp_path / "host.c", f"-L{tmp_path}", "-lwork", "-pthread")
    (tmp_path / "lib").mkdir()
    temper("instrument", library, "-o", tmp_path / "lib/libwork.so")
    run(host, status=-signal.SIGKILL, env={"LD_LIBRARY_PATH": tmp_path / "lib"})
    assert entries(library, tmp_path / "lib/libwork.so.counts") == (4_000_010, 2_000_005)


def test_a_set_id_program_ignores_the_variable():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        binary, counting = make(folder)
        other_groups = [65534] if os.geteuid() == 0 else set(os.getgroups()) - {os.getegid()}
        assert other_groups, "this test needs root, or a user with a second group"
        shutil.chown(counting, group=min(other_groups))
        counting.chmod(0o2755)
        run(counting, "return", 10, env={"TEMPER_COUNTS": folder / "chosen"})
        assert not (folder / "chosen").exists()
        assert entries(binary, folder / "counting.counts") == (10, 5)


def test_bad_input(tmp_path, programs):
    binary, counting = programs
    assert "overwrite" in temper_error("instrument", binary, "-o", binary)
    run(counting, "return", 10, env={"TEMPER_COUNTS": tmp_path})
    assert "/bin/true" in temper_error("report", "/bin/true", "-p", tmp_path)

    [counts], [counter_map] = tmp_path.glob("*.counts"), tmp_path.glob("*.map")
    for damaged in (counts, counter_map):
        whole = damaged.read_bytes()
        damaged.write_bytes(whole[:100])
        assert f"{damaged}: the file is cut off" in temper_error("report", binary, "-p", tmp_path)
        damaged.write_bytes(whole)
    counter_map.unlink()
    assert "whole counts folder" in temper_error("report", binary, "-p", tmp_path)
