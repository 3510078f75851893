"""A tracked movie in the forms that people work with."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ctc.calibration import Calibration
from ctc.frames.movie import Movie
from ctc.lineage import Lineage
from ctc.tracking import Tracking

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Result:
    folder: Path | None  # None if nothing was written
    tracking: Tracking
    open_masks: Callable[[], Movie]
    images: Movie | None
    calibration: Calibration
    reused: bool = False  # whether an earlier run had already made it

    @property
    def lineage(self) -> Lineage:
        return self.tracking.lineage

    @cached_property
    def masks(self) -> np.ndarray:
        """`(t, [z,] y, x)`, labelled by track. This holds the whole movie in memory."""
        return np.stack([*self.open_masks()])

    @cached_property
    def table(self) -> "pd.DataFrame":
        """One row per cell and frame."""
        from ctc.results.measurements import measurements

        return measurements(self)

    def napari_tracks(self) -> dict[str, object]:
        """The keywords of `viewer.add_tracks`, in pixels like the masks."""
        table = self.table.sort_values(["cell", "frame"])
        daughters = table[table.parent > 0].drop_duplicates("cell")
        graph = zip(daughters.cell.tolist(), daughters.parent.tolist(), strict=True)
        return {
            "data": table.filter(["cell", "frame", "z", "y", "x"]).to_numpy(float),
            "graph": {cell: [parent] for cell, parent in graph},
            "features": table.reset_index(drop=True),
        }
