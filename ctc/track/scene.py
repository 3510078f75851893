"""A movie's detections as the linker compares them."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

import numpy as np
from scipy.spatial import KDTree

from ctc.keys import rows_of
from ctc.track.detections import AREA, Detections
from ctc.track.features import arcsinh
from ctc.track.motion import Motion

NEIGHBOURS = 10


@dataclass(frozen=True)
class Scene:
    cells: Detections
    motion: Motion
    voxel: np.ndarray  # a pixel's sides, as multiples of its width
    _neighbours: dict[int, np.ndarray] = field(default_factory=dict, init=False)  # by frame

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
        return np.concatenate([*map(self.neighbours_in, range(self.last_frame + 1))])

    def neighbours_in(self, frame: int) -> np.ndarray:
        """That frame's rows of `neighbours`."""
        if frame not in self._neighbours:
            here, is_speck = self.cells.of_frame(frame), self.cells.is_speck
            others = here[~is_speck[here]]
            tree = KDTree(rows_of(self.position, others))
            _, found = tree.query(rows_of(self.position, here), NEIGHBOURS + 1)
            found = np.append(others, -1).astype(np.int32)[found]
            # A cell is its own nearest, and a speck is not among them.
            self._neighbours[frame] = np.where(is_speck[here, None], found[:, :-1], found[:, 1:])
        return self._neighbours[frame]

    @cached_property
    def exposure(self) -> np.ndarray:
        """Near 0 for a cell with neighbours all around, and 1 with all of them on one side."""
        total = np.zeros_like(self.position)
        for neighbour in self.neighbours.T:
            offset = rows_of(self.position, neighbour) - self.position
            total += (offset.T / np.maximum(length(offset), 1e-6) * (neighbour >= 0)).T
        return length(total) / NEIGHBOURS

    @cached_property
    def is_inner(self) -> np.ndarray:
        """Too far from the frame's edge to have just crossed it."""
        return self.cells.margin > 1.5 * self.motion.diameter + self.motion.step

    def move(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        return rows_of(self.position, target) - rows_of(self.position, source)

    def look_change(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        return rows_of(self.look, target) - rows_of(self.look, source)

    def relative_margin(self, cell: np.ndarray, move: np.ndarray) -> np.ndarray:
        """How far within the frame the cell would be after the move, against its own extent."""
        in_plane, spread = move[:, -2:], rows_of(self.cells.spread, cell)
        extent = np.tile(np.sqrt(np.diagonal(spread, axis1=1, axis2=2)[:, -2:]), 2)
        margins = (rows_of(self.cells.to_edges, cell) + np.hstack([in_plane, -in_plane])) / (
            2 * extent
        )
        return arcsinh(np.minimum(margins.min(axis=1), 6))

    def union(self, *parts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The area, centre and spread of some detections together."""
        cells = np.array(parts)
        areas, position = np.exp(self.cells.look[cells, AREA]), rows_of(self.position, cells)
        share = areas / areas.sum(axis=0)
        centre = np.einsum("pn,pni->ni", share, position)
        offset = position - centre
        spreads = rows_of(self.cells.spread, cells) + offset[..., None] * offset[..., None, :]
        return areas.sum(axis=0), centre, np.einsum("pn,pnij->nij", share, spreads)

    def gap(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """About 0 if the two touch, and more the further apart they are."""
        apart = self.move(other, one)
        first, second = (2 / (self.within_shape(cell, apart) + 1e-6) for cell in (one, other))
        return arcsinh(4 * (1 / (first + second) - 1))

    def flatness(self, cell: np.ndarray, direction: np.ndarray) -> np.ndarray:
        """How short the cell is in that direction; about 0 for a disc."""
        return np.log(self.within_shape(cell, _unit(direction)) * self.cells.size[cell] / 4 + 0.1)

    def within_shape(self, cell: np.ndarray, offset: np.ndarray) -> np.ndarray:
        """The length of `offset` in standard deviations of the cell's own pixels."""
        inverse, square = rows_of(self.cells.inverse_spread, cell), np.zeros(len(cell))
        for i, j in product(range(offset.shape[1]), repeat=2):
            square += offset[:, i] * inverse[:, i, j] * offset[:, j]
        return np.sqrt(square)

    def shape_difference(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """In elongation and direction, whatever the size."""
        difference = rows_of(self._unit_spread, one) - rows_of(self._unit_spread, other)
        return arcsinh(40 * length(difference))

    @cached_property
    def _unit_spread(self) -> np.ndarray:
        """A flat row for each cell."""
        flat = self.cells.spread.reshape(len(self.cells), len(self.voxel) ** 2)
        return flat / (self.cells.size**2)[:, None]


def length(vectors: np.ndarray) -> np.ndarray:
    """Along the last axis. That is short, so numpy's own sums over it are slow."""
    return np.sqrt(sum(axis * axis for axis in vectors.T)).T


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(length(vectors), 1e-6)[:, None]
