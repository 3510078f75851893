"""Connected components, found on runs of pixels instead of on pixels."""

import math
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ctc.regions import Regions, ranges


def blobs_of(foreground: np.ndarray) -> Regions:
    """Pixels belong together where they share a side."""
    runs = Regions.of(foreground)
    edges = []
    for axis in range(foreground.ndim - 1):
        ahead = math.prod(foreground.shape[axis + 1 :])
        low = np.searchsorted(runs.stop, runs.start + ahead, side="right")
        run, neighbour = ranges(low, np.searchsorted(runs.start, runs.stop + ahead))
        inside = runs.corners[run, axis] < foreground.shape[axis] - 1
        edges.append([run[inside], neighbour[inside]])
    ends, size = np.hstack(edges), len(runs.start)
    count, blob = connected_components(
        coo_array((np.ones(len(ends[0])), ends), (size, size)), False
    )
    return replace(runs, labels=np.arange(1, count + 1), owner=blob.astype(np.int64))
