"""Times every feature, through the command line and through Python.

    python benches/everything.py CORPUS [--start-up INPUT...] [--features INPUT...] [--forms INPUT...]
                                        [--threads INPUT...] [--peers] [--zrtools SECONDS]
                                        [--graphs-up-to MINUTES] [--scratch FOLDER]

CORPUS has `audio/`, `gold.wrd`, `gold.phn` and `queries/`. Each of these options asks for one table, on the
inputs that follow it. With none, all are made, from one minute, two hours and twenty hours, in about an hour.

    --start-up   `--help` and one search, against the imports that they cannot do without
    --features   each front end, clustering method, search method and export, scoring, and the page
    --forms      indexing, which is all that depends on the form in which the audio comes
    --threads    two threads against one, for each step
    --peers      the benchmarks in this folder that time a peer, on CORPUS itself. See peers.py for --zrtools

An INPUT is a length, such as `1m` or `20h`. It is the corpus's first recordings, and then perturbed copies of
them (see large_inputs.py). Add `-long` to join them in one file, and then `-flac` or `-mp3` to compress them:
`2h-long-flac`.
The peers need `pip install '.[benches]'`.
"""

import argparse
import http.client
import importlib
import math
import os
import pkgutil
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, product
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import av
import large_inputs
import numpy as np

import echolex
from echolex.audio.container import open_media
from echolex.audio.decode import RATE
from echolex.audio.sources import collect
from echolex.discovery.communities import METHODS as CLUSTERING_METHODS
from echolex.discovery.paper_graph import MasterGraph, PaperSettings
from echolex.features.settings import BUILT_IN
from echolex.formats.exports import WRITERS
from echolex.search.settings import GRAPH_METHODS
from echolex.search.settings import METHODS as SEARCH_METHODS
from echolex.web.report import write_report
from echolex.web.server import serving
from echolex.workspace.clustering import read_matches

_INPUT = re.compile(r"\d+[mh](-long)?(-flac|-mp3)?")
_LENGTHS = ["1m", "2h", "20h"]
_EVERYTHING = {
    "start_up": ["2h"],
    "features": _LENGTHS,
    "forms": list(map("".join, product(_LENGTHS, ["", "-long"], ["", "-flac", "-mp3"]))),
    "threads": ["2h", "2h-long", "20h"],
}
_ECHOLEX = [sys.executable, "-m", "echolex"]
_START_UP_RUNS = 7
_NAMED_TERMS = 20
_PEER_GRAPH_IOU = 0.8
_SHORTEST_STEP_SECONDS = 1
_LOAD_MODEL = """
import av, numpy, safetensors.numpy, threadpoolctl, typer
from echolex.features.choice import FeatureSettings, make_front_end
make_front_end(FeatureSettings())
def command(number: int = 0): pass
typer.run(command)  # Typer imports Pydantic only once it has an argument to convert.
"""


class Cost(NamedTuple):
    wall: float
    cpu: float

    @classmethod
    def of(cls, call: Callable[[], object]) -> "Cost":
        def now() -> tuple[float, float]:
            times = os.times()
            return time.perf_counter(), time.process_time() + times.children_user + times.children_system

        before = now()
        call()
        return cls(*(end - start for start, end in zip(before, now(), strict=True)))

    def __str__(self) -> str:
        return f"{self.wall:.2f} ({self.cpu:.2f})"


class Call:
    """A command, and the Python function that takes the same arguments."""

    def __init__(self, command: str, *arguments: Path, **options: Any) -> None:
        self._words, self._arguments, self._options = command.split(), arguments, options

    def command(self) -> None:
        flags = (
            f"--{name}" + ("" if value is True else f"={value}") for name, value in self._options.items()
        )
        _run(*_ECHOLEX, *self._words, *self._arguments, *flags)

    def python(self, **more: Any) -> None:
        if self._words == ["search"]:
            workspace, *queries = self._arguments
            echolex.open(workspace).search(*queries, **self._options, **more)
        else:
            getattr(echolex, "_".join(self._words))(*self._arguments, **self._options, **more)


