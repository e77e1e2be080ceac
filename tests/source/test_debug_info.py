"""However the debug information is stored, the profile is the same, and llvm-symbolizer agrees."""

import json
import shutil

import pytest
from compilers import SOURCES, Trained, read_profile, walk
from harness import LLVM, build, run, symbols, temper, temper_error

pytestmark = pytest.mark.slow

SOURCE = SOURCES / "inlined.cpp"
CLANG = LLVM / "clang++"
FLAGS = {"g++": [], CLANG: ["-fdebug-info-for-profiling"]}


def compile_and_link(folder, compiler, *flags):
    run(compiler, "-O2", *FLAGS[compiler], *flags, "-c", SOURCE, "-o", "code.o", cwd=folder)
    return build(folder / "program", folder / "code.o", *flags, compiler=compiler)


@pytest.fixture(scope="module")
def references(tmp_path_factory):
    """Each compiler's plain -g build, with counts by name that fit any build of the same code."""
    built = {}
    for compiler in FLAGS:
        binary = compile_and_link(tmp_path_factory.mktemp("plain"), compiler, "-g")
        recording = binary.with_name("perf.data")
        temper("record", "-o", recording, "--mode", "lookahead", "-F", 2000, "--", binary)
        built[compiler] = Trained(binary, Trained(binary, recording).export("bolt"))
    return built


def assert_same_profile(binary, reference, *options):
    """GCC's format uses the most of the debug information."""
    expected = reference.export("gcc", "--gcov-version", 3)
    assert any(
        callee["inlined"] for f in read_profile(expected).values() for callee in f["inlined"]
    )
    actual = Trained(binary, reference.recording).export("gcc", "--gcov-version", 3, *options)
    assert actual.read_bytes() == expected.read_bytes()


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("g++", "-gdwarf-2"),
        ("g++", "-gdwarf-4 -gsplit-dwarf"),
        ("g++", "-gdwarf-5 -gsplit-dwarf -gz"),
        ("g++", "-gdwarf-5 -gdwarf64 -fdebug-types-section"),
        (CLANG, "-gdwarf-4"),
        (CLANG, "-gdwarf-5 -gsplit-dwarf"),
    ],
)
def test_versions_and_split_units(references, compiler, flags, tmp_path):
    assert_same_profile(compile_and_link(tmp_path, compiler, *flags.split()), references[compiler])


@pytest.mark.parametrize("version", [4, 5])
def test_a_package_of_split_units(references, version, tmp_path):
    binary = compile_and_link(tmp_path, CLANG, f"-gdwarf-{version}", "-gsplit-dwarf")
    run(LLVM / "llvm-dwp", "-e", binary, "-o", tmp_path / "package")
    (tmp_path / "code.dwo").unlink()
    options = ["-p", references[CLANG].recording, "--format", "llvm", "-o", tmp_path / "out"]
    assert "code.dwo, which is missing" in temper_error("export", binary, *options)
    (tmp_path / "package").rename(tmp_path / "program.dwp")
    assert_same_profile(binary, references[CLANG])


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_sections(references, method, tmp_path):
    reference = references["g++"]
    run("objcopy", f"--compress-debug-sections={method}", reference.binary, tmp_path / "program")
    assert_same_profile(tmp_path / "program", reference)


def test_separate_debug_files(references, tmp_path):
    reference, binary, debug = references["g++"], tmp_path / "program", tmp_path / "program.debug"
    run("objcopy", "--only-keep-debug", reference.binary, debug)
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", reference.binary, binary)
    assert_same_profile(binary, reference)

    elsewhere = debug.rename(tmp_path / "elsewhere")
    export = [
        "export",
        binary,
        "-p",
        reference.recording,
        "--format",
        "gcc",
        "-o",
        tmp_path / "out",
    ]
    assert "compile with -g" in temper_error(*export)
    assert "not the debug file" in temper_error(*export, "--debug-file", references[CLANG].binary)
    assert_same_profile(binary, reference, "--debug-file", elsewhere)


def test_dwz(references, tmp_path):
    reference = references["g++"]
    copies = [shutil.copy(reference.binary, tmp_path / name) for name in ("program", "twin")]
    run("dwz", "-m", tmp_path / "shared.debug", *copies)
    assert_same_profile(copies[0], reference)
    (tmp_path / "shared.debug").unlink()
    options = ["-p", reference.recording, "--format", "gcc", "-o", tmp_path / "out"]
    assert "shared.debug, which is missing" in temper_error("export", copies[0], *options)


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("g++", "-flto -fno-partial-inlining"),
        (CLANG, "-flto -fuse-ld=lld -ffunction-sections -Wl,--gc-sections"),
    ],
)
def test_inline_stacks_agree_with_llvm_symbolizer(compiler, flags, tmp_path):
    binary = compile_and_link(tmp_path, compiler, "-g", *flags.split())
    recording = tmp_path / "perf.data"
    temper("record", "-o", recording, "--mode", "lookahead", "-F", 2000, "--", binary)
    profile = read_profile(Trained(binary, recording).export("llvm"))
    ours = {
        (*path, position["line"])
        for function in profile.values()
        for path, instance in walk(function)
        for position in instance["positions"]
    }
    code = "".join(f"{address:#x}\n" for span in symbols(binary).values() for address in span)
    output = run(LLVM / "llvm-symbolizer", "--output-style=JSON", "-e", binary, input=code).stdout
    theirs = {
        tuple((frame["Line"] - frame["StartLine"]) & 0xFFFF for frame in stack["Symbol"][::-1])
        for stack in map(json.loads, output.splitlines())
    }
    assert len(ours) > 40 and max(map(len, ours)) > 4
    assert ours <= theirs


def test_code_without_lines_is_named(tmp_path):
    run("gcc", "-O2", "-g", "-c", SOURCES / "marks.c", "-o", tmp_path / "marks.o")
    binary = build(tmp_path / "program", SOURCES / "branches.c", tmp_path / "marks.o")
    temper("record", "-o", tmp_path / "perf.data", "-F", 2000, "--", binary)
    options = ["-p", tmp_path / "perf.data", "--format", "gcc", "-o", tmp_path / "out"]
    assert (
        "has no line information; compile it with -g" in temper("export", binary, *options).stderr
    )


def test_damaged_debug_information_never_crashes(references, tmp_path):
    reference = references["g++"]
    original = reference.binary.read_bytes()
    sections = json.loads(
        run(LLVM / "llvm-readobj", "-S", "--elf-output-style=JSON", reference.binary).stdout
    )[0]["Sections"]
    debug = [s["Section"] for s in sections if s["Section"]["Name"]["Name"].startswith(".debug_")]
    refusals = 0
    for section in debug:
        for step in range(8):
            at = section["Offset"] + section["Size"] * step // 8
            (tmp_path / "program").write_bytes(original[:at] + b"\xfe" * 12 + original[at + 12 :])
            options = ["-p", reference.recording, "--format", "gcc", "-o", tmp_path / "out"]
            result = temper("export", tmp_path / "program", *options, status=None)
            assert result.returncode in (0, 1), result.stderr
            refusals += result.returncode
    assert refusals > 0
