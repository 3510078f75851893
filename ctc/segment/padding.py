"""Finds the border of one value that registration, rotation and stitching leave around a frame."""

import numpy as np

MIN_PICTURE = 0.3  # of the frame: less, on an even ground, is a cell
MAX_ALIKE = 0.1  # the share of the picture that may have the padding's value
BLEND = 5  # pixels around one of the padding, which interpolation may have mixed with it


def padding_of(frame: np.ndarray) -> np.ndarray | None:
    """None if there is none. A background that is clipped or free of noise is not padding."""
    corners = frame[np.ix_(*[[0, -1]] * frame.ndim)]
    for value in np.unique(corners):
        if _lines_an_edge(frame, value) and (padding := _outside(frame == value)) is not None:
            return _with_blended_rim(frame, padding)
    return None


def _lines_an_edge(frame: np.ndarray, value: float) -> bool:
    """A quick test, which nearly all frames fail."""
    edges = (np.moveaxis(frame, axis, 0)[end] for axis in range(frame.ndim) for end in (0, -1))
    return any(np.mean(edge == value) > 0.3 for edge in edges)


def _outside(alike: np.ndarray) -> np.ndarray | None:
    """The start and end of each row, if what lies between them is a picture."""
    from_left = np.logical_and.accumulate(alike, axis=-1)
    from_right = np.logical_and.accumulate(alike[..., ::-1], axis=-1)[..., ::-1]
    outside = from_left | from_right
    picture = outside.size - np.count_nonzero(outside)
    stray = np.count_nonzero(alike) - np.count_nonzero(outside)
    return outside if picture > MIN_PICTURE * alike.size and stray < MAX_ALIKE * picture else None


def _with_blended_rim(frame: np.ndarray, padding: np.ndarray) -> np.ndarray:
    from scipy import ndimage

    near = ndimage.maximum_filter(padding, BLEND, axes=(-2, -1))
    if near.all():
        return padding
    clean = frame[~near]
    return padding | near & ((frame < clean.min()) | (frame > clean.max()))