@dataclass(frozen=True)
class Bench:
    corpus: Path
    scratch: Path
    graph_minutes: float

    @property
    def out(self) -> Path:
        """Where every call that is timed writes."""
        return self.scratch / "out"

    @property
    def queries(self) -> list[Path]:
        return sorted(self.corpus.glob("queries/*"))

    def start_up(self, inputs: Sequence[str]) -> None:
        def row(title: str, ours: Sequence[object], floor: str, code: str) -> None:
            calls = partial(_run, *_ECHOLEX, *ours), partial(_run, sys.executable, "-c", code)
            runs = [[Cost.of(call) for call in calls] for _ in range(_START_UP_RUNS)]
            best, other = map(min, zip(*runs, strict=True))
            _print_row([title, best, floor, other, f"{best.wall / other.wall:.2f}"])

        _print_header(
            f"Wall s (CPU s), the best of {_START_UP_RUNS}", ["Command", "s", "Against", "s", "Ratio"]
        )
        row("`--help`", ["--help"], "`import numpy, scipy.signal`", "import numpy, scipy.signal")
        clip = collect(self.queries[0]).sources[0].path
        for name in inputs:
            search = ["search", self._discovered(name), clip]
            row(f"`search`, one clip in {name}", search, "Its libraries and the model", _LOAD_MODEL)

    def features(self, inputs: Sequence[str]) -> None:
        columns = [dict(self._features(name)) for name in inputs]
        _print_header(
            "Wall s (CPU s). Python's exclude imports",
            ["Feature", *(f"{name}, {way}" for name in inputs for way in ("command", "Python"))],
        )
        for title in max(columns, key=len):
            _print_row([title, *(cell for column in columns for cell in column.get(title, ["", ""]))])

    def forms(self, inputs: Sequence[str]) -> None:
        front_ends = "neural", "mfcc"
        _print_header(
            "Wall s (CPU s) of `echolex index`", ["Input", "Files", *map("`{}`".format, front_ends)]
        )
        for name in inputs:
            audio = self._input(name) / "audio"
            calls = (Call("index", audio, out=self.out, features=features) for features in front_ends)
            costs = [self._cost(call.command) for call in calls]
            _print_row([name, f"{len(collect(audio).sources):,}", *costs])

    def threads(self, inputs: Sequence[str]) -> None:
        _print_header(
            f"Wall s of the steps that take over {_SHORTEST_STEP_SECONDS} s",
            ["Input", "Run", "Step", "One thread", "Two", "Ratio"],
        )
        for name in inputs:
            for title, run in self._runs(name):
                one, two = (self._steps(run, threads) for threads in (1, 2))
                for step, seconds in one.items():
                    if seconds > _SHORTEST_STEP_SECONDS:
                        times = (f"{value:.2f}" for value in (seconds, two[step], seconds / two[step]))
                        _print_row([name, title, step, *times])

    def peers(self, zrtools: float | None) -> None:
        workspace, graph = self.scratch / "workspace", self.scratch / "graph.npz"
        echolex.discover(self.corpus / "audio", workspace)
        matches = read_matches(workspace)[0]
        settings = PaperSettings(tau_a=matches.reached_by(1), tau_o=_PEER_GRAPH_IOU)
        _, edges, weights = MasterGraph.build(matches, [settings]).weighted(settings)
        np.savez(graph, edges=edges, weights=weights)
        for script, *arguments in (
            ["peers", self.corpus, *(["--zrtools", zrtools] if zrtools else [])],
            ["front_ends", self.corpus / "audio", "--every", 5],
            ["communities", graph],
            ["evaluation", self.corpus / "gold.wrd", self.corpus / "gold.phn", workspace / "terms.class"],
            ["browser", "search", workspace, self.corpus],
        ):
            print(f"\n{script}.py:\n", flush=True)
            subprocess.run(
                [sys.executable, Path(__file__).with_name(f"{script}.py"), *map(str, arguments)], check=True
            )

    def _features(self, name: str) -> Iterator[tuple[str, list[Cost | str]]]:
        audio, words = self._input(name) / "audio", self._input(name) / "gold.wrd"
        workspace, hits, out = self._discovered(name), self.scratch / "hits.tsv", self.out

        def both(call: Call) -> list[Cost | str]:
            return [self._cost(call.command), self._cost(call.python)]

        for features in BUILT_IN:
            yield f"`index --features {features}`", both(Call("index", audio, out=out, features=features))
        for features in "neural", "mfcc":
            yield (
                f"`discover --features {features}`",
                both(Call("discover", audio, out=out, features=features)),
            )
        for method in CLUSTERING_METHODS:
            yield f"`cluster --method {method}`", both(Call("cluster", workspace, out=out, method=method))

        graphs = self.scratch / f"graphs-{name}"
        if self._has_graphs(name):
            yield "`index --graph`", both(Call("index", audio, out=out, graph=True))
            shutil.rmtree(graphs, ignore_errors=True)
            out.rename(graphs)
        for method in SEARCH_METHODS:
            if (source := graphs if method in GRAPH_METHODS else workspace).exists():
                search = Call("search", source, self.queries[0], method=method)
                yield f"`search --method {method}`, one query", both(search)
        yield f"`search`, {len(self.queries)} queries", both(Call("search", workspace, *self.queries))

        Call("search", workspace, *self.queries, out=hits).command()
        yield "`evaluate terms`", both(Call("evaluate terms", workspace / "terms.class", words=words))
        yield "`evaluate search`", both(Call("evaluate search", hits, words=words))
        review = echolex.open(workspace).review
        for term in review.terms[:_NAMED_TERMS]:  # LIFT takes no others.
            review.label(term, name=f"word {term.number}")
        for to in WRITERS:
            yield f"`export --to {to}`", both(Call("export", workspace, out=out, to=to))
        yield (
            "`report.html`",
            ["", Cost.of(lambda: write_report(echolex.open(workspace), self.scratch / "page"))],
        )
        yield "`serve`, its first page", [Cost.of(partial(visit, workspace)) for visit in (_serve, _serving)]

    def _runs(self, name: str) -> Iterator[tuple[str, Callable[..., None]]]:
        audio = self._input(name) / "audio"
        yield "`discover`", Call("discover", audio, out=self.out).python
        yield "`index --features mfcc`", Call("index", audio, out=self.out, features="mfcc").python
        if self._has_graphs(name):
            yield "`index --graph`", Call("index", audio, out=self.out, graph=True).python
        search = Call("search", self._discovered(name), *self.queries)
        yield (
            f"`search`, {len(self.queries)} queries",
            lambda progress, threads: search.python(threads=threads),
        )

    def _steps(self, run: Callable[..., None], threads: int) -> dict[str, float]:
        steps: dict[str, float] = defaultdict(float)

        @contextmanager
        def progress(title: str, total: float | None) -> Iterator[Callable[[float], None]]:
            start = time.perf_counter()
            yield lambda amount: None
            steps[title] += time.perf_counter() - start

        steps["All"] = self._cost(partial(run, progress=progress, threads=threads)).wall
        return steps

    def _cost(self, call: Callable[[], object]) -> Cost:
        """Nothing is left of the last call, as a workspace would spare this one its work."""
        shutil.rmtree(self.out, ignore_errors=True)
        return Cost.of(call)

    def _has_graphs(self, name: str) -> bool:
        return _minutes(name) <= self.graph_minutes

    def _discovered(self, name: str) -> Path:
        workspace = self.scratch / f"workspace-{name}"
        if not workspace.exists():
            echolex.discover(self._input(name) / "audio", workspace)
        return workspace

    def _input(self, name: str) -> Path:
        """A folder with `audio/` and `gold.wrd`, made on first use."""
        folder, (plainer, _, form) = self.scratch / name, name.rpartition("-")
        if folder.exists():
            return folder
        if not plainer:
            _write_first(self.corpus, folder, 60 * _minutes(name))
        elif form == "long":
            large_inputs.write_joined(self._input(plainer), folder)
        else:
            _write_compressed(self._input(plainer), folder, form)
        return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=lambda text: Path(text).absolute())
    for table in _EVERYTHING:
        parser.add_argument(f"--{table.replace('_', '-')}", nargs="+", type=_input_name, metavar="INPUT")
    parser.add_argument("--peers", action="store_true")
    parser.add_argument("--zrtools", type=float, metavar="SECONDS")
    parser.add_argument("--graphs-up-to", type=float, default=120, metavar="MINUTES", help="by default 120")
    parser.add_argument("--scratch", help="a folder that keeps the inputs and workspaces for another run")
    args = parser.parse_args()
    tables = {table: inputs for table in _EVERYTHING if (inputs := getattr(args, table))}
    if not tables and not args.peers:
        tables, args.peers = _EVERYTHING, True

    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Or each command would compile its libraries anew.
    for module in pkgutil.walk_packages(echolex.__path__, "echolex."):
        if module.name != "echolex.__main__":
            importlib.import_module(module.name)
    with nullcontext(args.scratch) if args.scratch else tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.corpus, Path(scratch).absolute(), args.graphs_up_to)
        for table, inputs in tables.items():
            getattr(bench, table)(inputs)
        if args.peers:
            bench.peers(args.zrtools)


