"""The comparison of Aoyama et al., the cost of the graphs, and the size at which they beat the scan.

    python benches/graph_search.py CORPUS SCRATCH [--features NAME] [--threads N] [--only PART...]

CORPUS has `audio/`, `gold.wrd` and `queries/KEYWORD/`. SCRATCH keeps the workspace and the graphs, so that
a later run can leave out `build`. The graphs are built on `--threads`, and searches are timed on one.
Needs a system with `getrusage`.
"""

import argparse
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import mode
from typing import Any

import numpy as np

import echolex
from echolex._core import kdr
from echolex.array_files import map_arrays, write_arrays
from echolex.frames import Frames
from echolex.kernel import arrays
from echolex.search import scan
from echolex.search.graph import Graph, random_vertices
from echolex.search.queries import queries_in
from echolex.search.segments import Searcher
from echolex.workspace.examples import Encoder
from echolex.workspace.graphs import segment_lengths

Keywords = dict[str, list[np.ndarray]]

PARTS = ("build", "methods", "sizes")
PAPER = echolex.KDRSettings()
SEARCH = echolex.SearchSettings(regions=100)
TOP = 1000
SAMPLE = 100


def table(*columns: str) -> None:
    print()
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def timed(work: Callable[..., Any], *args: Any, **options: Any) -> tuple[Any, float]:
    start = time.process_time()
    return work(*args, **options), time.process_time() - start


def recall(frames: Frames, length: int, vertex: int, found: list[int]) -> float:
    """The share of a K-NN list that is right. A tie with the true K-th neighbour counts as right."""
    segment = (
        frames.values[vertex : vertex + length],
        np.array([0, length], np.uint32),
        frames.stream.distance,
    )
    scores = kdr.scores(arrays(frames), segment, PAPER.band)
    scores[vertex] = np.inf
    return np.count_nonzero(scores[found] <= np.partition(scores, PAPER.k - 1)[PAPER.k - 1]) / PAPER.k


def build(frames: Frames, scratch: Path, threads: int) -> None:
    table("Segment s", "Vertices", "Mean degree", "Clusters", "K-NN recall", "CPU s", "Wall s", "Disk MB")
    totals = np.zeros(3)
    for length in segment_lengths(PAPER, frames):
        sample = random_vertices(frames, length, SAMPLE, seed=1).tolist()
        start, path = time.perf_counter(), scratch / f"graph-{length}"
        (parts, lists), cpu = timed(
            kdr.build, arrays(frames), length, PAPER.band, PAPER.k, PAPER.kc, sample, threads
        )
        graph = Graph(length, *parts)
        write_arrays(path, graph.arrays())
        costs = cpu, time.perf_counter() - start, path.stat().st_size / 1e6
        totals += costs
        clusters = graph.clusters[np.diff(graph.offsets) > 0]
        right = np.mean([recall(frames, length, *pair) for pair in zip(sample, lists, strict=True)])
        row(
            f"{length * frames.stream.period:.1f}",
            f"{len(clusters):,}",
            f"{len(graph.targets) / len(clusters):.1f}",
            f"{len(np.unique(clusters)):,}",
            f"{right:.3f}",
            *(f"{cost:.0f}" for cost in costs),
        )
    totals[2] += frames.values.nbytes / 1e6
    row("All, with their copy of the frames", "", "", "", "", *(f"{total:.0f}" for total in totals))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"\nPeak memory: {peak / 1e9:.2f} GB")


def methods(workspace: echolex.Workspace, scratch: Path, keywords: Keywords, gold: Path) -> None:
    frames = workspace.frames
    lengths = segment_lengths(PAPER, frames)
    graphs = [Graph.from_arrays(length, map_arrays(scratch / f"graph-{length}")) for length in lengths]
    longest = Searcher(frames, graphs, "hgss", SEARCH).longest
    queries = [[example for example in query if len(example) <= longest] for query in keywords.values()]
    examples = sum(map(len, queries))
    print(f"\n{len(frames):,} frames, {examples} examples. Counts and times are per example.")
    table("Method", "P@1", "P@10", "P@N", "MAP", "DTW scores", "Frame distances", "CPU ms")
    for method in ("linear", "lb", "gss", "hgss", "scan"):
        if method == "scan":
            found, cpu = timed(scan.scan, [frames], list(map(scan.EncodedQuery, queries)), top=TOP)
            work = ["", ""]
        else:
            (found, counts), cpu = timed(Searcher(frames, graphs, method, SEARCH).search, queries, TOP, 1)
            work = [f"{total // examples:,}" for total in np.sum(counts, axis=0)]
        hits = [
            echolex.Hit(workspace.numbered[number].id, start, end, keyword, score)
            for keyword, each in zip(keywords, found, strict=True)
            for number, start, end, score in each.tolist()
        ]
        scores = echolex.evaluate_search(hits, gold, seconds=workspace.seconds)
        precisions = (f"{100 * scores[name]:.1f}" for name in ("p_at_1", "p_at_10", "p_at_n", "map"))
        row(f"`{method}`", *precisions, *work, f"{1000 * cpu / examples:.1f}")


def sizes(frames: Frames, keywords: Keywords, threads: int) -> None:
    """One graph, of the commonest length, searched for single examples of about that length."""
    examples = [example for query in keywords.values() for example in query]
    lengths = segment_lengths(PAPER, frames)
    nearest = [min(lengths, key=lambda length: abs(length - len(example))) for example in examples]
    usual = mode(nearest)
    queries = [[example] for example, length in zip(examples, nearest, strict=True) if length == usual]
    table("Hours of speech", "`scan` ms", "`linear` ms", "`hgss` ms", "`hgss` DTW scores")
    for share in (8, 4, 2, 1):
        part = frames.select(np.arange(0, len(frames.regions), share))
        graph = Graph.build(part, usual, PAPER, threads)
        _, scanning = timed(scan.scan, [part], list(map(scan.EncodedQuery, queries)), top=100)
        _, linear = timed(Searcher(part, [], "linear", SEARCH).search, queries, 100, 1)
        (_, counts), walking = timed(Searcher(part, [graph], "hgss", SEARCH).search, queries, 100, 1)
        row(
            f"{len(part) * part.stream.period / 3600:.2f}",
            *(f"{1000 * cpu / len(queries):.2f}" for cpu in (scanning, linear, walking)),
            f"{np.mean(counts, axis=0)[0]:,.0f}",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--features", default="posteriorgram")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    given = parser.parse_args()

    corpus, scratch, threads = given.corpus, given.scratch, given.threads
    workspace = echolex.index(
        corpus / "audio", scratch / "workspace", features=given.features, threads=threads
    )
    frames, encoder = workspace.frames, Encoder(workspace)
    if "build" in given.only:
        build(frames, scratch, threads)
    queries = queries_in(corpus / "queries", workspace)
    keywords = {query.name: list(map(encoder.frames, query.examples)) for query in queries}
    if "methods" in given.only:
        methods(workspace, scratch, keywords, corpus / "gold.wrd")
    if "sizes" in given.only:
        sizes(frames, keywords, threads)


if __name__ == "__main__":
    main()
