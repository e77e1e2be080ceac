import json
import random
from collections import Counter

import pytest

from harness import build, symbols, temper
from profiles import AGAIN, EVEN, LOOP, ODD, RETURN, SKIP, SOURCES, edges, fdata
from stepping import step_through


def blocks_of(binary, profile, function):
    report = temper("report", binary, "-p", profile, "--function", function, "--json").stdout
    return json.loads(report)["functions"][0]["blocks"]


def assert_consistent(blocks):
    arriving = Counter()
    for block in blocks:
        for edge in block["successors"]:
            arriving[edge["block"]] += edge["count"]
        assert sum(edge["count"] for edge in block["successors"]) <= block["count"]
    assert blocks[0]["count"] > 0
    assert [block["count"] for block in blocks[1:]] == [arriving[n] for n in range(1, len(blocks))]


def test_a_loop_that_was_sampled_was_also_entered_and_left(work, tmp_path):
    stack = work.stack([(AGAIN, LOOP), (SKIP, EVEN)] * 50 + [(AGAIN, LOOP)])[1:]
    data = work.loaded().sample(work.at(LOOP), stack).write(tmp_path / "data")
    found = edges(work.path, data, "--inferred")
    assert found == {(0, LOOP): 1, (SKIP, EVEN): 51, (AGAIN, LOOP): 50, (AGAIN, RETURN): 1}


def test_samples_are_weighed_by_block_length_and_period(work, tmp_path):
    data = work.loaded()
    # The loop's two-instruction blocks each took 200 periods, and its one odd instruction 25.
    for offset in [LOOP, SKIP, EVEN, AGAIN] * 100:
        data.sample(work.at(offset), period=10)
    for _ in range(250):
        data.sample(work.at(ODD), period=1)
    found = edges(work.path, data.write(tmp_path / "data"), "--inferred")
    assert found[SKIP, ODD] / found[AGAIN, LOOP] == pytest.approx(0.25, abs=0.01)
    assert found[SKIP, ODD] == found[ODD, EVEN]


def test_a_block_between_sampled_ones_ran_too(work, tmp_path):
    data = work.loaded()
    for _ in range(3):
        data.sample(work.at(ODD))
    blocks = blocks_of(work.path, data.write(tmp_path / "data"), "work")
    assert all(block["count"] > 0 for block in blocks)
    assert_consistent(blocks)


@pytest.mark.parametrize("mode", [["lookahead", "--trace-length", "16"], ["timer"]], ids=str)
def test_counts_are_consistent_through_tables_fragments_and_exceptions(varied, tmp_path, mode):
    binary, data = varied[0], tmp_path / "data"
    temper("record", "-F", "5000", "--mode", *mode, "-o", data, "--", binary, 30_000_000)
    for function in ("main", "pick", "depth", "guarded"):
        assert_consistent(blocks_of(binary, data, function))


def test_a_landing_pad_is_reached_from_its_call(varied, tmp_path):
    binary, _ = varied
    (tmp_path / "text").write_text(
        f"S {symbols(binary)['guarded.cold'].start + 6:x} 20\n"
        f"S {symbols(binary)['guarded'].start:x} 1\n"
    )
    blocks = blocks_of(binary, tmp_path / "text", "guarded")
    assert_consistent(blocks)
    assert sum(
        edge["count"] for b in blocks for edge in b["successors"] if edge["kind"] == "unwind"
    )


def test_tail_calls_and_indirect_calls_keep_their_shares(varied):
    calls = Counter()
    for row in map(str.split, fdata(*varied, "--inferred").splitlines()):
        if row[5] == "0":
            calls[row[1], row[4]] += int(row[7])
    assert calls["main", "pick"] / calls["main", "twice"] == pytest.approx(2, rel=0.15)
    assert calls["pick", "halve"] / calls["main", "pick"] == pytest.approx(1 / 7, rel=0.15)


@pytest.mark.slow
def test_a_switch_of_thousands_of_cases(tmp_path):
    cases, rng = range(5000), random.Random(1)
    lines = [".globl main", ".type main, @function", "main: nop", f"top: cmp ${cases[-1]}, %edi"]
    lines += ["ja end", "mov %edi, %edi", "jmp *table(,%rdi,8)"]
    lines += [f"case{case}: test %eax, %eax; jz top; inc %eax; jmp top" for case in cases]
    lines += ["end: ret", ".size main, . - main", ".section .rodata", "table:"]
    lines += [f".quad case{case}" for case in cases]
    (tmp_path / "big.s").write_text("\n".join(lines) + "\n")
    binary = build(tmp_path / "big", tmp_path / "big.s", "-no-pie", "-Wl,-z,noexecstack")
    starts = symbols(binary)
    sampled = [starts[f"case{case}"].start for case in rng.sample(cases, 2500)]
    (tmp_path / "text").write_text("".join(f"S {at:x} {rng.randint(1, 30)}\n" for at in sampled))
    blocks = blocks_of(binary, tmp_path / "text", "main")
    assert_consistent(blocks)
    assert {int(block["address"], 16) for block in blocks if block["count"]} >= set(sampled)


def test_ranges_alone_show_that_a_function_was_entered_and_left(work, tmp_path):
    (tmp_path / "text").write_text(f"F {work.start:x} {work.start + RETURN:x} 9900\n")
    assert [block["count"] for block in blocks_of(work.path, tmp_path / "text", "work")] == [
        9900
    ] * 5


def test_ranges_alone_show_which_jumps_were_taken(work, tmp_path):
    runs = [(0, SKIP, 900), (EVEN, AGAIN, 900), (LOOP, RETURN, 900)]
    lines = (f"F {work.start + a:x} {work.start + b:x} {count}\n" for a, b, count in runs)
    (tmp_path / "text").write_text("".join(lines))
    counts = [block["count"] for block in blocks_of(work.path, tmp_path / "text", "work")]
    assert counts == [900, 1800, 900, 1800, 900]


@pytest.mark.parametrize("kept", ["", "j", "jc"], ids=["ranges", "jumps", "jumps and calls"])
def test_text_may_leave_out_returns_and_arrivals(tmp_path, kept):
    binary = build(tmp_path / "app", SOURCES / "varied.cpp", "-no-pie", compiler="g++")
    steps = step_through(binary, 700)
    kinds = {f"{each.address:x}": each.mnemonic[0] for each in steps.counts()}
    rows = map(str.split, steps.profile.read_text().splitlines())
    rows = [r for r in rows if r[0] == "F" or (kinds.get(r[1], "?") in kept and r[2] != "X:0")]
    (tmp_path / "text").write_text("".join(" ".join(row) + "\n" for row in rows))
    for function in ("main", "pick", "halve", "depth", "local"):
        found, truth = (
            [block["count"] for block in blocks_of(binary, profile, function)]
            for profile in (tmp_path / "text", steps.profile)
        )
        assert found == pytest.approx(truth, abs=2), function
