"""The compilers' own dumps show the counts where they belong."""

import pytest
from compilers import CLANG, CLANG_PROBES, GCC_12, GCC_16, SOURCES, train
from harness import temper

every_compiler = pytest.mark.parametrize(
    "compiler", [GCC_12, GCC_16, CLANG, CLANG_PROBES], ids=lambda compiler: compiler.name
)


def share_of_often(calls):
    return calls["often"] / (calls["often"] + calls["seldom"])


@every_compiler
def test_branches_and_an_indirect_call(compiler, tmp_path):
    profile = train(compiler, tmp_path, "branches.c").export(compiler.format)
    calls = compiler.call_counts(SOURCES / "branches.c", profile, tmp_path)["choose"]
    assert share_of_often(calls) == pytest.approx(0.9, abs=0.03)
    assert calls["never"] < calls["seldom"] / 1000
    assert "usual" in compiler.promoted_targets(SOURCES / "branches.c", profile, tmp_path)


@every_compiler
def test_unrolled_and_cloned_loops(compiler, tmp_path):
    profile = train(compiler, tmp_path, "loops.c", flags=["-O3"]).export(compiler.format)
    calls = compiler.call_counts(SOURCES / "loops.c", profile, tmp_path)
    unrolled, cloned = calls["unrolled"], calls["cloned"]
    assert unrolled["in_loop"] / unrolled["before_loop"] == pytest.approx(32, rel=0.15)
    assert share_of_often(cloned) == pytest.approx(0.75, abs=0.08)
    assert cloned["in_every_copy"] == pytest.approx(cloned["often"] + cloned["seldom"], rel=0.05)


@pytest.mark.parametrize("compiler", [GCC_12, GCC_16, CLANG], ids=lambda compiler: compiler.name)
def test_an_alias_has_the_profile_too(compiler, tmp_path):
    profile = train(compiler, tmp_path, "alias.c").export(compiler.format)
    calls = compiler.call_counts(SOURCES / "alias.c", profile, tmp_path, "-DSEPARATE")
    assert share_of_often(calls["second_name"]) == pytest.approx(0.9, abs=0.03)
    assert calls["second_name"] == calls["first_name"]


@pytest.mark.parametrize(
    "compiler, flags", [(GCC_16, []), (CLANG, ["-funique-internal-linkage-names"])], ids=str
)
def test_statics_of_one_name_keep_their_own_counts(compiler, flags, tmp_path):
    trained = train(compiler, tmp_path, "static_hot.c", "static_cold.c", flags=flags)
    profile = trained.export(compiler.format)
    hot, cold = (
        compiler.call_counts(SOURCES / name, profile, tmp_path, *flags)["work"]
        for name in ("static_hot.c", "static_cold.c")
    )
    assert share_of_often(hot) == pytest.approx(0.9, abs=0.03)
    assert share_of_often(cold) == pytest.approx(0.9, abs=0.03)
    assert hot["often"] / cold["often"] == pytest.approx(2, rel=0.1)


@pytest.mark.parametrize("compiler", [GCC_12, CLANG], ids=lambda compiler: compiler.name)
def test_the_hottest_static_wins_where_the_compiler_cannot_tell_them_apart(compiler, tmp_path):
    trained = train(compiler, tmp_path, "static_cold.c", "static_hot.c")
    profile = tmp_path / "profile"
    options = ["-p", trained.recording, "--format", compiler.format, "-o", profile]
    assert "share the name work" in temper("export", trained.binary, *options).stderr
    calls = compiler.call_counts(SOURCES / "static_hot.c", profile, tmp_path)["work"]
    assert share_of_often(calls) == pytest.approx(0.9, abs=0.03)


def test_clang_reads_the_text_form(tmp_path):
    profile = train(CLANG, tmp_path, "branches.c").export("llvm-text")
    calls = CLANG.call_counts(SOURCES / "branches.c", profile, tmp_path)["choose"]
    assert share_of_often(calls) == pytest.approx(0.9, abs=0.03)


def test_gcc_12_with_several_blocks_on_a_line(tmp_path):
    profile = train(GCC_12, tmp_path, "one_line.c").export("gcc")
    calls = GCC_12.call_counts(SOURCES / "one_line.c", profile, tmp_path)
    assert calls["guard"]["seldom"] / calls["guard"]["often"] == pytest.approx(0.1, abs=0.04)
    assert calls["repeat"]["in_loop"] / calls["guard"]["often"] == pytest.approx(16, rel=0.25)
