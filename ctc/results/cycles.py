"""How fast a population divides."""

from typing import NamedTuple

import numpy as np
import pandas as pd

Z_95 = 1.96


class Cycle(NamedTuple):
    """The median with its 95% interval. A value that the movie is too short for is NaN."""

    median: float
    low: float
    high: float
    complete: int
    cut_short: int


def median_cycle(lives: pd.DataFrame, times: np.ndarray) -> Cycle:
    """Kaplan and Meier's estimate, from the cells whose birth was seen. `times` are the frames'.

    Complete cycles alone are biased short. A cell that had not divided when it was last seen
    still says that its cycle is longer than that.
    """
    born = lives[lives.parent > 0]
    ended = born.cycle_frames.notna().to_numpy()
    end = (born.first_frame + born.cycle_frames).fillna(born.last_frame).to_numpy(int)
    ages = (times[end] - times[born.first_frame.to_numpy(int)]).round(6)
    lengths, divided = np.unique(ages[ended], return_counts=True)
    waiting = len(ages) - np.searchsorted(np.sort(ages), lengths)
    undivided = np.cumprod(1 - divided / waiting)
    # Greenwood's variance, on the log-log scale that keeps the band between 0 and 1.
    with np.errstate(divide="ignore", invalid="ignore"):
        error = np.sqrt(np.cumsum(divided / (waiting * (waiting - divided)))) / -np.log(undivided)
        band = [np.nan_to_num(undivided ** np.exp(side * Z_95 * error)) for side in (1, -1)]
    step = float(np.median(np.diff(times))) if len(times) > 1 else 1
    median, low, high = (_halfway(lengths, curve, step) for curve in (undivided, *band))
    return Cycle(median, low, high, int(ended.sum()), int((~ended).sum()))


def _halfway(lengths: np.ndarray, undivided: np.ndarray, step: float) -> float:
    """Lengths are rounded to whole frames, so each drop of the curve is spread over one `step`."""
    if not (below := np.flatnonzero(undivided <= 0.5)).size:
        return np.nan
    before, after = np.append(1, undivided)[below[0]], undivided[below[0]]
    return float(lengths[below[0]] + step * ((before - 0.5) / (before - after) - 0.5))


def doubling_time(counts: np.ndarray, times: np.ndarray) -> float:
    """From a line through the logarithms of the counts. NaN unless they grow."""
    seen = counts > 0
    if seen.sum() < 2:
        return np.nan
    slope = np.polyfit(times[seen], np.log2(counts[seen]), 1, w=np.sqrt(counts[seen]))[0]
    return float(1 / slope) if slope > 1e-12 else np.nan
