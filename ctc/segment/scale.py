"""Works out the resize factor that gives a movie's cells the size that the network knows."""

from collections.abc import Callable, Iterable
from itertools import pairwise

import numpy as np
from scipy import ndimage

from ctc.parallel import stream_map
from ctc.regions import Regions, diameter, overlaps

KNOWN_DIAMETER = 29  # pixels
LADDER = [2 ** (step / 2) for step in range(-5, 5)]
WINDOW = 448  # the side of the part of a frame that is tried, in the network's pixels
SAME_CELL = 0.7  # IoU


def resize_for(areas: np.ndarray) -> float:
    """From the cell that holds the median pixel, which specks do not sway. Near 1, it is 1."""
    if not len(areas):
        return 1.0
    areas = np.sort(areas)
    typical = areas[np.searchsorted(np.cumsum(areas), areas.sum() / 2)]
    factor = float(np.clip(KNOWN_DIAMETER / diameter(typical), 0.05, 8))
    return 1.0 if 0.8 < factor < 1.3 else float(f"{factor:.2g}")


def estimate_resize(
    planes: Iterable[np.ndarray], segment: Callable[[np.ndarray, float], np.ndarray]
) -> float:
    """Tries a ladder of factors on z-scored planes.

    Too small, clumps pass for cells; too large, parts of cells do. Neither looks the same at the
    next factor, so the cells are those on which two neighbouring factors agree best.
    """
    agreed: list[list[float]] = [[] for _ in LADDER[1:]]
    quality, found = np.zeros(len(agreed)), np.zeros(len(agreed))
    for z in planes:
        windows = _windows(z)
        trials = zip((z[window] for window in windows), LADDER, strict=True)
        masks = list(stream_map(lambda trial: segment(*trial), trials))
        for rung, ((wide, coarse), (narrow, fine)) in enumerate(
            pairwise(zip(windows, masks, strict=True))
        ):
            inner = tuple(
                slice(n.start - w.start, n.stop - w.start)
                for n, w in zip(narrow, wide, strict=True)
            )
            first, second = Regions.of(coarse[inner]), Regions.of(fine)
            a, b, shared = overlaps(first, second)
            iou = shared / (first.areas[a] + second.areas[b] - shared)
            agreed[rung] += second.areas[b[iou > SAME_CELL]].tolist()
            quality[rung] += iou[iou > SAME_CELL].sum()
            found[rung] += (len(first) + len(second)) / 2
    # A cell or two can agree by chance.
    return resize_for(np.array(agreed[np.argmax(quality / (found + 3))]))


def _windows(z: np.ndarray) -> list[tuple[slice, ...]]:
    """One for each factor, each inside the last, around the plane's busiest part."""
    busy = ndimage.uniform_filter(np.abs(np.diff(z[::4, ::4], prepend=z[::4, :1])), 32)
    centre = 4 * np.array(np.unravel_index(busy.argmax(), busy.shape))
    windows = []
    for factor in LADDER:
        size = np.minimum(round(WINDOW / factor), z.shape)
        low = np.clip(centre - size // 2, 0, z.shape - size)
        windows.append(tuple(map(slice, low, low + size)))
    return windows
