"""A damaged binary is rewritten or refused with one error: no crash, no hang, no huge output.

TEMPER_DAMAGED_COPIES=N tries N copies for each part of the file.
"""

import os
import random
import re
import struct

import pytest
from harness import run, temper
from rewriting import CONTROL_FLOW

COUNT = int(os.environ.get("TEMPER_DAMAGED_COPIES", 15))
SECTIONS = [".text", ".rodata", ".eh_frame", ".dynamic", ".rela.dyn", ".symtab"]
SHT_NOBITS = 8


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return CONTROL_FLOW.build(tmp_path_factory.mktemp("app") / "app")


def offsets_of(binary, part):
    data = binary.read_bytes()
    if part == "file header":
        return range(16, 64)
    if part == "program headers":
        return range(64, 64 + 56 * data[56])
    if part == "section headers":
        return range(int.from_bytes(data[40:48], "little"), len(data))
    listing = run("readelf", "-SW", binary).stdout
    start, size = re.search(rf"\] {part} +\S+ +\w{{16}} (\w+) (\w+)", listing).groups()
    return range(int(start, 16), int(start, 16) + int(size, 16))


def assert_handled(folder, data, seed):
    (folder / "damaged").write_bytes(data)
    arguments = ["-o", folder / "out", "--stress", seed, "--stress-traps"]
    result = temper("optimize", folder / "damaged", *arguments, status=None, timeout=30)
    if result.returncode == 0:
        assert (folder / "out").stat().st_size < 1 << 26, seed
    else:
        assert result.returncode == 1, (seed, result.stderr)
        assert f"temper: error: {folder / 'damaged'}" in result.stderr, (seed, result.stderr)


@pytest.mark.parametrize("part", ["file header", "program headers", "section headers", *SECTIONS])
def test_random_damage(tmp_path, app, part):
    offsets = offsets_of(app, part)
    for seed in range(COUNT):
        chance = random.Random(seed)
        data = bytearray(app.read_bytes())
        for offset in chance.sample(offsets, chance.randint(1, 6)):
            data[offset] = chance.choice([0, 1, 0x7F, 0x80, 0xFF, chance.randrange(256)])
        assert_handled(tmp_path, data, seed)


def test_each_section_without_its_bytes(tmp_path, app):
    for index, header in enumerate(offsets_of(app, "section headers")[::64]):
        data = bytearray(app.read_bytes())
        struct.pack_into("I", data, header + 4, SHT_NOBITS)
        assert_handled(tmp_path, data, index)
