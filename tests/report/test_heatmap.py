import os
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import LLVM, build, run, temper, temper_error

HERE = Path(__file__).parent


def read_sections(text):
    rows = (line.split(", ") for line in text.split("Partition Score\n")[1].splitlines())
    return {row[0]: row[1:3] + [float(x) for x in row[3:]] for row in rows if len(row) == 6}


def without_colors(path):
    return re.sub(r"\x1b\[[\d;]*m", "", Path(path).read_text())


def sampled(folder, base, samples):
    """sections.s linked at `base`, with arguments that give it samples at some offsets."""
    flags = ["-nostdlib", "-static", f"-Wl,-Ttext={base:#x}"]
    binary = build(folder / "sections", HERE / "sections.s", *flags)
    lines = [f"S {base + offset:x} {count}\n" for offset, count in samples.items()]
    (folder / "samples").write_text("E cycles\n" + "".join(lines))
    return ["heatmap", binary, "-p", folder / "samples"]


@pytest.fixture
def known(tmp_path):
    return sampled(tmp_path, 0x10000, {0: 10, 70: 50, 200: 15, 210: 25})


@pytest.mark.slow
def test_files_equal_bolts(mixed, tmp_path):
    # At 4 bytes, sections share no bucket.
    options = ["-p", mixed.profile, "--block-size=4,64", "--line-size=64", "--print-mappings"]
    temper("heatmap", mixed.binary, *options, "-o", tmp_path / "ours")
    run(LLVM / "llvm-bolt-heatmap", mixed.binary, "--pa", *options, "-o", tmp_path / "bolt")
    for suffix in "", "-64", ".csv", "-section-hotness.csv":
        assert without_colors(f"{tmp_path}/ours{suffix}") == without_colors(
            f"{tmp_path}/bolt{suffix}"
        )


@pytest.mark.parametrize("mode", ["timer", "lookahead"])
@pytest.mark.slow
def test_hotness_of_a_recording_agrees_with_bolts(tmp_path, mode):
    binary = build(tmp_path / "mixed", HERE / "mixed.c", "-static")
    recording = tmp_path / "perf.data"
    temper("record", "--mode", mode, "-F", 1000, "-o", recording, "--", binary, 50000)
    options = [binary, "-p", recording, "--block-size=4"]
    ours = read_sections(temper("heatmap", *options).stdout)
    flags = ["--ba"] if mode == "timer" else []
    theirs = read_sections(run(LLVM / "llvm-bolt-heatmap", *options, *flags).stdout)
    assert ours[".text"][2] > 90
    for name in theirs:
        assert ours[name] == pytest.approx(theirs[name], rel=0.01, abs=0.01)


def test_small_section_and_hot_text_keep_their_own_counts(known):
    assert read_sections(temper(*known).stdout) == {
        ".text": ["0x10000", "0x100d0", 75, 75, 0.5625],
        ".small": ["0x100d0", "0x100e0", 25, 100, 0.25],
        "[hot text]": ["0x10040", "0x100c0", 50, 50, 0.25],
    }


def test_distribution_and_working_set(known):
    text = temper(*known, "--block-size", "64,1kiB", "--cutoff", 900000).stdout
    assert "CDF (%)\n1, 0.0625, 50.0000\n2, 0.1250, 90.0000\n3, 0.1875, 100.0000\n" in text
    assert re.search(r"64 B +2 = +128 B +3 = +192 B\n +1.0 KiB +1 = +1.0 KiB +1 = ", text)
    assert text.count("Legend:") == 2 and "\x1b" not in text


def test_default_files_are_colored_unless_no_color(known, tmp_path):
    temper(*known, "-o", tmp_path / "map", env={"NO_COLOR": ""})
    suffixes = {path.name[3:] for path in tmp_path.glob("map*")}
    sizes = {"-4096", "-16384", "-65536", "-2097152"}
    assert suffixes == {"", ".csv", "-section-hotness.csv"} | sizes
    assert "\x1b[31mA" in (tmp_path / "map").read_text()
    temper(*known, "-o", tmp_path / "map", env={"NO_COLOR": "1"})
    assert "\n0x00010000: AA.A...." in (tmp_path / "map").read_text()


def test_address_limits_are_inclusive(known):
    text = temper(*known, "--min-address", "0x10046", "--max-address", "0x100c8").stdout
    assert read_sections(text)[".text"][2:4] == [100, 50]
    assert "address limits" in temper_error(*known, "--min-address", "0x20000")


def test_kernel_image(tmp_path):
    text = temper(*sampled(tmp_path, 0xFFFFFFFF81000000, {0: 3, 210: 1})).stdout
    assert "\n0xffffffff81000000: A..a" in text
    assert read_sections(text)[".small"][:3] == ["0xffffffff810000d0", "0xffffffff810000e0", 25]


def test_jit_code_shows_by_default(tmp_path):
    binary = build(tmp_path / "jit", HERE / "jit.c")
    temper("record", "--mode", "timer", "-o", tmp_path / "perf.data", "--", binary)
    text = temper("heatmap", binary, "-p", tmp_path / "perf.data").stdout
    assert "\n0x0000500000000000: O." in text
    assert read_sections(text)["[unmapped]"][2] > 95


def test_svg_is_well_formed_whatever_the_names(known, tmp_path):
    odd = tmp_path / "<b>&\udcff"
    run("objcopy", "--rename-section", '.small=</text>"x', known[1], odd)
    arguments = ["heatmap", odd, *known[2:]]
    temper(*arguments, "-o", tmp_path / "map.svg")
    root = ElementTree.parse(tmp_path / "map.svg").getroot()
    assert "<b>&\\xff: 64 B a cell" in [text.text for text in root.findall("{*}text")]
    assert sum(path.get("d").count("M") for path in root.findall("{*}path")[1:]) == 3
    assert '\n"</text>""x", 0x100d0, ' in temper(*arguments).stdout


@pytest.mark.parametrize(
    "option", ["--block-size=0", "--block-size=64,96", "--block-size=4X", "--line-size=0"]
)
def test_bad_options_are_wrong_usage(known, option):
    assert "size" in temper_error(*known, option, status=2)


def test_no_output_replaces_an_input(known, tmp_path):
    profile = known[3].rename(tmp_path / "map.csv")
    temper_error(*known[:3], profile, "-o", tmp_path / "map")
    assert profile.read_text().startswith("E cycles") and not (tmp_path / "map").exists()


def test_a_pipe_takes_everything(mixed, tmp_path):
    pipe, command = tmp_path / "pipe", ["heatmap", mixed.binary, "-p", mixed.profile]
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        table = temper(*command, "-o", pipe, env={"NO_COLOR": 1}).stdout
        assert reader.read() + table == temper(*command).stdout
    assert list(tmp_path.iterdir()) == [pipe]


def test_no_file_is_written_unless_all_can_be(mixed, tmp_path):
    (tmp_path / "map.csv").mkdir()
    error = temper_error("heatmap", mixed.binary, "-p", mixed.profile, "-o", tmp_path / "map")
    assert "map.csv" in error and list(tmp_path.iterdir()) == [tmp_path / "map.csv"]
