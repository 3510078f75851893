"""Gives good masks the errors of a real segmenter, so that the linker learns to see past them."""

from itertools import count
from typing import NamedTuple

import numpy as np

from ctc.regions import Regions, overlaps

DURATIONS = [1, 1, 2, 3, 3, 4]  # frames


class _Error(NamedTuple):
    kind: str
    last_frame: int
    label: int
    other: int  # the label that it merges into, or that its piece takes
    share: float  # of its rows, where it is split


def with_errors(masks: list[Regions], rate: float, rng: np.random.Generator) -> list[Regions]:
    """Starts an error in about `rate` of the cells. The masks must be labelled by track."""
    spoiled: list[Regions] = []
    errors: list[_Error] = []
    unused_labels = count(max(regions.labels.max(initial=0) for regions in masks) + 1)
    for t, regions in enumerate(masks):
        for index in np.flatnonzero(rng.random(len(regions)) < rate).tolist():
            # A cell with no neighbour cannot merge, so merging is tried more often.
            kind = str(rng.choice(["miss", "split", "merge"], p=[0.25, 0.2, 0.55]))
            other = _neighbour(regions, index, rng) if kind == "merge" else next(unused_labels)
            last_frame = t + int(rng.choice(DURATIONS)) - 1
            share = rng.uniform(0.2, 0.8)
            errors.append(_Error(kind, last_frame, regions.labels[index], other, share))
        errors = [error for error in errors if error.last_frame >= t]
        spoiled.append(_spoil(regions, errors))
    return spoiled


def _spoil(regions: Regions, errors: list[_Error]) -> Regions:
    run_labels = regions.labels[regions.owner]
    for error in errors:
        runs = np.flatnonzero(run_labels == error.label)
        if error.kind == "miss":
            run_labels[runs] = 0
        elif error.kind == "merge" and error.other in regions.labels:
            run_labels[runs] = error.other
        elif error.kind == "split":
            run_labels[runs[: round(error.share * len(runs))]] = error.other
    kept = run_labels > 0
    labels, owner = np.unique(run_labels[kept], return_inverse=True)
    return Regions(regions.shape, labels, owner, regions.start[kept], regions.stop[kept])


def _neighbour(regions: Regions, index: int, rng: np.random.Generator) -> int:
    """The label of a cell that nearly touches this one, or 0."""
    cell = regions.select(np.arange(len(regions)) == index)
    for offset in rng.integers(-4, 5, (6, 1, len(regions.shape))):
        touched = overlaps(cell.moved(offset), regions).second
        if (touched != index).any():
            return int(regions.labels[touched[touched != index][0]])
    return 0
