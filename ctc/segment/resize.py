"""The one way in which pixels are resized, so that training and inference agree."""

import math

import numpy as np
from PIL import Image

Span = tuple[float, float]


def scaled(shape: tuple[int, ...], factor: float) -> tuple[int, int]:
    return max(1, round(shape[-2] * factor)), max(1, round(shape[-1] * factor))


def resize(
    plane: np.ndarray, shape: tuple[int, ...], box: tuple[Span, Span] | None = None
) -> np.ndarray:
    """Bilinear, and averaging where it shrinks.

    With a `box`, only the part between those rows and columns, as it would be within the whole.
    """
    (top, bottom), (left, right) = box or ((0, plane.shape[0]), (0, plane.shape[1]))
    if (bottom - top, right - left) == shape and top % 1 == left % 1 == 0:
        return plane[int(top) : int(bottom), int(left) : int(right)]
    reach = math.ceil(max((bottom - top) / shape[0], (right - left) / shape[1])) + 2
    y, x = max(int(top) - reach, 0), max(int(left) - reach, 0)
    window = Image.fromarray(plane[y : int(bottom) + reach, x : int(right) + reach])
    within = left - x, top - y, min(right - x, window.width), min(bottom - y, window.height)
    return np.asarray(window.resize((shape[1], shape[0]), Image.Resampling.BILINEAR, within))
