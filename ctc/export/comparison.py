"""Compares a plate's conditions. A well is one replicate, whatever its cells and positions."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

from ctc.export.figures import INK, print_style

# Of two that measure one thing, the first that there is.
MEASURES = [
    {"median_cycle_min": "median cycle (min)", "median_cycle_frames": "median cycle (frames)"},
    {"doubling_min": "doubling time (min)", "doubling_frames": "doubling time (frames)"},
    {"last_count": "cells at the end"},
    {"median_own_speed_um_per_min": "speed (µm/min)", "median_own_speed": "speed (px/frame)"},
    {"median_area_um2": "area (µm²)", "median_volume_um3": "volume (µm³)"}
    | {"median_area": "area (px)", "median_volume": "volume (voxels)"},
]
OF_A_CHANNEL = {"_net": "{}, above background", "_ratio": "{}, cell ÷ ring"}


class Estimate(NamedTuple):
    """With a 95% interval, which takes two wells."""

    value: float
    low: float
    high: float


def well_means(movies: pd.DataFrame) -> pd.DataFrame:
    """By `condition` and `well`, with a column for each measure under its name in words."""
    titles = dict(_measures(movies))
    wells = movies.groupby(["condition", "well"], sort=False)[[*titles]].mean()
    return wells.rename(columns=titles).dropna(axis=1, how="all")


def _measures(movies: pd.DataFrame) -> Iterator[tuple[str, str]]:
    for choices in MEASURES:
        yield from [each for each in choices.items() if each[0] in movies][:1]
    for ending, title in OF_A_CHANNEL.items():
        for name in movies.select_dtypes("number").filter(regex=f"^median_.*{ending}$"):
            yield name, title.format(name.removeprefix("median_").removesuffix(ending))


def mean_of(wells: pd.Series) -> Estimate:
    wells = wells.dropna()
    return _estimate(wells.mean(), wells.sem(), len(wells) - 1)


def difference(wells: pd.Series, control: pd.Series) -> Estimate:
    """By Welch's method, which lets the two differ in spread."""
    both = [each.dropna() for each in (wells, control)]
    variances, counts = np.array([[each.sem() ** 2, len(each)] for each in both]).T
    with np.errstate(divide="ignore", invalid="ignore"):
        freedom = variances.sum() ** 2 / (variances**2 / (counts - 1)).sum()
    return _estimate(both[0].mean() - both[1].mean(), np.sqrt(variances.sum()), freedom)


def _estimate(value: float, error: float, freedom: float) -> Estimate:
    margin = error and error * stats.t.ppf(0.975, freedom)
    return Estimate(value, value - margin, value + margin)


def dot_plot(wells: pd.Series) -> Figure:
    """A dot for each well, and each condition's mean with its interval."""
    conditions = {name: own.dropna() for name, own in wells.groupby("condition", sort=False)}
    with print_style():
        axes = (drawn := Figure((3.4, 0.75 + 0.32 * len(conditions)))).subplots()
        for y, own in enumerate(conditions.values()):
            mean, low, high = mean_of(own)
            axes.plot([low, high], [y, y], color="#9aa4b1")
            axes.plot(mean, y, "|", color="#1d2530", markersize=14)
            axes.plot(
                own, y + np.linspace(-0.2, 0.2, len(own) + 2)[1:-1], "o", color=INK, markersize=4
            )
        axes.set_yticks(range(len(conditions)), [str(name)[:30] for name in conditions])
        axes.set(xlabel=wells.name, ylim=(len(conditions) - 0.5, -0.5))
    return drawn
