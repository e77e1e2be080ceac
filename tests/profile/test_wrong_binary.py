"""A profile that would be empty or wrong is an error that says what the recording does hold."""

import shutil

import pytest

from harness import LLVM, build, run, symbols, temper, temper_error
from perf_files import PerfFile, build_id_of
from profiles import BASE, EVEN, LOOP, ODD, SOURCES, build_work, fdata


@pytest.fixture
def refusal(tmp_path):
    def refusal(binary, data):
        message = temper_error(
            "export", binary, "-p", data, "--format", "bolt", "-o", tmp_path / "out"
        )
        assert not (tmp_path / "out").exists()
        return message

    return refusal


def edited(binary, output):
    """A copy in which work() does the same with its instructions in other places."""
    content = binary.read_bytes()
    code = bytes.fromhex("31c0 40f6c701 7403 83c003 ffcf 75f3 c3")
    assert content.count(code) == 1
    output.write_bytes(
        content.replace(code, bytes.fromhex("8d4701 d1e8 8d0440 0d00000000 6690 c3"))
    )
    return output


def test_another_program(work, refusal, tmp_path):
    assert f"{work.path} (100.0%)" in refusal(
        "/usr/bin/gzip", work.traced().write(tmp_path / "data")
    )


def test_another_build(work, refusal, tmp_path):
    rebuilt = build_work(tmp_path / "work", "-O0")
    message = refusal(rebuilt.path, work.traced().write(tmp_path / "data"))
    assert build_id_of(work.path) in message and build_id_of(rebuilt.path) in message
    assert f"{work.path} (100.0%)" in message


def test_an_edited_binary_with_traces(work, refusal, tmp_path):
    message = refusal(edited(work.path, tmp_path / "work"), work.traced().write(tmp_path / "data"))
    assert "edited" in message and f"{work.path} (100.0%)" in message


def test_an_edited_binary_with_plain_samples(work, refusal, tmp_path):
    data = work.loaded().sample(work.at(LOOP)).sample(work.at(ODD)).sample(work.at(EVEN))
    assert "edited" in refusal(edited(work.path, tmp_path / "work"), data.write(tmp_path / "data"))


def test_other_code_of_the_same_name_with_no_build_id(work, refusal, tmp_path):
    data = PerfFile().load(work.path, BASE, with_id=False).sample(work.at(EVEN), work.stack())
    assert "do not fit" in refusal(
        edited(work.path, tmp_path / "work"), data.write(tmp_path / "data")
    )


def test_all_the_time_in_a_library(refusal, tmp_path):
    library = build(tmp_path / "libwork.so", SOURCES / "work.s", "-shared")
    program = build(tmp_path / "main", SOURCES / "work_main.c", library)
    data = PerfFile().load(program, BASE).load(library, 0x7F00_0000_0000)
    data.sample(0x7F00_0000_0000 + symbols(library)["work"].start)
    message = refusal(program, data.write(tmp_path / "data"))
    assert f"spent elsewhere: in {library} (100.0%)" in message


def test_no_samples_at_all(work, refusal, tmp_path):
    assert "no samples" in refusal(work.path, work.loaded().write(tmp_path / "data"))


@pytest.mark.slow
def test_only_crossed_pairs_of_lto_builds_are_refused(refusal, tmp_path):
    pairs = []
    for mode in ("thin", "full"):
        (tmp_path / mode).mkdir()
        flags = [f"-flto={mode}", "-fuse-ld=lld", "-Wno-unknown-attributes"]
        binary = build(
            tmp_path / mode / "app", SOURCES / "varied.cpp", *flags, compiler=LLVM / "clang++"
        )
        temper("record", "-F", "2000", "-o", tmp_path / mode / "data", "--", binary, 10**7)
        pairs.append((binary, tmp_path / mode / "data"))
        assert "1 main " in fdata(*pairs[-1])
    assert "another build" in refusal(pairs[0][0], pairs[1][1])
    assert "another build" in refusal(pairs[1][0], pairs[0][1])


@pytest.mark.slow
def test_a_renamed_binary_with_no_build_id_is_known_by_its_code(tmp_path):
    binary = build(tmp_path / "app", SOURCES / "varied.cpp", "-Wl,--build-id=none", compiler="g++")
    temper("record", "-F", "2000", "-o", tmp_path / "data", "--", binary, 10**7)
    expected = fdata(binary, tmp_path / "data")
    assert fdata(shutil.move(binary, tmp_path / "renamed"), tmp_path / "data") == expected


def test_a_stripped_copy_is_the_same_binary(varied, tmp_path):
    binary, data = varied
    run("strip", binary, "-o", tmp_path / "stripped")
    assert "__BOLT_FDE_FUNCat" in fdata(tmp_path / "stripped", data)


def test_a_thin_profile_is_called_that(work, tmp_path):
    def messages(times):
        data = work.traced(times).write(tmp_path / "data")
        return temper("export", work.path, "-p", data, "--format", "bolt", "-o", "-").stderr

    assert "too thin" in messages(2) and "raise -F" in messages(2)
    assert "warning" not in messages(5000)


def test_inputs_are_never_overwritten(work, tmp_path):
    data = work.traced().write(tmp_path / "data")
    before = data.read_bytes()
    temper_error("export", work.path, "-p", tmp_path, "--format", "bolt", "-o", data)
    temper_error("merge", tmp_path, "-o", data)
    assert data.read_bytes() == before
