"""A z-score that depends on neither the file's type nor how much of the frame is empty."""

import numpy as np

PEAK = 100.0  # the z-score of the brightest structure is at most this
SAMPLE = 100_000  # pixels that the statistics are taken from
BAND = 128  # rows that are searched at once, so that a large frame is not copied


def z_score(frame: np.ndarray) -> np.ndarray:
    """(frame - median) / spread, with outliers clipped.

    The mean and standard deviation would stretch a blank frame's noise to the contrast of cells,
    and would change with the number of cells. Here noise never spreads by more than about 1.
    """
    values: np.ndarray = frame.astype(np.float32 if frame.itemsize <= 2 else np.float64)
    step = max(1, round((frame.size / SAMPLE) ** 0.5))
    values -= np.median(values[..., ::step, ::step])
    bands = (values[..., y : y + BAND + 1, :] for y in range(0, values.shape[-2], BAND))
    spread = max(
        1.4826 * np.median(np.abs(values[..., ::step, ::step])),
        _pixel_noise(values[..., ::step, :]),  # where most pixels are clipped to one value
        max(map(_peak, bands)) / PEAK,  # where there is hardly any noise
    )
    values /= float(spread or np.inf)
    return values.clip(-PEAK, PEAK, out=values).astype(np.float32, copy=False)


def _pixel_noise(rows: np.ndarray) -> float:
    return 0.886 * float(np.abs(np.diff(rows)).mean()) if rows.shape[-1] > 1 else 0.0


def _peak(values: np.ndarray) -> float:
    """The largest deviation that fills 2×2 pixels, which a hot pixel does not."""
    deviation = np.abs(values)
    pairs = np.minimum(deviation[..., 1:, :], deviation[..., :-1, :])
    return float(np.minimum(pairs[..., 1:], pairs[..., :-1]).max(initial=0))
