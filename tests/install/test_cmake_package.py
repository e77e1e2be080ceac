"""temper_optimize(), from an installation that has been moved, in a user's project."""

import shutil

import pytest

from harness import BUILD, run, temper
from installs import PROGRAM, is_optimized

pytestmark = pytest.mark.slow

OPENING = """
cmake_minimum_required(VERSION 3.16)
project(user C)
find_package(temper 0.1 REQUIRED)
add_executable(app app.c)
"""
ROUNDS = 300_000


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


@pytest.fixture
def project(tmp_path):
    (tmp_path / "a project").mkdir()
    shutil.copy(PROGRAM, tmp_path / "a project/app.c")
    return tmp_path / "a project"


def configure(project, prefix, text, generator="Ninja", status=0):
    (project / "CMakeLists.txt").write_text(OPENING + text)
    flags = ["-G", generator, f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_C_FLAGS=-O2"]
    return run("cmake", "-S", project, "-B", project / "build", *flags, status=status)


def optimizes(project):
    """Builds, and says whether that ran temper."""
    result = run("cmake", "--build", project / "build")
    return "Optimised " in result.stdout + result.stderr


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_a_program_is_optimised_in_place_when_its_inputs_change(project, prefix, generator):
    (project / "input").touch()
    text = f"""
        temper_optimize(TARGET app COMMAND app {ROUNDS} DEPENDS input)
        set_target_properties(app PROPERTIES INSTALL_RPATH /nowhere)
        install(TARGETS app)"""
    configure(project, prefix, text, generator)
    assert optimizes(project) and not optimizes(project)
    (project / "input").touch()
    assert optimizes(project)

    run("cmake", "--install", project / "build", "--prefix", project, "--strip")
    run("gcc", project / "app.c", "-o", project / "plain")
    assert is_optimized(project / "bin/app")
    assert run(project / "bin/app", 1000).stdout == run(project / "plain", 1000).stdout


def test_a_library_is_trained_by_a_program_that_links_it(project, prefix):
    (project / "driver.c").write_text(
        "#include <stdio.h>\nint work(int, char**);\n"
        'int main(int n, char** words) { fputs(words[2], fopen(words[3], "w")); '
        "return work(2, words); }"
    )
    text = f"""
        add_library(work SHARED app.c)
        target_compile_definitions(work PRIVATE main=work)
        add_executable(driver driver.c)
        target_link_libraries(driver work)
        temper_optimize(TARGET work OUTPUT fast/libwork.so
          COMMAND driver {ROUNDS} [[a; 'b' "c" $HOME]] "said it")"""
    configure(project, prefix, text)
    assert optimizes(project) and not optimizes(project)
    assert is_optimized(project / "build/fast/libwork.so")
    assert not is_optimized(project / "build/libwork.so")
    assert (project / "build/said it").read_text() == """a; 'b' "c" $HOME"""


def test_stored_profiles_serve_in_place_of_a_command(project, prefix):
    configure(project, prefix, "")
    assert not optimizes(project)
    temper("record", "--training", "-o", project / "run", "--", project / "build/app", ROUNDS)
    configure(project, prefix, "temper_optimize(TARGET app PROFILES run OPTIONS -j 1)")
    assert optimizes(project) and is_optimized(project / "build/app")


def test_failed_training_fails_every_build(project, prefix):
    configure(project, prefix, "temper_optimize(TARGET app COMMAND false)")
    for _ in range(2):
        assert "training command" in run("cmake", "--build", project / "build", status=1).stdout


def test_mistakes_stop_the_configuration(project, prefix):
    for arguments, complaint in [
        ("TARGET nothing COMMAND app", "not 'nothing'"),
        ("TARGET app", "either COMMAND or PROFILES"),
        ("app COMMAND app", "unknown arguments: app"),
    ]:
        text = f"temper_optimize({arguments})"
        assert complaint in " ".join(configure(project, prefix, text, status=1).stderr.split())
