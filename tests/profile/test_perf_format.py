import random
import struct

import pytest

import perf_files
from harness import TEMPER, run, temper, temper_error
from perf_files import CACHE_MISSES, CYCLES, ROUND, record
from profiles import EVEN, LOOP, ODD, ROUNDS_EDGES, edges, samples, samples_by_path, show


@pytest.mark.parametrize("size", [80, 96, 136, 144, 256])
def test_attributes_of_any_size(work, tmp_path, size):
    data = work.traced(attribute_size=size)
    (tmp_path / "pipe").write_bytes(data.as_pipe())
    assert edges(work.path, data.write(tmp_path / "file")) == ROUNDS_EDGES
    assert edges(work.path, tmp_path / "pipe") == ROUNDS_EDGES


def test_an_empty_entry_among_the_build_ids(work, tmp_path):
    data = work.traced()
    data.build_ids.insert(0, bytes(8))
    (row,) = show(data.write(tmp_path / "data"))["binaries"]
    assert (row["samples"], row["build_id"]) == (1, perf_files.build_id_of(work.path))


def test_unknown_records_and_payloads_are_skipped(work, tmp_path):
    data = work.traced()
    decoy = data.records[-1] * 3000
    data.raw(record(200, bytes(24))).raw(record(71, struct.pack("Q32x", len(decoy))) + decoy)
    data.raw(record(66, struct.pack("I", len(decoy))) + decoy).sample(work.at(ODD))
    assert show(data.write(tmp_path / "data"))["samples"] == 2
    assert show("-", input=data.as_pipe(), text=False)["samples"] == 2


@pytest.mark.parametrize("kind", [81, 83])
def test_one_zstd_stream_spans_many_records(work, tmp_path, kind):
    data = work.traced(5000)
    packed = run("zstd", input=b"".join(data.records), text=False).stdout
    data.records = []
    for at in range(0, len(packed), 997):
        piece = packed[at : at + 997]
        body = struct.pack("Q", len(piece)) + piece + bytes(-len(piece) % 8)
        data.raw(record(kind, body if kind == 83 else piece)).raw(ROUND)
    assert len(data.records) > 6
    expected = {edge: 5000 * count for edge, count in ROUNDS_EDGES.items()}
    assert edges(work.path, data.write(tmp_path / "data")) == expected


@pytest.mark.parametrize("flags", ["", "-z", "--threads", "-g", "--buildid-mmap", "-e task-clock"])
@pytest.mark.slow
def test_what_the_installed_perf_writes(work, tmp_path, flags):
    data = tmp_path / "perf.data"
    command = [work.path, 100_000_000]
    run("perf", "record", "-e", "cpu-clock:u", *flags.split(), "-o", data, *command)
    lines = run("perf", "script", "-G", "-F", "ip,dso", "-i", data).stdout.splitlines()
    shown = show(data)
    in_work = sum(row["samples"] for row in shown["binaries"] if row["path"] == str(work.path))
    assert shown["samples"] == len(lines)
    assert in_work == sum(f"({work.path})" in line for line in lines) > 0


def test_a_live_pipe_from_perf(work):
    script = 'perf record -q -e cpu-clock:u -o - "$1" 100000000 | "$2" export "$1" -p - "${@:3}"'
    result = run("bash", "-c", script, "-", work.path, TEMPER, "--format", "bolt", "-o", "-")
    assert result.stdout.startswith("no_lbr cpu-clock:\n1 work ")


def test_perfs_messages_at_the_end_of_a_pipe_are_no_damage(work, tmp_path):
    piped = run("perf", "record", "-e", "cpu-clock:u", "-o", "-", work.path, 10**8, text=False)
    assert piped.stderr.startswith(b"[ perf record:")
    data, stored = tmp_path / "data", tmp_path / "stored.temper"
    data.write_bytes(piped.stdout + piped.stderr)
    assert "is not a record" in temper("merge", data, "-o", stored).stderr
    assert show(stored)["samples"] > 0
    data.write_bytes(piped.stdout + piped.stderr + piped.stdout)
    assert "overwritten in part" in temper("merge", data, "-o", stored, status=1).stderr


def test_files_of_a_threads_folder_are_merged_by_time(work, tmp_path):
    data = work.loaded()
    mapping = data.records.pop()
    for _ in range(20_000):
        data.sample(work.at(ODD))
    (tmp_path / "data.0").write_bytes(b"".join(data.records[1:]))
    (tmp_path / "data.1").write_bytes(mapping)
    del data.records[1:]
    data.write(tmp_path / "data", features=1 << 24)
    assert samples(work.path, tmp_path) == {ODD: 20_000}


