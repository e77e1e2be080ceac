"""The output is an ordinary ELF file that the usual tools can handle."""

import os
import re

import pytest
from harness import LLVM, build, run
from rewriting import CONTROL_FLOW, EXCEPTIONS, stress

TOOLS = {
    "strip": ["strip"],
    "llvm-strip": [LLVM / "llvm-strip"],
    "eu-strip": ["eu-strip"],
    "objcopy": ["objcopy", "--strip-debug"],
    "patchelf": ["patchelf", "--set-rpath", "/some/long/new/library/path"],
}


def survives(tool, binary, expected):
    changed = binary.with_suffix(".changed")
    changed.write_bytes(binary.read_bytes())
    changed.chmod(0o755)
    if run(*TOOLS[tool], changed, status=None).returncode != 0:
        return False
    return EXCEPTIONS.output(changed, status=None) == expected


@pytest.mark.parametrize(
    "flags",
    ["", "-no-pie", "-fuse-ld=gold", "-fuse-ld=lld", "-fuse-ld=mold", "-static", "-static-pie"],
)
def test_it_survives_the_tools_that_the_original_does(tmp_path, flags):
    original = EXCEPTIONS.build(tmp_path / "app", flags)
    expected = EXCEPTIONS.output(original)
    stress(original, tmp_path / "shuffled")
    working = [tool for tool in TOOLS if survives(tool, original, expected)]
    assert "strip" in working
    assert [tool for tool in TOOLS if survives(tool, tmp_path / "shuffled", expected)] == working


def test_mode_and_hardening_are_kept(tmp_path):
    original = CONTROL_FLOW.build(tmp_path / "app", "-Wl,-z,relro,-z,now")
    original.chmod(0o750)
    optimized, _ = CONTROL_FLOW.optimize(original)

    assert optimized.stat().st_mode == original.stat().st_mode
    listing = run("readelf", "-lW", optimized)
    assert listing.stderr == ""
    assert "GNU_RELRO" in listing.stdout
    assert re.search(r"GNU_STACK.* RW ", listing.stdout)
    assert "RWE" not in listing.stdout


def test_a_set_uid_bit_never_passes_to_another_owner(tmp_path):
    foreign = "/usr/bin/passwd"
    if os.geteuid() == 0:
        foreign = CONTROL_FLOW.build(tmp_path / "app")
        os.chown(foreign, 65534, 65534)
        foreign.chmod(0o6755)
    stress(foreign, tmp_path / "out")
    assert (tmp_path / "out").stat().st_mode & 0o7777 == 0o755


def test_the_new_build_id_records_the_old(tmp_path):
    original = CONTROL_FLOW.build(tmp_path / "app")
    optimized, _ = CONTROL_FLOW.optimize(original)
    before, after = (run("readelf", "-nW", each).stdout for each in (original, optimized))
    old, new = (re.search(r"Build ID: (\w+)", notes)[1] for notes in (before, after))
    assert old != new and len(old) == len(new)
    assert bytes.fromhex(old).hex(" ") in after


def test_a_small_program_grows_by_under_16_kb(tmp_path):
    original = CONTROL_FLOW.build(tmp_path / "app")
    optimized, _ = CONTROL_FLOW.optimize(original)
    assert optimized.stat().st_size - original.stat().st_size < 16_000


def test_growth_follows_the_hot_code(tmp_path):
    filler = "".join(
        f"int cold{n}(int x) {{ return x * {n} + x / {n + 2}; }}\n" for n in range(900)
    )
    (tmp_path / "filler.c").write_text(filler)
    cold = build(
        tmp_path / "filler.o", "-c", "-O0", "-fno-asynchronous-unwind-tables", tmp_path / "filler.c"
    )
    original = CONTROL_FLOW.build(tmp_path / "app", str(cold))
    optimized, _ = CONTROL_FLOW.optimize(original)
    assert optimized.stat().st_size - original.stat().st_size < 16_000
