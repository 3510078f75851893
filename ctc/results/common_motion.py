"""The motion that all cells of a field share, as when the stage drifts."""

import numpy as np

MIN_CELLS = 3  # fewer cannot tell their own motion from the field's


def common_steps(frame: np.ndarray, moves: np.ndarray, frames: int) -> np.ndarray:
    """`(frames, ndim)`: the median of the `moves` that lead into each frame. `frame` is sorted."""
    by_frame = np.split(moves, np.searchsorted(frame, np.arange(1, frames)))
    still = np.zeros(moves.shape[1])
    return np.array(
        [np.median(own, axis=0) if len(own) >= MIN_CELLS else still for own in by_frame]
    )
