"""What TIFF files, PNG files and arrays have in common, before their axes are given a meaning."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

import numpy as np

from ctc.errors import InputError

MAX_PIXELS = 2**30  # per frame


class Stored(Protocol):
    """`axes` are tifffile's letters: T, Z, C, Y, X, S for colours, others for unnamed planes."""

    name: str
    axes: str
    shape: tuple[int, ...]

    def channel_names(self) -> list[str]: ...

    def read(self, chosen: dict[int, int]) -> np.ndarray:
        """The part at one index of some axes: `{0: 5}` is `image[5]`."""


def index_of(chosen: dict[int, int], ndim: int) -> tuple[int | slice, ...]:
    return tuple(chosen.get(axis, slice(None)) for axis in range(ndim))


def size_text(shape: tuple[int, ...]) -> str:
    return "×".join(map(str, shape))


def check_size(name: str, shape: tuple[int, ...]) -> None:
    if math.prod(shape) > MAX_PIXELS:
        raise InputError(f"{name}: {size_text(shape)} is over the limit of 2^30 pixels")


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError, MemoryError:
        raise
    except Exception as error:  # every codec has exceptions of its own
        raise InputError(f"{path}: not a readable image ({error})") from error
