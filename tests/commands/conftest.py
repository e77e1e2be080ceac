import shutil
from pathlib import Path

import pytest
from harness import build, run, temper

SOURCE = Path(__file__).with_name("app.cpp")


@pytest.fixture(scope="session")
def builds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("builds")
    build(folder / "app", SOURCE, "-g", compiler="g++")
    build(folder / "app2", SOURCE, "-g", "-DSTEP=x*x*x/7+x%11", compiler="g++")
    return folder


@pytest.fixture
def project(builds, tmp_path, monkeypatch):
    """The current folder holds app, a later build app2, and app's exact counts in counts/."""
    shutil.copytree(builds, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    temper("instrument", "app", "-o", "counting")
    run("./counting", 1000, env={"TEMPER_COUNTS": "counts"})
    return tmp_path
