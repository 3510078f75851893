"""Joins the two streams: each marker floods its own part of the mask."""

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
    parts = [blobs.select(held == 1)]
    shared, seeds = blobs.select(held > 1), markers.select(held[host] > 1)
    seeds, host = seeds.labelled(seeds.labels + len(blobs)), host[held[host] > 1]
    for index, label in enumerate(shared.labels):
        blob = shared.select(np.arange(len(shared)) == index)
        parts.append(flood(blob, seeds.select(blobs.labels[host] == label), marker, mask))
    cells = _joined(parts)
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


def flood(blob: Regions, seeds: Regions, marker: np.ndarray, mask: np.ndarray) -> Regions:
    low, high = blob.bounds()
    box, shape = tuple(map(slice, low, high)), tuple(high - low)
    inside = blob.placed(-low, shape).paint(np.ones(1, bool))
    # The mask stream dips between touching cells; the marker stream falls toward any edge.
    height = -expit(mask[box]) - 0.02 * marker[box]
    sources = seeds.placed(-low, shape).paint(seeds.labels.astype(np.int32))
    basins = skimage.segmentation.watershed(height, sources, mask=inside)
    return Regions.of(basins).placed(low, blob.shape)


def _joined(parts: list[Regions]) -> Regions:
    """As one mask, labelled from 1."""
    before = np.cumsum([0, *map(len, parts)])
    owner = np.concatenate([part.owner + n for part, n in zip(parts, before, strict=False)])
    start, stop = (np.concatenate([getattr(p, end) for p in parts]) for end in ("start", "stop"))
    return Regions(parts[0].shape, np.arange(1, before[-1] + 1), owner, start, stop).in_order()
