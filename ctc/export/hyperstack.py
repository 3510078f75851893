"""The calibrated ImageJ hyperstack that a TrackMate file names."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tifffile

from ctc.errors import InputError
from ctc.frames.movie import Movie
from ctc.progress import progress
from ctc.regions import voxel_size
from ctc.results.result import Result

SPELLINGS = {"micron": {"micron", "microns", "um", "µm", "\\u00B5m"}, "pixel": {"pixel", "pixels"}}


class Grid(NamedTuple):
    """A movie's size and calibration, as ImageJ holds them."""

    frames: int
    shape: tuple[int, ...]  # z, y, x
    voxel: tuple[float, ...]  # z, y, x, in `unit`
    unit: str
    interval: float | None  # minutes

    @classmethod
    def of(cls, result: Result) -> Grid:
        masks, calibration = result.open_masks(), result.calibration
        ndim = len(masks.shape)
        microns = calibration.microns(ndim)
        voxel = microns or voxel_size(ndim, calibration.spacing).tolist()
        unit = "micron" if microns else "pixel"
        return cls(
            len(masks), (1, *masks.shape)[-3:], (1.0, *voxel)[-3:], unit, calibration.interval
        )


def is_hyperstack_on(path: Path, grid: Grid) -> bool:
    """Whether ImageJ would open the file with exactly that size and calibration."""
    if not path.is_file():
        return False
    with tifffile.TiffFile(path) as file:
        facts, page = file.imagej_metadata, file.pages.first
        if not facts or file.is_ome:
            return False
        shape = (facts.get("slices", 1), page.imagelength, page.imagewidth)
        per_x, per_y = page.resolution
    depth, height, width = grid.voxel
    ratios = [per_x * width, per_y * height]
    if shape[0] > 1:
        ratios.append(facts.get("spacing", 1) / depth)
    if grid.interval:
        ratios.append(
            facts.get("finterval", 0) / grid.interval if facts.get("tunit") == "min" else 0
        )
    return (
        (facts.get("frames", 1), shape) == (grid.frames, grid.shape)
        and facts.get("unit", "pixel") in SPELLINGS[grid.unit]
        and all(math.isclose(ratio, 1, rel_tol=1e-5) for ratio in ratios)
    )


def write_hyperstack(path: Path, movie: Movie, grid: Grid) -> None:
    own = movie[0].dtype
    dtype = own if own in (np.uint8, np.uint16) else np.dtype(np.float32)  # ImageJ's types
    depth, height, width = grid.voxel
    facts = {"axes": "TZYX", "unit": grid.unit, "spacing": depth}
    if grid.interval:
        facts |= {"finterval": grid.interval, "tunit": "min"}

    def planes() -> Iterator[np.ndarray]:
        for frame in progress(movie, "writing", len(movie)):
            # A later file of a folder may be of a wider type than the first.
            converted = frame.astype(dtype)
            if dtype.kind == "u" and not np.array_equal(converted, frame):
                raise InputError(f"{movie.name}: its frames are not all {dtype}; save them alike")
            yield from converted.reshape(grid.shape)

    tifffile.imwrite(
        path,
        planes(),
        shape=(grid.frames, *grid.shape),
        dtype=dtype,
        imagej=True,
        resolution=(1 / width, 1 / height),
        metadata=facts,
    )
