"""What the masks and the images show of each detection: its shape, and its light by channel."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import scipy  # loads its parts when they are first used
from numpy.lib.stride_tricks import sliding_window_view

from ctc.frames.movie import Movie
from ctc.parallel import stream_map
from ctc.progress import progress
from ctc.regions import Regions, diameter, voxel_size
from ctc.track.detections import covariance

Columns = dict[str, np.ndarray]
RING_GAP = 1.5  # pixels around an outline, which blur mixes with the cell's own light
RING_WIDTH, THINNEST_RING = 0.15, 2  # of the typical diameter; pixels
TILES_AROUND = 6  # each half a typical diameter wide, in which the background is sought
STRIDE = 3  # tiles, between the places at which it is measured
DARKEST = 0.1  # the quantile of those tiles that is taken for it


def sizes(masks: Movie) -> Columns:
    areas = stream_map(lambda t: Regions.of(masks[t]).areas, range(len(masks)), masks.pixels)
    return {"size": np.concatenate([*areas]).astype(np.int64)}


def measurements(masks: Movie, images: Movie | None, spacing: tuple[float, ...] | None) -> Columns:
    voxel = voxel_size(len(masks.shape), spacing)

    def measure(t: int) -> Columns:
        cells = Regions.of(masks[t])
        columns = _shape(cells, voxel)
        if images:
            surroundings = _Surroundings(cells, voxel)
            columns["intensity"] = cells.moments(frame := images[t])[0]
            for name, read in (images.channels or {"ch1": lambda _: frame}).items():
                columns |= {f"{name}_{what}": v for what, v in surroundings.light(read(t))}
        return columns

    measured = stream_map(measure, range(len(masks)), 8 * masks.pixels)
    frames = [*progress(measured, "measuring", len(masks))]
    return {name: np.concatenate([f.pop(name) for f in frames]) for name in [*frames[0]]}


def _shape(cells: Regions, voxel: np.ndarray) -> Columns:
    """Length and width are the axes of the ellipse that has the cell's spread."""
    variances = np.linalg.eigvalsh(covariance(cells) * np.outer(voxel, voxel))
    axes = 2 * np.sqrt((len(voxel) + 2) * variances)
    y, x = cells.corners.T[-2:]
    height, width = cells.shape[-2:]
    at_edge = (y == 0) | (y == height - 1) | (x == 0) | (x + cells.stop - cells.start == width)
    return {
        "size": cells.areas.astype(np.int64),
        "length": axes[:, -1],
        "width": axes[:, 0],
        "touches_edge": (cells.total(at_edge) > 0).astype(int),
    }


class _Surroundings:
    """The pixels in and around a frame's cells, which all of its channels share."""

    def __init__(self, cells: Regions, voxel: np.ndarray) -> None:
        self.cells, self.voxel, self.inside = cells, voxel, cells.pixels()
        area = np.median(cells.areas) if cells else 1
        self.size = float(diameter(area * voxel.prod(), len(voxel)))
        self.numbers = cells.ranks()

    def light(self, image: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        mean, background = self.cells.moments(image)[0], self._background(image)
        ring = self._medians(image, *self._ring)
        yield from {"mean": mean, "total": mean * self.cells.areas}.items()
        yield from {"background": background, "ring": ring}.items()
        yield "net", self._medians(image, *self._core) - background
        yield "ring_net", ring - background

    @cached_property
    def _core(self) -> tuple[np.ndarray, np.ndarray]:
        """The pixels that are clear of the outline, or all of a cell that has none such."""
        (position, owner), width = self.inside, self.cells.shape[-1]
        steps = 2, -2, 2 * width, -2 * width
        is_deep = np.all(
            [self.numbers.take(position + s, mode="clip") == owner + 1 for s in steps], axis=0
        )
        kept = is_deep | (np.bincount(owner, is_deep, len(self.cells)) == 0)[owner]
        return position[kept], owner[kept]

    @cached_property
    def _ring(self) -> tuple[np.ndarray, np.ndarray]:
        """Its flat positions and their cells. A pixel between two goes to the nearer."""
        if not self.cells:
            return self.inside
        reach, is_cell = RING_GAP + max(RING_WIDTH * self.size, THINNEST_RING), self.numbers > 0
        box = 2 * (reach / self.voxel).astype(int) + 1
        near = np.flatnonzero(scipy.ndimage.maximum_filter(is_cell, box) > is_cell)
        nearest = scipy.ndimage.distance_transform_edt(~is_cell, self.voxel, False, True)
        nearest = nearest.reshape(is_cell.ndim, -1)[:, near]
        offsets = nearest - np.unravel_index(near, is_cell.shape)
        distance = np.sqrt(self.voxel**2 @ offsets**2)
        in_ring = (distance > RING_GAP) & (distance <= reach)
        return near[in_ring], self.numbers[*nearest[:, in_ring]] - 1

    def _medians(self, image: np.ndarray, position: np.ndarray, owner: np.ndarray) -> np.ndarray:
        values, counts = image.ravel()[position], np.bincount(owner, minlength=len(self.cells))
        ordered, first = (
            np.append(values[np.lexsort((values, owner))], 0.0),
            counts.cumsum() - counts,
        )
        middle = (ordered[first + (counts - 1) // 2] + ordered[first + counts // 2]) / 2
        return np.where(counts > 0, middle, np.nan)

    def _background(self, image: np.ndarray) -> np.ndarray:
        """Among the darker tiles nearby, since cytoplasm that has no mask lights the others."""
        side, outside = max(round(self.size / 2), 4), self.numbers == 0

        def by_tile(pixels: np.ndarray) -> np.ndarray:
            plane = pixels if pixels.ndim == 2 else pixels.sum(axis=0, dtype=float)
            rows = np.add.reduceat(plane, np.arange(0, len(plane), side), dtype=float)
            return np.add.reduceat(rows, np.arange(0, rows.shape[1], side), axis=1)

        count = by_tile(outside)
        tiles = np.where(
            count > side**2 / 4, by_tile(image * outside) / np.maximum(count, 1), np.nan
        )
        # The darker tiles of a slope are its foot, and the brighter of those undo that.
        floor = _quantiles_around(tiles, TILES_AROUND, DARKEST, STRIDE)
        level = _quantiles_around(floor, TILES_AROUND // STRIDE, 1 - DARKEST, 1)
        place = (self.cells.centres[:, -2:] / side / STRIDE).astype(int)
        return level[*place.T]


def _quantiles_around(grid: np.ndarray, reach: int, share: float, stride: int) -> np.ndarray:
    """Of the values that are not NaN, around every `stride`th place."""
    padded = np.pad(grid, reach, constant_values=np.nan)
    windows = sliding_window_view(padded, (2 * reach + 1,) * 2)[::stride, ::stride]
    ordered = np.sort(windows.reshape(*windows.shape[:2], -1))
    rank = (share * np.isfinite(ordered).sum(axis=2, keepdims=True)).astype(int)
    return np.take_along_axis(ordered, rank, axis=2)[..., 0]
