"""`temper stats` against counts made from single steps, and against llvm-bolt."""

import json
import re
from collections import Counter, defaultdict

import pytest
from harness import LLVM, run, temper, temper_error
from stepping import is_taken, step_through

# Where Zydis, which names temper's opcodes, differs from objdump.
CONDITIONS = {"e": "z", "ne": "nz", "a": "nbe", "ae": "nb", "g": "nle", "ge": "nl"}


def opcode(instruction):
    if (instruction.mnemonic, instruction.operands) == ("xchg", "ax,ax"):
        return "nop"
    match = re.fullmatch(r"(j|set|cmov)(\w+)", instruction.mnemonic)
    if match:
        return match[1] + CONDITIONS.get(match[2], match[2])
    return instruction.mnemonic.replace("movabs", "mov")


def memory_use(instruction):
    """Whether it loads, and whether it stores."""
    name = instruction.mnemonic
    first, _, others = instruction.operands.partition(",")
    if name in ("lea", "nop"):
        return False, False
    if "PTR" not in first:
        return "PTR" in others or name in ("pop", "leave"), name == "push"
    if name.startswith(("mov", "set")):
        return False, True
    return True, name not in ("cmp", "test", "call", "jmp")


def counters_of_step(instruction, following):
    """The counters that one step adds to, by their definitions."""
    loads, stores = memory_use(instruction)
    names = ["executed instructions"]
    names += ["executed load instructions"] * loads + ["executed store instructions"] * stores
    name, direct = instruction.mnemonic, re.match(r"([0-9a-f]+) <", instruction.operands)
    leaves = following is None or following.function != instruction.function
    if name == "call" or (name == "jmp" and leaves):
        names.append("all function calls")
        if not direct:
            names.append("indirect calls")
        elif following.section == ".plt":
            names += ["PLT calls", "all function calls", "indirect calls"]
            names += ["executed instructions", "executed load instructions"]
    elif name == "jmp" and direct:
        names += ["executed unconditional branches", "total branches", "taken branches"]
    elif name == "jmp":
        names.append("taken jump table branches")
    elif name.startswith("j"):
        direction = "forward" if int(direct[1], 16) > instruction.address else "backward"
        names += [f"executed {direction} branches", "total branches", "all conditional branches"]
        if is_taken(instruction, following):
            names += [f"taken {direction} branches", "taken branches", "taken conditional branches"]
        else:
            names.append("non-taken conditional branches")
    return names


def counters_by_function(steps):
    functions = defaultdict(Counter)
    for (instruction, following), count in steps.pairs.items():
        if instruction and instruction.section != ".plt":
            for name in counters_of_step(instruction, following):
                functions[instruction.function][name] += count
    return functions


@pytest.fixture(scope="module")
def expected(mixed):
    return counters_by_function(mixed)


def stats(steps, *options):
    return temper("stats", steps.binary, "-p", steps.profile, *options).stdout


def read_table(text):
    return {name: int(value) for value, name in re.findall(r"^ *(\d+) : (.*)$", text, re.M)}


def test_counters_equal_those_of_the_steps(mixed, expected):
    text = stats(mixed)
    counters = read_table(text)
    assert +Counter(counters) == sum(expected.values(), Counter())
    assert [name for name in counters if counters[name] == 0] == ["taken unknown indirect branches"]
    assert all(line[20:23] == " : " for line in text.splitlines())
    in_json = json.loads(stats(mixed, "--json"))["counters"]
    assert in_json == counters | {"linker-inserted veneer calls": 0} and len(in_json) == 19


@pytest.mark.slow
def test_counters_agree_with_bolt(mixed, tmp_path):
    arguments = ["--pa", "-p", mixed.profile, "--dyno-stats", "-o", tmp_path / "bolted"]
    theirs = read_table(run(LLVM / "llvm-bolt", mixed.binary, *arguments).stdout.split("\n\n")[1])
    ours = read_table(stats(mixed))
    assert list(ours) == list(theirs)
    assert ours == pytest.approx(theirs, rel=0.01, abs=4)


