import os
import shutil
import tempfile
from pathlib import Path

import pytest

from harness import TEMPER, build

HERE = Path(__file__).parent


@pytest.fixture(scope="package")
def programs():
    """A folder of compiled test programs, which any user may read."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        build(folder / "scenes", HERE / "scenes.c", "-pthread", "-g")
        build(folder / "deny", HERE / "deny.c")
        yield folder


@pytest.fixture(scope="package")
def scenes(programs):
    return programs / "scenes"


@pytest.fixture(scope="package")
def ordinary_temper(programs):
    """The words that run temper without privileges, even if the tests have them."""
    if os.geteuid() != 0:
        return [TEMPER]
    copy = shutil.copy(TEMPER, programs)
    return ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", copy]


@pytest.fixture
def data(tmp_path):
    return tmp_path / "perf.data"
