"""A movie's detections as the linker compares them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from ctc.track.detections import AREA, Detections
from ctc.track.motion import Motion

NEIGHBOURS = 10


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
        usual = self.cells.look[~self.cells.is_speck]
        return self.cells.look - (np.median(usual, axis=0) if len(usual) else 0)

    @property
    def last_frame(self) -> int:
        return len(self.motion.drift) - 1

    @cached_property
    def neighbours(self) -> np.ndarray:
        """`(n, NEIGHBOURS)`: the nearest other cells of the frame, and -1 where there are fewer."""
        nearest = np.full((len(self.cells), NEIGHBOURS), -1, np.int32)
        for frame in range(self.last_frame + 1):
            here = self.cells.of_frame(frame)
            others = here[~self.cells.is_speck[here]]
            found = KDTree(self.position[others]).query(self.position[here], NEIGHBOURS + 1)[1]
            found = np.append(others, -1)[found]
            # A cell is its own nearest, and a speck is not among them.
            nearest[here] = np.where(self.cells.is_speck[here, None], found[:, :-1], found[:, 1:])
        return nearest

    @cached_property
    def exposure(self) -> np.ndarray:
        """Near 0 for a cell with neighbours all around, and 1 with all of them on one side."""
        total = np.zeros_like(self.position)
        for neighbour in self.neighbours.T:
            total += _unit(self.position[neighbour] - self.position) * (neighbour >= 0)[:, None]
        return length(total) / NEIGHBOURS

    @cached_property
    def is_inner(self) -> np.ndarray:
        """Too far from the frame's edge to have just crossed it."""
        return self.cells.margin > 1.5 * self.motion.diameter + self.motion.step

    def relative_margin(self, cell: np.ndarray, move: np.ndarray) -> np.ndarray:
        """How far within the frame the cell would be after the move, against its own extent."""
        in_plane, spread = move[:, -2:], self.cells.spread[cell]
        extent = np.tile(np.sqrt(np.diagonal(spread, axis1=1, axis2=2)[:, -2:]), 2)
        margins = (self.cells.to_edges[cell] + np.hstack([in_plane, -in_plane])) / (2 * extent)
        return np.arcsinh(np.minimum(margins.min(axis=1), 6))

    def union(self, *parts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The area, centre and spread of some detections together."""
        cells = np.array(parts)
        areas, position = np.exp(self.cells.look[cells, AREA]), self.position[cells]
        share = areas / areas.sum(axis=0)
        centre = np.einsum("pn,pni->ni", share, position)
        offset = position - centre
        spreads = self.cells.spread[cells] + offset[..., None] * offset[..., None, :]
        return areas.sum(axis=0), centre, np.einsum("pn,pnij->nij", share, spreads)

    def gap(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """About 0 if the two touch, and more the further apart they are."""
        apart = self.position[one] - self.position[other]
        reach = sum(2 / (self.within_shape(cell, apart) + 1e-6) for cell in (one, other))
        return np.arcsinh(4 * (1 / reach - 1))

    def flatness(self, cell: np.ndarray, direction: np.ndarray) -> np.ndarray:
        """How short the cell is in that direction; about 0 for a disc."""
        return np.log(self.within_shape(cell, _unit(direction)) * self.cells.size[cell] / 4 + 0.1)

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


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(length(vectors), 1e-6)[:, None]
