"""Finds the cells' size with a network that cannot say it, by trying a ladder of resize factors."""

from collections.abc import Callable, Iterable
from itertools import pairwise

import numpy as np
from scipy import ndimage

from ctc.parallel import stream_map
from ctc.regions import Regions, jaccard_indices
from ctc.segment.scale import typical_diameter, window_around
from ctc.segment.streams import KNOWN_DIAMETER

LADDER = [2 ** (step / 2) for step in range(-5, 5)]
WINDOW = 448  # the side of the part of a frame that is tried, in the network's pixels
SAME_CELL = 0.7  # IoU


def agreed_diameter(
    planes: Iterable[np.ndarray], segment: Callable[[np.ndarray, float], Regions]
) -> float:
    """Of the cells on which two neighbouring factors agree best.

    Too small, clumps pass for cells; too large, parts of cells do. Neither looks the same at the
    next factor.
    """
    agreed: list[list[float]] = [[] for _ in LADDER[1:]]
    quality, found = np.zeros(len(agreed)), np.zeros(len(agreed))
    for z in planes:
        windows = _windows(z)
        trials = zip((z[window] for window in windows), LADDER, strict=True)
        cells = list(stream_map(lambda trial: segment(*trial), trials))
        for rung, (wide, narrow) in enumerate(pairwise(windows)):
            coarse, fine = _cropped(cells[rung], wide, narrow), cells[rung + 1]
            iou = jaccard_indices(fine, coarse)
            agreed[rung] += fine.areas[iou > SAME_CELL].tolist()
            quality[rung] += iou[iou > SAME_CELL].sum()
            found[rung] += (len(coarse) + len(fine)) / 2
    areas = agreed[np.argmax(quality / (found + 3))]  # a cell or two can agree by chance
    return typical_diameter(np.array(areas)) if areas else KNOWN_DIAMETER


def _windows(z: np.ndarray) -> list[tuple[slice, ...]]:
    """One for each factor, each inside the last, around the plane's busiest part."""
    busy = ndimage.uniform_filter(np.abs(np.diff(z[::4, ::4], prepend=z[::4, :1])), 32)
    centre = 4 * np.array(np.unravel_index(busy.argmax(), busy.shape))
    return [window_around(centre, WINDOW / factor, z.shape) for factor in LADDER]


def _cropped(cells: Regions, wide: tuple[slice, ...], narrow: tuple[slice, ...]) -> Regions:
    inner = (slice(n.start - w.start, n.stop - w.start) for n, w in zip(narrow, wide, strict=True))
    return Regions.of(cells.paint(cells.labels)[*inner])
