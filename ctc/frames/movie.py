"""A movie as a sequence that reads each frame when it is asked for."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ctc.calibration import Calibration
from ctc.errors import InputError
from ctc.frames.array import Frames
from ctc.frames.stored import size_text

Source = Path | str | Frames


@dataclass(frozen=True)
class Movie:
    name: str
    count: int
    shape: tuple[int, ...]
    read: Callable[[int], np.ndarray]
    path: Path | None = None
    files: tuple[Path, ...] = ()
    digits: int = 0  # the width of the frame numbers, which results keep
    calibration: Calibration = field(default_factory=Calibration)
    # By name, where there are names or several.
    channels: Mapping[str, Callable[[int], np.ndarray]] = field(default_factory=dict)
    position: str | None = None  # of several in `path`

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, frame: int) -> np.ndarray:
        return self.read(frame)

    def __iter__(self) -> Iterator[np.ndarray]:
        return map(self.read, range(self.count))

    @property
    def pixels(self) -> int:
        return math.prod(self.shape)

    @property
    def extent(self) -> str:
        return f"{self.count} frame{'s' * (self.count != 1)} of {size_text(self.shape)}"

    def check_matches(self, other: Movie) -> None:
        if self.extent != other.extent:
            raise InputError(f"{self.name}: has {self.extent}, but {other.name} has {other.extent}")
