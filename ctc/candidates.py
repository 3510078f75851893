"""Other ways to outline parts of a frame: what segmentation hands to tracking beside its cells."""

from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from ctc.regions import Regions

SPLIT, JOINED, FAINT, ABSENT, KEPT_APART = range(5)


class Candidates(NamedTuple):
    """Candidate `i` puts the `regions` that have the label `i` in place of up to two cells."""

    regions: Regions  # those of different candidates may overlap
    replaces: np.ndarray  # (n, 2): the cells' labels, or 0
    kind: np.ndarray
    margin: np.ndarray  # in logits: how far the network was from choosing it

    @classmethod
    def of(
        cls, kind: int, regions: Regions, replaces: np.ndarray, margin: np.ndarray | float
    ) -> Candidates:
        count = len(replaces)
        replaces = np.pad(replaces, [(0, 0), (0, 2 - replaces.shape[1])])
        return cls(regions, replaces, np.full(count, kind), np.full(count, margin, np.float32))

    @classmethod
    def none(cls, cells: Regions) -> Candidates:
        return cls.of(SPLIT, cells.none(), np.zeros((0, 2), int), 0)

    @classmethod
    def joined(cls, parts: list[Candidates]) -> Candidates:
        before = np.cumsum([0, *(len(part.kind) for part in parts[:-1])])
        regions = (
            part.regions.labelled(part.regions.labels + count)
            for part, count in zip(parts, before, strict=True)
        )
        _, *columns = zip(*parts, strict=True)
        return cls(reduce(add, regions), *map(np.concatenate, columns))
