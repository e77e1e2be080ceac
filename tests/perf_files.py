"""Builds perf.data files byte by byte, for what no recorder on the test machine can make."""

import struct
from dataclasses import dataclass
from pathlib import Path

from harness import run

IP, TID, TIME, CALLCHAIN, ID, PERIOD, BRANCH_STACK = 1, 2, 4, 0x20, 0x40, 0x100, 0x800
ANY_BRANCH, CALLS_ONLY, CALL_STACK = 1 << 3, 1 << 4, 1 << 11
KERNEL, USER = 1, 2
MISPREDICTED, PREDICTED, WRONG_PATH = 1, 2, 1 << 24
CYCLES, CACHE_MISSES, CPU_CLOCK = (0, 0), (0, 3), (1, 0)
PID = 4242


def record(kind, body=b"", misc=0):
    return struct.pack("IHH", kind, misc, 8 + len(body)) + body


def padded(text):
    data = text if isinstance(text, bytes) else str(text).encode()
    return data + bytes(8 - len(data) % 8)


ROUND = record(68)


def build_id_entry(path, build_id, mode=USER):
    identity = bytes.fromhex(build_id)
    body = struct.pack("i20sB3x", -1, identity, len(identity)) + padded(path)
    return record(0, body, 0x8000 | mode)


def build_id_of(binary):
    return run("readelf", "-n", binary).stdout.split("Build ID: ")[1].split()[0]


def code_segment(binary):
    """The address, size and file offset of the executable segment, as the kernel maps it."""
    rows = (line.split() for line in run("readelf", "-lW", binary).stdout.splitlines())
    row = next(row for row in rows if row[:1] == ["LOAD"] and "E" in row[6:-1])
    offset, address, size = int(row[1], 16), int(row[2], 16), int(row[5], 16)
    slack = address % 4096
    return address - slack, -(-(size + slack) // 4096) * 4096, offset - slack


@dataclass
class PerfFile:
    """Methods that add a record return the file, and each record is later than the one before."""

    events: tuple = (CYCLES,)
    branch_type: int = ANY_BRANCH
    attribute_size: int = 128
    fields: int = IP | TID | TIME | ID | PERIOD | CALLCHAIN | BRANCH_STACK

    def __post_init__(self):
        self.records = []
        self.build_ids = []
        self.now = 10**9

    def _tick(self, time):
        self.now = self.now + 1000 if time is None else time
        return self.now

    def raw(self, data):
        self.records.append(data)
        return self

    def _side_band(self, kind, body, misc, pid, time):
        return self.raw(
            record(kind, body + struct.pack("iiQQ", pid, pid, self._tick(time), 1), misc)
        )

    def name(self, name, pid=PID, is_exec=False, time=None):
        body = struct.pack("II", pid, pid) + padded(name)
        return self._side_band(3, body, USER | is_exec << 13, pid, time)

    def fork(self, child, parent=PID):
        return self._side_band(
            7, struct.pack("IIIIQ", child, parent, child, parent, 0), 0, parent, None
        )

    def map(self, path, start, size, offset=0, pid=PID, time=None, mode=USER, build_id=""):
        identity = bytes.fromhex(build_id)
        body = struct.pack(
            "iiQQQB3x20sII", pid, pid, start, size, offset, len(identity), identity, 5, 2
        )
        return self._side_band(10, body + padded(path), mode | bool(build_id) << 14, pid, time)

    def load(self, binary, base, path=None, with_id=True, **options):
        """Maps a binary's code with `base` added to its addresses."""
        address, size, offset = code_segment(binary)
        if with_id:
            self.build_ids.append(build_id_entry(path or binary, build_id_of(binary)))
        return self.map(path or binary, base + address, size, offset, **options)

    def sample(self, address, stack=(), pid=PID, time=None, event=0, period=1, chain=(), mode=USER):
        """`stack` has (from, to) or (from, to, flags), oldest first."""
        body = struct.pack("QIIQQQ", address, pid, pid, self._tick(time), event + 1, period)
        body += struct.pack(f"{len(chain) + 1}Q", len(chain), *chain)
        if self.fields & BRANCH_STACK:
            body += struct.pack("Q", len(stack))
            body += b"".join(struct.pack("3Q", *(*entry, 0)[:3]) for entry in reversed(stack))
        return self.raw(record(9, body, mode))

    def _attribute(self, event):
        size, sample_id_all = self.attribute_size, 1 << 18
        start = struct.pack("IIQQQQQ", event[0], size, event[1], 1, self.fields, 0, sample_id_all)
        return (start.ljust(72, b"\0") + struct.pack("Q", self.branch_type)).ljust(size, b"\0")

    def as_pipe(self):
        head = [
            record(64, self._attribute(event) + struct.pack("Q", index + 1))
            for index, event in enumerate(self.events)
        ]
        ids = [struct.pack("I", 67) + entry[4:] for entry in self.build_ids]
        return b"".join([b"PERFILE2", struct.pack("Q", 16), *head, *self.records, *ids])

    def as_file(self, is_finished=True, features=0):
        count, data = len(self.events), b"".join(self.records)
        ids = struct.pack(f"{count}Q", *range(1, count + 1))
        table = b"".join(
            self._attribute(event) + struct.pack("QQ", 104 + 8 * index, 8)
            for index, event in enumerate(self.events)
        )
        data_at = 104 + len(ids) + len(table)
        sections = 104 + len(ids), len(table), data_at, len(data) * is_finished, 0, 0
        header = struct.pack(
            "8s9Q24x", b"PERFILE2", 104, self.attribute_size + 16, *sections, 4 | features
        )
        build_ids = b"".join(self.build_ids)
        tail = struct.pack("QQ", data_at + len(data) + 16, len(build_ids)) + build_ids
        return header + ids + table + data + tail * is_finished

    def write(self, path, **options):
        Path(path).write_bytes(self.as_file(**options))
        return Path(path)
