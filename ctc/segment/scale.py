"""The resize factor that gives a movie's cells the size that the network knows."""

import numpy as np

from ctc.recipe import MAX_RESIZE, MIN_RESIZE
from ctc.regions import diameter
from ctc.segment.streams import KNOWN_DIAMETER


def typical_diameter(areas: np.ndarray) -> float:
    """Of the cell that holds the median pixel, which specks do not sway."""
    areas = np.sort(areas)
    return float(diameter(areas[np.searchsorted(np.cumsum(areas), areas.sum() / 2)]))


def resize_for(cell_size: float) -> float:
    """Near 1, it is 1."""
    factor = float(np.clip(KNOWN_DIAMETER / cell_size, MIN_RESIZE, MAX_RESIZE))
    return 1.0 if 0.8 < factor < 1.3 else float(f"{factor:.2g}")


def window_around(centre: np.ndarray, side: float, shape: tuple[int, ...]) -> tuple[slice, ...]:
    size = np.minimum(round(side), shape)
    low = np.clip(centre - size // 2, 0, shape - size)
    return tuple(map(slice, low, low + size, strict=True))
