"""Functions that exact counts do not cover are never passed off as cold."""

import pytest
from compilers import CLANG, CLANG_PROBES, GCC_12, GCC_16, Trained, read_profile
from harness import LLVM, build, run, temper

SOURCE = """
__attribute__((noinline)) int uncounted(int x) { return x / 10; }
__attribute__((noinline)) int unused(int x) { return x + 7; }
__attribute__((noinline)) int work(int n) {
  int sum = 0;
  for (int i = 0; i < n; ++i)
    sum += uncounted(i);
  return sum;
}
int main(int count, char**words) { return work(1000 * count) == 0; }
"""


def count(compiler, folder, *options):
    source, counting = folder / "app.c", folder / "counting"
    source.write_text(SOURCE)
    app = build(folder / "app", source, *compiler.profiling_flags, compiler=compiler.driver)
    temper("instrument", app, "-o", counting, *options)
    run(counting)
    return Trained(app, folder / "counting.counts")


def gcc_warnings(trained):
    arguments = ["-p", trained.recording, "--format", "gcc", "-o", "/dev/null"]
    return temper("export", trained.binary, *arguments).stderr


@pytest.mark.parametrize("compiler", [CLANG, CLANG_PROBES], ids=lambda c: c.name)
def test_clang_is_not_told_of_them(compiler, tmp_path):
    profile = count(compiler, tmp_path, "--skip", "uncounted").export("llvm")
    shown = run(LLVM / "llvm-profdata", "show", "--sample", "--show-prof-sym-list", profile).stdout
    listed = shown.partition("symbol list")[2].split()
    assert "unused" in listed and "uncounted" not in listed


def test_gcc_16_optimises_them_for_speed(tmp_path):
    trained = count(GCC_16, tmp_path, "--skip", "uncounted")
    assert "do not cover 1 function, such as uncounted" in gcc_warnings(trained)
    GCC_16.dump(tmp_path / "app.c", trained.export("gcc"), tmp_path, "-ffunction-sections")
    code = (tmp_path / "output").read_text()
    assert ".text.unlikely.unused" in code
    assert ".text.unlikely.uncounted" not in code and "idiv" not in code


def test_full_counts_need_no_warning(tmp_path):
    trained = count(GCC_16, tmp_path)
    assert "warning" not in gcc_warnings(trained)
    assert "partial" not in temper("stats", trained.binary, "-p", trained.recording).stderr


def test_older_gcc_makes_its_own_guess_and_stats_warns(tmp_path):
    trained = count(GCC_12, tmp_path, "--skip", "uncounted")
    assert "uncounted" not in read_profile(trained.export("gcc"))
    stats = temper("stats", trained.binary, "-p", trained.recording)
    assert "partial or missing in 1 function," in stats.stderr
