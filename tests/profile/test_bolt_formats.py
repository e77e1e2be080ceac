import re
from collections import Counter

import pytest

from harness import LLVM, build, run, temper, temper_error
from perf_files import build_id_of
from profiles import AGAIN, EVEN, LOOP, ODD, ROUNDS_EDGES, SKIP, SOURCES
from profiles import edges, fdata, samples, show

ROUNDS_FDATA = "".join(
    f"1 work {source:x} 1 work {target:x} 0 {count}\n"
    for (source, target), count in sorted(ROUNDS_EDGES.items())
)


def rows(text):
    return Counter({tuple(line.split()[:-1]): int(line.split()[-1]) for line in text.splitlines()})


@pytest.mark.slow
def test_edges_agree_with_perf2bolt(varied, tmp_path):
    binary, data = varied
    run(LLVM / "perf2bolt", binary, "-p", data, "-o", tmp_path / "peer")
    own, peer = rows(fdata(binary, data)), rows((tmp_path / "peer").read_text())
    # A stack that ends in a return still shows that the five-byte call before it came back.
    after_calls = {
        row for row in own if row[1] == row[4] and int(row[5], 16) - int(row[2], 16) == 5
    }
    assert len(peer) > 30 and not peer - own
    assert set(own - peer) <= after_calls and (own - peer).total() <= show(data)["samples"]


@pytest.mark.slow
def test_plain_samples_agree_with_perf2bolt(varied, tmp_path):
    binary, data = varied[0], tmp_path / "perf.data"
    run("perf", "record", "-e", "cpu-clock:u", "-o", data, binary, 30_000_000)
    run(LLVM / "perf2bolt", binary, "--ba", "-p", data, "-o", tmp_path / "peer")
    own, peer = (
        text.split("\n", 1)[1] for text in (fdata(binary, data), (tmp_path / "peer").read_text())
    )
    assert rows(own) == rows(peer)


@pytest.mark.parametrize("options", [[], ["--inferred"]])
@pytest.mark.slow
def test_bolt_finds_nothing_stale(varied, tmp_path, options):
    binary, data = varied
    (tmp_path / "fdata").write_text(fdata(binary, data, *options))
    result = run(LLVM / "llvm-bolt", binary, "-data", tmp_path / "fdata", "-o", tmp_path / "out")
    log = result.stdout + result.stderr
    assert int(re.search(r"(\d+) out of \d+ functions in the binary .* non-empty", log)[1]) >= 8
    assert "invalid (possibly stale)" not in log and "could not be found" not in log


@pytest.mark.slow
def test_static_functions_of_one_name_stay_apart(tmp_path):
    for name in "ab":
        flags = ["-c", f"-DENTRY={name}", *(["-DWITH_MAIN"] if name == "a" else [])]
        build(tmp_path / f"{name}.o", SOURCES / "twin.c", *flags)
    binary = build(tmp_path / "twins", tmp_path / "a.o", tmp_path / "b.o")
    temper("record", "-F", "2000", "-o", tmp_path / "data", "--", binary)
    run(LLVM / "perf2bolt", binary, "-p", tmp_path / "data", "-o", tmp_path / "peer")
    own = fdata(binary, tmp_path / "data")
    assert "spin/1" in own and "spin/2" in own
    twins = [
        {row: n for row, n in rows(text).items() if "spin" in row[1]}
        for text in (own, (tmp_path / "peer").read_text())
    ]
    assert twins[0] == twins[1]
    (tmp_path / "by file").write_text(own.replace("spin/", "spin/twin.c/"))
    assert fdata(binary, tmp_path / "by file") == own


def test_fdata_reads_back_unchanged(varied, tmp_path):
    binary, data = varied
    (tmp_path / "fdata").write_text(fdata(binary, data))
    assert fdata(binary, tmp_path / "fdata") == (tmp_path / "fdata").read_text()


