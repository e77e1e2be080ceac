"""Runs the fuzz targets that './dev fuzz' built, one after another."""

import argparse
import contextlib
import subprocess
import sys

from harness import ROOT

from .seeds import TARGETS

BUILD = ROOT / "build-fuzz"
LIMITS = ["-timeout=10", "-rss_limit_mb=2048", "-malloc_limit_mb=512"]


def make_seeds(target, folder):
    corpus = folder / "corpus"
    with contextlib.chdir(folder):
        seeds = list(TARGETS[target]())
    corpus.mkdir()
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed)


def main():
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=600, help="for each target (default: 600)")
    arguments = parser.parse_args()
    if unknown := set(arguments.targets) - set(TARGETS):
        parser.error(f"no target is called {unknown.pop()}")

    for target in arguments.targets or TARGETS:
        folder = BUILD / "runs" / target
        if not (folder / "corpus").exists():
            folder.mkdir(parents=True, exist_ok=True)
            make_seeds(target, folder)
        fuzzer = BUILD / f"tests/fuzz/fuzz_{target}"
        command = [fuzzer, "corpus", f"-max_total_time={arguments.seconds}", *LIMITS]
        if subprocess.run([*command, "-print_final_stats=1"], cwd=folder).returncode != 0:
            print(f"To see the fault again: cd {folder} && {fuzzer} FILE", file=sys.stderr)
            return 1
    return 0


sys.exit(main())
