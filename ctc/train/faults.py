"""Gives good masks the faults of a real segmenter, so that the linker learns to see past them."""

import numpy as np

from ctc.regions import Regions, overlaps

MAX_DURATION = 4  # frames


def with_faults(
    masks: list[Regions], rate: float, rng: np.random.Generator, kinds: str = "miss merge split"
) -> list[Regions]:
    """Starts a fault in about `rate` of the cells. The masks must be labelled by track."""
    faulty: list[Regions] = []
    episodes: list[tuple[int, str, int, int]] = []  # last frame, kind, label, other label
    for t, regions in enumerate(masks):
        for index in np.flatnonzero(rng.random(len(regions)) < rate).tolist():
            kind, last = (
                str(rng.choice(kinds.split())),
                t + min(rng.geometric(0.5), MAX_DURATION) - 1,
            )
            other = _neighbour(regions, index, rng) if kind == "merge" else 0
            episodes.append((last, kind, regions.labels[index], other))
        episodes = [episode for episode in episodes if episode[0] >= t]
        labels, spare = regions.labels[regions.owner], regions.labels.max(initial=0)
        for _, kind, label, other in episodes:
            runs = labels == label
            if kind == "miss":
                labels[runs] = 0
            elif kind == "merge" and other in regions.labels:
                labels[runs] = other
            elif kind == "split" and runs.any():
                spare += 1
                labels[np.flatnonzero(runs)[: round(runs.sum() * rng.uniform(0.25, 0.6))]] = spare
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
