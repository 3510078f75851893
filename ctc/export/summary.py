"""A movie in one row."""

import numpy as np
import pandas as pd

from ctc.results.cycles import doubling_time, median_cycle
from ctc.results.result import Result


def movie_table(result: Result) -> pd.DataFrame:
    """Times are in minutes where those are known, and else in frames."""
    table, frames = result.table, len(result.open_masks())
    lives, minutes = result.cells_of(table), result.calibration.minutes(frames)
    times, unit = (np.arange(frames), "frames") if minutes is None else (minutes, "min")
    counts, cycle = np.bincount(table.frame, minlength=frames), median_cycle(lives, times)
    row = {
        "verdict": result.verdict.level if result.verdict else "",
        "frames": frames,
        "cells": len(lives),
        "divisions": len(result.lineage.divisions),
        "first_count": counts[0],
        "last_count": counts[-1],
        f"doubling_{unit}": doubling_time(counts, times),
        f"median_cycle_{unit}": cycle.median,
        f"median_cycle_low_{unit}": cycle.low,
        f"median_cycle_high_{unit}": cycle.high,
        "complete_cycles": cycle.complete,
        "cut_short_cycles": cycle.cut_short,
    }
    for name in table.filter(regex="^(area|volume)(_um.)?$|^own_speed(_um_per_min)?$"):
        row[f"median_{name}"] = table[name].median()
    for channel in (name.removesuffix("_ring_net") for name in table.filter(regex="_ring_net$")):
        inside, ring = table[f"{channel}_net"], table[f"{channel}_ring_net"]
        row[f"median_{channel}_net"] = inside.median()
        # Where nothing surrounds the cells, a ratio would be one of noise.
        if ring.median() > 0.05 * inside.median() > 0:
            row[f"median_{channel}_ratio"] = (inside / ring.where(ring > 0)).median()
    return pd.DataFrame([row])
