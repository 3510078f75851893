"""Finds the border of one value that registration, rotation and stitching leave around a frame."""

import numpy as np

MAX_ALIKE = 0.1  # the share of the picture that may have the padding's value
MIN_TURNED = 0.6  # the share of the frame that a picture with slanting sides fills
MIN_UPRIGHT = 0.1  # and one with upright sides
BLEND = 4  # pixels from the padding that interpolation may have mixed with it


def padding_of(frame: np.ndarray) -> np.ndarray | None:
    """None if there is none. A background that is clipped or free of noise is not padding."""
    corners = frame[np.ix_(*[[0, -1]] * frame.ndim)]
    for value in np.unique(corners):
        if _lines_an_edge(frame, value):
            outside = _ends_of_rows(alike := frame == value)
            if _is_a_picture(~outside, alike):
                return outside | _blended_rim(frame, value)
    return None


def _lines_an_edge(frame: np.ndarray, value: float) -> bool:
    """A quick test, which nearly all frames fail."""
    return any(np.mean(edge == value) > 0.3 for edge in _edges(frame))


def _edges(frame: np.ndarray) -> list[np.ndarray]:
    return [np.moveaxis(frame, axis, 0)[end] for axis in range(frame.ndim) for end in (0, -1)]


def _ends_of_rows(alike: np.ndarray) -> np.ndarray:
    from_left = np.logical_and.accumulate(alike, axis=-1)
    return from_left | np.logical_and.accumulate(alike[..., ::-1], axis=-1)[..., ::-1]


def _is_a_picture(inside: np.ndarray, alike: np.ndarray) -> bool:
    """And not some cells on an even ground."""
    area = np.count_nonzero(inside)
    if np.count_nonzero(alike & inside) >= MAX_ALIKE * area:
        return False
    widths = np.count_nonzero(inside, axis=-1)
    rows_by_width = np.sort(np.bincount(widths[widths > 0]))
    if rows_by_width[-3:].sum() > 0.9 * rows_by_width.sum():  # a box, or stitched ones
        return bool(area > MIN_UPRIGHT * inside.size)
    edges_reached = sum(edge.any() for edge in _edges(inside))
    return bool(area > MIN_TURNED * inside.size and edges_reached >= 2)


def _blended_rim(frame: np.ndarray, value: float) -> np.ndarray:
    """The pixels next to the padding that lie between its value and any of the picture's."""
    from scipy import ndimage

    side = 2 * BLEND + 1
    near = ndimage.maximum_filter(frame == value, side, mode="constant", cval=1, axes=(-2, -1))
    if near.all():
        return ~near
    low, high = frame[~near].min(), frame[~near].max()
    return near & ((frame < low) & (value < low) | (frame > high) & (value > high))
