"""What every kind of simulated cell has in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy import ndimage


@dataclass(frozen=True)
class Culture:
    shape: tuple[int, ...]
    cells: int
    diameter: float  # in pixels; the width of a rod
    speed: float  # in diameters a frame
    cycle: float  # in frames
    death: float = 0  # the share of the nuclei, or of a sheet's cells, that die in a frame
    tripolar: float = 0  # the share of their divisions that are in three


class Population(ABC):
    """Each attribute that is an array has a row per cell, which its daughters inherit."""

    position: np.ndarray
    brightness: np.ndarray

    def __init__(self, rng: np.random.Generator, culture: Culture) -> None:
        self.rng, self.culture = rng, culture
        self.last_seen = np.full(culture.cells, -1)  # the detection in the frame before

    @abstractmethod
    def step(self) -> None:
        """Moves on by one frame."""

    @abstractmethod
    def draw(self) -> np.ndarray:
        """A mask in which row `i` has the label `i + 1`."""

    def add_copies(self, rows: np.ndarray) -> np.ndarray:
        """Gives the new rows."""
        count = len(self.last_seen)
        self.keep(np.append(np.arange(count), rows))
        return count + np.arange(len(rows))

    def keep(self, rows: np.ndarray) -> None:
        for name, values in vars(self).items():
            if isinstance(values, np.ndarray):
                setattr(self, name, values[rows])

    def keep_near_the_frame(self, margin: float) -> None:
        beyond = np.add(self.culture.shape, margin)
        is_near = ((self.position > -margin) & (self.position < beyond)).all(axis=1)
        self.keep(np.flatnonzero(is_near))


class Canvas:
    """Gives each pixel to the cell that it is deepest in."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.mask, self._nearest = np.zeros(shape, np.uint32), np.ones(shape, np.float32)

    def around(self, centre: np.ndarray, reach: float) -> tuple[tuple, list[np.ndarray]]:
        """A box, and its pixels' offsets from the centre along each axis."""
        low = np.clip(centre - reach, 0, self.mask.shape).astype(int)
        high = np.clip(centre + reach + 1, 0, self.mask.shape).astype(int)
        box = tuple(map(slice, low, high, strict=True))
        return box, [grid - at for grid, at in zip(np.ogrid[box], centre, strict=True)]

    def paint(self, box: tuple, distance: np.ndarray, label: int) -> None:
        """`distance` is 1 on the cell's outline."""
        inside = distance < self._nearest[box]
        self.mask[box][inside], self._nearest[box][inside] = label, distance[inside]


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def grain(rng: np.random.Generator, shape: tuple[int, ...], width: float) -> np.ndarray:
    """Smooth noise of unit spread. Wide grain is made small and enlarged, which is quicker."""
    step = max(1, int(width / 1.5))
    noise = rng.standard_normal([side // step + 2 for side in shape], np.float32)
    noise = ndimage.gaussian_filter(noise, width / step)
    noise = (noise - noise.mean()) / noise.std()
    if step > 1:
        noise = ndimage.zoom(noise, step, order=1)
    return noise[tuple(map(slice, shape))]
