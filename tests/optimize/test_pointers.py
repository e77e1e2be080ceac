"""A function's address moves to its copy everywhere, or nowhere."""

import re

import pytest
from harness import LLVM, build, run
from rewriting import sections, stress

PROGRAM = """
#include <dlfcn.h>
#include <stdio.h>
#define KEEP __attribute__((noinline))
KEEP static int first(int x) { return x - 1; }
KEEP static int only_stored(int x) { return x * 3; }
KEEP static int also_computed(int x) { return x * 5; }
KEEP int exported(int x) { return x * 7; }
int (*volatile table[])(int) = {only_stored, also_computed, exported, only_stored};
int main(int argc, char** argv) {
  printf("%d %d %d ", table[0] == table[3], table[1] == also_computed,
         table[2] == dlsym(RTLD_DEFAULT, "exported"));
  printf("%d\\n", first(table[0](1) + table[1](1) + table[2](1)));
}
"""


def rewritten(tmp_path, *flags, compiler="gcc"):
    (tmp_path / "app.c").write_text(PROGRAM)
    build(
        tmp_path / "app",
        tmp_path / "app.c",
        "-Wl,--export-dynamic-symbol=exported",
        *flags,
        compiler=compiler
    )
    stress(tmp_path / "app", tmp_path / "out")
    return tmp_path / "out"


@pytest.mark.parametrize("flags", [[], ["-mcmodel=large"], ["-Wl,-z,pack-relative-relocs"]])
@pytest.mark.parametrize("compiler", ["gcc", LLVM / "clang"], ids=["gcc", "clang"])
def test_pointers_compare_as_before(tmp_path, flags, compiler):
    assert run(rewritten(tmp_path, *flags, compiler=compiler)).stdout == "1 1 1 14\n"


def test_a_function_that_is_only_stored_skips_its_old_entry(tmp_path):
    output = rewritten(tmp_path)
    addends = re.findall(r"RELATIVE +(\w+)", run("readelf", "-rW", output).stdout)
    hot = sections(output)[".text.hot.temper"]
    assert sum(int(addend, 16) in hot for addend in addends) == 2
