"""The evidence for a set of hypotheses, as a table with named columns."""

from dataclasses import dataclass

import numpy as np

from ctc.track.detections import LOOK


@dataclass(frozen=True)
class Features:
    names: tuple[str, ...]
    # float32: a row for each hypothesis, and a column for each name. It is stored column by
    # column, as it is made and mostly read.
    values: np.ndarray

    @classmethod
    def of(cls, columns: dict[str, np.ndarray]) -> Features:
        return cls(tuple(columns), np.array([*columns.values()], np.float32).T)

    @classmethod
    def side_by_side(cls, *parts: Features) -> Features:
        names = tuple(name for part in parts for name in part.names)
        return cls(names, np.concatenate([part.values.T for part in parts]).T)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.values[:, self.names.index(name)]

    def columns(self, names: tuple[str, ...]) -> np.ndarray:
        if names == self.names:
            return self.values
        return self.values.T[[self.names.index(name) for name in names]].T

    def take(self, rows: np.ndarray | slice) -> Features:
        return Features(self.names, self.values.T.take(np.arange(len(self))[rows], axis=1).T)

    def prefixed(self, prefix: str) -> Features:
        return Features(tuple(f"{prefix}.{name}" for name in self.names), self.values)


def look_columns(pattern: str, look: np.ndarray) -> dict[str, np.ndarray]:
    """A column for each measure of a cell's look, named by filling its name into `pattern`."""
    return {pattern.format(name): column for name, column in zip(LOOK, look.T, strict=True)}


def log_ratio(difference: np.ndarray) -> np.ndarray:
    """A difference of logarithms as a feature: linear up to about a quarter, and flatter beyond."""
    return arcsinh(4 * difference)


def arcsinh(x: np.ndarray) -> np.ndarray:
    """By the logarithm, which numpy computes many times faster than `np.arcsinh`."""
    return np.copysign(np.log(np.abs(x) + np.sqrt(x * x + 1)), x)
