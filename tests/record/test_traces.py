"""Look-ahead traces are what the processor really does."""

import re
from array import array
from collections import Counter
from pathlib import Path

import pytest

from harness import build, run, symbols
from recordings import record, samples

HERE = Path(__file__).parent


def stepped_branches(program, folder):
    """The taken branches of two rounds, from single-stepping and objdump's instruction lengths."""
    build(folder / "stepper", HERE / "stepper.c")
    run(folder / "stepper", folder / "steps", program, 3)
    steps = array("Q", (folder / "steps").read_bytes())
    listing = run("objdump", "-d", "--no-show-raw-insn", program).stdout
    rows = [(int(at, 16), text) for at, text in re.findall(r"^ +(\w+):\t(.*)", listing, re.M)]
    following = {at: after for (at, _), (after, _) in zip(rows, rows[1:])}
    always_taken = {at for at, text in rows if re.match(r"(\w+ )?(jmp|call|ret)", text)}
    start = symbols(program)["one_round"].start
    first, _, third = (index for index, at in enumerate(steps) if at == start)
    pairs = zip(steps[first:third], steps[first + 1 :])
    # A repeated string instruction takes one step for each element.
    return [(a, b) for a, b in pairs if a in always_taken or b not in (a, following[a])]


@pytest.mark.parametrize(
    "flags", [["-O2"], pytest.param(["-O0", "-fPIC"], marks=pytest.mark.slow)], ids=" ".join
)
def test_traces_match_single_stepping(tmp_path, data, flags):
    source = HERE / "varied.cpp"
    program = build(tmp_path / "varied", source, "-std=c++20", "-static", *flags, compiler="g++")
    truth = stepped_branches(program, tmp_path)
    record(data, program, 20_000, flags=["--mode", "lookahead", "-F", "1000"])

    letters = {branch: chr(256 + index) for index, branch in enumerate(set(truth))}
    cycle = "".join(map(letters.get, truth)) * (2 + 2048 // len(truth))
    traces = ["".join(letters.get(branch, "?") for branch in s.branches) for s in samples(data)]
    # The start and the end of the run are not part of the cycle.
    steady = traces[len(traces) // 4 : -4]
    assert len(steady) > 20
    assert [index for index, trace in enumerate(steady) if trace not in cycle] == []
    assert set("".join(steady)) == set(letters.values())


def test_long_trace_counts_each_branch_once(scenes, data):
    flags = ["--mode", "lookahead", "-F", "200", "--trace-length", "6000"]
    record(data, scenes, "spin", 100, flags=flags)
    lengths = Counter(len(sample.branches) for sample in samples(data))
    (longest, whole), (rest, ends) = lengths.most_common(2)
    assert 2 * longest + rest == 6000 and whole >= 2 * ends > 10


def test_code_just_after_system_calls_and_clock_readings_is_seen(tmp_path, data):
    program = build(tmp_path / "scenes", HERE / "scenes.c", "-no-pie")
    record(data, program, "frequent_calls")
    targets = Counter(to for sample in samples(data) for _, to in sample.branches)
    calls = targets[symbols(program)["just_after_call"].start]
    ((_, loop_turns),) = targets.most_common(1)
    assert 800 < loop_turns / calls < 1250


def test_library_replaced_at_the_same_address(scenes, tmp_path, data):
    source = HERE / "plugin.c"
    first = build(tmp_path / "first.so", source, "-shared")
    second = build(tmp_path / "second.so", source, "-shared", "-DSECOND")
    addresses = set(record(data, scenes, "plugins", first, second).stdout.split())
    assert len(addresses) == 1

    text = run("perf", "script", "-i", data, "-F", "ip,dso,brstack").stdout
    for library in (first, second):
        jump = re.search(r"(\w+):\teb 01 ", run("objdump", "-d", library).stdout)[1]
        sources = Counter(re.findall(rf"(\w\w\w)\({re.escape(str(library))}\)/0x", text))
        assert jump[-3:] in dict(sources.most_common(2))


def test_generated_code_that_changes(scenes, data):
    start = int(record(data, scenes, "generated").stdout, 16)
    loops = Counter(at - start for s in samples(data) for at, to in s.branches if to == start)
    assert loops[3] > 10_000 and loops[4] > 10_000
