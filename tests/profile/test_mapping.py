import os
import shutil

import pytest

from harness import LLVM, build, run, symbols, temper, temper_error
from perf_files import KERNEL, PID, ROUND, PerfFile, build_id_entry, build_id_of, code_segment
from profiles import BASE, EVEN, LOOP, ODD, ROUNDS_EDGES, SOURCES, Work
from profiles import build_work, edges, samples, samples_by_path, show

OTHER = 0x7F00_0000_0000
HUGE = 2 << 20
LLD = ["-fuse-ld=lld", f"-B{LLVM}"]


@pytest.mark.parametrize(
    "flags",
    [
        ["-fuse-ld=bfd"],
        ["-fuse-ld=bfd", "-no-pie"],
        ["-fuse-ld=bfd", "-Wl,-z,noseparate-code"],
        ["-static"],
        ["-fuse-ld=gold"],
        LLD,
        [*LLD, "-Wl,-z,max-page-size=65536"],
        ["-fuse-ld=mold"],
    ],
    ids=" ".join,
)
@pytest.mark.slow
def test_each_linkers_layout_run_through_a_link(tmp_path, flags):
    work = build_work(tmp_path / "work-22", *flags)
    (tmp_path / "work").symlink_to(work.path)
    data = tmp_path / "perf.data"
    run("perf", "record", "-B", "-N", "-e", "cpu-clock:u", "-o", data, tmp_path / "work", 10**8)
    found = samples(tmp_path / "work", data)
    assert set(found) <= {0, LOOP, 6, ODD, EVEN, 0xD, 0xF}
    assert found.total() > 0.9 * samples_by_path(show(data))[str(work.path)] > 0


def test_each_process_has_its_own_addresses(work, tmp_path):
    data = work.loaded().load(work.path, OTHER, pid=7)
    data.sample(work.at(LOOP)).sample(work.at(ODD, OTHER), pid=7).sample(work.at(EVEN), pid=7)
    path = data.write(tmp_path / "data")
    assert samples(work.path, path) == {LOOP: 1, ODD: 1}
    assert show(path)["accounting"]["samples"] == {"binaries": 2, "unmapped": 1}


def test_fork_inherits_and_exec_forgets(work, tmp_path):
    data = work.loaded().fork(7).sample(work.at(LOOP), pid=7)
    data.name("next", pid=7, is_exec=True).sample(work.at(ODD), pid=7).sample(work.at(EVEN))
    assert samples(work.path, data.write(tmp_path / "data")) == {LOOP: 1, EVEN: 1}


def test_a_library_loaded_where_another_was(work, tmp_path):
    address, size, _ = code_segment(work.path)
    data = work.loaded().sample(work.at(LOOP)).map("/lib/next.so", BASE + address, size)
    data.sample(work.at(ODD)).load(work.path, BASE).sample(work.at(EVEN))
    path = data.write(tmp_path / "data")
    assert samples(work.path, path) == {LOOP: 1, EVEN: 1}
    assert samples_by_path(show(path))["/lib/next.so"] == 1


@pytest.mark.parametrize("between", [ROUND, b""], ids=["rounds", "no rounds"])
def test_records_count_in_time_order_not_file_order(work, tmp_path, between):
    address, size, _ = code_segment(work.path)
    data = PerfFile().map("/lib/first.so", BASE + address, size, time=10).raw(between)
    for time in range(1000, 21_000):
        data.sample(work.at(ODD), time=time)
    data.raw(between).load(work.path, BASE, time=500).sample(work.at(LOOP), time=400)
    assert samples(work.path, data.write(tmp_path / "data")) == {ODD: 20_000}


def test_a_renamed_binary_is_known_by_its_build_id(work, tmp_path):
    renamed = shutil.copy(work.path, tmp_path / "renamed")
    assert edges(renamed, work.traced().write(tmp_path / "data")) == ROUNDS_EDGES


def test_a_build_id_in_the_mapping_itself(work, tmp_path):
    data = PerfFile().load(work.path, BASE, "/gone/x", False, build_id=build_id_of(work.path))
    assert samples(work.path, data.sample(work.at(ODD)).write(tmp_path / "data")) == {ODD: 1}


def test_a_short_build_id_that_perf_padded(tmp_path):
    work = build_work(tmp_path / "work", "-Wl,--build-id=md5")
    data = PerfFile().load(work.path, BASE, "/gone/x", with_id=False).sample(work.at(ODD))
    data.build_ids.append(build_id_entry("/gone/x", build_id_of(work.path) + "00" * 4))
    assert samples(work.path, data.write(tmp_path / "data")) == {ODD: 1}


