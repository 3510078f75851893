"""A z-score that depends on neither the file's type nor how much of the frame is empty."""

import numpy as np

from ctc.segment.padding import padding_of

PEAK = 100.0  # the z-score of the brightest structure is at most this
SAMPLE = 100_000  # pixels that the statistics are taken from
BAND = 128  # rows that are searched at once, so that a large frame is not copied
INK = 3  # burnt-in text counts as at most this many times as bright as anything else
MIN_INK = 20  # pixels


def z_score(frame: np.ndarray) -> np.ndarray:
    """(frame - median) / spread, with outliers clipped. Padding is 0, and sways neither.

    The mean and standard deviation would stretch a blank frame's noise to the contrast of cells,
    and would change with the number of cells. Here noise never spreads by more than about 1.
    """
    values: np.ndarray = frame.astype(np.float32 if frame.itemsize <= 2 else np.float64)
    step = max(1, round((frame.size / SAMPLE) ** 0.5))
    rows, sample = np.s_[..., ::step, :], np.s_[..., ::step, ::step]
    padding = padding_of(frame)
    seen = np.broadcast_to(True, frame.shape) if padding is None else ~padding
    values -= np.median(values[sample][seen[sample]])
    if padding is not None:
        values[padding] = 0
    deviation = 1.4826 * float(np.median(np.abs(values[sample][seen[sample]])))
    peak = _dim_the_ink(values, deviation)
    spread = max(
        deviation,
        _pixel_noise(values[rows], seen[rows]),  # where most pixels are clipped to one value
        peak / PEAK,  # where there is hardly any noise
    )
    values /= float(spread or np.inf)
    return values.clip(-PEAK, PEAK, out=values).astype(np.float32, copy=False)


def _pixel_noise(rows: np.ndarray, seen: np.ndarray) -> float:
    steps = np.diff(rows)[seen[..., 1:] & seen[..., :-1]]
    return 0.886 * float(np.abs(steps).mean()) if steps.size else 0.0


def _dim_the_ink(values: np.ndarray, deviation: float) -> float:
    """Clips a flat extreme, which can far outshine the cells. Gives the peak that is left."""
    peak = _peak(values)
    if not 0 < PEAK * deviation < peak:  # it does not set the spread
        return peak
    ink = values == max(values.max(), values.min(), key=abs)
    if np.count_nonzero(ink) < MIN_INK:
        return peak
    from scipy import ndimage

    with_soft_edges = ndimage.maximum_filter(ink, 9, axes=(-2, -1))
    # The strokes of small smooth letters are too thin to reach the ink's full value.
    limit = max(INK * _peak(np.where(with_soft_edges, 0, values), side=4), PEAK * deviation)
    if limit < peak:
        values.clip(-limit, limit, out=values)
    return min(limit, peak)


def _peak(values: np.ndarray, side: int = 2) -> float:
    """The largest deviation that fills a square of pixels, which a hot pixel does not."""
    peak = 0.0
    for y in range(0, values.shape[-2], BAND):
        least = np.abs(values[..., y : y + BAND + side - 1, :])
        for _ in range(side - 1):
            least = np.minimum(least[..., 1:, :], least[..., :-1, :])
            least = np.minimum(least[..., 1:], least[..., :-1])
        peak = max(peak, float(least.max(initial=0)))
    return peak
