"""Debian's ceph-mds, which has over 200 MB of DWARF, and a made-up recording of it.

The daemon needs a cluster to run, so the recording is a random walk over its real branches.
"""

import bisect
import random
import re
import struct
from collections.abc import Iterator
from pathlib import Path

from bench.tools import run, work_folder

DEPTH = 32
SAMPLES = 20_000
PID = 1000
LOAD_ADDRESS = 0x5555_0000_0000
COMM, SAMPLE, MMAP2 = 3, 9, 10
IP_TID_BRANCH_STACK = 0x803


def packaged() -> tuple[Path, Path]:
    """The stripped program, and its compressed debug file."""
    folder = work_folder("ceph")
    if not (folder / "root").exists():
        run("apt-get", "download", "ceph-mds", "ceph-mds-dbg", cwd=folder)
        for package in folder.glob("*.deb"):
            run("dpkg-deb", "-x", package, folder / "root")
    program = folder / "root/usr/bin/ceph-mds"
    build_id = run("readelf", "-n", program).split("Build ID: ")[1].split()[0]
    return program, folder / f"root/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug"


def unstripped() -> Path:
    """The two in one file, uncompressed, as a build leaves it."""
    whole = work_folder("ceph/whole") / "ceph-mds"
    if not whole.exists():
        unfinished = whole.with_suffix(".part")
        run("eu-unstrip", *packaged(), "-o", unfinished)
        run("eu-elfcompress", "--type=none", unfinished)
        unfinished.rename(whole)
    return whole


class _Code:
    def __init__(self, program: Path) -> None:
        listing = run("objdump", "-d", "-j", ".text", "--no-show-raw-insn", program)
        pattern = r"^ +(\w+):\t(?:notrack |bnd )?(j\w+|call|ret|ud2) *(?:(\w+) <)?"
        branches = re.findall(pattern, listing, re.M)
        self.addresses = [int(address, 16) for address, _, _ in branches]
        self.kinds = [kind for _, kind, _ in branches]
        self.targets = [int(target, 16) if target else 0 for _, _, target in branches]
        calls = (target for target, kind in zip(self.targets, self.kinds) if kind == "call")
        self.functions = sorted({target for target in calls if target >= self.addresses[0]})

    def walk(self, at: int, rng: random.Random) -> Iterator[tuple[int, int]]:
        """Taken branches from `at` on. Calls that leave .text are passed over."""
        returns: list[int] = []
        while (index := bisect.bisect_left(self.addresses, at)) < len(self.addresses):
            source, kind, target = self.addresses[index], self.kinds[index], self.targets[index]
            if kind == "ret" and returns:
                target = returns.pop()
            is_inside = target >= self.addresses[0]
            if not is_inside and kind != "call":
                return
            if is_inside and (kind in ("call", "ret", "jmp") or rng.random() < 0.3):
                if kind == "call":
                    returns.append(source + 5)
                yield source, target
                at = target
            else:
                at = source + 1


def _record(kind: int, body: bytes) -> bytes:
    body += bytes(-len(body) % 8)
    return struct.pack("IHH", kind, 2, 8 + len(body)) + body


def _samples(code: _Code) -> Iterator[bytes]:
    rng = random.Random(1)
    while True:
        taken = [
            branch for branch, _ in zip(code.walk(rng.choice(code.functions), rng), range(DEPTH))
        ]
        if len(taken) < 4:
            continue
        entries = (struct.pack("3Q", LOAD_ADDRESS + a, LOAD_ADDRESS + b, 0) for a, b in taken[::-1])
        head = struct.pack("QIIQ", LOAD_ADDRESS + taken[-1][1], PID, PID, len(taken))
        yield _record(SAMPLE, head + b"".join(entries))


def recording() -> Path:
    path = work_folder("ceph") / "walk.data"
    if path.exists():
        return path
    program = packaged()[0]
    segment = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R E", run("readelf", "-lW", program))[0]
    offset, address, size = (int(field, 16) for field in segment)
    mapping = struct.pack("II3Q24xII", PID, PID, LOAD_ADDRESS + address, size, offset, 5, 2)
    data = b"".join(
        [
            _record(COMM, struct.pack("II", PID, PID) + b"ceph-mds\0"),
            _record(MMAP2, mapping + b"/usr/bin/ceph-mds\0"),
            *(sample for sample, _ in zip(_samples(_Code(program)), range(SAMPLES))),
        ]
    )
    # A perf_event_attr for cycles with any taken branch, and its empty list of ids.
    event = struct.pack("II3Q40xQ32x16x", 0, 112, 0, 100_000, IP_TID_BRANCH_STACK, 8)
    header = struct.pack("8s6Q48x", b"PERFILE2", 104, 128, 104, 128, 104 + 128, len(data))
    path.write_bytes(header + event + data)
    return path
