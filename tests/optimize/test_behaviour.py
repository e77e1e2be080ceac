"""A rewritten program does what the original does, however it was built."""

import pytest
from harness import build, run, symbols, temper
from rewriting import (
    CALLS,
    CONTROL_FLOW,
    EXCEPTIONS,
    ODD_CODE,
    PROGRAMS,
    RUNTIME_FEATURES,
    sections,
    share_run_in_copies,
    stress,
)

BUILDS = [
    "",
    "stripped",
    "-no-pie -fno-pie stripped",
    "-O0",
    "-O0 -no-pie -fno-pie",
    "-Os -fcf-protection=full -fno-plt",
    "-O3 -fuse-ld=gold",
    "-fuse-ld=mold",
    "-Wl,-z,pack-relative-relocs -Wl,--emit-relocs",
    "-Wl,-z,noseparate-code",
    "-static",
    "-static-pie stripped",
    "clang",
    "clang -O0",
    "clang -fuse-ld=lld -no-pie -fno-pie stripped",
    "clang -fuse-ld=lld -static",
]
CASES = [
    *(pytest.param(CONTROL_FLOW, flags, id=f"c {flags}") for flags in BUILDS),
    pytest.param(CONTROL_FLOW, "-fno-asynchronous-unwind-tables stripped", id="c no unwind tables"),
    *(
        pytest.param(EXCEPTIONS, flags, id=f"c++ {flags}", marks=pytest.mark.slow)
        for flags in BUILDS
    ),
    pytest.param(EXCEPTIONS, "-fnon-call-exceptions", id="c++ non-call exceptions"),
    pytest.param(EXCEPTIONS, "clang -stdlib=libc++", id="libc++"),
    pytest.param(EXCEPTIONS, "clang -stdlib=libc++ -no-pie -fno-pie", id="libc++ -no-pie"),
    *(pytest.param(CALLS, flags, id=f"calls {flags}") for flags in ["", "clang stripped"]),
    *(pytest.param(ODD_CODE, flags, id=f"asm {flags}") for flags in ["", "stripped", "-no-pie"]),
    *(
        pytest.param(RUNTIME_FEATURES, flags, id=f"runtime {flags}")
        for flags in ["", "-static -fexceptions", "-static-pie stripped", "-fPIC -fuse-ld=mold"]
    ),
]


@pytest.mark.parametrize("sample, flags", CASES)
def test_output_is_unchanged(tmp_path, sample, flags):
    original = sample.build(tmp_path / "app", flags)
    expected = sample.output(original)

    optimized, _ = sample.optimize(original)
    assert sample.output(optimized) == expected
    for seed in (1, 2):
        stress(original, tmp_path / "shuffled", seed)
        assert sample.output(tmp_path / "shuffled") == expected


@pytest.mark.parametrize("flags", ["", "-fno-pie", "clang", "clang -fno-pie stripped"])
def test_the_copies_are_what_runs(tmp_path, flags):
    """Jump tables and computed gotos must not lead back into the original."""
    original = CONTROL_FLOW.build(tmp_path / "app", f"{flags} -no-pie")
    optimized, _ = CONTROL_FLOW.optimize(original)
    assert share_run_in_copies(optimized, "300", "3") > 0.97


def test_the_summary_says_what_was_left_alone_and_why(tmp_path):
    original = ODD_CODE.build(tmp_path / "app")
    reasons = stress(original, tmp_path / "shuffled").splitlines()
    for function, reason in {
        "finds_own_address": "calls into its own body",
        "reads_own_constants": "not instructions",
        "has_known_label": "inner address",
    }.items():
        assert any(function in line and reason in line for line in reasons), (function, reasons)


def test_a_shared_library_used_deep_in_a_process_tree(tmp_path):
    library = build(
        tmp_path / "libwork.so",
        PROGRAMS / "control_flow.c",
        "-shared",
        "-fPIC",
        "-Dmain=work",
        "-s",
    )
    (tmp_path / "host.c").write_text(
        "int work(int, char**); int main(int c, char** v) { work(c, v); }"
    )
    host = build(tmp_path / "host", tmp_path / "host.c", library)
    expected = CONTROL_FLOW.output(host)

    script = 'sh -c "$0 10000; true"; true'
    temper("optimize", library, "-o", library, "--", "sh", "-c", script, host)
    assert ".text.hot.temper" in sections(library)
    assert CONTROL_FLOW.output(host) == expected


def copied_functions(binary):
    hot = sections(binary)[".text.hot.temper"]
    rows = (line.split() for line in run("nm", "--defined-only", binary).stdout.splitlines())
    return {
        name
        for address, _, name in rows
        if int(address, 16) in hot and "." not in name and "__hot" not in name
    }


def test_only_and_skip_choose_functions(tmp_path):
    original = CONTROL_FLOW.build(tmp_path / "app")
    address = hex(symbols(original)["interpret"].start)

    optimized, summary = CONTROL_FLOW.optimize(
        original, "--only", f"*switch*, {address}", "--skip", "unchecked_switch"
    )
    assert copied_functions(optimized) == {"dense_switch", "switch_in_loop", "interpret"}
    assert "not selected" in summary
    assert CONTROL_FLOW.output(optimized) == CONTROL_FLOW.output(original)


@pytest.mark.parametrize("mode", ["lookahead", "timer"])
def test_a_stored_profile_gives_the_same_bytes_at_any_thread_count(tmp_path, mode):
    original = CONTROL_FLOW.build(tmp_path / "app")
    recording = tmp_path / "perf.data"
    temper("record", "--mode", mode, "-F", "5000", "-o", recording, "--", original, "100000")
    for threads in (1, 2, 7):
        temper("optimize", original, "-p", recording, "-j", threads, "-o", tmp_path / f"{threads}")
    assert len({(tmp_path / name).read_bytes() for name in "127"}) == 1
    assert CONTROL_FLOW.output(tmp_path / "1") == CONTROL_FLOW.output(original)


@pytest.mark.slow
@pytest.mark.parametrize("level", [0, 3])
def test_rust_panics(tmp_path, level):
    original = tmp_path / "app"
    run("/usr/bin/rustc", f"-Copt-level={level}", PROGRAMS / "panics.rs", "-o", original)
    expected = run(original).stdout
    assert "drop 1 true" in expected
    stress(original, tmp_path / "shuffled")
    assert run(tmp_path / "shuffled").stdout == expected


def test_musl(tmp_path):
    """Its functions have no unwind entries, so their bounds are guessed."""
    original = build(
        tmp_path / "app", PROGRAMS / "recursion.c", "-static", "-s", compiler="musl-gcc"
    )
    stress(original, tmp_path / "shuffled")
    assert run(tmp_path / "shuffled").stdout == run(original).stdout
