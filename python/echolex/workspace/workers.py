"""Runs a step's jobs on a standard `Executor`: this process's threads, or a cluster.

A job is a picklable call that reads and writes the store and returns something small. On this process's
threads it can also report its progress (`worked`) and hand work to idle threads (`shared_map`,
`prefetched`). Elsewhere those do nothing special, so a job is written once.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from operator import length_hint
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from echolex.cpus import thread_count
from echolex.errors import EcholexError, InputError, require
from echolex.workspace.progress import Advance, Progress, no_progress

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_SUBMITTED = 2048
_SIGNAL_POLL_SECONDS = 0.2  # On Windows, Ctrl-C does not interrupt a wait.


class _Meter:
    """Passes on one job's progress, which comes to exactly its weight whatever the job reports."""

    def __init__(self, advance: Advance, weight: float) -> None:
        self._advance, self._left = advance, weight
        self._lock = threading.Lock()

    def add(self, amount: float) -> None:
        with self._lock:
            amount = min(amount, self._left)
            self._left -= amount
        self._advance(amount)

    def finish(self, future: Future[Any]) -> None:
        if not future.cancelled():
            self.add(self._left)


class _Threads(ThreadPoolExecutor):
    """A thread pool that knows whether it has room for more, and whether the run is being abandoned."""

    def __init__(self, threads: int) -> None:
        super().__init__(threads, "echolex")
        self.threads = threads
        self.stopping = False
        self._unfinished: set[Future[Any]] = set()

    def start(self, meter: _Meter, call: Callable[[Item], Result], item: Item) -> Future[Result]:
        def run() -> Result:
            _here.job = self, meter
            return call(item)

        future = self.submit(run)
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        return future

    def has_room(self) -> bool:
        """A short queue is allowed, so that a thread which finishes has something to take up."""
        return self.threads > 1 and len(self._unfinished) < 2 * self.threads

    def stop(self) -> None:
        self.stopping = True
        self.shutdown(cancel_futures=True)


class _Here(threading.local):
    """The pool and the meter of the job that this thread is running, if it belongs to a `_Threads`."""

    job: tuple[_Threads, _Meter] | None = None


_here = _Here()


@dataclass(frozen=True)
class Workers:
    executor: Executor
    threads: int
    """How many threads a step may use when it runs in this process."""
    progress: Progress
    is_borrowed: bool
    """A caller's executor outlives the run, so jobs are withdrawn one by one. Ours drop them all at once."""

    def map(
        self,
        title: str,
        job: Callable[[Item], Result],
        items: Sequence[Item],
        weights: Sequence[float] | None = None,
    ) -> Iterator[Result]:
        """`job` of each item, in order. `weights` are their shares of the work, for the time estimate."""
        if not items:
            return
        weights = weights or [1] * len(items)
        futures: deque[Future[Result]] = deque()
        with self.progress(title, sum(weights)) as advance:
            try:
                for item, weight in zip(items, weights, strict=True):
                    futures.append(self._submit(job, item, _Meter(advance, weight)))
                    if len(futures) == _MOST_SUBMITTED:
                        yield _result(futures.popleft())
                while futures:
                    yield _result(futures.popleft())
            finally:
                for future in futures if self.is_borrowed else ():
                    future.cancel()

    def run(
        self,
        title: str,
        job: Callable[[Item], object],
        items: Sequence[Item],
        weights: Sequence[float] | None = None,
    ) -> None:
        """`map` for jobs that leave their results in the store."""
        deque(self.map(title, job, items, weights), maxlen=0)

    def _submit(self, job: Callable[[Item], Result], item: Item, meter: _Meter) -> Future[Result]:
        if isinstance(self.executor, _Threads):
            future = self.executor.start(meter, job, item)
        else:  # Dask searches a call's arguments for tasks of its own, but leaves a partial alone.
            future = self.executor.submit(partial(_run_elsewhere, job, item))
        future.add_done_callback(meter.finish)
        return future


