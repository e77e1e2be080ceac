"""Runs the `sh` blocks of the page for each job, in order, as a reader would."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, LLVM, ROOT, build, run
from installs import is_optimized

pytestmark = pytest.mark.slow

# The files that a reader has in the end. Those marked True are binaries, which must still work.
RESULTS = {
    "optimize.md": {"app.fast": True, "fast/app": True, "fast/libwork.so": False},
    "compilers.md": {"app": True, "app.afdo": False, "app.prof": False, "app.order": False},
    "reports.md": {"app.html": False, "map.csv": False, "coverage/index.html": False},
    "production.md": {"fleet.temper": False, "app.fast": True, "app-next.fast": True},
    "stand-ins.md": {"app.afdo": False, "app.prof": False, "app.fdata": False, "app.fast": True},
}


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text()
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S))


def write_input(path, rounds):
    path.write_text(f"{rounds} " + "lorem 12 ipsum 345 " * 20)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", folder)
    return folder


@pytest.fixture
def project(tmp_path):
    shutil.copy(Path(__file__).with_name("app.c"), tmp_path)
    write_input(tmp_path / "typical-input", 200_000)
    return tmp_path


@pytest.mark.parametrize("page", RESULTS)
def test_the_commands_work(page, project, prefix):
    build(project / "app", "-g", project / "app.c")
    build(project / "libwork.so", "-shared", "-fPIC", project / "app.c")
    build(project / "app-next", "-fstack-protector-all", project / "app.c")
    expected = run("./app", "typical-input", cwd=project).stdout

    script = blocks(page, "sh").replace("/usr/libexec", f"{prefix}/libexec")
    write_input(project / "requests", 5_000_000 if "$SERVER_PID" in script else 1)
    with subprocess.Popen(["./app", "requests"], cwd=project, stdout=subprocess.DEVNULL) as server:
        path = f"{prefix}/bin:{LLVM}:{os.environ['PATH']}"
        environment = {"PATH": path, "SERVER_PID": server.pid}
        run("bash", "-euxo", "pipefail", "-c", script, cwd=project, env=environment)

    for name, is_program in RESULTS[page].items():
        assert (project / name).stat().st_size > 0
        assert "fast" not in name or is_optimized(project / name)
        assert (
            not is_program or run(project / name, "typical-input", cwd=project).stdout == expected
        )


def test_the_cmake_examples_work(project, prefix):
    (project / "work.c").write_text('#define main work\n#include "app.c"\n')
    driver = "int work(int, char**);\nint main(int n, char** words) { return work(n, words); }\n"
    (project / "driver.c").write_text(driver)
    opening = "cmake_minimum_required(VERSION 3.25)\nproject(user C)\n"
    (project / "CMakeLists.txt").write_text(opening + blocks("install.md", "cmake"))
    flags = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_BUILD_TYPE=Release"]
    run("cmake", "-B", "build", "-G", "Ninja", *flags, cwd=project)
    run("cmake", "--build", "build", cwd=project)
    assert is_optimized(project / "build/app") and is_optimized(project / "build/fast/libwork.so")


def test_links_lead_somewhere():
    for page in ROOT / "README.md", *(ROOT / "docs").rglob("*.md"):
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            if anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
                anchors = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
                assert anchor in anchors, f"{page.name} links to {path}#{anchor}"
