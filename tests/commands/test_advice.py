"""Commands name the true cause, and a next step that works."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, build, run, temper, temper_error

pytestmark = pytest.mark.usefixtures("project")


def export(kind, name):
    temper("export", "app", "-p", "counts", "--format", kind, "-o", name)
    return Path(name)


def test_merge_warns_when_the_result_cannot_serve_later_builds():
    assert "warning" not in temper("merge", "counts", "-o", "whole").stderr
    os.rename("app", "moved")
    messages = temper("merge", "counts", "--binary", "app2", "-o", "sum").stderr
    assert "app2: --binary matches nothing" in messages
    assert re.search("/app: it has 100% .* --stale", messages)
    for options in (["counts", "--binary", "moved"], ["counts", "--partial"], ["whole"]):
        assert "warning" not in temper("merge", *options, "-o", "sum").stderr


def test_text_with_no_last_line_end_may_be_cut():
    text = export("bolt", "whole").read_text()
    Path("cut").write_text(text.rstrip())
    Path("aggregated").write_text("B 1000 1010 5 0")
    merge_fdata = BUILD / "libexec/temper/merge-fdata"
    for command in (
        lambda name: temper("report", "app", "-p", name),
        lambda name: temper("merge", name, "--binary", "app", "-o", "sum"),
        lambda name: run(merge_fdata, name),
    ):
        whole, cut = command("whole"), command("cut")
        assert "cut: its last line has no end" in cut.stderr and "no end" not in whole.stderr
        assert cut.stdout == whole.stdout
    assert "no end" in temper("show", "aggregated").stderr


@pytest.mark.parametrize("option", ["--pid=3", "--event=x", "--comm=x", "--binary=app2"])
def test_options_that_a_compilers_profile_cannot_take(option):
    profile = export("gcc", "app.afdo")
    for command in (["merge", "-o", "sum"], ["show"], ["diff", profile]):
        assert "not for a compiler's" in temper_error(*command, profile, option, status=2)


def test_a_compilers_profile_is_recognised():
    assert "a compiler's profile" in temper_error("report", "app", "-p", export("gcc", "app.afdo"))


@pytest.mark.parametrize("name", ["Step::operator()", "mix", "mix<int, long>"])
def test_every_command_takes_the_same_function_names(name):
    temper("report", "app", "-p", "counts", "--function", name)
    result = temper("optimize", "app", "-p", "counts", "-o", "fast", "--only", name)
    assert "Optimised 1 function," in result.stdout


def test_text_of_another_build():
    export("bolt", "old.fdata")
    for options in ([], ["--stale"]):
        error = temper_error("report", "app2", "-p", "old.fdata", *options)
        assert "--stale --binary OLD" in error and "edited" not in error
    temper("report", "app2", "-p", "old.fdata", "--stale", "--binary", "app")


def test_an_idle_process_needs_time_or_load():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as idle:
        messages = temper("record", "--pid", idle.pid, "--duration", 0.2).stderr
    assert "longer --duration" in messages and "-F" not in messages


def test_a_counts_folder_with_no_counts():
    next(Path("counts").glob("*.counts")).unlink()
    error = temper_error("report", "app", "-p", "counts")
    assert "run the instrumented program" in error and "-F" not in error


def test_a_function_that_is_counted_in_part_is_named():
    # The first has no room for a jump.
    Path("tight.s").write_text(
        ".globl main\n"
        ".type tiny, @function\ntiny: ret\n.size tiny, .-tiny\n"
        ".type main, @function\nmain: call tiny\nxor %eax, %eax\nret\n.size main, .-main\n"
    )
    assert "in part (tiny)" in temper("instrument", build("tight", "tight.s"), "-o", "all").stdout


def test_optimize_says_that_counts_are_partial():
    assert "partial" not in temper("optimize", "app", "-p", "counts", "-o", "fast").stderr
    temper("instrument", "app", "-o", "one", "--only", "mix")
    run("./one", 1000)
    messages = temper("optimize", "app", "-p", "one.counts", "-o", "fast").stderr
    assert re.search("counts are partial.*main", messages)


def test_a_counting_copy_on_standard_output_is_named_after_the_binary(project):
    messages = temper("instrument", "app", "-o", "-", text=False).stderr.decode()
    assert f"or else {project}/app.counts" in messages


def test_an_unwritable_counts_folder_says_why():
    assert "(not a folder)" in run("./counting", 1, env={"TEMPER_COUNTS": "app/counts"}).stderr
