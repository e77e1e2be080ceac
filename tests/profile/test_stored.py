"""The .temper file, against a reader written from docs/temper-format.md."""

import io
import struct
import zlib

import pytest

from harness import run, temper, temper_error
from profiles import AGAIN, EVEN, LOOP, SKIP, SOURCES, show

# Two traces of ROUNDS and a cache miss in work(), a kernel sample, and 7 lost samples.
FIXTURE = SOURCES / "fixtures/version-1.temper"


class Stream(io.BytesIO):
    def number(self, signed=False):
        value = shift = 0
        while True:
            (byte,) = self.read(1)
            value, shift = value | (byte & 127) << shift, shift + 7
            if byte < 128:
                return value - (1 << shift if signed and byte & 64 else 0)

    def text(self):
        return self.read(self.number())

    def has_more(self):
        return self.tell() < len(self.getvalue())

    def fields(self):
        found = {}
        while self.has_more():
            found.setdefault(self.number(), []).append(Stream(self.text()))
        return found

    def rows(self, columns, origin):
        offset, found = -origin, []
        while self.has_more():
            offset += self.number()
            found.append((offset, *(self.number(column == "s") for column in columns)))
        return found


def body_of(path):
    return run("zstd", "-d", input=path.read_bytes()[20:-4], text=False).stdout


def framed(body, version=1):
    start = b"\x89TEMPER\n" + struct.pack("<IQ", version, len(body))
    start += run("zstd", input=body, text=False).stdout
    return start + struct.pack("<I", zlib.crc32(start))


def test_version_1_is_still_read():
    shown = show(FIXTURE)
    assert (shown["samples"], shown["branch_entries"], shown["lost_samples"]) == (4, 10, 7)
    assert [(row["event"], row["path"], row["samples"]) for row in shown["binaries"]] == [
        ("cycles", "/opt/work", 2),
        ("cycles", "[kernel.kallsyms]", 1),
        ("cache-misses", "/opt/work", 1),
    ]


@pytest.mark.parametrize("is_fresh", [False, True], ids=["fixture", "fresh"])
def test_the_specification_describes_the_file(work, tmp_path, is_fresh):
    path = FIXTURE
    if is_fresh:
        path = tmp_path / "fresh"
        temper("merge", work.traced(2).write(tmp_path / "data"), "-o", path)
    module = Stream(body_of(path)).fields()[3][0]
    assert (module.number(), len(module.text())) == (0, 40)
    fields = module.fields()

    (function,) = fields[6]
    start = function.number()
    assert (function.number(), function.text(), function.text()) == (16, b"work", b"")
    assert (function.number(), function.number(True), function.number()) == (5, 0, 2)
    assert struct.unpack("<II", function.read(8)) == (zlib.crc32(b"\x31\xc0"), zlib.crc32(b"xor"))
    assert (function.number(), function.read(1), function.number()) == (0, b"\0", 1)

    track = fields[9][-1]
    assert (track.text(), track.number(), track.number(), track.number()) == (b"cycles", 2, 0, 0)
    tables = {tag: streams[0] for tag, streams in track.fields().items()}
    assert tables[11].rows("suu", start) == [(SKIP, EVEN - SKIP, 4, 0), (AGAIN, LOOP - AGAIN, 6, 0)]
    runs = [(LOOP, SKIP - LOOP, 4), (LOOP, AGAIN - LOOP, 2), (EVEN, AGAIN - EVEN, 2)]
    assert tables[13].rows("uu", start) == runs
    assert tables[10].rows("s", start) == [(LOOP, 1), (EVEN, 0)]
    # Two-bit counters from 0: SKIP goes T N T T N T and AGAIN is always taken.
    assert tables[12].rows("uu", start) == [(SKIP, 6, 5), (AGAIN, 4, 2)]


def test_unknown_even_fields_are_skipped_and_odd_ones_refused(tmp_path):
    (tmp_path / "even").write_bytes(framed(b"\x64\x02hi" + body_of(FIXTURE)))
    assert show(tmp_path / "even") == show(FIXTURE)
    (tmp_path / "odd").write_bytes(framed(b"\x65\x02hi" + body_of(FIXTURE)))
    assert "newer" in temper_error("show", tmp_path / "odd")


def test_a_later_version_is_refused(tmp_path):
    (tmp_path / "later").write_bytes(framed(body_of(FIXTURE), version=2))
    assert "version 2" in temper_error("show", tmp_path / "later")


def test_any_damage_is_noticed(tmp_path):
    whole = FIXTURE.read_bytes()
    for at in range(8, len(whole), 7):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            (tmp_path / "damaged").write_bytes(damaged)
            assert str(tmp_path / "damaged") in temper_error("show", tmp_path / "damaged")
