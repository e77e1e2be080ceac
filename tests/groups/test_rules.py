"""Which files are grouped, why others are refused, and where their options come from."""

import json

import pytest
from grouping import compile_project, groups, straight_functions, write_profile
from harness import LLVM, run, temper, temper_error

SOURCES = {
    "main.c": "int hot(int), cold(int);\nint start(void) { return cold(1); }\n"
    "int main(void) { return hot(1); }\n",
    "hot.c": "int hot(int x) { return x + 1; }\n",
    "cold.c": "int cold(int x) { return x - 1; }\n",
}
CALLS = {("main", "hot"): 9900, ("start", "cold"): 100}
PAIR = ("main.c", "hot.c")


def project(folder, sources=SOURCES, **options):
    binary = compile_project(folder, sources, **options)
    return binary, write_profile(binary, CALLS)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return project(tmp_path_factory.mktemp("plain"))


def test_one_dominant_call_is_integrated(plain):
    binary, profile = plain
    assert temper("groups", binary, "-p", profile).stdout == "main.c: hot.c\n"
    assert temper("groups", binary, "-p", profile, "--cutoff=0").stdout == ""
    assert (
        temper("groups", binary, "-p", profile, "--cutoff=100").stdout == "main.c: cold.c hot.c\n"
    )


def test_a_refused_call_does_not_use_up_the_cutoff(plain):
    found, refusals = groups(*plain, "--exclude", "h?t.c")
    assert found["main.c"] == ["cold.c"]
    assert refusals == {PAIR: ("excluded", "hot.c")}


@pytest.mark.parametrize(
    "flags, fault",
    [
        (["-fexceptions"], "-fexceptions"),
        (["-fno-rtti"], "-frtti"),
        (["-fno-strict-aliasing"], "-fstrict-aliasing"),
        (["-fno-sized-deallocation"], "-fsized-deallocation"),
        (["-funsigned-char"], "-fsigned-char"),
        (["-funsigned-char", "-fsigned-char", "-DOTHER"], None),
    ],
)
def test_settings_must_match(tmp_path, flags, fault):
    _, refusals = groups(*project(tmp_path, flags={"hot.c": flags}))
    assert refusals.get(PAIR) == (fault and ("flags", fault))


def test_languages_must_match(tmp_path):
    sources = SOURCES | {"hot.c": 'extern "C" ' + SOURCES["hot.c"]}
    _, refusals = groups(*project(tmp_path, sources, flags={"hot.c": ["-xc++"]}))
    assert refusals[PAIR] == ("language", "")


def test_allocators_are_left_alone(tmp_path):
    allocator = "static char heap[99];\nvoid* malloc(unsigned long size) { return heap; }\n"
    built = project(tmp_path, SOURCES | {"hot.c": SOURCES["hot.c"] + allocator})
    assert groups(*built)[1][PAIR] == ("excluded", "hot.c")
    assert groups(*built, "--allow-allocators")[0]["main.c"] == ["hot.c"]


def test_memory_is_estimated_or_measured(plain, tmp_path):
    assert groups(*plain, "--max-memory", "60M")[1][PAIR][0] == "memory"
    figures = tmp_path / "memory.txt"
    figures.write_bytes(f"\ufeff1024 main.c\r\n\r\n 2048\t{plain[0].parent}/hot.c\r\n".encode())
    assert groups(*plain, "--memory-file", figures, "--max-memory=3073K")[1] == {}
    assert PAIR in groups(*plain, "--memory-file", figures, "--max-memory=3MiB")[1]
    for text, cause in ("12 other.c", "names none"), ("main.c 12", "memory.txt"):
        figures.write_text(text)
        assert cause in temper_error("groups", plain[0], "-p", plain[1], "--memory-file", figures)


def test_a_file_compiled_in_two_ways_is_refused(plain, tmp_path):
    commands = json.loads((plain[0].parent / "compile_commands.json").read_text())
    commands.append(commands[1] | {"arguments": [*commands[1]["arguments"], "-DAGAIN"]})
    (tmp_path / "compile_commands.json").write_text(json.dumps(commands))
    _, refusals = groups(*plain, "--compile-commands", tmp_path)
    assert refusals[PAIR] == ("conflicting-options", "hot.c")


