"""The matcher, the whole command and the scan, against the tools that people use now.

    python benches/peers.py CORPUS [--zrtools SECONDS]    (needs librosa, dtw-python and dtaidistance)

CORPUS has `audio/` and `queries/`. SECONDS is the user CPU time of ZRTools' `plebdisc` and
`rescore_singlepair_dtw` on the same corpus and machine. It is given because it takes ten minutes to measure.
Needs a system with `getrusage`.
"""

import argparse
import math
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import combinations_with_replacement
from pathlib import Path
from unittest.mock import patch

import dtw
import librosa
import numpy as np
from dtaidistance.subsequence.dtw import subsequence_alignment
from threadpoolctl import threadpool_limits

import echolex
from echolex._core import align
from echolex.discovery.matching import MatchSettings, Side, match_blocks, usual_similarities
from echolex.search import scan
from echolex.search.queries import Clip
from echolex.workspace.examples import Encoder


def cpu(call: Callable[[], object], runs: int = 1) -> float:
    """The least CPU time of several runs, over all threads."""
    times = []
    for _ in range(runs):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def command(*args: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-m", "echolex", *map(str, args)], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def match_everything(workspace: echolex.Workspace) -> None:
    sides = [Side(block, usual_similarities(workspace.space, block)) for block in workspace.blocks]
    for a, b in combinations_with_replacement(sides, 2):
        match_blocks(a, None if a is b else b, MatchSettings())


def library_frames(path: Path) -> np.ndarray:
    """The usual recipe: 13 MFCCs with both deltas, every 10 ms."""
    samples, rate = librosa.load(path, sr=None)
    cepstra = librosa.feature.mfcc(
        y=samples, sr=rate, n_mfcc=13, n_fft=512, hop_length=rate // 100, n_mels=40
    )
    slopes = [librosa.feature.delta(cepstra, width=5, order=order, mode="nearest") for order in (1, 2)]
    return librosa.util.normalize(np.concatenate([cepstra, *slopes]), norm=2).T


def library_times(corpus: Path, examples: list[Path]) -> dict[str, float]:
    single = np.concatenate([library_frames(path) for path in sorted((corpus / "audio").rglob("*.wav"))])
    double, queries = np.ascontiguousarray(single, float), list(map(library_frames, examples))
    engines = {
        "dtaidistance": lambda query: subsequence_alignment(
            np.ascontiguousarray(query, float), double, use_c=True
        ).matching_function(),
        "librosa": lambda query: librosa.sequence.dtw(C=1 - query @ single.T, subseq=True, backtrack=False),
        "dtw-python": lambda query: dtw.dtw(
            1 - query @ double.T,
            step_pattern="asymmetric",
            open_begin=True,
            open_end=True,
            distance_only=True,
        ),
    }
    engines["librosa"](queries[0][:3])  # It compiles on its first call.
    return {
        name: sum(cpu(lambda query=query, engine=engine: engine(query)) for query in queries) / len(queries)
        for name, engine in engines.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--zrtools", type=float, default=math.nan)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1, "blas"):
        print("| Discovery | CPU s | Times less than ZRTools' matcher |\n|---|---|---|")
        times = {
            f"The whole command, `{name}`": command(
                "discover", args.corpus / "audio", "-o", Path(scratch, name), "--features", name
            )
            for name in ("neural", "mfcc")
        }
        workspace = echolex.open(Path(scratch, "neural"))
        for backend in align.backends()[:-1]:
            with patch.dict(os.environ, ECHOLEX_SIMD=backend):
                times[f"The matcher, {backend}"] = cpu(lambda: match_everything(workspace))
        for name, seconds in times.items():
            print(f"| {name} | {seconds:.1f} | {args.zrtools / seconds:.0f} |")

        keywords = [sorted(folder.iterdir()) for folder in sorted(args.corpus.glob("queries/*"))]
        encoder, blocks = Encoder(workspace), list(workspace.blocks)
        examples = [[encoder.frames(Clip(path)) for path in paths] for paths in keywords]
        times = library_times(args.corpus, [paths[0] for paths in keywords[:5]])
        fastest = min(times.values())
        for name, queries in {
            "keywords with all their examples": examples,
            "keywords with one example": [each[:1] for each in examples],
        }.items():
            given = list(map(scan.EncodedQuery, queries))
            for way, batches in ("in one call", [given]), ("a call each", [[query] for query in given]):
                seconds = cpu(
                    lambda batches=batches: [scan.scan(blocks, each, top=100) for each in batches], runs=5
                )
                times[f"`scan`, {name}, {way}"] = seconds / sum(map(len, queries))
        print("\n| Search | CPU ms per example | Times less than the fastest library |\n|---|---|---|")
        for name, seconds in times.items():
            print(f"| {name} | {1000 * seconds:,.2f} | {fastest / seconds:,.1f} |")


if __name__ == "__main__":
    main()
