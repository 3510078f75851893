"""Joins the two streams: each marker floods its own part of the mask."""

from collections.abc import Iterator

import numpy as np
import skimage  # loads its parts when they are first used
from scipy.special import expit, logit

from ctc.recipe import SegmentSettings
from ctc.regions import Regions, hosts

SPECK = 40  # the smallest cell, in the network's pixels, unless the recipe says otherwise
MIN_MARKER_SHARE = 0.1  # of the smallest cell's area


def smallest_area(settings: SegmentSettings) -> int:
    if settings.min_area is None:
        return round(SPECK / (settings.resize or 1) ** 2)
    return settings.min_area


def split_cells(marker: np.ndarray, mask: np.ndarray, settings: SegmentSettings) -> Regions:
    """From logits of shape `([z,] y, x)`. Only blobs with several markers need the watershed."""
    min_area = smallest_area(settings)
    foreground = mask > float(logit(settings.mask_threshold))
    blobs = Regions.of_pieces(foreground)
    markers = Regions.of_pieces(foreground & (marker > float(logit(settings.marker_threshold))))
    markers = markers.select(markers.areas >= MIN_MARKER_SHARE * min_area)
    if settings.peak_threshold:
        markers = markers.select(_reach(markers, marker, logit(settings.peak_threshold)))
    host = hosts(markers, blobs)[0]
    held = np.bincount(host, minlength=len(blobs))
    flooded = flood(blobs.select(held > 1), markers.select(held[host] > 1), marker, mask)
    cells = (blobs.select(held == 1) + flooded).in_order()
    cells = cells.labelled(np.arange(1, len(cells) + 1))
    cells = cells.select(cells.areas >= min_area)
    if settings.min_certainty:
        cells = cells.select(_certainty(cells, mask) >= settings.min_certainty)
    return cells


def _reach(markers: Regions, marker: np.ndarray, level: float) -> np.ndarray:
    position, owner = markers.pixels()
    return np.bincount(owner, marker.ravel()[position] > level, len(markers)) > 0


def _certainty(cells: Regions, mask: np.ndarray) -> np.ndarray:
    position, owner = cells.pixels()
    return np.bincount(owner, expit(mask.ravel()[position]), len(cells)) / cells.areas


def flood(blobs: Regions, seeds: Regions, marker: np.ndarray, mask: np.ndarray) -> Regions:
    """Shares each blob among the seeds in it. A part has the label of its seed."""
    if not blobs:
        return blobs
    position, blob = blobs.pixels()
    # The mask stream dips between touching cells; the marker stream falls toward any edge.
    height = -expit(mask.ravel()[position]) - 0.02 * marker.ravel()[position]
    basin = seeds.paint(seeds.labels.astype(np.int32)).ravel()[position]
    for pixels, places in _stacks(np.column_stack(np.unravel_index(position, mask.shape)), blob):
        shape = [axis.max() + 1 for axis in places]
        heights, sources, inside = (np.zeros(shape, kind) for kind in (np.float32, np.int32, bool))
        heights[places], sources[places], inside[places] = height[pixels], basin[pixels], True
        basin[pixels] = skimage.segmentation.watershed(heights, sources, mask=inside)[places]
    basins = np.zeros(mask.size, np.int32)
    basins[position] = basin
    return Regions.of(basins.reshape(mask.shape))


def _stacks(places: np.ndarray, blob: np.ndarray) -> Iterator[tuple[np.ndarray, tuple]]:
    """Stacks blobs of like width, a row apart, since each watershed is slow to start.

    Gives which of the pixels are in a stack, and their places there.
    """
    low = np.full((blob.max() + 1, places.shape[1]), places.max())
    sides = np.zeros_like(low)
    for axis, along in enumerate(places.T):
        np.minimum.at(low[:, axis], blob, along)
        np.maximum.at(sides[:, axis], blob, along - low[blob, axis] + 1)
    width_class = np.log(sides[:, 1:].max(axis=1)) // np.log(3)
    for width in np.unique(width_class):
        rows = np.where(width_class == width, sides[:, 0] + 1, 0)
        pixels = np.flatnonzero(width_class[blob] == width)
        stacked = places[pixels] - low[blob[pixels]]
        stacked[:, 0] += (rows.cumsum() - rows)[blob[pixels]]
        yield pixels, tuple(stacked.T)