@pytest.mark.parametrize("source", ["database", "-grecord-command-line", "-frecord-command-line"])
def test_options_are_kept(tmp_path, source):
    flags = ["-Iinc", "-iquote", "q", "-isystem", "/s", "-DA=a b", "-UB", "-include", "stddef.h"]
    common = ["-O0", "-g", *flags, *([] if source == "database" else [source])]
    binary, profile = project(tmp_path, compiler=LLVM / "clang", common=common)
    if source != "database":
        (tmp_path / "compile_commands.json").unlink()
    found = json.loads(temper("groups", binary, "-p", profile, "--format=json").stdout)
    hot = next(module for module in found["modules"] if module["name"] == "hot.c")
    assert (hot["exported"], hot["language"], hot["targets"]) == (True, "c", ["app"])
    assert "-O0" in hot["options"].pop("arguments")
    assert hot["options"] == {
        "record": "whole",
        "directory": str(tmp_path),
        "quote_paths": [f"{tmp_path}/q"],
        "bracket_paths": [f"{tmp_path}/inc"],
        "system_paths": ["/s"],
        "defines": ["-DA=a b", "-UB"],
        "forced_includes": ["stddef.h"],
    }


def test_gccs_own_record_serves_all_but_unity_groups(tmp_path):
    binary, profile = project(tmp_path, flags={"hot.c": ["-funsigned-char"]})
    (tmp_path / "compile_commands.json").unlink()
    found, refusals = groups(binary, profile)
    assert (found["main.c"], refusals[PAIR][0]) == (["cold.c"], "flags")
    error = temper_error("groups", binary, "-p", profile, "--format=cmake")
    assert "CMAKE_EXPORT_COMPILE_COMMANDS" in error


@pytest.mark.parametrize(
    "compiler, flags, advice",
    [
        ("gcc", ["-g", "-gno-record-gcc-switches"], "-grecord-gcc-switches"),
        (LLVM / "clang", ["-g"], "-grecord-command-line"),
        ("gcc", [], "compile with -g"),
    ],
)
def test_no_record_of_flags_is_an_error(tmp_path, compiler, flags, advice):
    binary, profile = project(tmp_path, compiler=compiler, common=["-O0", *flags])
    (tmp_path / "compile_commands.json").unlink()
    assert advice in temper_error("groups", binary, "-p", profile, "-o", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_remapped_paths_are_found_in_the_database(tmp_path):
    built = project(tmp_path, common=["-O0", "-g", f"-ffile-prefix-map={tmp_path}=/elsewhere"])
    assert groups(*built, "--unity")[0]["hot.c"] == ["main.c"]


def test_static_functions_of_one_name_stay_apart(tmp_path):
    text = "static int same(int x) {{ return x + 1; }}\nint (*{0})(int) = same;\n"
    sources = {
        "main.c": "extern int (*one)(int);\nint main(int n, char** v) { return one(n) > 9; }\n",
        "one.c": text.format("one"),
        "two.c": text.format("two"),
    }
    binary = compile_project(tmp_path, sources)
    entry, site, end = straight_functions(binary)["main"]
    rows = run("nm", "-n", binary).stdout.splitlines()
    one, two = (row.split()[0] for row in rows if row.endswith(" same"))
    for hot, cold, name in (one, two, "one.c"), (two, one, "two.c"):
        profile = tmp_path / "calls.txt"
        calls = f"B {site} {hot} 990 0\nB {site} {cold} 10 0\nF {entry} {end} 1000\n"
        profile.write_text(f"{calls}F {hot} {hot} 990\nF {cold} {cold} 10\n")
        assert groups(binary, profile)[0]["main.c"] == [name]


@pytest.mark.parametrize(
    "text",
    ["", "{}", "[1]", '[{"file": "a.c"}]', "[" * 100_000, '[{"directory": 1}]'],
    ids=lambda text: text[:20],
)
def test_a_bad_database_is_named(plain, tmp_path, text):
    path = tmp_path / "bad.json"
    path.write_text(text)
    error = temper_error("groups", plain[0], "-p", plain[1], "--compile-commands", path)
    assert "bad.json: not a compilation database" in error


@pytest.mark.parametrize("option", ["--cutoff=101", "--cutoff=nan", "--max-memory=lots"])
def test_bad_options_are_usage_errors(plain, option):
    error = temper_error("groups", plain[0], "-p", plain[1], option, status=2)
    assert option.split("=")[0] in error


def test_inputs_are_not_overwritten(plain):
    database = plain[0].parent / "compile_commands.json"
    assert "overwrite" in temper_error("groups", plain[0], "-p", plain[1], "-o", database)
