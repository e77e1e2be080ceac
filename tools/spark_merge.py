"""Runs `temper merge` on Apache Spark, as a tree reduction. The result has the same bytes.

    spark-submit spark_merge.py PROFILE... -o OUT

Every executor needs temper, and must see the profiles and their binaries at the driver's paths.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from pyspark import SparkContext

FILES_PER_TASK = 100


class Part(NamedTuple):
    """Messages travel with the sum, so that a task which is run again reports only once."""

    profile: bytes | None  # None after a failure
    messages: list[str]


def merge(temper: str, words: list[str]) -> Part:
    done = subprocess.run([temper, "merge", "--partial", "-o", "-", *words], capture_output=True)
    if done.returncode < 0:
        done.check_returncode()  # killed, as for lack of memory: Spark tries again
    lines = done.stderr.decode(errors="replace").splitlines()
    messages = [line for line in lines if line.startswith("temper: ") or done.returncode]
    return Part(None if done.returncode else done.stdout, messages)


def combine(temper: str, a: Part, b: Part) -> Part:
    if a.profile is None or b.profile is None:
        return Part(None, a.messages + b.messages)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.temper").write_bytes(a.profile)
        Path(folder, "b.temper").write_bytes(b.profile)
        both = merge(temper, [folder])
    return Part(both.profile, a.messages + b.messages + both.messages)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, fromfile_prefix_chars="@")
    parser.add_argument("profiles", nargs="+", type=Path, help="or @FILE, with a path on each line")
    parser.add_argument("-o", "--output", required=True)
    parser.add_argument("--binary", action="append", type=Path, default=[], help="as for merge")
    parser.add_argument("--skip-bad", action="store_true", help="as for merge")
    parser.add_argument("--temper", default="temper", help="the program, if it is not on the PATH")
    options = parser.parse_args()

    temper, paths = options.temper, [str(path.absolute()) for path in options.profiles]
    binaries = [f"--binary={path.absolute()}" for path in options.binary]
    flags = binaries + ["--skip-bad"] * options.skip_bad
    batches = [paths[at : at + FILES_PER_TASK] for at in range(0, len(paths), FILES_PER_TASK)]
    with SparkContext(appName="temper merge") as spark:
        parts = spark.parallelize(batches, len(batches)).map(lambda b: merge(temper, flags + b))
        whole = parts.treeReduce(lambda a, b: combine(temper, a, b), depth=3)

    sys.stderr.writelines(f"{line}\n" for line in sorted(whole.messages))
    if whole.profile is None:
        return 1
    last_step = [temper, "merge", *binaries, f"--output={options.output}", "-"]
    return subprocess.run(last_step, input=whole.profile).returncode


if __name__ == "__main__":
    sys.exit(main())
