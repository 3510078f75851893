"""`ctc_detections.csv`: what tracking knew of each detection, and the masks do not show."""

import math
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ctc.errors import InputError
from ctc.keys import pack_keys, take_or
from ctc.nodes import Nodes
from ctc.results.csv_text import csv_lines, decimals, words
from ctc.tracked_cells import EDIT_MARKS, Tracking

if TYPE_CHECKING:
    import pandas as pd

# Since version 2: where a link comes from, and where it would come from otherwise.
PREVIOUS = ["previous_frame", "previous_label"]
ALTERNATIVE = ["alternative_frame", "alternative_label", "alternative_probability"]
EDITED = ["link_edit", "mask_edit"]
ROWS_AT_ONCE = 20_000


def axis_names(ndim: int) -> list[str]:
    return ["z", "y", "x"][-ndim:]


def _facts(ndim: int) -> list[str]:
    return ["frame", "label", "original_label", *axis_names(ndim), "confidence", "repaired"]


def alternative_columns(tracking: Tracking) -> dict[str, np.ndarray]:
    """With a probability but no frame and label, the alternative is that the cell is new."""
    origin = (take_or(c, tracking.alternative, math.nan) for c in (tracking.frame, tracking.label))
    return dict(zip(ALTERNATIVE, [*origin, tracking.alternative_probability], strict=True))


def write_detections(path: Path, tracking: Tracking) -> None:
    keys = pack_keys(tracking.frame, tracking.label)
    order = np.argsort(keys)
    nodes = Nodes(keys[order])
    previous = nodes.previous(tracking.lineage)
    origins = [take_or(column, previous, math.nan) for column in (nodes.frame, nodes.label)]
    *alternative, probability = alternative_columns(tracking).values()
    header = _facts(tracking.centre.shape[1]) + PREVIOUS + ALTERNATIVE + EDITED
    with path.open("wb") as file:
        file.write(",".join(header).encode() + b"\n")
        for first in range(0, len(order), ROWS_AT_ONCE):
            part = slice(first, first + ROWS_AT_ONCE)
            rows = order[part]
            columns = [
                decimals(tracking.frame[rows]),
                decimals(tracking.label[rows]),
                decimals(tracking.original_label[rows]),
                *(decimals(axis, 2) for axis in tracking.centre[rows].T),
                decimals(tracking.confidence[rows], 6),
                decimals(tracking.repaired[rows]),
                *(decimals(origin[part]) for origin in origins),
                *(decimals(column[rows]) for column in alternative),
                decimals(probability[rows], 6),
                *(words(EDIT_MARKS, getattr(tracking, name)[rows]) for name in EDITED),
            ]
            file.write(csv_lines(columns))


def read_detections(path: Path, ndim: int) -> pd.DataFrame:
    """The rows in any order, as floats. A table of version 1 lacks the later columns."""
    import pandas as pd  # slow to import, and a new run reads no table

    needed = _facts(ndim)
    try:
        table = pd.read_csv(
            path,
            encoding="utf-8-sig",
            index_col=False,
            skipinitialspace=True,
            dtype=dict.fromkeys(EDITED, object),
        )
        later = [names for names in (PREVIOUS, ALTERNATIVE, EDITED) if {*names} <= {*table.columns}]
        names = [*chain(needed, *later)]
        for name in {*EDITED} & {*names}:
            table[name] = table[name].map({mark: code for code, mark in enumerate(EDIT_MARKS)})
        return table[names].astype(float).dropna(subset=["frame", "label"])
    except (KeyError, ValueError) as error:
        raise InputError(
            f"{path}: is no longer a comma-separated table of {', '.join(needed)}; restore it, or "
            "delete it to go on without those facts"
        ) from error
