"""The lineage: which tracks exist, when, and who their parents are."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ctc.wording import counted


class Track(NamedTuple):
    """One line of a track table. The label is in every frame from `begin` to `end`."""

    label: int
    begin: int
    end: int
    parent: int = 0


class Ancestry(NamedTuple):
    """A track's place in its family. A cell goes by its first label, which it keeps across gaps."""

    cell: int
    parent: int  # the mother cell, or 0
    lineage: int  # the first ancestor
    generation: int


@dataclass(frozen=True)
class Lineage:
    """A track with one child goes on after a gap; one with more has divided."""

    tracks: tuple[Track, ...]

    def __init__(self, rows: Iterable[Iterable[int]] = ()) -> None:
        object.__setattr__(self, "tracks", tuple(Track(*map(int, row)) for row in rows))

    def __iter__(self) -> Iterator[Track]:
        return iter(self.tracks)

    def __len__(self) -> int:
        return len(self.tracks)

    @cached_property
    def divisions(self) -> tuple[tuple[Track, tuple[Track, ...]], ...]:
        """Each mother with her daughters."""
        children = defaultdict(list)
        for track in self:
            children[track.parent].append(track)
        return tuple((t, tuple(children[t.label])) for t in self if len(children[t.label]) > 1)

    @cached_property
    def ancestry(self) -> dict[int, Ancestry]:
        """By label."""
        mothers = {mother.label for mother, _ in self.divisions}
        found: dict[int, Ancestry] = {}
        for label, _, _, parent in sorted(self, key=lambda track: track.begin):
            if not parent:
                found[label] = Ancestry(cell=label, parent=0, lineage=label, generation=0)
            elif parent in mothers:
                mother = found[parent]
                found[label] = Ancestry(label, mother.cell, mother.lineage, mother.generation + 1)
            else:  # the same cell, after a gap
                found[label] = found[parent]
        return found

    @property
    def summary(self) -> str:
        cells = counted(len({each.cell for each in self.ancestry.values()}), "cell")
        tracks, divisions = counted(len(self), "track"), counted(len(self.divisions), "division")
        return f"{cells} ({tracks}) and {divisions}"

    def table(self) -> np.ndarray:
        """One row `label, begin, end, parent` per track."""
        return np.array(self.tracks, dtype=np.int64).reshape(-1, 4)


def lineage_of_links(frame: np.ndarray, previous: np.ndarray) -> tuple[Lineage, np.ndarray]:
    """The lineage of detections given in frame order, and each detection's track label.

    `previous[i]` is the detection that `i` follows, or -1. A division or a gap starts a new track.
    """
    linked = previous >= 0
    successors = np.bincount(previous[linked], minlength=len(frame))
    continues = linked & (successors[previous] == 1) & (frame[previous] == frame - 1)
    # Each pass doubles how far back a detection points, until that is its track's first.
    first = np.where(continues, previous, np.arange(len(frame)))
    while not np.array_equal(further := first[first], first):
        first = further
    starts, index, lengths = np.unique(first, return_inverse=True, return_counts=True)
    label = index + 1
    begins = frame[starts]
    parents = np.where(linked[starts], label[previous[starts]], 0)
    rows = np.column_stack([label[starts], begins, begins + lengths - 1, parents])
    return Lineage(rows.tolist()), label
