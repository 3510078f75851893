"""Everything that the page shows but the pictures. Its scripts only draw this."""

import math

import numpy as np
import pandas as pd

from ctc.evaluate.measures import HEADLINE
from ctc.evaluate.scoring import Scores
from ctc.regions import diameter
from ctc.results.cell_table import predecessors
from ctc.results.cycles import median_cycle
from ctc.results.result import Result
from ctc.results.tree_places import tree_places
from ctc.review.pictures import mask_step
from ctc.review.queue import queue
from ctc.wording import counted

BARS = 24
# Columns of the table with their units, the preferred first.
SIZE_UNITS = {"area_um2": "µm²", "volume_um3": "µm³", "area": "px", "volume": "voxels"}
SPEED_UNITS = {"speed_um_per_min": "µm/min", "speed": "px/frame"}
NO_ROWS = np.zeros(0, int)


def contents(result: Result, table: pd.DataFrame, ended: np.ndarray = NO_ROWS) -> dict[str, object]:
    """`table` is the result's `track_table`, and `ended` its rows that are confirmed as ends."""
    masks, calibration, lives = result.open_masks(), result.calibration, result.cells_of(table)
    minutes, cell_size = calibration.minutes(len(masks)), typical_size(table)
    size, size_unit = _best_column(table, SIZE_UNITS)
    speed, speed_unit = _best_column(table, SPEED_UNITS)
    shown = table[["frame", "label", "cell", "repaired"]].assign(
        **{axis: table[axis].round(1) for axis in "zyx" if axis in table},
        size=size.round(1),
        previous=predecessors(table, result.lineage),
        confidence=table.confidence.fillna(-1).round(4),
    )
    cells = lives[["cell", "parent", "lineage", "generation", "fate"]].assign(
        begin=lives.first_frame, end=lives.last_frame, place=tree_places(lives)
    )
    items = queue(result, table, lives, cell_size, ended)
    divisions = counted(len(result.lineage.divisions), "division")
    return {
        "frames": len(masks),
        "shape": masks.shape[-2:],
        "slices": math.prod(masks.shape[:-2]) if len(masks.shape) > 2 else 0,
        "step": mask_step(masks.shape),
        "summary": f"{masks.extent}; {calibration}; {counted(len(cells), 'cell')}, {divisions}",
        "cellSize": cell_size,
        "pixelSize": calibration.pixel_size,
        "minutes": None if minutes is None else minutes.tolist(),
        "sizeUnit": size_unit,
        "rows": _lists(shown),
        "cells": _lists(cells),
        "counts": np.bincount(table.frame, minlength=len(masks)).tolist(),
        "cycles": _cycles(lives, minutes, len(masks)),
        "speeds": _histogram(speed.dropna().to_numpy(), speed_unit),
        "queue": items.round(3).to_dict("records"),
    }


def scored(scores: Scores) -> dict[str, object]:
    worst = sorted(scores.errors, key=lambda error: -error.cost)
    errors = [each._asdict() | {"from_position": scores.origins.get(each)} for each in worst]
    return {
        "scores": {name: scores[name] for name in (*HEADLINE, "BIO", "CT", "BC(1)")},
        "errors": None if scores["DET"] is None else errors,
    }


def typical_size(table: pd.DataFrame) -> float:
    sizes = table.filter(["area", "volume"]).to_numpy()
    return float(diameter(np.median(sizes), 2 if "area" in table else 3)) if len(table) else 20


def _lists(table: pd.DataFrame) -> dict[str, list]:
    return {name: column.tolist() for name, column in table.items()}


def _best_column(table: pd.DataFrame, units: dict[str, str]) -> tuple[pd.Series, str]:
    name = next(name for name in units if name in table)
    return table[name], units[name]


def _cycles(lives: pd.DataFrame, minutes: np.ndarray | None, frames: int) -> dict | None:
    if lives.cycle_frames.isna().all():
        return None
    if minutes is None:
        times, lengths, unit = np.arange(frames), lives.cycle_frames, "frames"
    else:
        times, lengths, unit = minutes / 60, lives.cycle_min / 60, "h"
    bars = _histogram(lengths.dropna().to_numpy(), unit, grain=float(np.median(np.diff(times))))
    estimate = median_cycle(lives, times)._asdict()
    return (bars or {}) | {name: None if math.isnan(v) else v for name, v in estimate.items()}


def _histogram(values: np.ndarray, unit: str, grain: float = 0) -> dict[str, object] | None:
    """Bars are whole `grain`s wide. The few values beyond the last are counted apart."""
    if not len(values):
        return None
    top = float(np.quantile(values, 0.995, method="higher")) or 1
    width = float(np.ceil(top / grain / (BARS - 1)) * grain) if grain else top / (BARS - 1)
    bars = (values / width + 1e-6).astype(int)
    return {
        "counts": np.bincount(bars[bars < BARS]).tolist(),
        "beyond": int((bars >= BARS).sum()),
        "width": width,
        "unit": unit,
        "median": float(np.median(values)),
    }
