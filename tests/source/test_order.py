"""Each linker follows its order file."""

import pytest
from compilers import CLANG, GCC_12, SOURCES, train
from harness import build, run, symbols, temper, temper_error

OPTIONS = {
    "lld": "-Wl,--symbol-ordering-file=",
    "gold": "-Wl,--section-ordering-file=",
    "bfd": "-Wl,-T,",
}
HOT = ["main", "choose", "dispatch", "usual", "often", "roll"]


@pytest.mark.parametrize("linker", OPTIONS)
def test_hot_functions_come_together_in_order(linker, tmp_path):
    compiler = CLANG if linker == "lld" else GCC_12
    flags = ["-ffunction-sections", f"-fuse-ld={linker}"]
    trained = train(compiler, tmp_path, "branches.c", flags=flags)
    order = trained.export("order")
    wanted = trained.export("order", "--linker", "lld", name="names").read_text().split()
    assert set(HOT) <= set(wanted) and "never" not in wanted

    sources = [SOURCES / "branches.c", SOURCES / "marks.c"]
    # A trace may catch the C library's start-up code, which has no sections of its own.
    wanted = [name for name in wanted if any(f"{name}(" in each.read_text() for each in sources)]
    flags.append(f"{OPTIONS[linker]}{order}")
    ordered = build(tmp_path / "ordered", *sources, *flags, compiler=compiler.driver)

    def layout(binary):
        addresses = symbols(binary)
        names = sorted([*wanted, "never"], key=lambda name: addresses[name].start)
        # gold puts what the file does not list first, and the others put it last.
        return names[1:] if names[0] == "never" else names[:-1]

    assert layout(trained.binary) != wanted
    assert layout(ordered) == wanted


def test_a_name_that_cannot_be_written_is_warned_of(tmp_path):
    source, profile = tmp_path / "app.c", tmp_path / "fdata"
    source.write_text("int odd() { return 1; } int main() {}")
    app = build(tmp_path / "app", source)
    run("objcopy", "--redefine-sym", "odd=od*d", app)
    export = ["export", app, "-p", profile, "--format", "order", "--linker", "lld", "-o", "-"]
    profile.write_text("no_lbr cycles:\n1 main 0 10\n1 od*d 0 10\n")
    result = temper(*export)
    assert result.stdout == "main\n" and "1 function that ran, such as 'od*d'" in result.stderr
    profile.write_text("no_lbr cycles:\n1 od*d 0 10\n")
    assert "'od*d'" in temper_error(*export)
