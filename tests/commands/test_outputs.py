"""An output destroys no input, and a binary that is replaced keeps what it had."""

import os
import shutil
import struct
from pathlib import Path

import pytest
from harness import TEMPER, run, temper, temper_error

pytestmark = pytest.mark.usefixtures("project")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="gives files away")
IN_PLACE = ["optimize", "app", "-p", "counts", "-o", "app"]
BIND_SERVICE = struct.pack("<5I", 0x02000001, 1 << 10, 0, 0, 0)


def assert_refused(victim, *arguments, **options):
    before = Path(victim).read_bytes()
    assert "overwrite" in temper_error(*arguments, **options)
    assert Path(victim).read_bytes() == before


def split_debug_file(name):
    run("objcopy", "--only-keep-debug", "app", name)
    run("objcopy", "--strip-debug", f"--add-gnu-debuglink={name}", "app")


@pytest.mark.parametrize(
    "command",
    [
        "export app -p counts --format gcc -o",
        "optimize app -p counts -o",
        "report app -p counts --html",
        "instrument app -o",
        "merge counts -o",
    ],
)
def test_a_debug_file_that_temper_found(command):
    split_debug_file("app.dbg")
    assert_refused("app.dbg", *command.split(), "app.dbg")
    assert not Path("app.dbg.debug").exists()


@pytest.mark.parametrize("options", [[], ["--partial"]])
def test_the_recorded_binary(options):
    assert_refused("app", "merge", "counts", *options, "-o", "app")


def test_the_old_build_of_a_stale_profile():
    assert_refused("app", "optimize", "app2", "-p", "counts", "--stale", "-o", "app")


@pytest.mark.parametrize("command", [["optimize", "app"], ["record"]])
def test_what_the_command_reads(command):
    Path("input").write_text("precious")
    words = [*command, "-o", "input", "--", "./app", 1000]
    assert_refused("input", *words, "input")
    assert_refused("input", *words, "--from=input")
    with open("input") as stdin:
        assert_refused("input", *words, stdin=stdin)


def test_standard_input():
    temper("merge", "counts", "-o", "sum")
    with open("sum") as stdin:
        assert_refused("sum", "merge", "-", "-o", "sum", stdin=stdin)


def test_earlier_outputs_are_replaced():
    split_debug_file("app.dbg")
    for _ in range(2):
        temper("export", "app", "-p", "counts", "--format", "gcc", "-o", "counts/app.afdo")
    temper("optimize", "app", "-p", "counts", "-o", "fast")
    temper("record", "-F", 1000, "--", "./fast")
    temper("optimize", "app", "-p", "perf.data", "-o", "fast")
    for _ in range(2):
        temper(*IN_PLACE)


@needs_root
def test_optimising_in_place_keeps_owner_mode_and_attributes():
    os.chown("app", 1000, 1001)
    os.chmod("app", 0o6750)
    attributes = {"security.capability": BIND_SERVICE, "user.origin": b"here"}
    for name, value in attributes.items():
        os.setxattr("app", name, value)
    assert "not permitted" not in temper(*IN_PLACE).stderr
    status = os.stat("app")
    assert (status.st_uid, status.st_gid, status.st_mode & 0o7777) == (1000, 1001, 0o6750)
    assert {name: os.getxattr("app", name) for name in attributes} == attributes


@needs_root
@pytest.mark.skipif(not shutil.which("setpriv"), reason="needs setpriv")
def test_what_cannot_be_kept_is_named():
    os.chown("app", 1000, 0)
    os.chmod("app", 0o4755)
    os.setxattr("app", "security.capability", BIND_SERVICE)
    result = run("setpriv", "--bounding-set=-chown,-setfcap", TEMPER, *IN_PLACE)
    assert "app: not permitted to keep its owner, security.capability, mode" in result.stderr
    assert os.stat("app").st_mode & 0o7777 == 0o755