@contextmanager
def working(
    threads: int | None = None, scheduler: str | Executor | None = None, progress: Progress = no_progress
) -> Iterator[Workers]:
    """Workers for one run: threads, the Dask cluster at the address `scheduler`, or the caller's executor.

    Nothing outlives the run, so a process may fork between runs. BLAS is held to one thread, since the jobs
    already fill the cores and its sums must not depend on how many there are.
    """
    threads, is_borrowed = thread_count(threads), isinstance(scheduler, Executor)
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1, "blas"))
        if scheduler is None:
            scheduler = _Threads(threads)
            stack.callback(scheduler.stop)
        elif isinstance(scheduler, str):
            scheduler = stack.enter_context(_dask(scheduler))
        yield Workers(scheduler, threads, progress, is_borrowed)


def batched(
    items: Sequence[Item], weights: Sequence[float], enough: float
) -> tuple[list[list[Item]], list[float]]:
    """Runs of items that each weigh at least `enough`, but for the last, and what each weighs."""
    batches: list[list[Item]] = []
    totals: list[float] = []
    for item, weight in zip(items, weights, strict=True):
        if not totals or totals[-1] >= enough:
            batches.append([])
            totals.append(0)
        batches[-1].append(item)
        totals[-1] += weight
    return batches, totals


def worked(amount: float = 0.0) -> None:
    """Report that the running job has done this much more of its weight. After Ctrl-C, it ends here."""
    if _here.job:
        pool, meter = _here.job
        if pool.stopping:
            raise CancelledError
        if amount:
            meter.add(amount)


def shared_map(call: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map` within a job, helped by any threads that have run out of jobs.

    This is how one long recording uses every core. It takes back the calls that have not started before it
    waits for any, so it cannot deadlock. It keeps a list's last item too: a thread that gave away its only
    recording would sit waiting, when it could be helping with the pieces.
    """
    if not _here.job:
        yield from map(call, items)
        return
    pool, meter = _here.job
    # A cancelled call stays in the pool's queue until a thread is free, so its item is kept in a box that
    # whoever makes the call empties. Otherwise a queue of audio would build up while all threads are busy.
    pending: deque[tuple[list[Item], Future[Result]]] = deque()

    def unbox(box: list[Item]) -> Result:
        return call(box.pop())

    def made_here(box: list[Item]) -> Future[Result]:
        future: Future[Result] = Future()
        future.set_result(unbox(box))
        return future

    def oldest() -> Result:
        for index, (box, future) in enumerate(list(pending)):
            worked()
            if not pending[0][1].done() and future.cancel():
                pending[index] = box, made_here(box)
        return pending.popleft()[1].result()

    items = iter(items)
    for item in items:
        box, is_last = [item], length_hint(items, 1) == 0
        future = pool.start(meter, unbox, box) if pool.has_room() and not is_last else made_here(box)
        pending.append((box, future))
        while pending and (pending[0][1].done() or len(pending) > 2 * pool.threads):
            yield oldest()
    while pending:
        yield oldest()


def prefetched(items: Iterable[Item], count: int) -> Iterator[Item]:
    """The same items. While a job uses some, a thread that has run out of jobs makes the next `count`."""
    take = partial(_take, iter(items))
    batch = take(1)
    while batch:
        job = _here.job
        future = job[0].start(job[1], take, count) if job and job[0].has_room() else None
        yield from batch
        batch = take(1) if future is None or future.cancel() else future.result()


def _take(items: Iterator[Item], count: int) -> list[Item]:
    return list(islice(items, count))


def _result(future: Future[Result]) -> Result:
    while not (future.done() or wait([future], _SIGNAL_POLL_SECONDS).done):
        pass
    return future.result()


def _run_elsewhere(job: Callable[[Item], Result], item: Item) -> Result:
    _limit_blas()
    return job(item)


@cache
def _limit_blas() -> None:
    threadpool_limits(1, "blas")


@contextmanager
def _dask(address: str) -> Iterator[Executor]:
    distributed = require("distributed", "dask")
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: cannot reach a Dask scheduler there ({error})") from error
    with client:
        try:
            yield client.get_executor(pure=False)
        except (distributed.KilledWorker, distributed.client.ClosedClientError, CancelledError) as error:
            raise EcholexError(
                f"{address}: the cluster lost its scheduler, or every worker that tried one job. "
                "The same command carries on from here"
            ) from error
