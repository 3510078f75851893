"""Joins the two streams: each marker floods its own part of the mask."""

import numpy as np
from scipy import ndimage
from scipy.special import expit, logit
from skimage.segmentation import watershed

from ctc.recipe import SegmentSettings
from ctc.regions import Regions, hosts

SPECK = 40  # the smallest cell, in the network's pixels, unless the recipe says otherwise
MIN_MARKER_SHARE = 0.1  # of the smallest cell's area


def split_cells(marker: np.ndarray, mask: np.ndarray, settings: SegmentSettings) -> Regions:
    """From logits of shape `([z,] y, x)`. Only blobs with several markers need the watershed."""
    min_area = settings.min_area
    if min_area is None:
        min_area = round(SPECK / (settings.resize or 1) ** 2)
    foreground = mask > logit(settings.mask_threshold)
    cells, count = ndimage.label(foreground)
    seeds = ndimage.label(foreground & (marker > logit(settings.marker_threshold)))[0]
    blobs, markers = Regions.of(cells), Regions.of(seeds)
    markers = markers.select(markers.areas >= MIN_MARKER_SHARE * min_area)
    held = np.bincount(hosts(markers, blobs)[0], minlength=count)
    seeds = markers.paint(count + markers.labels.astype(np.int32))
    boxes = ndimage.find_objects(cells)
    for index in np.flatnonzero(held > 1):
        box = boxes[index]
        inside = cells[box] == index + 1
        # The mask stream dips between touching cells; the marker stream falls toward any edge.
        height = -expit(mask[box]) - 0.02 * marker[box]
        cells[box][inside] = watershed(height, seeds[box] * inside, mask=inside)[inside]
    regions = Regions.of(cells)
    unmarked = np.isin(regions.labels, np.flatnonzero(held == 0) + 1)
    return regions.select((regions.areas >= min_area) & ~unmarked)
