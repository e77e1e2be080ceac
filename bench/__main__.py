"""Runs the benchmarks in bench/suites. Each is a module with a docstring and a main()."""

import argparse
import importlib
from pathlib import Path


def main() -> None:
    names = sorted(path.stem for path in (Path(__file__).parent / "suites").glob("[a-z]*.py"))
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: all")
    parser.add_argument("--list", action="store_true", help="name the benchmarks")
    arguments = parser.parse_args()
    for name in set(arguments.names) - set(names):
        parser.error(f"no benchmark is called {name}; choose from {', '.join(names)}")
    for name in arguments.names or names:
        suite = importlib.import_module(f"bench.suites.{name}")
        print(f"{name}: {(suite.__doc__ or '').splitlines()[0]}", flush=True)
        if not arguments.list:
            suite.main()


main()
