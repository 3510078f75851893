"""Gives good masks the faults of a real segmenter, so that the linker learns to see past them."""

from itertools import count
from typing import NamedTuple

import numpy as np

from ctc.regions import Regions, overlaps

DURATIONS = [1, 1, 2, 3, 3, 4]  # frames


class _Episode(NamedTuple):
    kind: str
    last: int  # frame
    label: int
    other: int  # the label that it merges into, or that its piece takes
    share: float  # of its rows, where it is split


def with_faults(masks: list[Regions], rate: float, rng: np.random.Generator) -> list[Regions]:
    """Starts a fault in about `rate` of the cells. The masks must be labelled by track."""
    faulty: list[Regions] = []
    episodes: list[_Episode] = []
    spare = count(max(regions.labels.max(initial=0) for regions in masks) + 1)
    for t, regions in enumerate(masks):
        for index in np.flatnonzero(rng.random(len(regions)) < rate).tolist():
            # A cell with no neighbour cannot merge, so merging is tried more often.
            kind = str(rng.choice(["miss", "split", "merge"], p=[0.25, 0.2, 0.55]))
            other = _neighbour(regions, index, rng) if kind == "merge" else next(spare)
            last = t + int(rng.choice(DURATIONS)) - 1
            episodes.append(
                _Episode(kind, last, regions.labels[index], other, rng.uniform(0.2, 0.8))
            )
        episodes = [episode for episode in episodes if episode.last >= t]
        labels = regions.labels[regions.owner]
        for kind, _, label, other, share in episodes:
            runs = np.flatnonzero(labels == label)
            if kind == "miss":
                labels[runs] = 0
            elif kind == "merge" and other in regions.labels:
                labels[runs] = other
            elif kind == "split":
                labels[runs[: round(share * len(runs))]] = other
        kept = labels > 0
        names, owner = np.unique(labels[kept], return_inverse=True)
        faulty.append(Regions(regions.shape, names, owner, regions.start[kept], regions.stop[kept]))
    return faulty


def _neighbour(regions: Regions, index: int, rng: np.random.Generator) -> int:
    """The label of a cell that nearly touches this one, or 0."""
    cell = regions.select(np.arange(len(regions)) == index)
    for offset in rng.integers(-4, 5, (6, 1, len(regions.shape))):
        touched = overlaps(cell.moved(offset), regions).second
        if (touched != index).any():
            return int(regions.labels[touched[touched != index][0]])
    return 0
