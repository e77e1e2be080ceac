"""The DWARF of a copy says what that of its original does, in every version and form."""

import re

import pytest
from debuggers import (
    C_SOURCES,
    CXX_SOURCES,
    backtraces,
    compile_sample,
    instructions,
    line_rows,
    origins,
    shuffle,
    symbolize,
    verifier_errors,
)
from harness import LLVM, build, run, temper, temper_error
from rewriting import sections

COPIES = (".text.hot.temper", ".text.cold.temper")
C_BUILDS = [
    "-g",
    "-g -O0",
    "-g1",
    "-gdwarf-2",
    "-gdwarf-3 -no-pie",
    "-gdwarf-4",
    "-gdwarf-4 -gdwarf64",
    "-gdwarf-5 -gdwarf64",
    "-g -gz=zlib",
    "-gdwarf-4 -Wl,--compress-debug-sections=zlib-gnu",
    "-g -Wl,--compress-debug-sections=zstd",
    "-gdwarf-4 -flto",
    "-g -fcf-protection",
    "-g -fuse-ld=gold -Wl,--gdb-index",
    "-g -ffunction-sections -Wl,--gc-sections -fuse-ld=mold",
    "-g -fno-asynchronous-unwind-tables",
    "-g -fno-asynchronous-unwind-tables -gz",
    "clang -g",
    "clang -g -O0",
    "clang -gdwarf-4",
    "clang -g -gdwarf64",
    "clang -g -gpubnames -fuse-ld=lld",
    "clang -g -fno-asynchronous-unwind-tables -fno-unwind-tables",
]
CXX_BUILDS = ["-g", "-gdwarf-4 -gstrict-dwarf", "clang -gdwarf-4"]


def assert_same_sources(original, shuffled):
    _, origin_of = origins(shuffled)
    copied = [address for address in instructions(shuffled, *COPIES) if address in origin_of]
    compared = 0
    for tool in LLVM / "llvm-symbolizer", "addr2line":
        expected = symbolize(tool, original, [origin_of[address] for address in copied])
        actual = symbolize(tool, shuffled, copied)
        # Code with no lines is known by its symbol, and by the file symbol before that.
        has_line = [i for i, stack in enumerate(expected) if "/programs/" in " ".join(stack)]
        compared += len(has_line)
        assert [actual[i] for i in has_line] == [expected[i] for i in has_line]
    # Even in the original, binutils 2.40 reads no 64-bit DWARF 5, and LLVM no .zdebug sections.
    assert compared > 100


def assert_equivalent(original, shuffled, verify=True):
    frames = backtraces(original)
    assert any(frame.startswith("main (") and "/programs/" in frame for frame in frames)
    assert backtraces(shuffled) == frames
    assert_same_sources(original, shuffled)
    assert not verify or set(verifier_errors(shuffled)) <= set(verifier_errors(original))


@pytest.mark.parametrize(
    "sources, flags",
    [pytest.param(C_SOURCES, flags, id=flags) for flags in C_BUILDS]
    + [
        pytest.param(CXX_SOURCES, flags, id=f"c++ {flags}", marks=pytest.mark.slow)
        for flags in CXX_BUILDS
    ],
)
def test_backtraces_and_lines_are_the_same(tmp_path, sources, flags):
    original = compile_sample(tmp_path / "app", flags, sources)
    has_nested_call_sites = sources == CXX_SOURCES and flags == "-g"
    assert_equivalent(original, shuffle(original), verify=not has_nested_call_sites)


@pytest.mark.parametrize(
    "flags",
    [
        "-gdwarf-4 -gsplit-dwarf",
        "-gdwarf-5 -gsplit-dwarf",
        "clang -g -gsplit-dwarf",
        "-gdwarf-4 -fdebug-types-section -fno-eliminate-unused-debug-types",
    ],
)
def test_units_that_cannot_be_referred_to_keep_frames_and_lines(tmp_path, flags):
    def without_arguments(frames):
        return [re.sub(r"\(.*\)", "()", frame) for frame in frames]

    original = compile_sample(tmp_path / "app", flags)
    expected = without_arguments(backtraces(original))
    assert any(frame.startswith("inner ()") for frame in expected)
    assert without_arguments(backtraces(shuffle(original))) == expected


def test_units_of_different_versions_and_sizes(tmp_path):
    old = build(tmp_path / "scale.o", "-c", "-gdwarf-2", C_SOURCES[1])
    original = build(tmp_path / "app", "-g", "-gdwarf64", C_SOURCES[0], old)
    assert_equivalent(original, shuffle(original))


@pytest.mark.parametrize("flags", ["-g", "-gdwarf-4", "clang -g", "clang -g -O0 -fcf-protection"])
def test_every_line_row_starts_an_instruction_that_can_run(tmp_path, flags):
    original = compile_sample(tmp_path / "app", flags)
    shuffled = shuffle(original)
    code = instructions(shuffled)
    ranges = sections(shuffled)
    before = instructions(original, ".text")
    patches = [at for at in before if "jmp" in code.get(at, "") and "jmp" not in before[at]]
    inside = {at + offset for at in patches for offset in range(1, 5)}

    def starts(binary):
        return {at for at, _, flags in line_rows(binary) if "end_sequence" not in flags}

    assert starts(original) & inside or "-O0" in flags
    assert not starts(shuffled) & inside
    in_copies = {at for at in starts(shuffled) if at > ranges[".bss"].stop}
    assert len(in_copies) > 30 and in_copies <= set(code)


@pytest.mark.parametrize("codec", ["zlib", "zstd"])
def test_compressed_sections_stay_compressed(tmp_path, codec):
    original = compile_sample(tmp_path / "app", f"-g -Wl,--compress-debug-sections={codec}")
    listing = run("readelf", "-tW", shuffle(original)).stdout
    assert codec.upper() in listing.split(".debug_info\n")[1].split("] .")[0]


def test_the_output_does_not_depend_on_threads(tmp_path):
    original = compile_sample(tmp_path / "app", "-g -gz")
    assert shuffle(original, "-j1").read_bytes() == shuffle(original, "-j7").read_bytes()


def test_a_library_whose_units_have_identical_functions(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.c").write_text(f"int {name}(int x) {{ return x * x / (x + 3); }}\n")
    flags = "-g -shared -fPIC -ffunction-sections -fuse-ld=gold -Wl,--icf=all"
    library = compile_sample(tmp_path / "lib.so", flags, [tmp_path / "a.c", tmp_path / "b.c"])
    assert set(verifier_errors(shuffle(library))) <= set(verifier_errors(library))


def test_damaged_dwarf_is_one_error_and_no_output(tmp_path):
    original = compile_sample(tmp_path / "app", "-g")
    (tmp_path / "junk").write_bytes(b"\xf0\xff\xff\x7f" * 40)
    run("objcopy", f"--update-section=.debug_line={tmp_path / 'junk'}", original)
    assert str(original) in temper_error("optimize", original, "-o", tmp_path / "o", "--stress", 1)
    assert not (tmp_path / "o").exists()


def test_a_layout_from_a_profile(tmp_path):
    original = compile_sample(tmp_path / "app", "-g")
    optimized = tmp_path / "fast"
    temper("optimize", original, "-o", optimized, "--", original, env={"ROUNDS": 20_000_000})
    assert_equivalent(original, optimized)


def test_an_instrumented_program(tmp_path, monkeypatch):
    original = compile_sample(tmp_path / "app", "-g")
    monkeypatch.setenv("TEMPER_COUNTS", str(tmp_path / "counts"))
    temper("instrument", original, "-o", tmp_path / "counting")
    assert_equivalent(original, tmp_path / "counting")
