"""The files agree with LLVM's and AutoFDO's own tools, and show, merge and diff read them."""

import json
import re

import pytest
from compilers import CLANG, CLANG_PROBES, GCC_12, GCC_16, SOURCES, Clang, read_profile, train
from harness import BUILD, LLVM, run, temper, temper_error

PROFDATA = LLVM / "llvm-profdata"
FLOW_SENSITIVE = Clang("flow", (*CLANG.profiling_flags, "-mllvm", "-enable-fs-discriminator"))
TEXT = """\
main:700:1
 1: 100
 2.3: 200 work:150 rest:50
 4: helper:400
  0: 400
work:300:150
 0: 300
"""


@pytest.fixture(scope="module")
def by_gcc(tmp_path_factory):
    return train(GCC_12, tmp_path_factory.mktemp("gcc"), "branches.c")


@pytest.fixture
def text(tmp_path):
    (tmp_path / "a.txt").write_text(TEXT)
    return tmp_path / "a.txt"


@pytest.mark.slow
@pytest.mark.parametrize("compiler", [CLANG, CLANG_PROBES, FLOW_SENSITIVE], ids=lambda c: c.name)
def test_agreement_with_llvm_profgen(compiler, tmp_path):
    trained = train(compiler, tmp_path, "branches.c")
    ours, theirs = trained.export("llvm"), tmp_path / "theirs"
    files = ["--binary", trained.binary, "--perfdata", trained.recording, "--output", theirs]
    run(LLVM / "llvm-profgen", *files)
    report = run(PROFDATA, "overlap", "--sample", ours, theirs).stdout
    assert float(re.search(r"profile similarity: ([\d.]+)%", report)[1]) >= 95

    shown = [json.loads(temper("show", "--json", path).stdout) for path in (ours, theirs)]
    for each in shown:
        assert each["probes"] == (compiler is CLANG_PROBES)
        assert each["flow_sensitive"] == (compiler is FLOW_SENSITIVE)
    assert read_profile(ours)["choose"].get("checksum") == read_profile(theirs)["choose"].get(
        "checksum"
    )
    assert "never" in run(PROFDATA, "show", "--sample", "--show-prof-sym-list", ours).stdout.split()

    run(PROFDATA, "merge", "--sample", "--text", ours, "-o", tmp_path / "as-text")
    assert read_profile(tmp_path / "as-text") == read_profile(trained.export("llvm-text"))


def test_the_version_follows_the_compiler(by_gcc, tmp_path):
    assert by_gcc.export("gcc").read_bytes()[4] == 2
    assert train(GCC_16, tmp_path, "branches.c").export("gcc").read_bytes()[4] == 3

    for_16 = by_gcc.export("gcc", "--gcov-version", 3)
    calls = GCC_16.call_counts(SOURCES / "branches.c", for_16, tmp_path)["choose"]
    assert calls["often"] / calls["seldom"] == pytest.approx(9, rel=0.2)
    functions = read_profile(for_16)
    assert functions["main"]["first_run"] > 0


def test_dump_gcov_reads_version_1(by_gcc):
    profile = by_gcc.export("gcc", "--gcov-version", 1)
    head = read_profile(profile)["choose"]["head"]
    assert re.search(
        rf"^choose total:\d+ head:{head}$",
        run("dump_gcov", "--gcov_version=1", profile).stdout,
        re.M,
    )


def test_a_clang_build_needs_a_version_for_gcc(tmp_path):
    trained = train(CLANG, tmp_path, "branches.c")
    options = ["-p", trained.recording, "--format", "gcc", "-o", tmp_path / "out"]
    assert "--gcov-version" in temper_error("export", trained.binary, *options)
    temper_error("export", trained.binary, *options, "--gcov-version", 4, status=2)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("format", ["gcc", "llvm"])
def test_threads_do_not_change_the_output(by_gcc, format):
    one, many = (by_gcc.export(format, "-j", count, name=f"j{count}") for count in (1, 4))
    assert one.read_bytes() == many.read_bytes()


