"""The table with one row per cell, from its birth to its fate."""

import numpy as np
import pandas as pd

from ctc.calibration import Calibration
from ctc.regions import voxel_size


def life_table(table: pd.DataFrame, calibration: Calibration, frames: int) -> pd.DataFrame:
    """`table` has a row per detection. The columns in minutes are empty if the time is unknown."""
    ndim = 3 if "z" in table else 2
    size, axes = "area" if ndim == 2 else "volume", [*"zyx"[-ndim:]]
    first, last = (
        table.drop_duplicates("cell", keep=end).set_index("cell").sort_index()
        for end in ("first", "last")
    )
    lives = first[["parent", "lineage", "generation"]].assign(
        sister=_sisters(first.parent),
        first_frame=first.frame,
        last_frame=last.frame,
        birth=np.select(
            [first.parent > 0, first.frame == 0], ["division", "movie began"], "appeared"
        ),
        fate=last.fate,
    )
    # A cycle lasts from a cell's birth by division to her daughters'.
    divided = lives.groupby("parent").first_frame.min().reindex(lives.index).where(lives.parent > 0)
    minutes = calibration.minutes(frames)
    clock = pd.Series(np.full(frames, np.nan) if minutes is None else minutes)
    lives["first_min"], lives["last_min"] = first.frame.map(clock), last.frame.map(clock)
    lives["cycle_frames"] = divided - lives.first_frame
    lives["cycle_min"] = divided.map(clock) - lives.first_min

    lives[f"first_{size}"], lives[f"last_{size}"] = first[size], last[size]
    lives["growth"] = last[size] / first[size]
    hours = table.frame.map(clock) / 60
    lives["growth_rate_per_h"] = _slopes(table.cell, hours, np.log(table[size]))
    by_cell = table.groupby("cell")
    for speed in table.filter(regex="^(own_)?speed(_um_per_min)?$"):
        lives[f"mean_{speed}"] = by_cell[speed].mean()
    moved = (last[axes] - first[axes]) * voxel_size(ndim, calibration.spacing)
    lives["displacement"] = np.linalg.norm(moved, axis=1)
    if microns := calibration.microns(ndim):
        lives["displacement_um"] = lives.displacement * microns[-1]
    lives["lowest_confidence"] = by_cell.confidence.min()
    is_edited = table.link_edit.eq("changed") | table.mask_edit.eq("changed")
    lives["edited"] = is_edited.groupby(table.cell).any().astype(int)
    return lives.reset_index()


def _sisters(parent: pd.Series) -> pd.Series:
    """Of three daughters, each has the next."""
    daughters = parent.index.to_series()[parent > 0].groupby(parent)
    sisters = daughters.shift(-1).fillna(daughters.transform("first"))
    return sisters.reindex(parent.index, fill_value=0).astype(int)


def _slopes(group: pd.Series, x: pd.Series, y: pd.Series) -> pd.Series:
    offset = x - x.groupby(group).transform("mean")
    spread = (offset**2).groupby(group).sum()
    return (offset * y).groupby(group).sum() / spread.where(spread > 0)
