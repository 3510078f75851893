"""The table of a result: one row per cell and frame."""

import numpy as np
import pandas as pd

from ctc.calibration import Calibration
from ctc.frames.movie import Movie
from ctc.keys import pack_keys
from ctc.lineage import Ancestry, Lineage
from ctc.nodes import Nodes
from ctc.regions import voxel_size
from ctc.results.common_motion import common_steps
from ctc.results.detection_table import EDITED, alternative_columns, axis_names
from ctc.results.fates import fates
from ctc.tracked_cells import EDIT_MARKS, Tracking


def cell_table(
    tracking: Tracking,
    masks: Movie,
    calibration: Calibration,
    border: int,
    measured: dict[str, np.ndarray],
) -> pd.DataFrame:
    """By frame and then by label, as the `measured` columns are, which have at least `size`.

    Columns in physical units are there if those are known.
    """
    order = np.lexsort((tracking.label, tracking.frame))
    frame, label, centre = tracking.frame[order], tracking.label[order], tracking.centre[order]
    ndim, measured = centre.shape[1], {**measured}
    axes, size = axis_names(ndim), "area" if ndim == 2 else "volume"

    table = pd.DataFrame({"frame": frame, "label": label})
    table[[*Ancestry._fields]] = _ancestry_of(label, tracking.lineage)
    table[axes] = centre
    table[size], table["intensity"] = measured.pop("size"), measured.pop("intensity", np.nan)

    previous = predecessors(table, tracking.lineage)
    same_cell = (previous >= 0) & (table.cell.to_numpy()[previous] == table.cell.to_numpy())
    steps = (centre - centre[previous]) * voxel_size(ndim, calibration.spacing)  # in pixel widths
    unbroken = same_cell & (frame[previous] == frame - 1)
    drift = common_steps(frame[unbroken], steps[unbroken], len(masks)).cumsum(axis=0)
    own_steps = steps - (drift[frame] - drift[frame[previous]])

    def speed(moves: np.ndarray, time: np.ndarray) -> np.ndarray:
        elapsed = time - time[previous]
        return np.linalg.norm(moves, axis=1) / np.where(same_cell & (elapsed > 0), elapsed, np.nan)

    table["speed"] = speed(steps, frame)
    table["original_label"] = tracking.original_label[order]
    table["confidence"] = np.where(previous >= 0, tracking.confidence[order], np.nan)
    table["repaired"] = tracking.repaired[order].astype(int)
    for name, values in alternative_columns(tracking).items():
        table[name] = values[order]
    table["fate"] = fates(table, previous, len(masks), masks.shape, border)
    for name in EDITED:
        table[name] = np.array(EDIT_MARKS, object)[getattr(tracking, name)[order]]
    table["own_speed"] = speed(own_steps, frame)

    minutes, microns = calibration.minutes(len(masks)), calibration.microns(ndim)
    if minutes is not None:
        table["time_min"] = minutes[frame]
    if microns:
        table[[f"{axis}_um" for axis in axes]] = centre * microns
        table[f"{size}_um{ndim}"] = table[size] * np.prod(microns)
        measured |= {
            f"{n}_um": measured[n] * microns[-1] for n in ("length", "width") if n in measured
        }
    if minutes is not None and microns:
        table["speed_um_per_min"] = speed(steps, minutes[frame]) * microns[-1]
        table["own_speed_um_per_min"] = speed(own_steps, minutes[frame]) * microns[-1]
    return pd.concat([table, pd.DataFrame(measured, copy=False)], axis=1)


def predecessors(table: pd.DataFrame, lineage: Lineage) -> np.ndarray:
    """The row that each follows, along its track or from its parent's last frame, or -1."""
    return Nodes(pack_keys(table.frame.to_numpy(), table.label.to_numpy())).previous(lineage)


def _ancestry_of(labels: np.ndarray, lineage: Lineage) -> np.ndarray:
    distinct, index = np.unique(labels, return_inverse=True)
    rows = [lineage.ancestry[label] for label in distinct.tolist()]
    return np.array(rows, np.int64).reshape(-1, len(Ancestry._fields))[index]
