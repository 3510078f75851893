"""What tracking knows of each cell in each frame."""

from dataclasses import dataclass, fields
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from ctc.keys import rows_of
from ctc.regions import Regions, diameter, voxel_size

# The columns of `look`, all logarithms. Without images the last two are 0.
LOOK = ("area", "elongation", "raggedness", "contrast", "texture")
AREA, ELONGATION, RAGGEDNESS, CONTRAST, TEXTURE = range(len(LOOK))

SPECK = 1 / 3  # of the typical diameter: anything smaller is a speck
FULL_VOTE = 18  # pixels across: a region's say in what is typical grows with its area up to here
_SAMPLE = np.s_[..., ::8, ::8]  # of a frame, for its median


@dataclass(frozen=True)
class Detections:
    """One row per cell and frame, by frame and then by label. Lengths are in pixels along x."""

    frame: np.ndarray
    label: np.ndarray
    centre: np.ndarray  # (n, ndim)
    spread: np.ndarray  # (n, ndim, ndim): the covariance of the cell's pixels
    look: np.ndarray  # (n, len(LOOK))
    to_edges: np.ndarray  # (n, 4): from the centre to the frame's top, left, bottom and right

    def __len__(self) -> int:
        return len(self.frame)

    @classmethod
    def joined(cls, parts: list[Detections]) -> Detections:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def take(self, rows: np.ndarray) -> Detections:
        return Detections(*(rows_of(getattr(self, field.name), rows) for field in fields(self)))

    def of_frame(self, frame: int) -> np.ndarray:
        return np.arange(*self.frame.searchsorted([frame, frame + 1]))

    @cached_property
    def margin(self) -> np.ndarray:
        """To the nearest edge."""
        return self.to_edges.min(axis=1)

    @cached_property
    def size(self) -> np.ndarray:
        """The diameter of a disc or ball of the same area."""
        return diameter(np.exp(self.look[:, AREA]), self.centre.shape[1])

    @cached_property
    def relative_size(self) -> np.ndarray:
        """Against a median in which neither many specks nor one huge region outvote the cells."""
        if not len(self):
            return self.size
        votes = np.minimum(self.size, FULL_VOTE).astype(float) ** self.centre.shape[1]
        return self.size / np.quantile(self.size, 0.5, weights=votes, method="inverted_cdf")

    @cached_property
    def is_speck(self) -> np.ndarray:
        """Specks are linked too, but have no say in what is estimated from the movie."""
        return self.relative_size < SPECK

    def without_specks(self) -> Detections:
        return self.take(np.flatnonzero(~self.is_speck))

    @cached_property
    def has_intensity(self) -> bool:
        return bool(self.look[:, CONTRAST].any())

    @cached_property
    def inverse_spread(self) -> np.ndarray:
        return np.linalg.inv(self.spread)


def detect(
    frame: int, regions: Regions, image: np.ndarray | None, spacing: tuple[float, ...] | None
) -> Detections:
    ndim, area = len(regions.shape), regions.areas
    voxel = voxel_size(ndim, spacing)
    spread = covariance(regions) * np.outer(voxel, voxel)
    log_radii = np.log(np.linalg.eigvalsh(spread)) / 2  # shortest first
    look = np.zeros((len(regions), len(LOOK)), np.float32)
    look[:, AREA] = np.log(area * voxel.prod())
    look[:, ELONGATION] = log_radii[:, -1] - log_radii[:, 0]
    look[:, RAGGEDNESS] = log_radii.sum(axis=1) - look[:, AREA]  # its ellipse against its area
    if image is not None:
        look[:, CONTRAST], look[:, TEXTURE] = _intensity(regions, image)
    in_plane = regions.centres[:, -2:]
    to_edges = np.hstack(
        [in_plane, np.subtract(regions.shape[-2:], 1) - in_plane], dtype=np.float32
    )
    frames = np.full(len(regions), frame)
    centre = regions.centres * voxel
    return Detections(frames, regions.labels, centre, spread.astype(np.float32), look, to_edges)


def covariance(regions: Regions) -> np.ndarray:
    ndim, length = len(regions.shape), regions.stop - regions.start
    offset = (regions.middles - rows_of(regions.centres, regions.owner)).T
    moments = np.zeros((len(regions), ndim, ndim))
    for i, j in combinations_with_replacement(range(ndim), 2):
        moments[:, i, j] = moments[:, j, i] = regions.total(length * offset[i] * offset[j])
    variance_along_run = (length**2 - 1) / 12
    moments[:, -1, -1] += regions.total(length * variance_along_run)
    return moments / regions.areas[:, None, None] + np.eye(ndim) / 12  # a pixel's own extent


def measured_pixels(cells: Regions, others: Regions) -> np.ndarray:
    """The pixels that `detect` reads for any regions within these. `others` may overlap."""
    measured = cells.paint(np.ones(len(cells), bool))
    measured[_SAMPLE] = measured.ravel()[others.pixels()[0]] = True
    return measured


def _intensity(regions: Regions, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The logarithms of contrast and texture.

    Contrast is the root mean square against the frame's median, and texture the standard deviation
    as a share of that, so gain and offset cancel between two cells.
    """
    mean, power = regions.moments(image, origin=float(np.median(image[_SAMPLE])))
    power = np.maximum(power, 1e-12)
    variance_share = np.maximum(1 - mean**2 / power, 0.01)
    return np.log(power) / 2, np.log(variance_share) / 2
