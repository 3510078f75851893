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
from ctc.regions import voxel_size
from ctc.tracked_cells import Tracking
from ctc.verdict import Verdict

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Result:
    """What `run`, `link` and `load` give."""

    folder: Path | None  # None if nothing was written
    tracking: Tracking
    open_masks: Callable[[], Movie]
    images: Movie | None
    calibration: Calibration
    verdict: Verdict | None = None  # None for another program's result, or the first release's
    border: int = 0  # around the field of interest, in pixels
    reused: bool = False  # whether an earlier run had already made it

    @property
    def lineage(self) -> Lineage:
        return self.tracking.lineage

    @cached_property
    def masks(self) -> np.ndarray:
        """`(t, [z,] y, x)`, labelled by track. This holds the whole movie in memory."""
        return np.stack([*self.open_masks()])

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row per cell and frame."""
        from ctc.results.measurements import measurements

        return self.table_with(
            measurements(self.open_masks(), self.images, self.calibration.spacing)
        )

    @cached_property
    def track_table(self) -> pd.DataFrame:
        """The columns of `table` that need no images, which is much quicker."""
        from ctc.results.measurements import sizes

        return self.table_with(sizes(self.open_masks()))

    @cached_property
    def cells(self) -> pd.DataFrame:
        """One row per cell."""
        return self.cells_of(self.track_table)

    def table_with(self, measured: dict[str, np.ndarray]) -> pd.DataFrame:
        from ctc.results.cell_table import cell_table  # pandas is slow to import

        return cell_table(self.tracking, self.open_masks(), self.calibration, self.border, measured)

    def cells_of(self, table: pd.DataFrame) -> pd.DataFrame:
        from ctc.results.lives import life_table

        return life_table(table, self.calibration, len(self.open_masks()))

    @property
    def scale(self) -> tuple[float, ...]:
        """The steps along `(t, [z,] y, x)` in frames and pixel widths, for napari's layers."""
        ndim = self.tracking.centre.shape[1]
        return (1.0, *voxel_size(ndim, self.calibration.spacing).tolist())

    def napari_tracks(self) -> dict[str, object]:
        """The keywords of `viewer.add_tracks`. Positions are in pixels, like the masks."""
        table = self.table.sort_values(["cell", "frame"])
        daughters = [each for each in self.lineage.ancestry.values() if each.parent]
        return {
            "data": table.filter(["cell", "frame", "z", "y", "x"]).to_numpy(float),
            "graph": {daughter.cell: [daughter.parent] for daughter in daughters},
            "features": table.reset_index(drop=True),
            "scale": self.scale,
        }
