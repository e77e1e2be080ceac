import json
from collections import Counter
from pathlib import Path

import pytest
from harness import build, run, symbols, temper, temper_error

MIXED = Path(__file__).with_name("mixed.c")


def report(binary, profile, *options):
    return temper("report", binary, "-p", profile, *options).stdout


def functions(steps, *options):
    document = json.loads(report(steps.binary, steps.profile, "--json", *options))
    return {function["name"]: function for function in document["functions"]}


def test_entry_counts_are_those_of_the_source(mixed):
    counts = {name: function["count"] for name, function in functions(mixed).items()}
    expected = {"main": 1, "choose": 200, "spin": 100, "twice": 400, "thrice": 200, "rand@plt": 4}
    assert {name: counts[name] for name in expected} == expected


def test_percentile_is_the_share_of_temperature_ahead(mixed):
    document = json.loads(report(mixed.binary, mixed.profile, "--json", "--hot-below", 0.5))
    total, ahead = document["global_temperature"], 0
    for function in document["functions"]:
        assert function["percentile"] == ahead / total
        assert function["hot"] == (ahead / total < 0.5)
        ahead += function["temperature"]
    ranks = [(function["temperature"], function["count"]) for function in document["functions"]]
    assert ahead == total and ranks == sorted(ranks, reverse=True)


@pytest.mark.parametrize("name", ["main", "choose", "quarter", "spin"])
def test_blocks_and_successors_equal_the_steps(mixed, name):
    function = functions(mixed, "--function", name)[name]
    ran = {instruction.address: count for instruction, count in mixed.counts().items()}
    pairs = Counter({(a.address, b.address): n for (a, b), n in mixed.pairs.items() if a and b})
    blocks = function["blocks"]
    assert function["temperature"] == sum(block["count"] for block in blocks)
    for block in blocks:
        assert block["count"] == ran.get(int(block["address"], 16), 0)
        last = block["instructions"][-1]
        for successor in block["successors"]:
            edge = int(last["address"], 16), int(blocks[successor["block"]]["address"], 16)
            is_call = last["text"].startswith("call")
            assert successor["count"] == (block["count"] if is_call else pairs[edge])
            assert successor["ratio"] == successor["count"] / max(block["count"], 1)


def test_text_shows_blocks_with_their_source(mixed, line_of):
    text = report(mixed.binary, mixed.profile, "--function", "quarter")
    [block] = [part for part in text.split("\n\n") if "// a quarter" in part]
    assert f"  mixed.c:{line_of('a quarter')}  sink += x;" in block
    assert block.splitlines()[0].endswith(": count 50") and "  add " in block
    assert ": 50 (25.0%)" in text and ": 150 (75.0%)" in text


def test_inlined_code_counts_at_its_call(mixed, line_of):
    spin = functions(mixed, "--function", "spin")["spin"]
    assert {row["line"]: row.get("count") for row in spin["lines"]}[line_of("in the loop")] == 2000
    origins = [each.get("inlined_from") for b in spin["blocks"] for each in b["instructions"]]
    assert {"file": str(MIXED), "line": line_of("inlined")} in origins


def test_traces_never_claim_that_code_never_ran(mixed):
    cold = functions(mixed, "--function", "never_called")["never_called"]
    assert (cold["count"], cold["percentile"], cold["status"]) == (0, 1, "no counts")
    assert [block["count"] for block in cold["blocks"]] == [0]
    text = report(mixed.binary, mixed.profile, "--all")
    assert "never_called (no counts)" in text and "never run" not in text


def test_exact_counts_show_what_never_ran(tmp_path):
    binary = build(tmp_path / "mixed", MIXED)
    temper("instrument", binary, "-o", tmp_path / "counting")
    run(tmp_path / "counting")
    counts = tmp_path / "counting.counts"
    assert "never_called (never run)" in report(binary, counts, "--all")
    assert "count 0 (never run)" in report(binary, counts, "--function", "quarter")


def test_code_that_was_not_counted_is_never_called_never_run(tmp_path):
    binary = build(tmp_path / "mixed", MIXED, "-g")
    temper("instrument", binary, "-o", tmp_path / "counting", "--skip", "never_called,quarter")
    run(tmp_path / "counting")
    counts = tmp_path / "counting.counts"
    for name in "never_called", "quarter":
        text = report(binary, counts, "--function", name, "--json")
        assert "never run" not in text and json.loads(text)["functions"][0]["partial"]
    tracefile = temper("export", binary, "-p", counts, "--format", "lcov", "-o", "-").stdout
    assert "never_called" not in tracefile and "FNDA:200,choose\n" in tracefile


