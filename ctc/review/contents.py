"""Everything that the page shows but the pictures. Its scripts only draw this."""

from collections import defaultdict

import numpy as np
import pandas as pd

from ctc.evaluate.measures import HEADLINE
from ctc.evaluate.scoring import Scores
from ctc.regions import diameter
from ctc.results.cell_table import predecessors
from ctc.results.result import Result

DOUBTFUL = 0.99
BARS = 24
# Columns of the table with their units, the preferred first.
SIZE_UNITS = {"area_um2": "µm²", "volume_um3": "µm³", "area": "px", "volume": "voxels"}
SPEED_UNITS = {"speed_um_per_min": "µm/min", "speed": "px/frame"}


def contents(result: Result, scores: Scores | None) -> dict[str, object]:
    table, masks, calibration = result.table, result.open_masks(), result.calibration
    previous, cells = predecessors(table, result.lineage), _cells(table)
    minutes = calibration.minutes(len(masks))
    size, size_unit = _best_column(table, SIZE_UNITS)
    speed, speed_unit = _best_column(table, SPEED_UNITS)
    shown = table[["frame", "label", "cell", "repaired"]].assign(
        x=table.x.round(1), y=table.y.round(1), size=size.round(1), previous=previous
    )
    shown["confidence"] = table.confidence.fillna(-1).round(3)
    return {
        "frames": len(masks),
        "shape": masks.shape[-2:],
        "summary": f"{masks.extent}; {calibration}; {len(cells):,} cells, "
        f"{len(result.lineage.divisions):,} divisions",
        "cellSize": _cell_size(table),
        "pixelSize": calibration.pixel_size,
        "minutes": None if minutes is None else minutes.tolist(),
        "sizeUnit": size_unit,
        "rows": shown.to_dict("list"),
        "cells": cells.assign(place=tree_places(cells)).reset_index().to_dict("list"),
        "counts": np.bincount(table.frame, minlength=len(masks)).tolist(),
        "cycles": _cycle_histogram(cells, minutes),
        "speeds": _histogram(speed.dropna().to_numpy(), speed_unit),
        **_to_check(table, previous),
        "scores": scores and {name: scores[name] for name in (*HEADLINE, "BIO", "CT", "BC(1)")},
        "errors": scores and _errors(scores),
    }


def _best_column(table: pd.DataFrame, units: dict[str, str]) -> tuple[pd.Series, str]:
    name = next(name for name in units if name in table)
    return table[name], units[name]


def _cell_size(table: pd.DataFrame) -> float:
    sizes = table.filter(["area", "volume"]).to_numpy()
    return float(diameter(np.median(sizes), 2 if "area" in table else 3)) if len(table) else 1


def _cells(table: pd.DataFrame) -> pd.DataFrame:
    facts = {name: (name, "first") for name in ("parent", "lineage", "generation")}
    return table.groupby("cell").agg(begin=("frame", "min"), end=("frame", "max"), **facts)


def _cycle_histogram(cells: pd.DataFrame, minutes: np.ndarray | None) -> dict[str, object] | None:
    """A cycle lasts from a cell's birth by division to her daughters'."""
    daughters = cells[cells.parent > 0]
    divided = daughters.groupby("parent").begin.min()
    complete = divided.index.intersection(daughters.index)
    first, last = daughters.begin[complete].to_numpy(), divided[complete].to_numpy()
    if minutes is None or not len(complete):
        return _histogram(last - first, "frames", grain=1)
    hours = minutes / 60
    return _histogram(hours[last] - hours[first], "h", grain=float(np.median(np.diff(hours))))


def tree_places(cells: pd.DataFrame) -> pd.Series:
    """Each leaf gets a line, and a mother the middle of her daughters'. Large trees come first."""
    daughters = defaultdict(list)
    rank = cells.assign(
        members=cells.groupby("lineage").lineage.transform("size"), length=cells.end - cells.begin
    ).sort_values(["members", "length"], ascending=False, kind="stable")
    for cell, parent in zip(rank.index, rank.parent, strict=True):
        daughters[parent].append(cell)
    places, line = {}, 0.0
    for founder in daughters[0]:
        order, stack = [], [founder]
        while stack:
            order.append(cell := stack.pop())
            stack += reversed(daughters[cell])
        for leaf in (cell for cell in order if not daughters[cell]):
            places[leaf], line = line, line + 1
        for mother in (cell for cell in reversed(order) if daughters[cell]):
            places[mother] = (places[daughters[mother][0]] + places[daughters[mother][-1]]) / 2
        line += 1 if len(order) > 1 else 0.4
    return pd.Series(places, dtype=float)


def _histogram(values: np.ndarray, unit: str, grain: float = 0) -> dict[str, object] | None:
    """Bars are whole `grain`s wide, and the last one also holds the few values beyond it."""
    if not len(values):
        return None
    top = float(np.quantile(values, 0.995)) or 1
    width = float(np.ceil(top / grain / (BARS - 1)) * grain) if grain else top / (BARS - 1)
    bars = np.minimum(values / width + 1e-6, BARS - 1).astype(int)
    counts = np.bincount(bars).tolist()
    return {"counts": counts, "width": width, "unit": unit, "median": float(np.median(values))}


def _to_check(table: pd.DataFrame, previous: np.ndarray) -> dict[str, list[int]]:
    """Rows of the table, least confident first. A division is its more doubtful daughter."""
    ranked = table.assign(born=table.cell.to_numpy()[previous] != table.cell)[previous >= 0]
    ranked = ranked.sort_values("confidence", kind="stable")
    return {
        "links": ranked[~ranked.born & (ranked.confidence < DOUBTFUL)].index.tolist(),
        "divisions": ranked[ranked.born].drop_duplicates("parent").index.tolist(),
    }


def _errors(scores: Scores) -> list[list]:
    worst = sorted(scores.errors, key=lambda error: -error.cost)
    return [[each.kind, each.frame, each.label, *each.position[-2:], each.cost] for each in worst]
