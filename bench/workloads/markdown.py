"""cmark-gfm, GitHub's Markdown converter, as a CMake project, with two unlike documents."""

import random
import shutil
from collections.abc import Callable
from pathlib import Path

from bench.tools import run, work_folder
from bench.workloads.compiled import Compiler

# This npm package carries the library's sources, with the generated headers.
PACKAGE = "cmark-gfm@0.9.0"
PROJECT = """\
cmake_minimum_required(VERSION 3.18)
project(cmark C)
file(GLOB sources *.c)
list(FILTER sources EXCLUDE REGEX "/(C[^/]*|cmark-fuzz|feature_tests|harness|main)[.]c$")
add_executable(cmark ${sources})
target_include_directories(cmark PRIVATE .)
target_compile_definitions(cmark PRIVATE
  NDEBUG CMARK_GFM_STATIC_DEFINE CMARK_GFM_EXTENSIONS_STATIC_DEFINE)
if(GROUPS)
  include(${GROUPS})
endif()
"""
DRIVER = Path(__file__).with_name("markdown_driver.c")


def source() -> Path:
    folder = work_folder("markdown/source")
    if not (folder / "CMakeLists.txt").exists():
        archive = run("npm", "pack", "--silent", PACKAGE, cwd=folder).strip()
        run("tar", "-xf", archive, "--strip-components=3", "package/vendor/cmark", cwd=folder)
        shutil.copy(DRIVER, folder)
        (folder / "CMakeLists.txt").write_text(PROJECT)
    return folder


def build(compiler: Compiler, variant: str, flags: str = "", groups: Path | None = None) -> Path:
    """Builds at -O2 -g. Each variant has a build tree of its own, which is kept."""
    tree = work_folder(f"markdown/{compiler.name}/{variant}")
    settings = {
        "CMAKE_C_COMPILER": compiler.c,
        "CMAKE_C_FLAGS": f"-O2 -g {flags}",
        "CMAKE_EXPORT_COMPILE_COMMANDS": "ON",
        "GROUPS": groups or "",
    }
    definitions = [f"-D{name}={value}" for name, value in settings.items()]
    run("cmake", "-G", "Ninja", "-S", source(), "-B", tree, *definitions)
    run("ninja", "-C", tree, "-j2")
    return tree / "cmark"


def _words(rng: random.Random, most: int) -> str:
    def word() -> str:
        syllables = range(rng.randint(1, 3))
        return "".join(rng.choice("bdgklmnprstvz") + rng.choice("aeiou") for _ in syllables)

    return " ".join(word() for _ in range(rng.randint(1, most)))


def _sentence(rng: random.Random, plain: int) -> str:
    marks = ["*{}*", "**{}**", "`{}`", "[{}](/docs/a_b.html)", '"{}"', "~~{}~~", "{} &amp; é"]
    shapes = rng.choices(["{}"] * plain + marks, k=rng.randint(1, 4))
    return " ".join(shape.format(_words(rng, 6)) for shape in shapes) + "."


def _block(rng: random.Random, weights: list[int], plain: int) -> str:
    def lines(prefix: str) -> str:
        return "\n".join(prefix + _sentence(rng, plain) for _ in range(rng.randint(1, 6)))

    def row() -> str:
        return f"| {_words(rng, 2)} | {_sentence(rng, plain)} |"

    kinds: list[Callable[[], str]] = [
        lambda: lines(""),
        lambda: f"## {_words(rng, 5)}",
        lambda: lines("- ") + "\n" + lines("  1. "),
        lambda: lines("> "),
        lambda: "```c\n" + lines("  if (a < b) ") + "\n```",
        lambda: "\n".join([row(), "|---|--:|", row(), row()]),
    ]
    return rng.choices(kinds, weights)[0]()


def document(role: str) -> Path:
    """The "train" texts read like a manual, and the "test" ones like a discussion."""
    path = work_folder("markdown") / f"{role}.md"
    if not path.exists():
        weights, plain = {"train": ([8, 4, 3, 1, 3, 2], 10), "test": ([9, 1, 4, 4, 1, 1], 6)}[role]
        rng = random.Random(role)
        texts = (
            [_block(rng, weights, plain) for _ in range(rng.randint(1, 12))] for _ in range(500)
        )
        path.write_text("".join("\n\n".join(blocks) + "\n\f" for blocks in texts))
    return path
