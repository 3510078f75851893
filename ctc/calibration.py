"""A movie's physical units."""

import math
from dataclasses import dataclass

import numpy as np

from ctc.errors import InputError
from ctc.regions import voxel_size


@dataclass(frozen=True)
class Calibration:
    """None is unknown."""

    pixel_size: float | None = None  # µm, along x
    interval: float | None = None  # minutes; the typical step where there are `times`
    spacing: tuple[float, float, float] | None = None  # z, y, x, in any one unit
    times: tuple[float, ...] | None = None  # minutes from the first frame, if unevenly spaced

    def __post_init__(self) -> None:
        for name, value in ("pixel size", self.pixel_size), ("interval", self.interval):
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"the {name} must be above 0, not {value}")

    def __or__(self, other: Calibration) -> Calibration:
        """These values, and the other's where they are unknown."""
        clock = self if self.interval or self.times else other
        return Calibration(
            pixel_size=self.pixel_size or other.pixel_size,
            interval=clock.interval,
            spacing=self.spacing or other.spacing,
            times=clock.times,
        )

    def __str__(self) -> str:
        size = f"{self.pixel_size:g} µm a pixel" if self.pixel_size else "pixel size unknown"
        time = f"{self.interval:g} min a frame" if self.interval else "frame interval unknown"
        return f"{size}, {time}" + (" (unevenly spaced)" if self.times else "")

    def minutes(self, frames: int) -> np.ndarray | None:
        """The time of each of the first `frames` frames, if it is known."""
        if self.times is None:
            return np.arange(frames, dtype=float) * self.interval if self.interval else None
        if frames > len(self.times):
            raise InputError(f"there are {frames} frames, but times for only {len(self.times)}")
        return np.array(self.times[:frames])

    def microns(self, ndim: int) -> list[float] | None:
        """A pixel's sides, if all are known."""
        if self.pixel_size is None or (ndim == 3 and self.spacing is None):
            return None
        return (voxel_size(ndim, self.spacing) * self.pixel_size).tolist()
