"""Large programs do real work after a rewrite, both shuffled and from a profile.

They take minutes, so they run only when TEMPER_LARGE_PROGRAMS is set, as './dev sweep' does.
"""

import functools
import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from harness import ROOT, TEMPER, run, temper
from rewriting import PROGRAMS, stress

__test__ = "TEMPER_LARGE_PROGRAMS" in os.environ

POSTGRES = Path("/usr/lib/postgresql/15/bin")
PYTHON_TESTS = """
    test_class test_collections test_coroutines test_dict test_exceptions test_float
    test_generators test_grammar test_json test_list test_long test_math test_patma test_re test_set
    test_struct test_sys_settrace test_unicode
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
            stress(binary, output)
        else:
            temper("optimize", binary, "-o", output, "--", *training)
        return output

    return rewrite


@functools.cache
def python_verdicts(python):
    with tempfile.TemporaryDirectory() as folder:
        log = run(python, "-B", "-m", "test", *PYTHON_TESTS, cwd=folder, status=None).stdout
    return log.partition("== Tests result")[2].partition("Total duration")[0]


def test_python_passes_its_regression_tests(tmp_path, rewrite):
    python = "/usr/bin/python3.11"
    training = "import ast, inspect; ast.dump(ast.parse(inspect.getsource(inspect) * 5))"
    rewritten = rewrite(python, tmp_path / "python", python, "-c", training)
    expected = python_verdicts(python)
    assert re.search(r"\d\d tests OK", expected)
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


def test_cc1plus_gives_the_same_code(tmp_path, rewrite):
    compiler = run("g++", "-print-prog-name=cc1plus").stdout.strip()
    run("g++", "-E", PROGRAMS / "exceptions.cpp", "-o", tmp_path / "training.ii")
    training = [compiler, "-quiet", "-O2", tmp_path / "training.ii", "-o", tmp_path / "training.s"]
    rewrite(compiler, tmp_path / "cc1plus", *training)
    for source in ("support/text.cpp", "cfg/tables.cpp"):
        command = ["g++", "-std=c++20", "-O2", "-S", "-o-", f"-I{ROOT}/src", ROOT / "src" / source]
        assert run(*command, f"-B{tmp_path}").stdout == run(*command).stdout


def test_temper_rewrites_as_before(tmp_path, rewrite):
    job = ["optimize", "/usr/bin/perl", "--stress", "1", "-o"]
    temper(*job, tmp_path / "expected")
    training = [TEMPER, "optimize", "/usr/bin/bash", "--stress", "2", "-o", tmp_path / "bash"]
    run(rewrite(TEMPER, tmp_path / "temper", *training), *job, tmp_path / "found")
    assert (tmp_path / "found").read_bytes() == (tmp_path / "expected").read_bytes()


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