def _input_name(name: str) -> str:
    if not _INPUT.fullmatch(name):
        raise argparse.ArgumentTypeError(f"no such input: {name}")
    return name


def _minutes(name: str) -> int:
    length = name.partition("-")[0]
    return int(length[:-1]) * (60 if length.endswith("h") else 1)


@cache
def _lengths(corpus: Path) -> list[tuple[str, Path, float]]:
    def seconds(path: Path) -> float:
        with open_media(path) as media:
            return (media.container.duration or 0) / av.time_base

    return [(each.id, each.path, seconds(each.path)) for each in collect(corpus / "audio").sources]


def _write_first(corpus: Path, out: Path, seconds: float) -> None:
    if (total := sum(length for _, _, length in _lengths(corpus))) < seconds:
        copies = out.with_name(f"copies-{out.name}")
        large_inputs.write_copies(corpus, copies, math.ceil(seconds / total))
        corpus = copies
    (out / "audio").mkdir(parents=True)
    kept = set()
    for recording, path, length in _lengths(corpus):
        if seconds > 0:
            shutil.copy(path, out / "audio")
            kept.add(recording)
            seconds -= length
    lines = (corpus / "gold.wrd").read_text(encoding="utf-8").splitlines(keepends=True)
    (out / "gold.wrd").write_text(
        "".join(line for line in lines if line.split()[0] in kept), encoding="utf-8"
    )


