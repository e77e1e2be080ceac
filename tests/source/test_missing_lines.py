"""Too little debug information is an error that names the flag to add."""

import pytest
from compilers import CLANG
from harness import build, temper, temper_error


@pytest.mark.parametrize("hot", ["main", "leaf"])
def test_line_tables_alone_are_not_enough(hot, tmp_path):
    source, profile = tmp_path / "app.c", tmp_path / "fdata"
    source.write_text("volatile int x;\nvoid leaf() { ++x; }\nint main() { leaf(); }\n")
    profile.write_text(f"no_lbr cycles:\n1 {hot} 0 1000\n")
    export = ["export", tmp_path / "app", "-p", profile, "--format", "llvm-text", "-o", "-"]
    build(tmp_path / "app", source, "-gline-tables-only", compiler=CLANG.driver)
    assert "-fdebug-info-for-profiling or -g" in temper_error(*export)
    flags = ["-gline-tables-only", "-fdebug-info-for-profiling"]
    build(tmp_path / "app", source, *flags, compiler=CLANG.driver)
    assert temper(*export).stdout.startswith(f"{hot}:")


def test_hot_code_without_debug_information_asks_for_it(tmp_path):
    (tmp_path / "hot.c").write_text("int hot() { return 1; }")
    (tmp_path / "main.c").write_text("int main() {}")
    (tmp_path / "fdata").write_text("no_lbr cycles:\n1 hot 0 1000\n")
    hot = build(tmp_path / "hot.o", tmp_path / "hot.c", "-c")
    app = build(tmp_path / "app", tmp_path / "main.c", hot, "-g")
    error = temper_error("export", app, "-p", tmp_path / "fdata", "--format", "gcc", "-o", "-")
    assert "compile it with -g" in error