@pytest.mark.slow
def test_fdata_of_bolts_instrumentation(work, tmp_path):
    binary = build(tmp_path / "work", SOURCES / "work.s", SOURCES / "work_main.c", "-Wl,-q")
    flags = ["-instrument", f"--instrumentation-file={tmp_path / 'fdata'}"]
    run(LLVM / "llvm-bolt", binary, *flags, "-o", tmp_path / "counting")
    run(tmp_path / "counting", 11)
    expected = {(0, LOOP): 1, (SKIP, ODD): 6, (SKIP, EVEN): 5, (ODD, EVEN): 6}
    expected |= {(AGAIN, LOOP): 10, (AGAIN, AGAIN + 2): 1}
    assert edges(binary, tmp_path / "fdata") == expected
    assert edges(binary, tmp_path / "fdata", "--inferred") == expected


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: "\n\n" + text.replace("\n", "  \n\n"),
        lambda text: text.replace(" ", " \t"),
        lambda text: text.replace(" d ", " 0xD ").rstrip(),
        lambda text: "boltedcollection\n" + text,
    ],
    ids=["CRLF", "BOM", "empty rows", "spacing", "case", "header"],
)
def test_fdata_as_people_save_it(work, tmp_path, respell):
    (tmp_path / "fdata").write_bytes(respell(ROUNDS_FDATA).encode())
    assert edges(work.path, tmp_path / "fdata") == ROUNDS_EDGES


def test_fdata_without_branches(work, tmp_path):
    (tmp_path / "fdata").write_text("no_lbr cycles:u:\n1 work 8 40\n1 work b 2\n1 work 8 1\n")
    assert samples(work.path, tmp_path / "fdata") == {ODD: 41, EVEN: 2}
    assert [(e["name"], e["samples"]) for e in show(tmp_path / "fdata")["events"]] == [
        ("cycles", 43)
    ]


def test_preaggregated_text(work, tmp_path):
    loop, skip, even, again = (f"{work.start + at:x}" for at in (LOOP, SKIP, EVEN, AGAIN))
    lines = [f"T {again} {loop} {skip} 2", f"B {build_id_of(work.path)}:{again} {loop} 1 0"]
    lines += [f"F {loop} {again} 1", f"B {skip} {even} 2 0", "B X:7f00 X:7f80 9 0"]
    (tmp_path / "text").write_text("\n".join(lines))
    assert edges(work.path, tmp_path / "text") == ROUNDS_EDGES
    shown = show(tmp_path / "text", "--binary", work.path)
    assert shown["accounting"]["branch_entries"] == {"binaries": 5, "unmapped": 9}
    (tmp_path / "text").write_text(f"E cycles\nS {loop} 7\n")
    assert samples(work.path, tmp_path / "text") == {LOOP: 7}


@pytest.mark.parametrize(
    "text, cause",
    [
        (ROUNDS_FDATA + "1 work 6 1 work\n", "text:5: expected"),
        (ROUNDS_FDATA + "1 work 6 1 work 8 0 1,000\n", "text:5: '1,000'"),
        (ROUNDS_FDATA + f"1 work 6 1 work b 0 {2**64 - 1}\n", "64 bits"),
        (ROUNDS_FDATA.replace("work", "play"), "play+0x6"),
        (ROUNDS_FDATA.replace(" d ", " b "), "do not fit"),
        ("B abcd:1000 abcd:1010 5 0\n", "build id abcd"),
        ("E cycles\nE faults\n", "second event"),
    ],
)
def test_bad_text_is_refused(work, tmp_path, text, cause):
    (tmp_path / "text").write_text(text)
    export = ["export", work.path, "-p", tmp_path / "text", "--format", "bolt", "-o", "-"]
    assert cause in temper_error(*export)


def test_merging_text_needs_its_binary(work, tmp_path):
    (tmp_path / "fdata").write_text(ROUNDS_FDATA)
    merge = [
        "merge",
        tmp_path / "fdata",
        work.traced().write(tmp_path / "data"),
        "-o",
        tmp_path / "out",
    ]
    assert "--binary" in temper_error(*merge)
    temper(*merge, "--binary", work.path)
    assert edges(work.path, tmp_path / "out") == {edge: 2 * n for edge, n in ROUNDS_EDGES.items()}


def test_samples_that_fdata_cannot_hold_are_mentioned(work, tmp_path):
    data = work.traced().sample(work.at(ODD)).write(tmp_path / "data")
    result = temper("export", work.path, "-p", data, "--format", "bolt", "-o", "-")
    assert result.stdout == ROUNDS_FDATA and "samples are left out" in result.stderr
