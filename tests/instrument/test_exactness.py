"""Exact counts agree with valgrind's and gcov's."""

import json
import re
from collections import Counter

import pytest
from harness import build, run, temper
from rewriting import CONTROL_FLOW, EXCEPTIONS, ODD_CODE, PROGRAMS


def instrument(binary, *options):
    output = binary.with_suffix(".counting")
    temper("instrument", binary, "-o", output, *options)
    return output


def report(binary, *options):
    counts = f"{binary.with_suffix('.counting')}.counts"
    return json.loads(temper("report", binary, "-p", counts, "--json", *options).stdout)[
        "functions"
    ]


def callgrind_counts(binary, arguments):
    """Executions by instruction, and taken jumps by source and target."""
    trace = binary.with_suffix(".callgrind")
    options = ["--dump-instr=yes", "--collect-jumps=yes", "--compress-pos=no", "--dump-line=no"]
    options += ["--skip-plt=no", "--compress-strings=no", f"--callgrind-out-file={trace}"]
    run("valgrind", "--tool=callgrind", *options, binary, *arguments)
    executed, jumps = Counter(), Counter()
    lines = iter(trace.read_text().splitlines())
    is_ours = False
    for line in lines:
        if line.startswith("ob="):
            is_ours = line == f"ob={binary}"
        elif jump := re.match(r"(?:jump|jcnd|calls)=(\d+)\S* (\w+)", line):
            # A jump to a cold fragment is listed as a call.
            jumps[int(next(lines).split()[0], 16), int(jump[2], 16)] += int(jump[1]) * is_ours
        elif is_ours and line.startswith("0x"):
            address, count = line.split()
            executed[int(address, 16)] += int(count)
    return executed, jumps


@pytest.mark.parametrize(
    "sample, arguments, flags",
    [
        (CONTROL_FLOW, ("700", "11"), ""),
        (CONTROL_FLOW, ("700", "11"), "-no-pie -fno-pie -Os"),
        (CONTROL_FLOW, ("700", "11"), "clang -fno-plt -fcf-protection=full"),
        pytest.param(CONTROL_FLOW, ("700", "11"), "-O0", marks=pytest.mark.slow),
        pytest.param(EXCEPTIONS, ("300", "7"), "", marks=pytest.mark.slow),
        pytest.param(EXCEPTIONS, ("300", "7"), "clang", marks=pytest.mark.slow),
    ],
)
def test_blocks_and_edges_equal_callgrinds(tmp_path, sample, arguments, flags):
    binary = sample.build(tmp_path / "app", flags)
    assert run(instrument(binary), *arguments).stdout == run(binary, *arguments).stdout
    executed, jumps = callgrind_counts(binary, arguments)

    compared = 0
    for listed in report(binary):
        # valgrind does not say which binary .init and .fini are in. Whether the thread gets to
        # pause() before it is cancelled is a race.
        if re.search("^_init|^_fini|wait_for_ever", listed["name"]):
            continue
        for function in report(binary, "--function", listed["symbol"]):
            if function["partial"] or function["status"] == "no counts":
                continue
            blocks = function["blocks"]
            for block in blocks:
                assert block["count"] == executed[int(block["address"], 16)], (
                    function["name"],
                    block,
                )
                last = int(block["instructions"][-1]["address"], 16)
                taken = sum(count for (source, _), count in jumps.items() if source == last)
                for edge in block["successors"]:
                    target = int(blocks[edge["block"]]["address"], 16)
                    is_conditional = block["instructions"][-1]["text"].startswith("j")
                    if (
                        edge["kind"] in ("jump", "table")
                        and target != int(block["address"], 16) + block["size"]
                    ):
                        assert edge["count"] == jumps[last, target], (function["name"], block)
                    elif edge["kind"] == "fall-through" and is_conditional and not block["calls"]:
                        assert edge["count"] == executed[last] - taken, (function["name"], block)
                compared += block["count"] != 0
    assert compared > 50


@pytest.mark.parametrize("flags", ["stripped", "-static", "-static-pie stripped", "clang -O0"])
@pytest.mark.parametrize("sample", [CONTROL_FLOW, EXCEPTIONS, ODD_CODE], ids=["c", "c++", "asm"])
def test_output_is_unchanged_and_the_counts_optimise(tmp_path, sample, flags):
    binary = sample.build(tmp_path / "app", flags)
    expected = sample.output(binary)
    for options in ([], ["--mispredicts"]):
        counting = instrument(binary, *options)
        assert sample.output(counting) == expected
    temper("optimize", binary, "-p", f"{counting}.counts", "-o", tmp_path / "fast")
    assert sample.output(tmp_path / "fast") == expected


def test_what_was_not_fully_counted_is_never_called_unrun(tmp_path):
    binary = ODD_CODE.build(tmp_path / "app")
    ODD_CODE.output(instrument(binary, "--skip", "falls_through"))

    for name in ("falls_through", "finds_own_address", "entered_past_start", "overlapping_tables"):
        [function] = report(binary, "--function", name)
        assert function["partial"] or function["status"] == "no counts", name
    for name in ("loops_near_entry", "uses_carry", "carry_if_odd", "counts_with_rcx"):
        [function] = report(binary, "--function", name)
        assert (function["count"], function["partial"]) == (1000, False), name


def test_mispredictions_follow_the_predictor(tmp_path):
    (tmp_path / "app.c").write_text(
        """
        volatile int sink;
        __attribute__((noipa)) void alternate(int i) { if (i % 2) sink++; }
        __attribute__((noipa)) void steady(int i) { if (i < 0) sink++; }
        int main() { for (int i = 0; i < 1000; i++) alternate(i), steady(i); }
        """
    )
    binary = build(tmp_path / "app", tmp_path / "app.c")
    run(instrument(binary, "--mispredicts"))
    alternate, steady = (
        report(binary, "--function", name)[0]["blocks"][0]["mispredict_ratio"]
        for name in ("alternate", "steady")
    )
    # Starting from 0, a counter that goes up and down by one never comes to predict "taken".
    assert alternate == 0.5
    assert steady <= 2 / 1000


@pytest.mark.parametrize(
    "source, arguments", [("control_flow.c", ("200", "4")), ("exceptions.cpp", ("2", "7"))]
)
def test_lcov_agrees_with_gcov_on_which_lines_ran(tmp_path, source, arguments):
    path = PROGRAMS / source
    compiler = "g++" if source.endswith("pp") else "gcc"
    build(tmp_path / "covered", path, "-O0", "--coverage", compiler=compiler)
    run(tmp_path / "covered", *arguments)
    listing = json.loads(run("gcov", "-j", "-t", *tmp_path.glob("*.gcda"), cwd=tmp_path).stdout)
    [lines] = [file["lines"] for file in listing["files"] if file["file"] == str(path)]
    expected = Counter()
    for line in lines:
        expected[line["line_number"]] += line["count"]

    binary = build(tmp_path / "app", path, "-O0", "-g", compiler=compiler)
    counting = instrument(binary)
    run(counting, *arguments)
    info = temper(
        "export", binary, "-p", f"{counting}.counts", "--format", "lcov", "-o", "-"
    ).stdout
    record = info.split(f"SF:{path}\n")[1].split("end_of_record")[0]
    found = {int(line): int(count) for line, count in re.findall(r"^DA:(\d+),(\d+)", record, re.M)}

    shared = expected.keys() & found.keys()
    assert len(shared) > 40 and any(found[line] == 0 for line in shared)
    assert {line for line in shared if found[line]} == {line for line in shared if expected[line]}
