"""A movie's physical units."""

import math
from dataclasses import dataclass, replace

from ctc.errors import InputError
from ctc.regions import voxel_size


@dataclass(frozen=True)
class Calibration:
    """None is unknown."""

    pixel_size: float | None = None  # µm, along x
    interval: float | None = None  # minutes
    spacing: tuple[float, float, float] | None = None  # z, y, x, in any one unit

    def __post_init__(self) -> None:
        for name, value in ("pixel size", self.pixel_size), ("interval", self.interval):
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"the {name} must be above 0, not {value}")

    def __or__(self, other: "Calibration") -> "Calibration":
        """These values, and the other's where they are unknown."""
        return replace(other, **{name: value for name, value in vars(self).items() if value})

    def __str__(self) -> str:
        size = f"{self.pixel_size:g} µm a pixel" if self.pixel_size else "pixel size unknown"
        time = f"{self.interval:g} min a frame" if self.interval else "frame interval unknown"
        return f"{size}, {time}"

    def microns(self, ndim: int) -> list[float] | None:
        """A pixel's sides, if all are known."""
        known = self.pixel_size and (self.spacing or ndim == 2)
        return (voxel_size(ndim, self.spacing) * (self.pixel_size or 0)).tolist() if known else None
