import pytest

from profiles import build_work


@pytest.fixture(scope="session")
def work(tmp_path_factory):
    return build_work(tmp_path_factory.mktemp("work") / "work")
