"""A movie's detections as the linker compares them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ctc.track.detections import Detections
from ctc.track.motion import Motion


@dataclass(frozen=True)
class Scene:
    cells: Detections
    motion: Motion
    voxel: np.ndarray  # a pixel's sides, as multiples of its width

    @cached_property
    def position(self) -> np.ndarray:
        """Each centre, with the stage's drift taken out."""
        return self.cells.centre - self.motion.drift[self.cells.frame]

    @cached_property
    def look(self) -> np.ndarray:
        """Against the movie's typical cell."""
        return self.cells.look - np.median(self.cells.look[~self.cells.is_speck], axis=0)

    def within_shape(self, cell: np.ndarray, offset: np.ndarray) -> np.ndarray:
        """The length of `offset` in standard deviations of the cell's own pixels."""
        return np.sqrt(np.einsum("ni,nij,nj->n", offset, self.cells.inverse_spread[cell], offset))

    def shape_difference(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """In elongation and direction, whatever the size."""
        difference = self._unit_spread(one) - self._unit_spread(other)
        return np.arcsinh(40 * np.sqrt((difference**2).sum(axis=(1, 2))))

    def _unit_spread(self, cell: np.ndarray) -> np.ndarray:
        return self.cells.spread[cell] / (self.cells.size[cell] ** 2)[:, None, None]


def length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ni,ni->n", vectors, vectors))
