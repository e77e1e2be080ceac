import pytest

from harness import temper
from perf_files import CALL_STACK, CALLS_ONLY, MISPREDICTED, PREDICTED, WRONG_PATH
from profiles import AGAIN, EVEN, LOOP, ODD, RETURN, ROUNDS, ROUNDS_EDGES, SKIP
from profiles import edges, fdata, samples, show

IN_KERNEL = 0xFFFF_FFFF_8100_0000


@pytest.fixture
def read(work, tmp_path):
    """Gives the edges of one stack, and what became of its entries."""

    def read(stack):
        path = work.loaded().sample(work.at(EVEN), stack).write(tmp_path / "data")
        return edges(work.path, path), show(path)["accounting"]["branch_entries"]

    return read


def test_empty_entries(work, read):
    assert read([(0, 0)] * 3 + work.stack()) == (ROUNDS_EDGES, {"binaries": 5, "empty": 3})


def test_nothing_is_assumed_across_an_empty_entry(work, read):
    (again,) = work.stack([(AGAIN, LOOP)])
    assert read([again, (0, 0), again])[0] == {(AGAIN, LOOP): 2}


@pytest.mark.parametrize("source", [IN_KERNEL, 0, 2**64 - 1])
def test_a_return_from_the_kernel_in_mid_stack(work, read, source):
    again, skip = work.stack([(AGAIN, LOOP), (SKIP, EVEN)])
    found, fates = read([again, (source, work.at(ODD)), again, skip])
    assert found == {(AGAIN, LOOP): 2, (ODD, EVEN): 1, (SKIP, EVEN): 1}
    assert fates == {"binaries": 3, "kernel" if source else "unmapped": 1}


def test_an_interrupt_is_not_a_call(work, tmp_path):
    stack = work.stack() + [(work.at(AGAIN), IN_KERNEL), (IN_KERNEL + 9, work.at(AGAIN))]
    path = work.loaded().sample(work.at(AGAIN), stack).write(tmp_path / "data")
    assert "1 work d 0 " not in fdata(work.path, path, "--inferred")


def test_a_doubled_newest_entry(work, read):
    stack = work.stack()
    assert read(stack + stack[-1:]) == (ROUNDS_EDGES, {"binaries": 5, "duplicate": 1})


def test_a_loop_of_one_branch_is_no_duplicate(work, read):
    assert read(work.stack([(AGAIN, LOOP)] * 2))[1] == {"binaries": 2}


def test_wrong_path_entries(work, read):
    stack = work.stack(ROUNDS[:3] + [(SKIP, EVEN, WRONG_PATH)] + ROUNDS[3:])
    assert read(stack) == (ROUNDS_EDGES, {"binaries": 5, "wrong_path": 1})


def test_a_run_cannot_pass_a_return(work, read):
    stack = work.stack([(AGAIN, LOOP)]) + [(work.at(RETURN + 1), IN_KERNEL)]
    assert read(stack)[0] == {(AGAIN, LOOP): 1}


def test_mispredict_flags(work, tmp_path):
    stack = work.stack([(AGAIN, LOOP, flags) for flags in (PREDICTED, MISPREDICTED, PREDICTED)])
    path = work.loaded().sample(work.at(LOOP), stack).write(tmp_path / "data")
    assert "1 work d 1 work 2 1 3\n" in fdata(work.path, path)


@pytest.mark.parametrize("mode, said", [(CALL_STACK, "call stacks"), (CALLS_ONLY, "some kinds")])
def test_stacks_that_are_not_traces(work, tmp_path, mode, said):
    path = work.traced(branch_type=mode).write(tmp_path / "data")
    assert samples(work.path, path) == {EVEN: 1}
    assert show(path)["accounting"]["branch_entries"] == {"not_a_trace": 5}
    assert said in temper("show", path).stderr


def test_a_few_garbled_entries_are_dropped_and_counted(work, tmp_path):
    data = work.traced(100).sample(work.at(EVEN), work.stack([(ODD, LOOP)]))
    path = data.write(tmp_path / "data")
    assert edges(work.path, path) == {edge: 100 * count for edge, count in ROUNDS_EDGES.items()}
    result = temper("export", work.path, "-p", path, "--format", "bolt", "-o", "-")
    assert "1 (0.2%) dropped as contradicting the code" in result.stderr