def test_with_no_build_id_the_name_decides(work, tmp_path):
    data = PerfFile().load(work.path, BASE, "/gone/work (deleted)", with_id=False)
    assert samples(work.path, data.sample(work.at(ODD)).write(tmp_path / "data")) == {ODD: 1}


def test_text_copied_onto_huge_pages(work, tmp_path):
    data = work.loaded().map("//anon", BASE, HUGE).sample(work.at(ODD))
    assert samples(work.path, data.write(tmp_path / "data")) == {ODD: 1}


@pytest.mark.parametrize("hole", [0, 1, 2], ids=["start", "middle", "end"])
def test_huge_pages_that_were_there_before_perf_attached(tmp_path, hole):
    data = PerfFile()
    for part in range(3):
        path, offset = ("/anon_hugepage (deleted)", 0) if part == hole else ("/app", part * HUGE)
        data.map(path, BASE + part * HUGE, HUGE, offset)
    data.sample(BASE + hole * HUGE + 64)
    assert samples_by_path(show(data.write(tmp_path / "data"))) == {"/app": 1}


@pytest.mark.parametrize("slide", [0, 0x1E00_0000])
@pytest.mark.parametrize("symbol", ["_text", "_stext"])
def test_the_kernel_with_kaslr(tmp_path, slide, symbol):
    flags = ["-nostdlib", "-static", "-Wl,-Ttext=0xffffffff81000000,-e,work"]
    flags += ["-Wl,--defsym,_text=0xffffffff81000000,--defsym,_stext=0xffffffff81000020"]
    image = build(tmp_path / "vmlinux", SOURCES / "kernel_head.s", SOURCES / "work.s", *flags)
    kernel = Work(image, symbols(image)["work"].start)
    start = symbols(image)[symbol].start + slide
    data = PerfFile().map(f"[kernel.kallsyms]{symbol}", start, 1 << 24, start, pid=-1, mode=KERNEL)
    data.build_ids.append(build_id_entry("[kernel.kallsyms]", build_id_of(image), KERNEL))
    stack = kernel.stack(base=slide)
    data.sample(kernel.at(EVEN, slide), stack + stack[-1:], mode=KERNEL)
    assert edges(image, data.write(tmp_path / "data")) == ROUNDS_EDGES


def test_jit_code_is_named_by_its_map_file(tmp_path):
    data = PerfFile().map("//anon", OTHER, 0x5000)
    data.sample(OTHER + 0x10).sample(OTHER + 0x1010).sample(OTHER + 0x1020)
    lines = [f"{OTHER:x} 100 stale", f"{OTHER:x} 100 JS:*f a.js", f"0x{OTHER + 0x1000:x} 80 g", "?"]
    (tmp_path / f"perf-{PID}.map").write_text("\r\n".join(lines))
    (row,) = show(data.write(tmp_path / "data"))["binaries"]
    assert row["kind"] == "jit"
    assert [(f["name"], f["samples"]) for f in row["functions"]] == [("g", 2), ("JS:*f a.js", 1)]


def test_filters_by_process(work, tmp_path):
    data = work.loaded().fork(7).fork(8).name("a-rather-long-n", pid=8)
    data.sample(work.at(LOOP)).sample(work.at(ODD), pid=7).sample(work.at(EVEN), pid=8)
    path = data.write(tmp_path / "data")
    assert samples(work.path, path, "--pid", "7,8") == {ODD: 1, EVEN: 1}
    assert samples(work.path, path, "--comm", "work") == {LOOP: 1, ODD: 1}
    assert samples(work.path, path, "--comm", "a-rather-long-name") == {EVEN: 1}
    export = ["export", work.path, "-p", path, "--format", "bolt", "-o", os.devnull]
    assert "3 (100.0%) in other processes" in temper_error(*export, "--pid", "9")
    temper_error(*export, "--pid", "work", status=2)


def test_paths_stay_text(tmp_path):
    data = PerfFile().map(b'/a"\x1b[2J\xff\n', BASE, 4096).sample(BASE).write(tmp_path / "data")
    assert samples_by_path(show(data)) == {'/a"\x1b[2J\ufffd\n': 1}
    assert "\x1b" not in temper("show", data).stdout
