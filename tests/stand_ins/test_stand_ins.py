"""Under another tool's name, temper takes that tool's flags."""

import re
from collections import Counter
from pathlib import Path

import pytest
from harness import BUILD, LLVM, ROOT, build, run, temper
from recordings import record

LINKS = BUILD / "libexec/temper"
SOURCES = [*sorted((ROOT / "tests/groups/project").rglob("*.c")), "-DFACTOR=5"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds a.out and perf.data, which are the AutoFDO tools' defaults."""
    folder = tmp_path_factory.mktemp("stand_ins")
    record(folder / "perf.data", build(folder / "a.out", "-g", *SOURCES), "30000000")
    return folder


def stand_in(folder, line, **options):
    name, *words = line.split()
    return run(LINKS / name, *words, cwd=folder, **options)


@pytest.mark.parametrize(
    "line, own",
    [
        (
            "create_gcov --binary=a.out --profile=perf.data --gcov=OUT -gcov_version=1",
            "export --format=gcc --gcov-version=1",
        ),
        (
            "create_gcov -gcov ignored -gcov OUT --gcov_version 0x3 --nouse_lbr",
            "export --format=gcc --gcov-version=3",
        ),
        ("create_gcov --gcov=OUT --use_lbr=false --profiler perf", "export --format=gcc"),
        ("create_llvm_prof --out=OUT", "export --format=llvm-text"),
        ("create_llvm_prof --gcov OUT --format extbinary --prof_sym_list", "export --format=llvm"),
        ("llvm-profgen --binary=a.out --perfdata=perf.data --output=OUT", "export --format=llvm"),
        (
            "llvm-profgen -binary a.out -pd perf.data -o OUT -format=text",
            "export --format=llvm-text",
        ),
        ("perf2bolt -p perf.data -o OUT a.out", "export --format=bolt"),
        (
            "perf2bolt a.out -nl --perfdata=perf.data -o=OUT -ignore-build-id",
            "export --format=bolt",
        ),
        ("llvm-bolt-heatmap -p perf.data -o OUT -- a.out", "heatmap"),
        (
            "llvm-bolt-heatmap a.out -p perf.data -o OUT -block-size=16 -line-size 64"
            " -print-mappings -max-address=0x100000",
            "heatmap --block-size=16 --line-size=64 --print-mappings --max-address=0x100000",
        ),
        ("llvm-bolt-heatmap a.out -p perf.data -o OUT -print-mappings=false", "heatmap"),
    ],
)
def test_output_is_that_of_tempers_command(folder, tmp_path, line, own):
    stand_in(folder, line.replace("OUT", f"{tmp_path}/theirs"))
    temper(*own.split(), "a.out", "-p", "perf.data", "-o", tmp_path / "ours", cwd=folder)
    assert (tmp_path / "theirs").read_bytes() == (tmp_path / "ours").read_bytes() != b""


@pytest.mark.parametrize(
    "line, cause",
    [
        ("create_gcov --sample_threshold_frac=0.1", "does not take --sample_threshold_frac"),
        ("create_gcov --profiler=text", "does not take --profiler=text"),
        ("create_gcov --gcov_version=0x3430372a", "does not take --gcov_version=0x3430372a"),
        ("create_gcov --gcov", "--gcov needs a value"),
        ("create_gcov --use_lbr=maybe", "--use_lbr is true or false"),
        ("create_gcov a.out", "unexpected argument 'a.out'"),
        ("create_llvm_prof --out=x --format=propeller", "does not take --format=propeller"),
        ("llvm-profgen --binary=a.out --perfscript=x -o x", "--perfdata"),
        ("llvm-profgen --binary=a.out --perfdata=perf.data", "--output is required"),
        ("perf2bolt a.out -p perf.data -o x -w x.yaml", "does not take -w"),
        ("perf2bolt -p perf.data -o x", "no input file"),
        ("profile_merger x --use_md5", "does not take --use_md5"),
        ("merge-fdata x -print=exec", "does not take -print"),
    ],
)
def test_other_flags_are_refused_by_name(tmp_path, line, cause):
    error = stand_in(tmp_path, line, status=2).stderr
    assert line.split()[0] in error and cause in error and len(error.splitlines()) == 1
    assert not any(tmp_path.iterdir())


def test_every_link_knows_its_name(tmp_path):
    names = re.findall(r"^\| `(\w[\w-]+)` \|", (ROOT / "docs/stand-ins.md").read_text(), re.M)
    assert sorted(names) == sorted(link.name for link in LINKS.iterdir())
    for name in names:
        assert f"standing in for {name}." in stand_in(tmp_path, f"{name} --help").stdout
    (tmp_path / "perf2bolt-22").symlink_to(LINKS / "perf2bolt")
    assert "for perf2bolt." in run(tmp_path / "perf2bolt-22", "-help").stdout


def test_a_gcc_script_runs_through(folder):
    stand_in(folder, "create_gcov --gcov=one.afdo --gcov_version=2")
    stand_in(folder, "profile_merger one.afdo one.afdo --gcov_version=2")

    def heads(name):
        dump = stand_in(folder, f"dump_gcov {name}").stdout
        return {name: int(n) for name, n in re.findall(r"^(\w+) total:\d+ head:(\d+)", dump, re.M)}

    assert heads("fbdata.afdo")["mix"] == 2 * heads("one.afdo")["mix"] > 0
    binary = build(folder / "again", f"-fauto-profile={folder}/fbdata.afdo", *SOURCES)
    assert run(binary).stdout == run(folder / "a.out").stdout


def test_dump_gcov_agrees_with_the_real_one(folder):
    stand_in(folder, "create_gcov --gcov=old.afdo --gcov_version=1")
    theirs = run("/usr/bin/dump_gcov", "--gcov_version=1", folder / "old.afdo").stdout
    ours = stand_in(folder, "dump_gcov --gcov_version=1 old.afdo").stdout
    hottest = theirs.splitlines()[0]
    assert "total:" in hottest and set(theirs.splitlines()) <= set(ours.splitlines())


def test_profile_merger_changes_llvms_format(folder):
    stand_in(folder, "create_llvm_prof --out=one.prof --format=binary")
    stand_in(
        folder, "profile_merger --is_llvm --format=text --output_file=sum.txt one.prof one.prof"
    )
    merge = [LLVM / "llvm-profdata", "merge", "--sample", "--text", "-o", "-"]
    assert (folder / "sum.txt").read_text().startswith(("run:", "mix:", "tally:", "extra:"))
    theirs = run(*merge, "one.prof", "one.prof", cwd=folder).stdout
    assert run(*merge, "sum.txt", cwd=folder).stdout == theirs


def test_merge_fdata_agrees_with_the_real_one(folder, tmp_path):
    stand_in(folder, f"perf2bolt a.out -p perf.data -o {tmp_path}/a.fdata")
    first = (tmp_path / "a.fdata").read_text().splitlines()[0]
    (tmp_path / "b.fdata").write_text(f"{first}\n1 other/1 a 1 with\\ space 0 2 7\n")
    theirs = run(LLVM / "merge-fdata", "a.fdata", "b.fdata", cwd=tmp_path).stdout
    for inputs in "a.fdata b.fdata", ".":
        ours = stand_in(tmp_path, f"merge-fdata {inputs}").stdout
        assert Counter(ours.splitlines()) == Counter(theirs.splitlines())


def test_merge_fdata_checks_lines_that_it_has_seen_before(tmp_path):
    known = "1 f a 1 g 0 1 2\n4 f a 4 g 0 7\n"
    (tmp_path / "a").write_text(known * 3 + "1 f a 1 g 0 10 20\r\n1 f a 1 g 0 100 200")
    assert stand_in(tmp_path, "merge-fdata a").stdout == "1 f a 1 g 0 113 226\n4 f a 4 g 0 21\n"
    for bad in ["1 f a 1 g 0 1 2x", "1 f a 1 g 0 -1 2", "1 f a 1 g 0 2", "4 f a 4 g 0 7 7"]:
        (tmp_path / "a").write_text(f"{known * 2}{bad}\n")
        assert "a:5: " in stand_in(tmp_path, "merge-fdata a", status=1).stderr


def test_merge_fdata_sums_samples_and_refuses_a_mixture(tmp_path):
    files = {
        "clean": "no_lbr cycles:\n1 f a 5\n",
        "messy": "\ufeffno_lbr cycles:\r\n\r\n1  f 0A 6 \r\n",
        "empty": "",
        "branches": "1 f 0 1 g 0 0 1\n",
        "yaml": "---\nheader:\n",
    }
    for name, text in files.items():
        Path(tmp_path, name).write_bytes(text.encode())
    stand_in(tmp_path, "merge-fdata empty clean messy -o sum")
    assert (tmp_path / "sum").read_text() == "no_lbr cycles:\n1 f a 11\n"
    for inputs, cause in [
        ("clean branches", "branches: its 'no_lbr'"),
        ("yaml", "not fdata"),
        ("empty", "no counts"),
        ("clean -o clean", "overwrite"),
    ]:
        assert cause in stand_in(tmp_path, f"merge-fdata {inputs}", status=1).stderr
