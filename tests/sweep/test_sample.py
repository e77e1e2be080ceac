"""A sample of the sweep. './dev sweep' runs all of it."""

import pytest
from sweeping import STRESS_MODES, Sweep, read_commands


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    return Sweep(tmp_path_factory.mktemp("sweep"))


@pytest.mark.slow
@pytest.mark.parametrize("command", [each for each in read_commands() if each.is_sample], ids=str)
def test_a_stock_program_and_its_libraries_behave_the_same(sweep, command):
    for mode in STRESS_MODES:
        assert sweep.difference(command, mode) is None
        assert sweep.rewrites[mode][command.program.resolve()].copied > 0