def test_opcodes_and_their_sites_equal_those_of_the_steps(mixed):
    sites = defaultdict(list)
    for instruction, count in mixed.counts().items():
        if instruction.section != ".plt":
            sites[opcode(instruction)].append((-count, instruction.address, instruction.function))
    rows = json.loads(stats(mixed, "--opcodes", 3, "--json"))["opcodes"]
    totals = {name: -sum(site[0] for site in each) for name, each in sites.items()}
    assert [(row["opcode"], row["count"]) for row in rows] == sorted(
        totals.items(), key=lambda item: (-item[1], item[0])
    )
    for row in rows:
        found = [(-s["count"], int(s["address"], 16), s["function"]) for s in row["sites"]]
        assert found == sorted(sites[row["opcode"]])[:3]

    lines = stats(mixed, "--opcodes", 1).split("Program-wide opcode histogram:\n")[1].splitlines()
    top, site = rows[0], rows[0]["sites"][0]
    assert lines[1] == (
        f"{top['opcode']:>20},{top['count']:18}, {site['count']:18}, "
        f"{site['function']}:{site['block_offset']}"
    )


@pytest.mark.parametrize("ascending", [False, True])
def test_later_sort_keys_break_ties(mixed, expected, ascending):
    keys = ["taken branches", "executed instructions"]
    options = ["--sort-by", "taken-branches,executed-instructions"] + ["--ascending"] * ascending
    heading, *lines = stats(mixed, *options).split("\n\n")[1].splitlines()
    assert heading == "top functions sorted by (taken branches, executed instructions) are:"
    pattern = r"  (\S+) \(taken-branches=(\d+), executed-instructions=(\d+)\)"
    rows = {m[1]: [int(m[2]), int(m[3])] for m in (re.fullmatch(pattern, s) for s in lines)}
    assert rows == {name: [counts[key] for key in keys] for name, counts in expected.items()}
    assert list(rows.values()) == sorted(rows.values(), reverse=not ascending)


def test_sorting_by_all_lists_names_alone(mixed, expected):
    text = stats(mixed, "--sort-by", "all", "--limit", 3)
    order = list(read_table(text))
    names = sorted(expected, key=lambda name: [expected[name][key] for key in order], reverse=True)
    assert text.endswith("sorted by dyno stats are:\n" + "".join(f"  {n}\n" for n in names[:3]))


def test_scale_multiplies(mixed):
    scaled = read_table(stats(mixed, "--scale", 7))
    assert scaled == {name: 7 * value for name, value in read_table(stats(mixed)).items()}


def test_unknown_key_is_wrong_usage(mixed):
    arguments = ["stats", mixed.binary, "-p", mixed.profile, "--sort-by", "speed"]
    assert "no counter is called 'speed'" in temper_error(*arguments, status=2)


def predict(steps, output, option):
    text = temper("optimize", steps.binary, "-p", steps.profile, "-o", output, option).stdout
    return text.split("predicted program-wide dynostats after ")[1:]


def test_optimize_predicts_what_its_output_then_does(mixed, tmp_path):
    [section] = predict(mixed, tmp_path / "fast", "--stats")
    heading, before, after, _ = section.split("\n\n")
    assert heading == "all optimizations:" and before + "\n" == stats(mixed)
    predicted = {name.split(" (")[0]: value for name, value in read_table(after).items()}
    name = "all function calls"
    old, new = read_table(before)[name], predicted[name]
    assert new < old and f": {name} ({100 * (new - old) / old:+.1f}%)\n" in after
    assert all(
        predicted[name] == read_table(before)[name] for name in re.findall(r": (.*) \(=\)", after)
    )

    ran = counters_by_function(step_through(tmp_path / "fast"))
    measured = sum(ran.values(), Counter())
    for name in "all conditional branches", "taken conditional branches":
        assert predicted[name] == pytest.approx(measured[name], abs=3)


def test_each_pass_starts_where_the_last_one_ended(mixed, tmp_path):
    *passes, whole = predict(mixed, tmp_path / "fast", "--stats=each")
    assert any(section.startswith("running block-order:") for section in passes)
    current = list(read_table(stats(mixed)).values())
    for section in passes:
        heading, *tables, _ = section.split("\n\n")
        assert list(read_table(tables[0]).values()) == current
        assert len(tables) == (1 if heading.endswith("(no change):") else 2)
        current = list(read_table(tables[-1]).values())
    assert list(read_table(whole.split("\n\n")[2]).values()) == current
