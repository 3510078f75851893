import numpy as np
from scipy import ndimage

from ctc.segment.streams import INWARD_X, INWARD_Y, MARKER, marker_and_mask


def markers_left(middles):
    streams, (y, x) = np.full((6, 20, 40), 5, np.float32), np.mgrid[:20, :40]
    across = np.take(middles, np.abs(np.subtract.outer(x, middles)).argmin(-1)) - x
    length = np.maximum(np.hypot(10 - y, across), 4)
    streams[INWARD_Y], streams[INWARD_X] = (10 - y) / length, across / length
    return ndimage.label(marker_and_mask(streams)[MARKER, 2:-2, 2:-2] > 2)[1]


def test_a_marker_is_cut_only_where_the_inward_vectors_part():
    assert (markers_left([20]), markers_left([10, 30])) == (1, 2)
