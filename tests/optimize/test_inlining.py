"""Inlining, promotion and peepholes, on paths that training did and did not take."""

import re

import pytest
from debuggers import frames_in, gdb, on_each_stop
from harness import run, temper, temper_error
from rewriting import CALLS, EXCEPTIONS


def optimize(sample, original, *options, training="300"):
    counting, fast = original.with_suffix(".counting"), original.with_suffix(".fast")
    if not counting.exists():
        temper("instrument", original, "-o", counting)
        run(counting, training)
    result = temper("optimize", original, "-p", f"{counting}.counts", "-o", fast, *options)
    assert "came out wrong" not in result.stdout
    return fast


def hot_calls(binary):
    text = run("objdump", "-d", "--section=.text.hot.temper", binary).stdout
    return set(re.findall(r"[\t ]call +(?:\w+ <([^>.]+)|\*)", text))


@pytest.mark.parametrize(
    "flags", ["", "-O0", "-O1 -no-pie -fno-pie", "-fno-omit-frame-pointer -fno-plt", "clang"]
)
def test_output_is_unchanged(tmp_path, flags):
    original = CALLS.build(tmp_path / "app", flags)
    fast = optimize(CALLS, original)
    assert CALLS.output(fast) == CALLS.output(original)
    assert run(fast, 500).stdout == run(original, 500).stdout
    calls = hot_calls(fast)
    assert not calls & {"empty", "on_stack", "outer", "grows_stack", "usual", "sets_carry"}
    assert not calls & {"only_pushes", "takes_scratch"}
    assert calls >= {"switch_stacks", "jumps_by_return", "replaces_return_address", "lends_frame"}


@pytest.mark.parametrize("flags", ["", "clang -O1"])
def test_exceptions_pass_through_inlined_code(tmp_path, flags):
    original = EXCEPTIONS.build(tmp_path / "app", flags)
    fast = optimize(EXCEPTIONS, original)
    assert ".cont\n" in run("nm", fast).stdout
    assert EXCEPTIONS.output(fast) == EXCEPTIONS.output(original)


def test_passes_are_switched_by_name(tmp_path):
    original = CALLS.build(tmp_path / "app")
    assert {"on_stack", "usual"} <= hot_calls(optimize(CALLS, original, "--disable", "inlining"))
    assert "usual" not in hot_calls(optimize(CALLS, original, "--disable", "inlining,promotion"))
    assert "inner" in hot_calls(optimize(CALLS, original, "--skip", "inner"))
    arguments = ["optimize", original, "-o", tmp_path / "out", "--stress", 1]
    assert "no pass is called 'x'" in temper_error(*arguments, "--disable", "x", status=2)

    names = re.search(r"choose from (.*)", temper_error(*arguments, "--enable", "x", status=2))
    for name in names[1].split(", "):
        for switch in "--disable", "--enable":
            assert CALLS.output(optimize(CALLS, original, switch, name)) == CALLS.output(original)


def test_inlined_switches_are_predicted_as_switches(tmp_path):
    original = CALLS.build(tmp_path / "app", "-O0")
    fast = optimize(CALLS, original)
    assert "by_case" not in hot_calls(fast)
    profile = original.with_suffix(".counting.counts")
    text = temper("optimize", original, "-p", profile, "-o", fast, "--stats").stdout
    before, after = re.findall(r"(\d+) : taken jump table branches", text)
    assert before == after != "0"


def test_nothing_is_inlined_where_a_shadow_stack_may_be_used(tmp_path):
    original = CALLS.build(tmp_path / "app", "-fcf-protection -Wl,-z,shstk")
    assert "on_stack" in hot_calls(optimize(CALLS, original))


@pytest.mark.parametrize("flags", ["-g", "clang -g"])
def test_gdb_stops_in_and_steps_over_inlined_code(tmp_path, flags):
    def observe(binary):
        settings = ["set print frame-arguments none", "set backtrace limit 4"]
        stops = gdb(binary, *settings, on_each_stop("leaf", "backtrace"), "run 9 rare")
        finished = gdb(binary, "break inner", "run 9", "delete", "finish", "backtrace 1")
        return frames_in(stops), frames_in(finished)[0].split()[0]

    original = CALLS.build(tmp_path / "app", f"{flags} -fno-optimize-sibling-calls")
    frames, caller = observe(optimize(CALLS, original))
    assert (frames, caller) == observe(original)
    assert len(frames) > 50 and caller == "outer"


def test_gdb_stops_in_a_function_that_only_returns(tmp_path):
    fast = optimize(CALLS, CALLS.build(tmp_path / "app", "-g"))
    assert "empty" not in hot_calls(fast)
    stop = gdb(fast, "break empty", "run 9", "backtrace")
    assert [frame.split()[0] for frame in frames_in(stop)] == ["empty", "step", "main"]


def test_the_stack_unwinds_at_every_instruction(tmp_path):
    fast = optimize(
        CALLS, CALLS.build(tmp_path / "app", "-g"), "--only", "main,step,*e[ar]*,trampoline"
    )
    loop = ["while $i++ < 70", "stepi", "echo ---\\n", "backtrace", "end"]
    text = gdb(fast, "tbreak trampoline", "run 9", "set $i = 0", *loop)
    stacks = [[frame.split()[0] for frame in frames_in(each)] for each in text.split("---")[1:]]
    assert ["leaf", "inner", "outer", "step", "main"] in [
        [name for name in stack if name != "trampoline"] for stack in stacks
    ]
    assert all(stack[-2:] == ["step", "main"] and "??" not in stack for stack in stacks), stacks


def test_peepholes_drop_what_has_no_effect(tmp_path):
    original = CALLS.build(tmp_path / "app")
    fast = optimize(CALLS, original, "--enable", "peepholes", "--disable", "inlining")
    assert CALLS.output(fast) == CALLS.output(original)
    text = run("objdump", "-d", "--no-show-raw-insn", "--section=.text.hot.temper", fast).stdout
    copy = re.findall(r"\t(\w+) *(\S*)", text.split("<wasteful>:")[1].split("ret")[0])
    assert copy == [
        ("mov", "%rdi,%rcx"),
        ("mov", "$0x7,%eax"),
        ("test", "%rcx,%rcx"),
        ("cmovne", "%rcx,%rax"),
    ]
