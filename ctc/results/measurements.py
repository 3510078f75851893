"""The table of a result: one row per cell and frame."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ctc.lineage import Lineage
from ctc.nodes import Nodes, node_keys
from ctc.parallel import stream_map
from ctc.progress import progress
from ctc.regions import Regions, voxel_size

if TYPE_CHECKING:
    from ctc.results.result import Result


def measurements(result: "Result") -> pd.DataFrame:
    """By frame and then by label. Columns in physical units are there if those are known."""
    tracking, calibration = result.tracking, result.calibration
    order = np.lexsort((tracking.label, tracking.frame))
    frame, label, centre = tracking.frame[order], tracking.label[order], tracking.centre[order]
    axes, size = ["z", "y", "x"][-centre.shape[1] :], "area" if centre.shape[1] == 2 else "volume"
    family = _family(tracking.lineage).loc[label].reset_index(drop=True)
    table = pd.concat([pd.DataFrame({"frame": frame, "label": label}), family], axis=1)
    table[axes] = centre
    table[size], table["intensity"] = _pixels(result)

    previous, voxel = (
        predecessors(table, tracking.lineage),
        voxel_size(len(axes), calibration.spacing),
    )
    moves = (previous >= 0) & (table.cell.to_numpy()[previous] == table.cell)
    distance = np.linalg.norm((centre - centre[previous]) * voxel, axis=1)
    table["speed"] = np.where(moves, distance / np.maximum(frame - frame[previous], 1), np.nan)
    table["original_label"] = tracking.original_label[order]
    table["confidence"] = np.where(previous >= 0, tracking.confidence[order], np.nan)
    table["repaired"] = tracking.repaired[order].astype(int)

    if interval := calibration.interval:
        table["time_min"] = frame * interval
    if microns := calibration.microns(len(axes)):
        table[[f"{axis}_um" for axis in axes]] = centre * microns
        table[f"{size}_um{len(axes)}"] = table[size] * np.prod(microns)
    if interval and microns:
        table["speed_um_per_min"] = table.speed * microns[-1] / interval
    return table


def predecessors(table: pd.DataFrame, lineage: Lineage) -> np.ndarray:
    """The row that each follows, along its track or from its parent's last frame, or -1."""
    return Nodes(node_keys(table.frame.to_numpy(), table.label.to_numpy())).previous(lineage)


def _family(lineage: Lineage) -> pd.DataFrame:
    """By label: the cell, its mother cell, its founder and its generation."""
    cells = lineage.cells()
    rows: dict[int, tuple[int, int, int, int]] = {}
    for label, _, _, parent in sorted(lineage, key=lambda track: track.begin):
        cell, generation = cells[label]
        before, mother, founder, _ = rows.get(parent, (0, 0, cell, 0))
        rows[label] = cell, mother if before == cell else before, founder, generation
    columns = ["cell", "parent", "lineage", "generation"]
    return pd.DataFrame(
        np.array([*rows.values()], np.int64).reshape(-1, 4), np.array([*rows], np.int64), columns
    )


def _pixels(result: "Result") -> tuple[np.ndarray, np.ndarray]:
    masks, images = result.open_masks(), result.images

    def measure(t: int) -> tuple[np.ndarray, np.ndarray]:
        cells = Regions.of(masks[t])
        return cells.areas, cells.moments(images[t])[0] if images else cells.areas * np.nan

    measured = stream_map(measure, range(len(masks)), masks.pixels)
    areas, means = zip(*progress(measured, "measuring", len(masks)), strict=True)
    return np.concatenate(areas).astype(np.int64), np.concatenate(means)
