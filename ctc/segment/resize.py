"""The one way in which pixels are resized, so that training and inference agree."""

import torch.nn.functional as F
from torch import Tensor


def scaled(shape: tuple[int, ...], factor: float) -> tuple[int, int]:
    return max(1, round(shape[-2] * factor)), max(1, round(shape[-1] * factor))


def resize(planes: Tensor, shape: tuple[int, ...]) -> Tensor:
    """Resizes `(n, c, y, x)`, averaging where it shrinks."""
    if planes.shape[-2:] == shape[-2:]:
        return planes
    shrinks = shape[-1] < planes.shape[-1]
    return F.interpolate(planes, shape[-2:], mode="bilinear", antialias=shrinks)
