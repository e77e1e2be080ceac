"""`optimize --unreachable`, against what the linker's garbage collection removes."""

import pytest
from harness import build, symbols, temper

SOURCE = """
#define APART __attribute__((noinline, used))
volatile int sink;
APART int only_from_dead(int x) { return x * sink; }
APART int dead(int x) { return only_from_dead(x) + 1; }
APART int dead_cycle(int x) { return x > sink ? dead_cycle(x / 2) * dead_cycle(x - 1) : 0; }
APART int never_run(int x) { return x - sink; }
APART int in_table(int x) { return x + sink; }
APART int by_address(int x) { return x ^ sink; }
int (*volatile table[])(int) = {in_table, 0};
__attribute__((constructor)) void at_start(void) { table[1] = by_address; }
int main(int count, char** words) { return count > 9 ? never_run(count) + table[count](1) : 0; }
"""


@pytest.mark.parametrize("flags", [[], ["-no-pie", "-fno-pie"]])
def test_it_lists_what_the_linker_would_drop(tmp_path, flags):
    source = tmp_path / "app.c"
    source.write_text(SOURCE)
    app = build(tmp_path / "app", source, *flags)
    collected = build(
        tmp_path / "small", source, *flags, "-ffunction-sections", "-Wl,--gc-sections"
    )
    dropped = {name for name in symbols(app).keys() - symbols(collected) if f" {name}(" in SOURCE}
    assert dropped == {"dead", "dead_cycle", "only_from_dead"}

    text = temper("optimize", app, "-o", tmp_path / "out", "--stress", 1, "--unreachable").stdout
    rows = [line.split() for line in text.split("Unreachable: ")[1].splitlines()[1:]]
    sizes = {name: int(size) for size, name in rows if not name.startswith("_")}
    assert sizes == {name: len(symbols(app)[name]) for name in dropped}
