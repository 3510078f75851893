"""Whether a cell that is missing from a frame could still be there."""

import numpy as np

from ctc.keys import take_or
from ctc.track.detections import AREA
from ctc.track.features import log_ratio
from ctc.track.guess import Guess
from ctc.track.scene import Scene


def hiding_place(
    scene: Scene, guess: Guess, cells: np.ndarray, forward: bool
) -> dict[str, np.ndarray]:
    """What lies at each cell's place a frame later, or earlier.

    A cell that was missed leaves a hole, and one that was merged swells a neighbour by its area.
    Where a cell has really gone, its neighbours share the room.
    """
    neighbours = scene.neighbours[cells, :5]
    heirs = take_or(guess.later if forward else guess.previous, neighbours, -1)
    offset = scene.position[heirs] - scene.position[cells, None]
    distance = scene.within_shape(heirs.ravel(), offset.reshape(-1, offset.shape[-1]))
    distance = np.where(heirs >= 0, distance.reshape(heirs.shape), np.inf)
    nearest = np.arange(len(cells)), distance.argmin(axis=1)
    own, before, now = (scene.look[c, AREA] for c in (cells, neighbours[nearest], heirs[nearest]))
    is_there = heirs[nearest] >= 0
    return {
        "hole": np.minimum(distance[nearest], 6),
        "swelling": is_there * log_ratio(now - before),
        "swelling_beyond_the_cell": is_there * log_ratio(now - np.logaddexp(before, own)),
    }
