"""Where a cell is expected next, from how its neighbours move and how it moved itself."""

from functools import cached_property
from threading import Lock

import numpy as np

from ctc.keys import distinct, rows_of, take_or
from ctc.track.detections import AREA
from ctc.track.guess import Guess
from ctc.track.scene import Scene, length

RIDGE = 0.6  # holds back the flow's gradient where the neighbours are few or lie in a row


class Flow:
    """The two predictions are mixed as fits the `sample`, which are detections with a successor.

    In a colony or a tissue the neighbours say most, and among lone cells nothing.
    """

    def __init__(self, scene: Scene, guess: Guess, sample: np.ndarray) -> None:
        self.scene, self.guess = scene, guess
        count, ndim = scene.position.shape
        self._fields = np.full((count, 1 + ndim, ndim), np.nan, np.float32)  # fitted when asked for
        self._lock = Lock()
        predictions, moves = self._predictions(sample), self.moves[sample]
        usual = np.maximum(length(moves), scene.motion.step)  # so that no wrong link leads
        weight = self.sureness[sample] / usual**2
        normal = np.einsum("n,nip,niq->pq", weight, predictions, predictions) + np.eye(2)
        fit = np.linalg.solve(normal, np.einsum("n,nip,ni->p", weight, predictions, moves))
        self.mix = np.clip(fit, -0.5, 1.2)

    def expected_move(self, cells: np.ndarray) -> np.ndarray:
        """In one frame."""
        return self._predictions(cells) @ self.mix

    def spreading(self, cells: np.ndarray) -> np.ndarray:
        """Neighbours make room for a cell that divides, and close in on one that goes."""
        return np.trace(self._field(cells)[:, 1:], axis1=1, axis2=2)

    @cached_property
    def moves(self) -> np.ndarray:
        """Each detection's move a frame to its successor, or to its daughters' common centre."""
        cells, target = self.scene.cells, self.guess.linked
        source, area = self.guess.previous[target], np.exp(cells.look[target, AREA])
        share = area / np.bincount(source, area)[source]
        lapse = cells.frame[target] - cells.frame[source]
        steps = self.scene.move(source, target).T * (share / lapse)
        return np.column_stack([np.bincount(source, axis, len(cells)) for axis in steps])

    @cached_property
    def sureness(self) -> np.ndarray:
        """Of each detection's move; 0 if it has none."""
        guess = self.guess
        source, probability = guess.previous[guess.linked], guess.probability[guess.linked]
        return np.bincount(source, probability, len(guess.previous)) / np.maximum(guess.children, 1)

    def _predictions(self, cells: np.ndarray) -> np.ndarray:
        """`(n, ndim, 2)`: the neighbours' and its own. A new cell has only the first."""
        carried, before = self._field(cells)[:, 0], self.guess.previous[cells]
        own = np.where(before[:, None] >= 0, rows_of(self.moves, before), carried)
        return np.stack([carried, own], axis=-1)

    def _field(self, cells: np.ndarray) -> np.ndarray:
        with self._lock:
            if len(new := distinct(cells[np.isnan(self._fields[cells, 0, 0])])):
                self._fields[new] = self._fitted_field(new)
            return rows_of(self._fields, cells)

    def _fitted_field(self, cells: np.ndarray) -> np.ndarray:
        """A linear fit to the neighbours' moves: its value at the cell, then its slopes."""
        neighbours, position = rows_of(self.scene.neighbours, cells), self.scene.position
        offset = rows_of(position, neighbours) - rows_of(position, cells)[:, None]
        distance = length(offset)
        reach = np.maximum(distance[:, 3:4], self.scene.motion.diameter)
        weight = take_or(self.sureness, neighbours, 0) * np.exp(-((distance / reach) ** 2))
        terms = np.dstack([np.ones_like(distance), offset / reach[..., None]])
        weighted = (terms * weight[..., None]).transpose(0, 2, 1)
        ridge = np.diag([0.01, *[RIDGE**2] * position.shape[1]])
        moves = rows_of(self.moves, neighbours)
        field = np.linalg.solve(weighted @ terms + ridge, weighted @ moves)
        field[:, 1:] /= reach[..., None]
        return field
