"""Bad input gives one clear error, exit status 1 and no output."""

import resource
import signal

import pytest
from harness import build, run, temper, temper_error
from rewriting import CONTROL_FLOW, stress


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return CONTROL_FLOW.build(tmp_path_factory.mktemp("app") / "app")


@pytest.fixture
def refusal(tmp_path):
    """Returns the error of an optimize command, which must leave its output folder empty."""

    def refuse(binary, *arguments, **options):
        folder = tmp_path / "output"
        folder.mkdir(exist_ok=True)
        error = temper_error("optimize", binary, "-o", folder / "out", *arguments, **options)
        assert list(folder.iterdir()) == []
        return error

    return refuse


def compiled(folder, source, *flags, compiler="gcc"):
    (folder / "main.c").write_text(source)
    return build(folder / "main", folder / "main.c", *flags, compiler=compiler)


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"", "not an ELF"),
        (b"hello\n", "not an ELF"),
        (b"#!/bin/sh\n", "script"),
        (None, "cannot open"),
    ],
)
def test_a_file_that_is_not_elf(tmp_path, refusal, content, cause):
    if content is not None:
        (tmp_path / "input").write_bytes(content)
    error = refusal(tmp_path / "input", "--", "true")
    assert str(tmp_path / "input") in error and cause in error


@pytest.mark.parametrize("kept", [10, 64, 700, 5000, -1])
def test_a_file_that_is_cut_off(tmp_path, refusal, app, kept):
    (tmp_path / "cut").write_bytes(app.read_bytes()[:kept])
    assert "cut off" in refusal(tmp_path / "cut", "--", "true")


def test_other_architectures(tmp_path, refusal, app):
    arm = compiled(tmp_path, "int main() {}", compiler="aarch64-linux-gnu-gcc")
    assert "unsupported architecture" in refusal(arm, "--", "true")
    riscv = tmp_path / "riscv"
    riscv.write_bytes(app.read_bytes()[:18] + b"\xf3\0" + app.read_bytes()[20:])
    assert "unsupported architecture" in refusal(riscv, "--", "true")


def test_a_command_that_fails(refusal, app):
    assert "exit status 3" in refusal(app, "--", "sh", "-c", '"$0" 1000; exit 3', app)
    assert "signal 6" in refusal(app, "--", "sh", "-c", '"$0" 1000; kill -ABRT $$', app)
    assert "no-such-command" in refusal(app, "--", "no-such-command")


def test_a_command_that_never_runs_the_binary(refusal, app):
    error = refusal(app, "--", "sh", "-c", "seq 100000 | sort > /dev/null")
    assert str(app) in error and "never ran it" in error


def test_the_profile_of_another_build(tmp_path, refusal, app):
    other = CONTROL_FLOW.build(tmp_path / "app", "-O1")
    temper("record", "-F", "2000", "-o", tmp_path / "perf.data", "--", other, "50000")
    assert "another build" in refusal(app, "-p", tmp_path / "perf.data")


@pytest.mark.slow
def test_go(tmp_path, refusal):
    (tmp_path / "main.go").write_text("package main\nfunc main() {}\n")
    settings = {"GOCACHE": tmp_path / "cache", "GOPROXY": "off", "GOFLAGS": "-buildvcs=false"}
    run("/usr/bin/go", "build", "-ldflags=-s", "-o", "hello", "main.go", cwd=tmp_path, env=settings)
    assert "Go code" in refusal(tmp_path / "hello", "--", tmp_path / "hello")


@pytest.mark.parametrize("flags", [[], ["-s"], ["-static"]])
def test_a_program_built_for_gprof(tmp_path, refusal, flags):
    assert "gprof" in refusal(compiled(tmp_path, "int main() {}", "-pg", *flags), "--stress", "1")


def test_unwind_entries_under_another_name(tmp_path, refusal, app):
    run("objcopy", "--rename-section", ".eh_frame=.frames", app, tmp_path / "renamed")
    assert "not in one .eh_frame" in refusal(tmp_path / "renamed", "--stress", "1")


def test_text_relocations(tmp_path, refusal):
    source = "int x; int* f() { return &x; }"
    library = compiled(tmp_path, source, "-shared", "-fno-pic", "-mcmodel=large", "-Wl,-z,notext")
    assert "text relocations" in refusal(library, "--", "true")


def test_the_dynamic_loader(refusal):
    assert "dynamic loader" in refusal("/lib64/ld-linux-x86-64.so.2", "--", "true")


def test_a_debug_file(tmp_path, refusal, app):
    run("objcopy", "--only-keep-debug", app, tmp_path / "app.debug")
    assert "no code" in refusal(tmp_path / "app.debug", "--", "true")


def test_appended_data(tmp_path, refusal, app):
    (tmp_path / "bundle").write_bytes(app.read_bytes() + b"payload")
    assert "7 bytes appended" in refusal(tmp_path / "bundle", "--", "true")


def test_a_rewritten_binary_that_lost_its_record_of_the_original(tmp_path, refusal, app):
    stress(app, tmp_path / "once")
    run("objcopy", "--rename-section=.undo.temper=.other", tmp_path / "once")
    assert "already" in refusal(tmp_path / "once", "--", "true")


def test_function_filters_that_leave_nothing_or_match_nothing(refusal, app):
    assert "no function matches --skip 'mian'" in refusal(app, "--skip", "mian", "--", app, "1000")
    assert "no function could be" in refusal(app, "--skip", "*", "--", app, "1000")


def test_wrong_usage(refusal, app):
    assert "either" in refusal(app, status=2)
    assert "either" in refusal(app, "-p", "perf.data", "--", "true", status=2)


def test_a_bad_output_path_is_found_before_training(tmp_path, app):
    marker = tmp_path / "ran"
    error = temper_error("optimize", app, "-o", tmp_path / "missing/out", "--", "touch", marker)
    assert "cannot create" in error and not marker.exists()


def test_the_output_never_replaces_a_profile(tmp_path, app):
    recording = tmp_path / "perf.data"
    temper("record", "-o", recording, "--", app, "1000")
    before = recording.read_bytes()
    assert "overwrite" in temper_error("optimize", app, "-p", recording, "-o", recording)
    assert recording.read_bytes() == before


@pytest.mark.parametrize("disposition", [signal.SIG_IGN, signal.SIG_DFL], ids=["full", "killed"])
def test_a_write_that_stops_half_way_keeps_the_old_file(tmp_path, app, disposition):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, disposition)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    target = tmp_path / "app"
    target.write_bytes(app.read_bytes())
    status = 1 if disposition == signal.SIG_IGN else -signal.SIGXFSZ
    temper(
        "optimize", target, "-o", target, "--stress", "1", status=status, preexec_fn=limit_file_size
    )
    assert target.read_bytes() == app.read_bytes()
    assert list(tmp_path.iterdir()) == [target]
