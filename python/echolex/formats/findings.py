"""Terms or hits in one shape, with what an export needs to know of their recordings."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Self

from echolex.formats.companions import Pair
from echolex.formats.lift import Languages
from echolex.formats.tiers import Label
from echolex.results import Hit, Occurrence

Kind = Literal["terms", "hits"]


@dataclass(frozen=True)
class Group:
    """A term's occurrences or a query's hits, best first. `key` is the term's number or the query.

    The first `accepted` occurrences were confirmed by a listener. A term that was worked on has a `guid`.
    """

    key: str
    occurrences: tuple[Occurrence, ...]
    name: str = ""
    gloss: str = ""
    accepted: int = 0
    guid: str | None = None


@dataclass(frozen=True)
class AudioFile:
    """A table may not know a recording's path, and never its length."""

    path: Path | None
    channel: int | None = None
    seconds: float | None = None


@dataclass(frozen=True)
class Findings:
    """`recordings` and their `annotations` go by recording id."""

    kind: Kind
    groups: Sequence[Group]
    recordings: Mapping[str, AudioFile]
    annotations: Mapping[str, Sequence[Pair]] = field(default_factory=dict)
    languages: Languages = field(default_factory=Languages)

    def filtered(
        self, min_confidence: float | None, min_count: int | None, max_count: int | None, top: int | None
    ) -> Self:
        """`top` counts terms, or else hits per query as it does in a search."""
        groups = []
        for group in self.groups:
            kept = tuple(o for o in group.occurrences if min_confidence is None or o.score >= min_confidence)
            if len(kept) >= (min_count or 1):
                groups.append(
                    replace(group, occurrences=kept[:max_count][: top if self.kind == "hits" else None])
                )
        return replace(self, groups=groups[: top if self.kind == "terms" else None])

    def title(self, group: Group) -> str:
        """`term 12`, `term 12: its name (its gloss)`, or the query."""
        title = f"term {group.key}" if self.kind == "terms" else group.key
        label = f"{group.name} ({group.gloss})".lstrip() if group.gloss else group.name
        return f"{title}: {label}" if label else title

    def labels(self) -> dict[str, list[Label]]:
        """The labels of each recording that has any."""
        labels = defaultdict(list)
        for group in self.groups:
            title = self.title(group)
            for one in group.occurrences:
                labels[one.recording].append(Label(one.start, one.end, title))
        return dict(sorted(labels.items()))


def group_hits(hits: Iterable[Hit]) -> list[Group]:
    """Queries keep their order. Hits are ranked anew, as a table may have been sorted by another column."""
    found = defaultdict(list)
    for hit in hits:
        found[hit.query].append(Occurrence(hit.recording, hit.start, hit.end, hit.score))
    return [Group(key, tuple(sorted(members, key=lambda one: -one.score))) for key, members in found.items()]
