"""F1 over whole cells, which is how segmenters of stills are compared."""

from dataclasses import dataclass

from ctc.regions import Regions, jaccard_indices


@dataclass(frozen=True)
class CellCounts:
    """A cell is right if it overlaps a true one with an IoU over 0.5. Counts add up over frames."""

    right: int = 0
    true: int = 0
    found: int = 0

    @classmethod
    def of(cls, truth: Regions, found: Regions) -> CellCounts:
        return cls(int((jaccard_indices(truth, found) > 0.5).sum()), len(truth), len(found))

    def __add__(self, other: CellCounts) -> CellCounts:
        return CellCounts(
            self.right + other.right, self.true + other.true, self.found + other.found
        )

    @property
    def f1(self) -> float:
        return 2 * self.right / (self.true + self.found) if self.true + self.found else 1.0
