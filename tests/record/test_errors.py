import shutil

import pytest

from harness import temper_error


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["--pid", "999999999", "--", "true"],
        ["--pid", "0"],
        ["--duration", "1", "--", "true"],
        ["-F", "0", "--", "true"],
        ["-F", "1000000", "--", "true"],
        ["--trace-length", "0", "--", "true"],
        ["--mode", "guess", "--", "true"],
    ],
)
def test_wrong_usage(data, words):
    temper_error("record", "-o", data, *words, status=2)
    assert not data.exists()


def test_missing_command_leaves_the_old_recording(data):
    data.write_text("old")
    assert "no-such-program: cannot run" in temper_error(
        "record", "-o", data, "--", "no-such-program"
    )
    assert data.read_text() == "old"


def test_missing_process(data):
    assert "no process" in temper_error("record", "-o", data, "--pid", 999_999_999)


def test_output_may_not_be_the_program(scenes, tmp_path):
    program = shutil.copy(scenes, tmp_path)
    assert "overwrite" in temper_error("record", "-o", program, "--", program)


@pytest.mark.parametrize("mode", ["lookahead", "timer"])
def test_full_disk_is_an_error_but_the_command_finishes(scenes, tmp_path, mode):
    script = f"{scenes} spin 100 && touch {tmp_path}/done"
    words = ["--mode", mode, "-F", 5000, "--", "sh", "-c", script]
    assert "/dev/full" in temper_error("record", "-o", "/dev/full", *words)
    assert (tmp_path / "done").exists()
