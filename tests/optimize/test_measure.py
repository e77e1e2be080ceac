"""`optimize --measure`. Its figures are not judged here, only what it runs and how it reports."""

import re
from collections import Counter

import pytest
from harness import build, run, temper, temper_error

REPORT = r"Measured ([\d.]+)x, 95% interval \[([\d.]+), ([\d.]+)\], over (\d+) rounds: (.*)"
# Logs the size of its own file, and the number that it reads.
SOURCE = """
#include <stdio.h>
#include <sys/stat.h>
int main(int count, char** words) {
  struct stat self;
  int number = 0;
  if (stat("/proc/self/exe", &self) != 0 || scanf("%d", &number) != 1) return 3;
  fprintf(fopen(words[1], "a"), "%ld %d\\n", (long)self.st_size, number);
}
"""


@pytest.fixture
def app(tmp_path):
    (tmp_path / "app.c").write_text(SOURCE)
    binary = build(tmp_path / "app", tmp_path / "app.c")
    temper("instrument", binary, "-o", tmp_path / "counting")
    run(tmp_path / "counting", "/dev/null", input="1")
    return binary


@pytest.mark.parametrize("output", ["fast", "app"])
def test_both_binaries_take_turns_under_the_originals_name(app, tmp_path, output):
    size, log, fast = app.stat().st_size, tmp_path / "log", tmp_path / output
    (tmp_path / "input").write_text("42\n")
    options = ["-p", tmp_path / "counting.counts", "-o", fast, "--measure"]
    with (tmp_path / "input").open() as stdin:
        text = temper("optimize", app, *options, "--", "env", app, log, stdin=stdin).stdout

    median, low, high, rounds, verdict = re.search(REPORT, text).groups()
    assert float(low) <= float(median) <= float(high)
    assert verdict == "within noise" or float(low) >= 1 or float(high) <= 1
    runs = int(rounds) + 1
    expected = {f"{size} 42": runs + 1, f"{fast.stat().st_size} 42": runs}
    assert Counter(log.read_text().splitlines()) == expected
    assert output == "app" or app.stat().st_size == size


def test_a_command_that_fails_is_an_error(app, tmp_path):
    options = ["-p", tmp_path / "counting.counts", "-o", tmp_path / "fast", "--measure"]
    assert "exit status 3" in temper_error("optimize", app, *options, "--", app, "/dev/null")
    assert "cannot run it: No such file" in temper_error("optimize", app, *options, "--", "./none")
    assert "needs a command" in temper_error("optimize", app, *options, status=2)
    assert not (tmp_path / "fast").exists()
    once = ["mkdir", tmp_path / "once"]
    assert "can be repeated" in temper_error("optimize", app, *options, "--", *once)
