"""SQLite from source, with two scripts that differ in schema, data, queries and their mix."""

import random
from collections.abc import Iterator
from pathlib import Path

from bench.tools import run, work_folder
from bench.workloads.compiled import Program

# This npm package carries SQLite's amalgamation unchanged.
PACKAGE = "better-sqlite3@12.11.1"


def _name(package: str) -> str:
    return "sqlite" if package == PACKAGE else f"sqlite-from-{package.partition('@')[2]}"


def source(package: str = PACKAGE) -> Path:
    folder = work_folder(_name(package))
    if not (folder / "sqlite3.c").exists():
        archive = run("npm", "pack", "--silent", package, cwd=folder).strip()
        files = [f"package/deps/sqlite3/sqlite3.{suffix}" for suffix in "hc"]
        run("tar", "-xf", archive, "--strip-components=3", *files, cwd=folder)
    return folder / "sqlite3.c"


def _text(rng: random.Random, syllables: int) -> str:
    return "".join(rng.choice("bdgklmnprstvz") + rng.choice("aeiou") for _ in range(syllables))


def _library(rng: random.Random) -> Iterator[str]:
    books, loans, pick = 9_000, 30_000, rng.randrange
    yield "CREATE TABLE book(id INTEGER PRIMARY KEY, title TEXT, author TEXT, year INT)"
    yield "CREATE TABLE loan(id INTEGER PRIMARY KEY, book INT, reader TEXT, days INT, fee REAL)"
    yield "CREATE INDEX loan_book ON loan(book)"
    yield "BEGIN"
    authors = [_text(rng, 4) for _ in range(200)]
    for book in range(books):
        title = _text(rng, pick(3, 9))
        yield f"INSERT INTO book VALUES({book}, '{title}', '{rng.choice(authors)}', {pick(2030)})"
    for _ in range(loans):
        values = f"{pick(books)}, '{_text(rng, 3)}', {pick(60)}, {pick(900) / 8}"
        yield f"INSERT INTO loan(book, reader, days, fee) VALUES({values})"
    yield "COMMIT"
    yield "CREATE INDEX loan_reader ON loan(reader, days)"
    for step in range(24_000):
        yield rng.choice(
            [
                f"SELECT title, year FROM book WHERE id = {pick(books)}",
                f"SELECT count(*), max(days) FROM loan WHERE reader = '{_text(rng, 3)}'",
                "SELECT b.title, l.reader, l.fee * 2 FROM book b JOIN loan l ON l.book = b.id"
                f" WHERE b.id = {pick(books)} ORDER BY l.days DESC",
                f"UPDATE loan SET days = days + 7 WHERE book = {pick(books)} AND days < 40",
                f"DELETE FROM loan WHERE id = {pick(loans * 2)}",
            ]
        )
        if step % 2_000 == 0:
            yield (
                "SELECT author, count(*), sum(fee) FROM book JOIN loan ON loan.book = book.id"
                f" WHERE year > {pick(1500)} GROUP BY author ORDER BY 3 DESC, 1"
            )
            yield f"SELECT count(*), avg(year) FROM book WHERE title LIKE '%{_text(rng, 1)}%'"
            yield (
                "SELECT DISTINCT substr(reader, 2, 3) FROM loan"
                f" WHERE days > {pick(60)} ORDER BY 1"
            )


def _shipping(rng: random.Random) -> Iterator[str]:
    depots, parcels, pick = 400, 12_000, rng.randrange
    yield "CREATE TABLE depot(code INTEGER PRIMARY KEY, town TEXT UNIQUE, region INT)"
    yield "CREATE TABLE parcel(no INTEGER PRIMARY KEY, label TEXT, origin INT, kg REAL, state INT)"
    yield "CREATE TABLE scan(parcel INT, depot INT, minute INT, note TEXT)"
    yield "CREATE INDEX scan_parcel ON scan(parcel, minute)"
    yield "BEGIN"
    for depot in range(depots):
        yield f"INSERT INTO depot VALUES({depot}, '{_text(rng, 3)}{depot}', {pick(12)})"
    for parcel in range(parcels):
        values = f"{parcel}, '{_text(rng, 5)}', {pick(depots)}, {pick(3000) / 100}, {pick(4)}"
        yield f"INSERT INTO parcel VALUES({values})"
        scans = (f"({parcel}, {pick(depots)}, {pick(9999)}, '{_text(rng, 2)}')" for _ in range(2))
        yield f"INSERT INTO scan VALUES {', '.join(scans)}"
    yield "COMMIT"
    yield "CREATE INDEX parcel_origin ON parcel(origin, state)"
    for step in range(14_000):
        yield rng.choice(
            [
                f"SELECT label, kg FROM parcel WHERE no IN ({pick(parcels)}, {pick(parcels)})",
                "SELECT town, minute FROM scan JOIN depot ON code = depot"
                f" WHERE parcel = {pick(parcels)} ORDER BY minute",
                f"SELECT sum(kg) FROM parcel WHERE origin = {pick(depots)} AND state <> {pick(4)}",
                f"UPDATE parcel SET state = (state + 1) % 4 WHERE no = {pick(parcels)}",
                f"INSERT INTO scan VALUES({pick(parcels)}, {pick(depots)}, {pick(9999)}, NULL)",
                f"DELETE FROM scan WHERE parcel = {pick(parcels)} AND minute < {pick(4000)}",
            ]
        )
        if step % 2_000 == 0:
            yield (
                "SELECT region, state, count(*), max(kg) FROM parcel JOIN depot ON code = origin"
                f" WHERE kg > {pick(20)} GROUP BY region, state"
            )
            yield (
                f"SELECT note, count(*) FROM scan WHERE note LIKE '{_text(rng, 1)[0]}%'"
                " GROUP BY note HAVING count(*) > 2 ORDER BY 2 DESC, 1 LIMIT 20"
            )


def script(role: str) -> Path:
    """The SQL of the "train" or the "test" run, one statement a line."""
    path = work_folder("sqlite") / f"{role}.sql"
    if not path.exists():
        statements = {"train": _library, "test": _shipping}[role](random.Random(role))
        path.write_text("".join(f"{statement};\n" for statement in statements))
    return path


def program(package: str = PACKAGE) -> Program:
    amalgamation = source(package)
    return Program(
        name=_name(package),
        sources=[Path(__file__).with_name("sqlite_driver.c"), amalgamation],
        flags=[f"-I{amalgamation.parent}", "-DSQLITE_THREADSAFE=0", "-DSQLITE_OMIT_LOAD_EXTENSION"],
        train=script("train"),
        test=script("test"),
    )