def _write_compressed(corpus: Path, out: Path, codec: str) -> None:
    (out / "audio").mkdir(parents=True)
    shutil.copy(corpus / "gold.wrd", out)
    for path in (corpus / "audio").iterdir():
        with av.open(path) as source, av.open(out / "audio" / f"{path.stem}.{codec}", "w") as target:
            stream = target.add_stream(codec, RATE, layout="mono")
            for frame in chain(source.decode(audio=0), [None]):
                target.mux(stream.encode(frame))


def _serve(workspace: Path) -> None:
    command = [*_ECHOLEX, "serve", workspace, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert server.stdout
            _visit(server.stdout.readline().strip())
        finally:
            server.terminate()


def _serving(workspace: Path) -> None:
    with serving(workspace) as url:
        _visit(url)


def _visit(url: str) -> None:
    address = urlsplit(url)
    with closing(http.client.HTTPConnection(address.netloc, timeout=60)) as connection:
        for method, path, body in ("GET", "", None), ("POST", "api/collection", "{}"):
            connection.request(method, address.path + path, body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            response.read()
            assert response.status == 200, path


def _run(*command: object) -> None:
    done = subprocess.run(list(map(str, command)), capture_output=True)
    if done.returncode:
        sys.exit(done.stderr.decode(errors="replace"))


def _print_header(caption: str, columns: Sequence[str]) -> None:
    print(f"\n{caption}:\n")
    _print_row(columns)
    print("|---" * len(columns) + "|")


def _print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    main()
