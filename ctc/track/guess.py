"""The links as they are believed so far, from which the next solution takes its evidence."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ctc.keys import take_or


@dataclass(frozen=True)
class Guess:
    """One entry per detection."""

    previous: np.ndarray  # the detection that it follows, or -1
    probability: np.ndarray  # of that link
    knows_divisions: bool  # level 1 does not

    @cached_property
    def linked(self) -> np.ndarray:
        """The detections that follow another."""
        return np.flatnonzero(self.previous >= 0)

    @cached_property
    def children(self) -> np.ndarray:
        """How many detections follow each."""
        return np.bincount(self.previous[self.linked], minlength=len(self.previous))

    @cached_property
    def earlier(self) -> np.ndarray:
        """The same cell's detection before, or -1."""
        return np.where(take_or(self.children, self.previous, 0) == 1, self.previous, -1)

    @cached_property
    def later(self) -> np.ndarray:
        """The same cell's detection after, or -1."""
        later, continued = np.full(len(self.previous), -1), np.flatnonzero(self.earlier >= 0)
        later[self.earlier[continued]] = continued
        return later

    @cached_property
    def daughters(self) -> tuple[np.ndarray, np.ndarray]:
        """Of each division in two."""
        born = self.linked[self.children[self.previous[self.linked]] == 2]
        born = born[np.argsort(self.previous[born], kind="stable")]
        return born[::2], born[1::2]
