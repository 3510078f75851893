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


def undivided_curve(lives: pd.DataFrame, times: np.ndarray) -> tuple[np.ndarray, ...]:
    """Ages from 0, the share of the cells that have not divided by each, and its 95% band.

    It is Kaplan and Meier's estimate, from the cells whose birth was seen. Complete cycles alone
    are biased short: a cell that had not divided when it was last seen has a longer one.
    `times` are the frames'.
    """
    born = lives[lives.parent > 0]
    end = (born.first_frame + born.cycle_frames).fillna(born.last_frame).to_numpy(int)
    ages = (times[end] - times[born.first_frame.to_numpy(int)]).round(6)
    steps = np.unique(np.append(0, ages))
    divided = np.bincount(np.searchsorted(steps, ages), born.cycle_frames.notna(), len(steps))
    waiting = np.maximum(len(ages) - np.searchsorted(np.sort(ages), steps), 1)
    undivided = np.cumprod(1 - divided / waiting)
    # Greenwood's variance, on the log-log scale that keeps the band between 0 and 1.
    with np.errstate(divide="ignore", invalid="ignore"):
        error = np.sqrt(np.cumsum(divided / (waiting * (waiting - divided)))) / -np.log(undivided)
        band = [np.nan_to_num(undivided ** np.exp(side * Z_95 * error)) for side in (1, -1)]
    return steps, undivided, *band


def median_cycle(lives: pd.DataFrame, times: np.ndarray) -> Cycle:
    ages, *curves = undivided_curve(lives, times)
    step = float(np.median(np.diff(times))) if len(times) > 1 else 1
    median, low, high = (_halfway(ages, curve, step) for curve in curves)
    complete = int(lives.cycle_frames.count())
    return Cycle(median, low, high, complete, int((lives.parent > 0).sum()) - complete)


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
