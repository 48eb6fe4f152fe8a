import threading
import weakref

import pytest

from echolex.cpus import thread_count
from echolex.workspace.workers import prefetched, shared_map, working


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_nested_shared_maps_keep_their_order(threads):
    def job(row):
        return list(shared_map(lambda column: sum(shared_map(abs, range(row * column))), range(20)))

    with working(threads) as workers:
        assert list(workers.map("", job, range(6))) == [
            [sum(range(row * column)) for column in range(20)] for row in range(6)
        ]


def test_one_job_is_helped_by_idle_threads():
    meeting = threading.Barrier(2, timeout=20)
    with working(3) as workers:
        [places] = workers.map(
            "", lambda count: list(shared_map(lambda _: meeting.wait(), range(count))), [2]
        )
    assert sorted(places) == [0, 1]


def test_items_are_let_go_while_every_thread_is_busy():
    class Item:
        pass

    alive, meeting = weakref.WeakSet(), threading.Barrier(2, timeout=20)

    def items():
        for _ in range(100):
            alive.add(item := Item())
            yield item

    def job(has_items):
        meeting.wait()
        most = max(shared_map(lambda item: len(alive), items())) if has_items else 0
        meeting.wait()
        return most

    with working(2) as workers:
        assert 0 < max(workers.map("", job, [True, False])) < 10


def test_a_helpers_error_reaches_the_caller():
    with working(2) as workers, pytest.raises(ZeroDivisionError):
        workers.run("", lambda count: list(shared_map(lambda n: 1 / (n - 7), range(count))), [10])


@pytest.mark.parametrize("threads", [1, 3])
def test_prefetched_items_keep_their_order(threads):
    with working(threads) as workers:
        found = workers.map("", lambda count: list(prefetched(range(count), 4)), [0, 1, 5, 100])
        assert list(found) == [list(range(count)) for count in (0, 1, 5, 100)]


def test_an_idle_thread_prefetches_and_its_error_reaches_the_job():
    is_made = threading.Event()

    def items():
        yield 0
        is_made.set()
        raise ZeroDivisionError

    def job(_):
        for _ in prefetched(items(), 4):
            assert is_made.wait(20)

    with working(2) as workers, pytest.raises(ZeroDivisionError):
        workers.run("", job, [None])


def test_slurm_limits_the_default_thread_count(monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    assert thread_count() == 1
    assert thread_count(3) == 3


def test_the_only_recording_of_a_job_is_shared_between_both_threads():
    both = threading.Barrier(2, timeout=5)

    def recording(_):
        return sorted(shared_map(lambda piece: both.wait(), range(2)))

    with working(2) as workers:
        for _ in range(20):
            [found] = workers.map("", lambda _: list(shared_map(recording, ["only"])), [None])
            assert found == [[0, 1]]
