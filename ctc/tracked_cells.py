"""A tracked movie: what tracking hands to writing."""

from dataclasses import dataclass

import numpy as np

from ctc.lineage import Lineage

# What a review did to a link or a mask. The solver changes links around a person's edit.
EDIT_MARKS = ("", "confirmed", "changed", "solved again")
_, CONFIRMED, CHANGED, BY_SOLVER = range(len(EDIT_MARKS))


@dataclass(frozen=True)
class Tracking:
    """The arrays have one entry per cell and frame: by frame, then in the order of its regions."""

    lineage: Lineage
    frame: np.ndarray
    label: np.ndarray  # the track's
    original_label: np.ndarray  # in the masks that were linked; 0 if a repair added the cell
    centre: np.ndarray  # ([z,] y, x), in pixels
    confidence: np.ndarray  # of the link into this cell; NaN where there is none
    repaired: np.ndarray
    alternative: np.ndarray  # the entry that the cell would otherwise follow, or -1 for none
    alternative_probability: np.ndarray  # NaN where there is little doubt
    link_edit: np.ndarray  # these two index `EDIT_MARKS`
    mask_edit: np.ndarray

    def labels_by_frame(self, frames: int) -> list[np.ndarray]:
        return np.split(self.label, np.searchsorted(self.frame, np.arange(1, frames)))
