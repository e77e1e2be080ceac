"""Large programs do real work after a rewrite, both shuffled and from a profile.

They take over an hour, so they run only when TEMPER_LARGE_PROGRAMS is set, as './dev sweep' does.
With TEMPER_SOURCE_STEP=N, the compilers build only every Nth source file.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import BUILD, LLVM, ROOT, TEMPER, run, temper
from rewriting import PROGRAMS, stress
from sweeping import Sweep, libraries_of, read_commands

__test__ = "TEMPER_LARGE_PROGRAMS" in os.environ
pytestmark = pytest.mark.timeout(3600)

POSTGRES = Path("/usr/lib/postgresql/15/bin")
# The language, and the modules written in C, less those that use sockets or take long.
PYTHON_TESTS = """
    abc array ast augassign baseexception binascii binop bisect bool builtin bytes call class cmath
    code codeccallbacks collections compare compile complex contains context contextlib copy
    coroutines csv dataclasses decorators defaultdict deque descr dict dictcomps dictviews dis
    dynamic enum enumerate except_star exception_group exceptions extcall finalization float format
    fractions frame fstring funcattrs functools gc generators genericalias genexps grammar hash
    heapq index int isinstance iter itertools json list listcomps long marshal math memoryio
    memoryview metaclass module named_expressions opcodes operator ordered_dict patma peepholer pow
    property pyexpat raise range re richcmp scope set slice sort string strtod struct super symtable
    syntax sys_setprofile sys_settrace traceback tuple types typing unicode unpack with yield_from
""".split()
BALANCES = """
    select
    (select sum(abalance) from pgbench_accounts), (select sum(tbalance) from pgbench_tellers),
    (select sum(bbalance) from pgbench_branches), sum(delta) from pgbench_history
"""


@pytest.fixture(params=["shuffled", "trained"])
def rewrite(request):
    def rewrite(binary, output, *training):
        if request.param == "shuffled":
            summary = stress(binary, output)
        else:
            summary = temper("optimize", binary, "-o", output, "--", *training).stdout
        assert "came out wrong" not in summary
        return output

    return rewrite


@functools.cache
def python_verdicts(python):
    """Maps each test to its outcome."""
    with tempfile.TemporaryDirectory() as folder:
        modules = [f"test_{name}" for name in PYTHON_TESTS]
        run(python, "-m", "test", "--junit-xml=log", *modules, cwd=folder, status=None)
        cases = ElementTree.parse(Path(folder) / "log").iter("testcase")
    return {case.get("name"): [part.tag for part in case] for case in cases}


def test_python_passes_its_regression_tests(tmp_path, rewrite):
    python = "/usr/bin/python3.11"
    training = "import ast, inspect; ast.dump(ast.parse(inspect.getsource(inspect) * 5))"
    rewritten = rewrite(python, tmp_path / "python", python, "-c", training)
    expected = python_verdicts(python)
    failed = [name for name in expected if {"failure", "error"} & set(expected[name])]
    print(f"{len(expected)} tests; these fail in the original: {failed}")
    assert len(expected) > 5000 > len(failed) * 100
    assert python_verdicts(rewritten) == expected


def test_node_runs_npm(tmp_path, rewrite):
    node, npm = (Path(shutil.which(name)).resolve() for name in ("node", "npm"))
    package = tmp_path / "package"
    package.mkdir()
    (package / "package.json").write_text('{"name": "sample", "version": "1.0.0"}')
    (package / "index.js").write_text("console.log(1)\n" * 10000)
    quiet = ["--offline", "--no-update-notifier", f"--cache={tmp_path / 'cache'}"]
    command = [npm, "pack", package, "--dry-run", "--json", *quiet]
    # Debian's node is a stub, and V8 is in its library.
    library = re.search(r"(libnode\S+) => (\S+)", run("ldd", node).stdout)
    rewritten = rewrite(library[2] if library else node, tmp_path / "node", node, *command)
    start = ["env", f"LD_PRELOAD={rewritten}", node] if library else [rewritten]
    assert run(*start, *command).stdout == run(node, *command).stdout


def test_glibc_runs_the_sample_of_the_sweep(tmp_path, rewrite):
    sweep = Sweep(tmp_path)
    libc = libraries_of("/usr/bin/sort")["libc.so.6"]
    script = "for i in $(seq 30); do sort text; grep -ci 'l.*e' text; sh script.sh; done"
    training = ["env", "-C", tmp_path / "inputs", "LC_ALL=C.UTF-8", "bash", "-c", script]
    rewritten = rewrite(libc, tmp_path / "libc.so.6", *training)
    for command in (each for each in read_commands() if each.is_sample):
        seen = sweep.observe(command, lambda binary: rewritten if binary == libc else binary)
        assert seen == sweep.observe(command, lambda binary: binary), command


@functools.cache
def objects_of_temper(*compiler):
    """Maps each source file to a hash of the object that `compiler` makes of it."""
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    entries = [each for each in entries if Path(each["file"]).is_relative_to(ROOT / "src")]
    entries.sort(key=lambda entry: entry["file"])
    hashes = {}
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "object"
        for entry in entries[:: int(os.environ.get("TEMPER_SOURCE_STEP", 1))]:
            words = shlex.split(entry["command"])
            flags = [word for word in words if word.startswith(("-I", "-D", "-O", "-std"))]
            run(*compiler, *flags, "-w", "-c", entry["file"], "-o", output, cwd=entry["directory"])
            hashes[entry["file"]] = hashlib.md5(output.read_bytes()).hexdigest()
    print(f"{len(hashes)} of {len(entries)} sources")
    assert hashes
    return hashes


def training_for(compiler, folder):
    return [compiler, "-O2", "-c", PROGRAMS / "exceptions.cpp", "-o", folder / "training.o"]


def test_cc1plus_builds_the_same_objects(tmp_path, rewrite):
    def cc1plus(*driver):
        return Path(run(*driver, "-print-prog-name=cc1plus").stdout.strip())

    rewritten = rewrite(cc1plus("g++"), tmp_path / "cc1plus", *training_for("g++", tmp_path))
    assert cc1plus("g++", f"-B{tmp_path}") == rewritten
    assert objects_of_temper("g++", f"-B{tmp_path}") == objects_of_temper("g++")


def test_clang_builds_the_same_objects(tmp_path, rewrite):
    """Debian's clang is a stub, and the compiler is in two libraries."""
    clang = LLVM / "clang++"
    for name, library in libraries_of(clang).items():
        if name.startswith(("libclang-cpp", "libLLVM")):
            rewrite(library, tmp_path / name, *training_for(clang, tmp_path))
    start = ["env", f"LD_LIBRARY_PATH={tmp_path}"]
    assert run(*start, "ldd", clang).stdout.count(str(tmp_path)) == 2
    assert objects_of_temper(*start, clang) == objects_of_temper(clang)


