import threading

import pytest

from echolex.cpus import slices, threaded


@pytest.mark.parametrize("count", [0, 1, 6, 7])
def test_slices_cover_every_item_once(count):
    runs = [range(count)[run] for run in slices(count, 3)]
    assert [item for run in runs for item in run] == list(range(count))
    assert 0 <= max(map(len, runs)) <= 3


def test_calls_run_side_by_side_and_keep_their_order():
    both = threading.Barrier(2, timeout=30)

    def double(number):
        both.wait()
        return 2 * number

    assert threaded(double, range(6), 2) == [0, 2, 4, 6, 8, 10]
