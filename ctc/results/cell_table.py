"""The table of a result: one row per cell and frame."""

import numpy as np
import pandas as pd

from ctc.calibration import Calibration
from ctc.frames.movie import Movie
from ctc.keys import pack_keys
from ctc.lineage import Ancestry, Lineage
from ctc.nodes import Nodes
from ctc.parallel import stream_map
from ctc.progress import progress
from ctc.regions import Regions, voxel_size
from ctc.results.detection_table import alternative_columns, axis_names
from ctc.results.fates import fates
from ctc.tracked_cells import Tracking


def cell_table(
    tracking: Tracking, masks: Movie, images: Movie | None, calibration: Calibration, border: int
) -> pd.DataFrame:
    """By frame and then by label. Columns in physical units are there if those are known."""
    order = np.lexsort((tracking.label, tracking.frame))
    frame, label, centre = tracking.frame[order], tracking.label[order], tracking.centre[order]
    ndim = centre.shape[1]
    axes, size = axis_names(ndim), "area" if ndim == 2 else "volume"

    table = pd.DataFrame({"frame": frame, "label": label})
    table[[*Ancestry._fields]] = _ancestry_of(label, tracking.lineage)
    table[axes] = centre
    table[size], table["intensity"] = _sizes_and_intensities(masks, images)

    previous = predecessors(table, tracking.lineage)
    same_cell = (previous >= 0) & (table.cell.to_numpy()[previous] == table.cell)
    steps = (centre - centre[previous]) * voxel_size(ndim, calibration.spacing)
    distance = np.linalg.norm(steps, axis=1)  # in pixel widths

    def speed(time: np.ndarray) -> np.ndarray:
        elapsed = time - time[previous]
        return distance / np.where(same_cell & (elapsed > 0), elapsed, np.nan)

    table["speed"] = speed(frame)
    table["original_label"] = tracking.original_label[order]
    table["confidence"] = np.where(previous >= 0, tracking.confidence[order], np.nan)
    table["repaired"] = tracking.repaired[order].astype(int)
    for name, values in alternative_columns(tracking).items():
        table[name] = values[order]
    table["fate"] = fates(table, previous, len(masks), masks.shape, border)

    minutes, microns = calibration.minutes(len(masks)), calibration.microns(ndim)
    if minutes is not None:
        table["time_min"] = minutes[frame]
    if microns:
        table[[f"{axis}_um" for axis in axes]] = centre * microns
        table[f"{size}_um{ndim}"] = table[size] * np.prod(microns)
    if minutes is not None and microns:
        table["speed_um_per_min"] = speed(minutes[frame]) * microns[-1]
    return table


def predecessors(table: pd.DataFrame, lineage: Lineage) -> np.ndarray:
    """The row that each follows, along its track or from its parent's last frame, or -1."""
    return Nodes(pack_keys(table.frame.to_numpy(), table.label.to_numpy())).previous(lineage)


def _ancestry_of(labels: np.ndarray, lineage: Lineage) -> np.ndarray:
    distinct, index = np.unique(labels, return_inverse=True)
    rows = [lineage.ancestry[label] for label in distinct.tolist()]
    return np.array(rows, np.int64).reshape(-1, len(Ancestry._fields))[index]


def _sizes_and_intensities(masks: Movie, images: Movie | None) -> tuple[np.ndarray, np.ndarray]:
    def measure(t: int) -> tuple[np.ndarray, np.ndarray]:
        cells = Regions.of(masks[t])
        means = cells.moments(images[t])[0] if images else np.full(len(cells), np.nan)
        return cells.areas, means

    measured = stream_map(measure, range(len(masks)), masks.pixels)
    areas, means = zip(*progress(measured, "measuring", len(masks)), strict=True)
    return np.concatenate(areas).astype(np.int64), np.concatenate(means)