def test_temper_passes_its_quick_tests(tmp_path, rewrite):
    training = [TEMPER, "optimize", "/usr/bin/perl", "--stress", "2", "-o", tmp_path / "perl"]
    rewrite(TEMPER, tmp_path / "temper", *training)
    shutil.copytree(BUILD / "libexec", tmp_path / "libexec", symlinks=True)
    tests = ["-m", "pytest", "-q", "-m", "not slow", f"--basetemp={tmp_path / 'tests'}"]
    start = ["env", "-u", "TEMPER_LARGE_PROGRAMS", "-u", "TEMPER_DAMAGED_COPIES", sys.executable]
    print(run(*start, *tests, cwd=ROOT, env={"TEMPER_BUILD": tmp_path}).stdout[-100:])


@pytest.fixture
def server_folder():
    """The server refuses to run as root, so it needs a folder that another user can reach."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        yield Path(folder)


def test_postgresql_keeps_its_balances(server_folder, rewrite):
    as_user = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] * (os.geteuid() == 0)
    data = server_folder / "data"
    initdb = [*as_user, POSTGRES / "initdb", "--no-sync", "--auth=trust", "--username=temper"]
    run(*initdb, data, cwd=server_folder)
    # It finds its other files relative to its own path.
    binaries = server_folder / POSTGRES.relative_to("/")
    binaries.mkdir(parents=True)
    (binaries.parent / "lib").symlink_to(POSTGRES.parent / "lib")
    (server_folder / "usr/share").symlink_to("/usr/share")
    server = rewrite(POSTGRES / "postgres", binaries / "postgres", *initdb, server_folder / "other")

    control = [*as_user, POSTGRES / "pg_ctl", "-D", data, "-w"]
    settings = f"-c listen_addresses= -k {server_folder} -c fsync=off"
    client = {"PGHOST": server_folder, "PGUSER": "temper", "PGDATABASE": "postgres"}
    run(
        *control,
        "-p",
        server,
        "-o",
        settings,
        "-l",
        server_folder / "log",
        "start",
        cwd=server_folder,
    )
    try:
        run(POSTGRES / "pgbench", "-i", env=client)
        run(POSTGRES / "pgbench", "-c", 4, "-t", 500, env=client)
        sums = run(POSTGRES / "psql", "-XAtc", BALANCES, env=client).stdout.strip().split("|")
    finally:
        run(*control, "-m", "fast", "stop", cwd=server_folder)
    assert len(sums) == 4 and len(set(sums)) == 1 and int(sums[0]) != 0
