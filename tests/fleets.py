"""Many small recordings of one program, each unlike the others, as from many machines."""

import random

from perf_files import CACHE_MISSES, CYCLES, PerfFile, build_id_entry, build_id_of, code_segment
from profiles import BASE, EVEN, LOOP, ODD, ROUNDS


def write_fleet(folder, work, count):
    """Returns the paths, and how many samples they hold. The first 150 have none."""
    folder.mkdir()
    chance = random.Random(1)
    address, size, offset = code_segment(work.path)
    identity = build_id_entry(work.path, build_id_of(work.path))
    paths, samples = [], 0
    for index in range(count):
        base, pid = BASE + 4096 * chance.randrange(1 << 20), chance.randrange(2, 1 << 22)
        data = PerfFile(events=(CYCLES, CACHE_MISSES)).name("work", pid)
        data.map(work.path, base + address, size, offset, pid).build_ids.append(identity)
        for _ in range(chance.randrange(1, 20) if index >= 150 else 0):
            stack = work.stack(ROUNDS[chance.randrange(len(ROUNDS)) :], base)
            data.sample(work.at(EVEN, base), stack, pid)
            data.sample(work.at(chance.choice([LOOP, ODD]), base), (), pid, event=1, period=index)
            samples += 2
        paths.append(data.write(folder / f"host-{index:04}.data"))
    return paths, samples
