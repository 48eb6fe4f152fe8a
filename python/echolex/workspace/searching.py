"""Search a workspace by spoken example."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from statistics import median_low

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from echolex._core.kdr import DamagedGraphError
from echolex.cpus import thread_count, threaded
from echolex.errors import InputError, WorkspaceError
from echolex.results import Hit, Interval
from echolex.search import scan
from echolex.search.queries import Clip, Query, QueryLike, distinctly_named, label, parse_example, queries_in
from echolex.search.segments import Searcher
from echolex.search.settings import (
    GRAPH_METHODS,
    METHODS,
    Counts,
    KDRSettings,
    SearchSettings,
    check_count,
    check_method,
)
from echolex.workspace.examples import Encoder
from echolex.workspace.graphs import map_graphs
from echolex.workspace.workspace import Workspace

_log = logging.getLogger(__name__)


def search(
    workspace: Workspace,
    *queries: QueryLike | list[QueryLike],
    top: int,
    method: str,
    tier: str | None,
    settings: SearchSettings | None,
    counts: dict[str, Counts] | None,
    threads: int | None,
) -> list[Hit]:
    """What `Workspace.search` does."""
    check_method(method, METHODS)
    check_count("top", top, 1)
    if method == "scan" and settings is not None:
        raise InputError("scan has none of the settings of the other search methods")
    threads = thread_count(threads)
    given = list(chain.from_iterable(each if isinstance(each, list) else [each] for each in queries))
    groups = [queries_in(each, workspace, tier) for each in given]
    with _graph_damage_explained(workspace):
        searcher = None if method == "scan" else _searcher(workspace, method, settings or SearchSettings())
        usable = _encoded(workspace, groups, searcher, threads)
        if not usable:
            return []
        named, encoded = zip(*usable, strict=True)
        if searcher:
            found, work = searcher.search([query.examples for query in encoded], top, threads)
        else:
            found = scan.scan(workspace.blocks, encoded, top=top, threads=threads)
    names = [query.name for query in distinctly_named(named)]
    if counts is not None:
        counts.update(zip(names, work if searcher else _scan_counts(workspace, encoded), strict=True))
    return [hit for pair in zip(names, found, strict=True) for hit in islice(_hits(workspace, *pair), top)]


@contextmanager
def _graph_damage_explained(workspace: Workspace) -> Iterator[None]:
    try:
        yield
    except DamagedGraphError as error:
        raise WorkspaceError(
            f"{workspace.path}: a graph is damaged ({error}). `echolex index --graph` rebuilds it"
        ) from None


def _searcher(workspace: Workspace, method: str, settings: SearchSettings) -> Searcher:
    frames, graphs = map_graphs(workspace) if method in GRAPH_METHODS else (workspace.frames, [])
    built = workspace.stages["graphs"].settings if "graphs" in workspace.stages else {}
    return Searcher(frames, graphs, method, settings, KDRSettings(**built).band)


def _encoded(
    workspace: Workspace, groups: Sequence[Sequence[Query]], searcher: Searcher | None, threads: int
) -> list[tuple[Query, scan.EncodedQuery]]:
    """The queries that have a usable example. Each group, which was one argument, must have some.

    A real folder or tier holds a few examples that cannot be used, so those only get a warning.
    """
    encoder = Encoder(workspace)

    def encode(example: Interval | Clip) -> NDArray[np.int8] | InputError:
        try:
            frames = encoder.frames(example)
        except InputError as error:
            return error
        if searcher and len(frames) > searcher.longest:
            limit = searcher.longest * searcher.frames.stream.period
            server = "the graphs serve" if searcher.graphs else f"{searcher.method} serves"
            return InputError(f"{label(example)}: is longer than the {limit:.2f} s that {server}. Use scan")
        return frames

    queries = [query for group in groups for query in group]
    for query in queries:
        if not query.examples or isinstance(query.examples, str):
            raise InputError(f"{query.name}: a query needs a list of one or more examples")
        if searcher and query.counter_examples:
            raise InputError(f"{query.name}: only scan takes counter-examples")
    given = [example for query in queries for example in (*query.examples, *query.counter_examples)]
    with threadpool_limits(1):
        outcomes = iter(threaded(encode, [parse_example(example, workspace) for example in given], threads))

    usable: list[tuple[Query, scan.EncodedQuery]] = []
    for group in groups:
        errors: list[InputError] = []
        before = len(usable)
        for query in group:
            examples = _successes(islice(outcomes, len(query.examples)), errors)
            counter_examples = _successes(islice(outcomes, len(query.counter_examples)), errors)
            if examples:
                usable.append((query, scan.EncodedQuery(examples, counter_examples)))
        if errors and len(usable) == before:
            raise errors[0]
        for error in errors:
            _log.warning("Left out an example. %s", error)
    return usable


def _successes(
    outcomes: Iterable[NDArray[np.int8] | InputError], errors: list[InputError]
) -> list[NDArray[np.int8]]:
    outcomes = list(outcomes)
    errors += [outcome for outcome in outcomes if isinstance(outcome, InputError)]
    return [outcome for outcome in outcomes if not isinstance(outcome, InputError)]


def _scan_counts(workspace: Workspace, queries: Sequence[scan.EncodedQuery]) -> list[Counts]:
    """Those of its two passes over all the frames, with one template as long as the median example."""
    scores = 2 * sum(map(len, workspace.blocks))
    return [Counts(scores, scores * median_low(map(len, query.examples))) for query in queries]


def _hits(workspace: Workspace, query: str, found: NDArray[np.void]) -> Iterator[Hit]:
    for number, start, end, score in found[["recording", "start", "end", "score"]].tolist():
        for copy in workspace.copies(workspace.numbered[number]):
            yield Hit(copy.id, round(start, 3), round(min(end, copy.seconds), 3), query, score)
