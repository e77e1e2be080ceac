"""A C++ program on nlohmann/json, with two sets of documents that differ in shape and content."""

import json
import random
from pathlib import Path

from bench.tools import work_folder
from bench.workloads.compiled import Program


def _words(rng: random.Random, most: int) -> str:
    letters = "etaoinshrdlucmfw" * 8 + 'é"'
    count = rng.randint(1, most)
    return " ".join("".join(rng.choices(letters, k=rng.randint(2, 9))) for _ in range(count))


def _order(rng: random.Random) -> object:
    return {
        "id": rng.randrange(10**9),
        "customer": {"name": _words(rng, 3), "address": _words(rng, 6), "vip": rng.random() < 0.2},
        "items": [
            {"sku": _words(rng, 1), "count": rng.randrange(300), "price": rng.randrange(9999) / 100}
            for _ in range(rng.randint(1, 6))
        ],
        "comment": _words(rng, 20) if rng.random() < 0.6 else None,
    }


def _post(rng: random.Random, depth: int = 0) -> object:
    return {
        "author": _words(rng, 2),
        "text": _words(rng, 14),
        "votes": [rng.randrange(-50, 70_000) for _ in range(rng.randrange(4))],
        "score": rng.choice([None, True, round(rng.random(), 3)]),
        "replies": [_post(rng, depth + 1) for _ in range(rng.randrange(3 - depth))],
    }


def documents(role: str) -> Path:
    path = work_folder("json") / f"{role}.jsonl"
    if not path.exists():
        rng = random.Random(role)
        values = [_order(rng) if role == "train" else _post(rng) for _ in range(4_000)]
        lines = "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)
        path.write_text(lines * (8 if role == "train" else 3), encoding="utf-8")
    return path


def program() -> Program:
    # GCC 16 has a system root of its own, and must see nothing else of /usr/include.
    headers = work_folder("json/include")
    if not (headers / "nlohmann").exists():
        (headers / "nlohmann").symlink_to("/usr/include/nlohmann")
    return Program(
        name="json",
        sources=[Path(__file__).with_name("json_tool.cpp")],
        flags=["-std=c++17", "-DNDEBUG", f"-I{headers}", "-static-libstdc++", "-static-libgcc"],
        train=documents("train"),
        test=documents("test"),
    )
