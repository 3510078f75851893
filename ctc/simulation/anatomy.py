"""What lies inside the outlines of a 2D mask."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.special import expit

from ctc.regions import Regions
from ctc.simulation.population import grain


@dataclass(frozen=True)
class Anatomy:
    """Maps of the frame's shape, from 0 to 1 unless said."""

    inside: np.ndarray
    depth: np.ndarray  # from the outline to the cell's deepest point
    to_outline: np.ndarray  # in pixels, on both sides of it
    nucleus: np.ndarray  # or a vacuole

    @classmethod
    def of(cls, rng: np.random.Generator, mask: np.ndarray, nucleus_size: float) -> Anatomy:
        """`nucleus_size` is a share of the largest disc that fits in the cell."""
        outline = ndimage.maximum_filter(mask, 3) != ndimage.minimum_filter(mask, 3)
        to_outline = ndimage.distance_transform_edt(~outline).astype(np.float32) + 0.5
        cells, inside = Regions.of(mask), mask > 0
        position, owner = cells.pixels()
        depths = to_outline.ravel()[position]
        deepest = np.zeros(len(cells), np.float32)
        np.maximum.at(deepest, owner, depths)
        depth, nucleus = np.zeros((2, *mask.shape), np.float32)
        depth.ravel()[position] = depths / deepest[owner]

        pixels = np.column_stack(np.unravel_index(position, mask.shape))
        centres, is_deepest = np.zeros((len(cells), 2)), depths == deepest[owner]
        centres[owner[is_deepest]] = pixels[is_deepest]
        centres += rng.normal(0, 0.15, centres.shape) * deepest[:, None]
        radii = nucleus_size * deepest * rng.uniform(0.8, 1.2, len(cells))
        squash = np.eye(2) + rng.normal(0, 0.12, (len(cells), 2, 2))
        offsets = np.einsum("nij,nj->ni", squash[owner], pixels - centres[owner])
        nucleus.ravel()[position] = expit(12 * (1 - np.hypot(*offsets.T) / radii[owner]))
        return cls(inside.astype(np.float32), depth, to_outline, nucleus)

    @property
    def dome(self) -> np.ndarray:
        """The thickness of a round cell."""
        return np.sqrt(self.depth * (2 - self.depth))

    def membrane(self, width: float) -> np.ndarray:
        return np.exp(-0.5 * ((self.to_outline - 0.5) / width) ** 2)


def granules(rng: np.random.Generator, shape: tuple[int, ...], width: float) -> np.ndarray:
    """Sparse spots."""
    return np.clip(grain(rng, shape, width) - 1.4, 0, 1)
