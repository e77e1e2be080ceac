"""A program with a separate debug file gets a new one."""

import shutil

import pytest
from debuggers import backtraces, compile_sample, shuffle, verifier_errors
from harness import run, temper, temper_error


def split_with_objcopy(binary, debug, *options):
    run("objcopy", "--only-keep-debug", *options, binary, debug)
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", binary)


SPLITTERS = {
    "objcopy": split_with_objcopy,
    "compressed": lambda *files: split_with_objcopy(*files, "--compress-debug-sections"),
    "eu-strip": lambda binary, debug: run("eu-strip", "-f", debug, binary),
}


def build_id(binary):
    return run("readelf", "-n", binary).stdout.split("Build ID: ")[1].split()[0]


@pytest.mark.parametrize(
    "tool, flags",
    [(tool, "-g") for tool in SPLITTERS]
    + [("objcopy", "-g -static"), ("objcopy", "-g -fno-asynchronous-unwind-tables")],
)
def test_the_output_has_its_own_debug_file(tmp_path, tool, flags):
    original = compile_sample(tmp_path / "app", flags)
    expected = backtraces(original)
    known_errors = set(verifier_errors(original))
    SPLITTERS[tool](original, tmp_path / "app.dbg")
    shuffled = shuffle(original)
    (tmp_path / "app.dbg").unlink()

    debug = tmp_path / "shuffled.debug"
    assert backtraces(shuffled) == expected
    assert build_id(debug) == build_id(shuffled) != build_id(original)
    assert set(verifier_errors(debug)) <= known_errors
    assert run("readelf", "-SlW", debug).stderr == ""
    listing = run("readelf", "-SW", shuffled).stdout
    assert ".debug_" not in listing and ".symtab" not in listing


@pytest.mark.parametrize("tool", SPLITTERS)
def test_the_output_can_be_split(tmp_path, tool):
    original = compile_sample(tmp_path / "app", "-g")
    shuffled = shuffle(original)
    SPLITTERS[tool](shuffled, tmp_path / "later.debug")
    assert backtraces(shuffled) == backtraces(original)


def test_a_dwz_file_is_found_from_another_folder(tmp_path):
    original = compile_sample(tmp_path / "app", "-g")
    expected = backtraces(original, "scalars")
    shutil.copy(original, tmp_path / "twin")
    run("dwz", "-m", "common", "app", "twin", cwd=tmp_path)
    split_with_objcopy(original, tmp_path / "app.dbg")
    (tmp_path / "out").mkdir()
    temper("optimize", original, "-o", tmp_path / "out/app", "--stress", 1)
    assert backtraces(tmp_path / "out/app", "scalars") == expected


def test_replacing_a_program_replaces_its_debug_file(tmp_path):
    program = compile_sample(tmp_path / "app", "-g")
    expected = backtraces(program)
    split_with_objcopy(program, tmp_path / "app.debug")
    temper("optimize", program, "-o", program, "--stress", 1)
    assert backtraces(program) == expected


def test_the_debug_file_of_a_program_that_stays_is_not_overwritten(tmp_path):
    original = compile_sample(tmp_path / "app", "-g")
    split_with_objcopy(original, tmp_path / "out.debug")
    assert "out.debug" in temper_error("optimize", original, "-o", tmp_path / "out", "--stress", 1)
    assert not (tmp_path / "out").exists()


def test_a_link_to_a_missing_debug_file_is_dropped(tmp_path):
    original = compile_sample(tmp_path / "app", "-g")
    split_with_objcopy(original, tmp_path / "app.dbg")
    (tmp_path / "app.dbg").unlink()
    assert " .gnu_debuglink" not in run("readelf", "-SW", shuffle(original)).stdout
