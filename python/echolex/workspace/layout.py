"""Which speech lies in which block. A block, about ten minutes of frames, is the unit of matching."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self, overload

import numpy as np

from echolex.frames import Frames, Stream
from echolex.workspace.store import Store, from_json_array, json_array

# Ten minutes of speech at 20 ms. Two such blocks are matched in a fraction of a second.
BLOCK_FRAMES = 30_000


class Piece(NamedTuple):
    """A short recording, or a few minutes of a long one. `sound` is a hash of all the recording's frames."""

    sound: str
    part: int


@dataclass(frozen=True)
class Layout:
    """The pieces of each block. Those of one recording are adjacent and in order, across blocks too."""

    blocks: list[list[Piece]]

    @classmethod
    def load(cls, store: Store, name: str) -> Self:
        return cls([list(map(Piece._make, block)) for block in store.get_json(name)])

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Recordings are numbered as they appear, so the numbers owe nothing to names or paths."""
        sounds = dict.fromkeys(piece.sound for block in self.blocks for piece in block)
        return {sound: number for number, sound in enumerate(sounds)}

    def stored(self, store: Store, names: Sequence[str]) -> list["Block"]:
        """The blocks, given the names of their files."""
        firsts = (self.numbers[pieces[0].sound] for pieces in self.blocks)
        return [Block(store, name, first) for name, first in zip(names, firsts, strict=True)]

    def updated(self, frames: Mapping[Piece, int]) -> Self:
        """A layout of just these pieces that disturbs few blocks, since a disturbed one is matched again."""
        blocks = [kept for block in self.blocks if (kept := [piece for piece in block if piece in frames])]
        placed = {piece for block in blocks for piece in block}
        filled = sum(frames[piece] for piece in blocks[-1]) if blocks else BLOCK_FRAMES
        if filled > BLOCK_FRAMES / 4:  # A sliver is topped up, or small additions would leave hundreds.
            filled = BLOCK_FRAMES
        for piece in (piece for piece in frames if piece not in placed):
            if filled + frames[piece] > BLOCK_FRAMES:
                blocks.append([])
                filled = 0
            blocks[-1].append(piece)
            filled += frames[piece]
        return type(self)(blocks)


@dataclass(frozen=True)
class Block:
    """A stored block of projected frames, whose first recording has the number `first`."""

    store: Store
    name: str
    first: int

    def load(self) -> Frames:
        arrays = self.store.get(self.name)
        regions = arrays["regions"].copy()
        regions["recording"] += self.first
        return Frames(Stream(**from_json_array(arrays["stream"])), arrays["values"], regions)

    def save(self, frames: Frames) -> None:
        """The file counts recordings from 0, so it outlasts changes to the blocks before it."""
        regions = frames.regions.copy()
        regions["recording"] -= self.first
        stream = json_array(frames.stream)
        self.store.put(self.name, {"stream": stream, "values": frames.values, "regions": regions})


@dataclass(frozen=True)
class Blocks(Sequence[Frames]):
    """Each block is mapped when asked for and unmapped when let go, which bounds memory and open files."""

    stored: list[Block]

    def __len__(self) -> int:
        return len(self.stored)

    def __iter__(self) -> Iterator[Frames]:
        return map(Block.load, self.stored)

    @overload
    def __getitem__(self, index: int) -> Frames: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Frames | Self:
        return type(self)(self.stored[index]) if isinstance(index, slice) else self.stored[index].load()

    def outline(self) -> Frames:
        return Frames.outline(self[0].stream, (block.regions for block in self))

    def joined(self) -> Frames:
        """All the blocks in one array, filled a block at a time to avoid holding them twice."""
        outline = self.outline()
        values = np.empty((len(outline), outline.stream.width), np.int8)
        row = 0
        for block in self:
            values[row : row + len(block)] = block.values
            row += len(block)
        return Frames(outline.stream, values, outline.regions)
