"""Large recordings shaped like a hardware recorder's, cut from look-ahead traces of real runs."""

import random
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.tools import TEMPER, Word, run

DEPTH = 32
ENTRY = 24
SAMPLE, FINISHED_ROUND = 9, 68
IP_TID_TIME = 0b111
# The fields of a sample that are one word long and come before its branch stack.
WORD_FIELDS = 0b1_0000_0011_1100_1111


class _Recording:
    def __init__(self, path: Path) -> None:
        self.bytes = path.read_bytes()
        attributes, _, self.start, self.size = struct.unpack_from("4Q", self.bytes, 24)
        (fields,) = struct.unpack_from("Q", self.bytes, attributes + 24)
        assert fields & IP_TID_TIME == IP_TID_TIME and not fields >> 16 & 1
        self.stack_at = 8 + 8 * (fields & WORD_FIELDS).bit_count()

    def records(self) -> Iterator[tuple[int, bytes]]:
        at = self.start
        while at < self.start + self.size:
            kind, _, size = struct.unpack_from("IHH", self.bytes, at)
            yield kind, self.bytes[at : at + size]
            at += size

    def cut(self, sample: bytes, delay: int) -> Iterator[bytes]:
        """Stacks of DEPTH entries, oldest first."""
        head = bytearray(sample[: self.stack_at] + struct.pack("Q", DEPTH))
        struct.pack_into("H", head, 6, len(head) + DEPTH * ENTRY)
        struct.pack_into("Q", head, 24, struct.unpack_from("Q", head, 24)[0] + delay)
        for at in range(len(sample) - DEPTH * ENTRY, len(head) - 1, -DEPTH * ENTRY):
            head[8:16] = sample[at + 8 : at + 16]
            yield bytes(head) + sample[at : at + DEPTH * ENTRY]

    def features(self, shift: int) -> bytes:
        tail = bytearray(self.bytes[self.start + self.size :])
        for entry in range(int.from_bytes(self.bytes[72:104], "little").bit_count()):
            (offset,) = struct.unpack_from("Q", tail, 16 * entry)
            struct.pack_into("Q", tail, 16 * entry, offset + shift)
        return bytes(tail)


def record_traces(output: Path, command: Sequence[Word], frequency: int) -> Path:
    if not output.exists():
        options = ["--mode", "lookahead", "-F", str(frequency), "--trace-length", "2048"]
        run(TEMPER, "record", *options, "-o", output, "--", *command)
    return output


def cut_into_stacks(traces: Path, megabytes: int) -> Path:
    """A recording of that size. The run's samples repeat, an hour later each time, if need be."""
    output = traces.with_suffix(f".{megabytes}.data")
    if output.exists():
        return output
    source = _Recording(traces)
    unfinished = output.with_suffix(".part")
    with unfinished.open("wb") as file:
        file.write(source.bytes[: source.start])
        size = passes = 0
        while size < megabytes * 10**6:
            for kind, record in source.records():
                if kind == SAMPLE:
                    size += file.write(b"".join(source.cut(record, passes * 3600 * 10**9)))
                elif passes == 0 or kind == FINISHED_ROUND:
                    size += file.write(record)
                if size >= megabytes * 10**6:
                    break
            passes += 1
        file.write(source.features(size - source.size))
        file.seek(48)
        file.write(struct.pack("Q", size))
    return unfinished.rename(output)


def deal_out(traces: Path, count: int, samples_each: int) -> list[Path]:
    """Recordings as from that many machines. Each has a random choice of the run's samples."""
    folder = traces.with_suffix(f".{count}")
    paths = [folder / f"{index:04}.data" for index in range(count)]
    if paths[-1].exists():
        return paths
    folder.mkdir(exist_ok=True)
    source = _Recording(traces)
    setting = b"".join(
        body for kind, body in source.records() if kind not in (SAMPLE, FINISHED_ROUND)
    )
    samples = [body for kind, body in source.records() if kind == SAMPLE]
    header = bytearray(source.bytes[: source.start])
    for path in paths:
        data = setting + b"".join(random.Random(path.name).sample(samples, samples_each))
        struct.pack_into("Q", header, 48, len(data))
        path.write_bytes(header + data + source.features(len(data) - source.size))
    return paths