def test_instrumented_run_simulates_mispredictions(tmp_path):
    binary = build(tmp_path / "mixed", MIXED)
    temper("instrument", binary, "-o", tmp_path / "counting", "--mispredicts")
    run(tmp_path / "counting")
    text = report(binary, tmp_path / "counting.counts", "--function", "spin")
    # Two misses to learn the loop, and then one each time that it ends.
    assert "simulated" in text and "count 2,000, mispredicted 102 (5.1%)" in text


def test_stripped_binary_has_the_same_counts(mixed, tmp_path):
    run("strip", mixed.binary, "-o", tmp_path / "stripped")
    address = symbols(mixed.binary)["choose"].start
    text = report(tmp_path / "stripped", mixed.profile, "--json", "--function", hex(address + 1))
    [function] = json.loads(text)["functions"]
    assert function["name"] == f"sub_{address:x}"
    assert function["temperature"] == functions(mixed)["choose"]["temperature"]


def test_hardware_mispredictions(mixed, tmp_path):
    body = symbols(mixed.binary)["quarter"]
    lines = [line.split() for line in mixed.profile.read_text().splitlines()]
    [branch, *_] = [w for w in lines if w[0] == "B" and w[1] != "X:0" and int(w[1], 16) in body]
    branch[4] = "30"
    (tmp_path / "flagged").write_text("".join(" ".join(words) + "\n" for words in lines))
    arguments = mixed.binary, tmp_path / "flagged", "--function", "quarter"
    text = report(*arguments)
    assert "count 200, mispredicted 30 (15.0%)" in text and "hardware" in text
    assert json.loads(report(*arguments, "--json"))["mispredict_source"] == "hardware"


@pytest.mark.parametrize("mode, source", [("lookahead", "simulated"), ("timer", "none")])
def test_recordings(tmp_path, mode, source):
    binary, recording = build(tmp_path / "mixed", MIXED), tmp_path / "perf.data"
    temper("record", "--mode", mode, "-F", 1000, "-o", recording, "--", binary, 50000)
    texts = {report(binary, recording, "--json", "--function", "spin", "-j", j) for j in (1, 3)}
    [document] = map(json.loads, texts)
    [spin] = document["functions"]
    assert document["mispredict_source"] == source and spin["percentile"] == 0 and spin["hot"]
    loop = max(spin["blocks"], key=lambda block: block["count"])
    assert loop.get("mispredict_ratio", 0) < 0.01
    assert ("mispredict_ratio" in loop) == (source == "simulated")


def test_functions_are_found_by_symbol_or_source_name(named):
    both = functions(named, "--function", "shapes::grow")
    assert {name: function["count"] for name, function in both.items()} == {
        "void shapes::grow<int>(int)": 30,
        "void shapes::grow<char>(char)": 10,
    }
    assert len(functions(named, "--function", "_ZN6shapes4growIcEEvT_")) == 1
    error = temper_error("report", named.binary, "-p", named.profile, "--function", "gro")
    assert "no function is called 'gro'" in error


def test_odd_names_stay_text(named, markup):
    assert next(iter(functions(named))) == markup + "\x1b\ufffd"
    text = report(named.binary, named.profile)
    assert f"* {markup}\\x1b" in text and "\x1b" not in text


@pytest.mark.parametrize(
    "options", [["--json", "--html", "x"], ["--compare", "x", "y"], ["x"], ["--hot-below", "5"]]
)
def test_wrong_usage(mixed, options):
    temper_error("report", mixed.binary, "-p", mixed.profile, *options, status=2)


def test_a_partial_function_that_ran_is_marked(tmp_path):
    (tmp_path / "app.c").write_text(
        "int hop(int n) { static void* to[] = {&&a, &&b}; a: --n; b: if (--n > 0) goto *to[n & 1];"
        "return n; } int main() { return hop(1000) > 0; }"
    )
    app = build(tmp_path / "app", tmp_path / "app.c", "-O0")
    temper("instrument", app, "-o", tmp_path / "counting")
    run(tmp_path / "counting")
    text = report(app, tmp_path / "counting.counts")
    assert " hop (partial)\n" in text and " main\n" in text


def test_the_page_never_replaces_a_source_that_it_shows(tmp_path):
    source, profile = tmp_path / "app.c", tmp_path / "fdata"
    source.write_text("int main() { return 0; }\n")
    profile.write_text("no_lbr cycles:\n1 main 0 1000\n")
    app = build(tmp_path / "app", source, "-g")
    assert "would overwrite" in temper_error("report", app, "-p", profile, "--html", source)
    assert source.read_text() == "int main() { return 0; }\n"