@pytest.mark.parametrize("is_finished", [False, True])
def test_a_file_cut_short_gives_what_it_holds(work, tmp_path, is_finished):
    data = work.traced(3)
    whole = data.as_file(is_finished)
    (tmp_path / "data").write_bytes(whole[: whole.index(data.records[-1]) + 20])
    assert show(tmp_path / "data")["samples"] == 2
    assert "cut short" in temper("show", tmp_path / "data").stderr


def test_lost_samples_are_reported(work, tmp_path):
    data = work.traced().raw(record(2, struct.pack("QQ", 1, 70))).write(tmp_path / "data")
    assert show(data)["lost_samples"] == 70
    result = temper("export", work.path, "-p", data, "--format", "bolt", "-o", "-")
    assert "70 more samples lost" in result.stderr


def test_unlike_events_are_not_summed_unless_asked(work, tmp_path):
    data = work.loaded(events=(CYCLES, CACHE_MISSES))
    data.sample(work.at(LOOP)).sample(work.at(ODD), event=1).sample(work.at(ODD), event=1)
    path = data.write(tmp_path / "data")
    export = ["export", work.path, "-p", path, "--format", "bolt", "-o", "-"]
    messages = temper(*export).stderr
    assert "using cycles and not cache-misses" in messages
    assert "2 (66.7%) of other events" in messages
    assert samples(work.path, path) == {LOOP: 1}
    assert samples(work.path, path, "--event", "cache-misses:u") == {ODD: 2}
    both = samples(work.path, path, "--event", "cycles", "--event", "cache-misses")
    assert both == {LOOP: 1, ODD: 2}
    assert "cache-misses, cycles" in temper_error(*export, "--event", "cycle")


def test_a_sample_too_short_for_its_stack_is_dropped(work, tmp_path):
    data = work.traced(2)
    data.records[-1] = record(9, data.records[-1][8:-8], perf_files.USER)
    shown = show(data.write(tmp_path / "data"))
    assert shown["accounting"]["samples"] == {"binaries": 1, "damaged": 1}


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"", "empty"),
        (b"PERFILE2", "cut off"),
        (b"2ELIFREP" + bytes(96), "big-endian"),
        (b"hello, world\n", "not a profile"),
        (b"\x7fELF" + bytes(60), "a binary"),
    ],
)
def test_other_files_are_refused(tmp_path, content, cause):
    (tmp_path / "data").write_bytes(content)
    message = temper_error("show", tmp_path / "data")
    assert str(tmp_path / "data") in message and cause in message


def test_damage_in_a_finished_file_is_an_error(work, tmp_path):
    data = work.traced().raw(bytes(8)).sample(work.at(ODD)).write(tmp_path / "data")
    assert "is damaged" in temper_error("show", data)


def test_mutated_files_never_crash_it(work, tmp_path):
    rng = random.Random(1)
    data = work.traced(2).fork(7).sample(work.at(ODD), pid=7, chain=[work.at(LOOP)])
    statuses = set()
    for _ in range(200):
        mutant = bytearray(rng.choice([data.as_file(), data.as_pipe()]))
        for _ in range(rng.randint(1, 6)):
            mutant[rng.randrange(len(mutant))] = rng.choice([0, 0xFF, rng.randrange(256)])
        (tmp_path / "data").write_bytes(mutant)
        result = temper("merge", tmp_path / "data", "-o", tmp_path / "out", status=None)
        assert result.returncode == 0 or result.stderr.splitlines()[-1].startswith("temper: error")
        statuses.add(result.returncode)
    assert statuses == {0, 1}


@pytest.mark.slow
@pytest.mark.parametrize("between", [ROUND, b""], ids=["rounds", "no rounds"])
def test_memory_does_not_grow_with_the_recording(work, between):
    def peak(passes):
        data = work.loaded()
        sample = data.sample(work.at(EVEN), work.stack() * 200).records.pop()
        for index in range(passes * 100):
            data.raw(sample[:24] + struct.pack("Q", data.now + index) + sample[32:] + between)
        result = run(
            "/usr/bin/time",
            "-f",
            "%M",
            TEMPER,
            "show",
            "-",
            "-j1",
            input=data.as_pipe(),
            text=False,
        )
        return int(result.stderr.split()[-1])

    assert peak(200) < 1.1 * peak(20)


def test_threads_do_not_change_the_result(varied, tmp_path):
    binary, data = varied
    outputs = [
        temper("merge", "-", "-o", "-", "-j", threads, input=data.read_bytes(), text=False).stdout
        for threads in (1, 2, 4)
    ]
    assert outputs[0] == outputs[1] == outputs[2]
    assert samples_by_path(show("-", input=outputs[0], text=False))[str(binary)] > 0