@pytest.mark.parametrize("form", ["--binary", "--extbinary", "--extbinary --compress-all-sections"])
def test_reads_what_llvm_profdata_writes(text, form, tmp_path):
    run(PROFDATA, "merge", "--sample", *form.split(), text, "-o", tmp_path / "packed")
    assert read_profile(tmp_path / "packed") == read_profile(text)
    assert read_profile(text)["main"]["positions"][1]["targets"] == {"work": 150, "rest": 50}


def test_text_as_editors_save_it(text, tmp_path):
    untidy = "\ufeff# a comment\r\n\r\n" + TEXT.replace("\n", " \r\n\r\n").replace(": ", ":  ")
    (tmp_path / "untidy").write_bytes(untidy.rstrip().encode())
    assert read_profile(tmp_path / "untidy") == read_profile(text)


@pytest.mark.parametrize("line", ["\t1: 5", "   1: 5", " 70000: 5", " 1: -5", " 1: 5 work", " 1"])
def test_a_bad_line_is_named(line, tmp_path):
    (tmp_path / "bad").write_text(f"main:5:1\n{line}\n")
    assert "bad: line 2: expected" in temper_error("show", tmp_path / "bad")


def test_merge_agrees_with_llvm_profdata(text, tmp_path):
    other = tmp_path / "b.txt"
    other.write_text("main:50:2\n 2.3: 20 work:20\n 4: helper:30\n  1: 30\nnew:9:1\n 0: 9\n")
    temper("merge", text, "--weight", f"3,{other}", "-o", tmp_path / "ours")
    weighted = f"--weighted-input=3,{other}"
    run(PROFDATA, "merge", "--sample", "--text", text, weighted, "-o", tmp_path / "theirs")
    assert (tmp_path / "ours").read_text() == (tmp_path / "theirs").read_text()


def test_gcc_reads_a_merged_profile(by_gcc, tmp_path):
    profile, doubled = by_gcc.export("gcc"), tmp_path / "doubled"
    temper("merge", profile, profile, "-o", doubled)
    once, twice = (
        GCC_12.call_counts(SOURCES / "branches.c", path, tmp_path)["choose"]["often"]
        for path in (profile, doubled)
    )
    assert twice == pytest.approx(2 * once) and once > 0


def test_diff(text, tmp_path):
    (tmp_path / "b.txt").write_text("main:100:1\n 1: 100\nwork:100:1\n 0: 100\n")
    result = json.loads(temper("diff", "--json", text, tmp_path / "b.txt").stdout)
    assert result["overlap"] == pytest.approx(0.8)
    assert {mover["function"] for mover in result["movers"]} == {"main", "work"}


def test_unlike_profiles_do_not_mix(by_gcc, text, tmp_path):
    assert "different compilers" in temper_error("diff", by_gcc.export("gcc"), text)
    error = temper_error("merge", text, by_gcc.recording, "-o", tmp_path / "out")
    assert f"not a GCC or LLVM source profile, as {text} is" in error
    alone = run(BUILD / "libexec/temper/dump_gcov", by_gcc.recording, status=1).stderr
    assert "not a GCC or LLVM source profile; convert" in alone


@pytest.mark.parametrize("format", ["gcc", "llvm"])
def test_a_cut_file_is_refused(by_gcc, format, tmp_path):
    whole = by_gcc.export(format).read_bytes()
    for size in (10, 60, 150, 300):
        (tmp_path / "cut").write_bytes(whole[:size])
        assert "cut off" in temper_error("show", tmp_path / "cut")


def test_text_that_may_be_cut_gets_a_warning(text):
    assert "cut off" not in temper("show", text).stderr
    text.write_text(TEXT.rstrip())
    assert "may be cut off" in temper("show", text).stderr


@pytest.mark.parametrize("format, weight", [("gcc", 2**40), ("llvm", 2**64 - 1)])
def test_a_merge_that_overflows_is_refused(by_gcc, format, weight, tmp_path):
    weighted, output = f"{weight},{by_gcc.export(format)}", tmp_path / "sum"
    assert "too large" in temper_error("merge", "--weight", weighted, "-o", output)
    assert not output.exists()
