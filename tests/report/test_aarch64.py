"""AArch64 programs, traced under qemu-user, give the counts known from their source."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest
from harness import LLVM, build, run, temper, temper_error
from stepping import step_through

HERE = Path(__file__).parent
GCC = "aarch64-linux-gnu-gcc"
FAR_APART = "-Wl,--section-start=.text=0x500000,--section-start=.far=0x10400000"
TOOLCHAINS = {
    "gcc": (GCC, []),
    "gcc-protected": (GCC, ["-march=armv8.3-a", "-mbranch-protection=standard"]),
    "clang-lld": (LLVM / "clang", ["--target=aarch64-linux-gnu", "-fuse-ld=lld"]),
}


def trace(folder, source, toolchain, *flags):
    compiler, own_flags = TOOLCHAINS[toolchain]
    flags = [*own_flags, *flags, "-g", "-w", "-no-pie", "-Wl,-z,now"]
    binary = build(folder / "program", HERE / source, *flags, compiler=compiler)
    return step_through(binary, arch="aarch64")


@pytest.fixture(scope="module", params=["gcc", "clang-lld"])
def veneered(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("veneer")
    return trace(folder, "veneer.c", request.param, FAR_APART)


def ask(command, steps, *options, binary=None):
    arguments = [binary or steps.binary, "-p", steps.profile, "--json", *options]
    return json.loads(temper(command, *arguments).stdout)


def veneer_calls(steps):
    """lld puts the PLT out of reach too."""
    calls = Counter()
    for (instruction, following), count in steps.pairs.items():
        if instruction and following and instruction.mnemonic in ("bl", "b"):
            if re.search("_veneer$|Thunk_", following.function):
                calls[following.function] += count
    assert [count for name, count in calls.items() if "far_away" in name] == [100]
    return calls.total()


def test_counts_through_a_veneer_are_those_of_the_source(veneered):
    counts = {each["name"]: each["count"] for each in ask("report", veneered)["functions"]}
    assert (counts["main"], counts["far_away"], counts["rand@plt"]) == (1, 100, 3)
    [function] = ask("report", veneered, "--function", "far_away")["functions"]
    [line] = [line for line in function["lines"] if line["text"].strip() == "sink += x;"]
    assert line["count"] == 20
    text = temper("stats", veneered.binary, "-p", veneered.profile).stdout
    assert text.endswith(f"{veneer_calls(veneered):20} : linker-inserted veneer calls\n")


def test_stripping_changes_no_counter(veneered, tmp_path):
    run("aarch64-linux-gnu-strip", veneered.binary, "-o", tmp_path / "stripped")
    stripped = ask("stats", veneered, binary=tmp_path / "stripped")["counters"]
    assert stripped["linker-inserted veneer calls"] == veneer_calls(veneered)
    assert stripped == pytest.approx(ask("stats", veneered)["counters"], abs=4)


def test_heatmap_gives_the_far_section_its_share(veneered):
    text = temper("heatmap", veneered.binary, "-p", veneered.profile, "--block-size", 4).stdout
    counts = veneered.counts()
    share = sum(count for each, count in counts.items() if each.section == ".far") / counts.total()
    found = re.search(r"^\.far, 0x10400000, \w+, ([\d.]+),", text, re.M)
    assert float(found[1]) == pytest.approx(100 * share, abs=0.001)


def export(steps, format):
    output = steps.binary.with_name(f"profile.{format}")
    temper("export", steps.binary, "-p", steps.profile, "--format", format, "-o", output)
    return output


def test_cross_gcc_compiles_with_the_exported_profile(tmp_path):
    steps = trace(tmp_path, "veneer.c", "gcc", FAR_APART)
    dump = tmp_path / "dump"
    options = [f"-fauto-profile={export(steps, 'gcc')}", f"-fdump-ipa-afdo={dump}"]
    run(GCC, "-O2", "-Werror", *options, "-c", HERE / "veneer.c", "-o", tmp_path / "veneer.o")
    body = dump.read_text().split("void far_away (int x)")[-1].split("\n}")[0]
    entries, stores = map(int, re.findall(r"<bb \d+> \[count: (\d+)\]", body)[:2])
    assert entries == 5 * stores > 0


def test_compilers_see_the_call_and_not_the_veneer(veneered):
    text = export(veneered, "llvm-text").read_text()
    assert re.search(r"^far_away:\d+:100$", text, re.M)
    assert re.search(r"^ [\d.]+: \d+ far_away:100$", text, re.M)


@pytest.mark.parametrize("format", ["bolt", "order", "pprof", "callgrind", "lcov"])
def test_every_other_format_names_the_far_function(veneered, format):
    output = export(veneered, format)
    assert "far_away" in run("gzip", "-dcf", output).stdout


@pytest.mark.parametrize("toolchain", TOOLCHAINS)
def test_counters_equal_those_of_the_steps(tmp_path, toolchain):
    steps = trace(tmp_path, "mixed.c", toolchain)
    expected = Counter()
    for (instruction, following), count in steps.pairs.items():
        if instruction is None or instruction.section == ".plt":
            continue
        name = instruction.mnemonic
        calls_plt = following is not None and following.section == ".plt"
        expected["PLT calls"] += count * calls_plt
        expected["executed instructions"] += count * (1 + calls_plt)
        expected["executed load instructions"] += count * (name.startswith("ld") + calls_plt)
        expected["executed store instructions"] += count * name.startswith("st")
        expected["all conditional branches"] += count * name.startswith(("b.", "cb", "tb"))
        expected["taken jump table branches"] += count * (
            name == "br" and instruction.function == "choose"
        )
    counters = ask("stats", steps)["counters"]
    assert expected["taken jump table branches"] == 180
    # _start reaches main through a nop that nothing else refers to, which passes for padding.
    expected["executed instructions"] -= 1
    assert {name: counters[name] for name in expected} == expected


def test_rewriting_is_refused(veneered, tmp_path):
    output = tmp_path / "out"
    assert "AArch64" in temper_error(
        "optimize", veneered.binary, "-p", veneered.profile, "-o", output
    )
    assert not output.exists()
