"""The pixels that a click or a drawn line stands for."""

import numpy as np
import skimage  # loads its parts when they are first used
from scipy import ndimage

from ctc.regions import Regions

Pixel = tuple[int, ...]
FURTHEST = 1.3  # typical diameters, from a click to the outline of the cell that it adds


def _boxed(cell: Regions) -> tuple[np.ndarray, np.ndarray]:
    """A corner, and the cell in a box from there that has a rim of background."""
    low, high = cell.bounds()
    return low - 1, cell.placed(1 - low, tuple(high - low + 2)).paint(np.ones(1, bool))


def innermost(cell: Regions) -> Pixel:
    """The pixel that is likeliest to be in this cell however it is outlined."""
    corner, inside = _boxed(cell)
    deepest = np.unravel_index(ndimage.distance_transform_edt(inside).argmax(), inside.shape)
    return tuple((corner + deepest).tolist())


def split_off(cell: Regions, staying: Pixel, leaving: Pixel, voxel: np.ndarray) -> tuple:
    """The second marker's pixels. The cut follows a waist, or else lies half way."""
    corner, inside = _boxed(cell)
    markers = np.zeros(inside.shape, np.int32)
    markers[*(staying - corner)], markers[*(leaving - corner)] = 1, 2
    depth = ndimage.distance_transform_edt(inside, voxel)
    basins = skimage.segmentation.watershed(-depth, markers, mask=inside, compactness=1)
    return tuple((np.argwhere(basins == 2) + corner).T)


def around_a_click(
    click: Pixel, canvas: np.ndarray, image: np.ndarray | None, size: float, voxel: np.ndarray
) -> tuple:
    """The marker floods up to the image's steepest edges. Without one, it gets a typical disc."""
    reach = np.ceil(FURTHEST * size / voxel).astype(int) + 1
    corner = np.maximum(click - reach, 0)
    box = tuple(map(slice, corner, np.minimum(click + reach + 1, canvas.shape), strict=True))
    offsets = np.moveaxis(np.indices(canvas[box].shape), 0, -1) + corner - click
    distance, is_free = np.linalg.norm(offsets * voxel, axis=-1) / size, canvas[box] == 0
    inside = distance < 0.5
    if image is not None:
        width = max(1, size / 20) / voxel
        edges = ndimage.gaussian_gradient_magnitude(image[box].astype(np.float32), width)
        markers = np.where(~is_free | (distance > FURTHEST), 2, distance < 0.12)
        inside = ndimage.binary_fill_holes(skimage.segmentation.watershed(edges, markers) == 1)
    return tuple((np.argwhere(inside & is_free) + corner).T)


def within(corners: list[tuple[float, float]], shape: tuple[int, ...]) -> tuple:
    y, x = np.transpose(corners)
    return skimage.draw.polygon(y, x, shape[-2:])
