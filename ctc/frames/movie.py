"""A folder of images as a sequence that reads each frame when it is asked for."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from ctc.errors import InputError
from ctc.frames.files import consecutive_files, frame_numbers
from ctc.frames.images import image_shape, read_frame, size_text


class Frames(Protocol):
    """A movie, a list of arrays or one array with axes `(t, [z,] y, x)`."""

    def __len__(self) -> int: ...
    def __getitem__(self, frame: int, /) -> np.ndarray: ...
    def __iter__(self) -> Iterator[np.ndarray]: ...


@dataclass(frozen=True)
class Movie:
    paths: tuple[Path, ...]
    shape: tuple[int, ...]
    read: Callable[[Path], np.ndarray]

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, frame: int) -> np.ndarray:
        return self.read(self.paths[frame])

    def __iter__(self) -> Iterator[np.ndarray]:
        return map(self.read, self.paths)

    @property
    def digits(self) -> int:
        """The width of the frame numbers, which results keep."""
        return min(map(len, frame_numbers(list(self.paths))))


def open_movie(
    folder: Path, read: Callable[[Path], np.ndarray] = read_frame, prefix: str = ""
) -> Movie:
    """Checks every header, so that a bad file is named before any long work."""
    paths = consecutive_files(folder, prefix)
    shape = image_shape(paths[0])
    if len(paths) == 1 and len(shape) == 3 and not re.fullmatch(r"(t|mask)0+", paths[0].stem):
        raise InputError(
            f"{paths[0]}: its {shape[0]} planes may be frames or slices; save one file per frame, "
            "or name a single volume t000.tif"
        )
    for path in paths[1:]:
        if (other := image_shape(path)) != shape:
            raise InputError(
                f"{path}: is {size_text(other)}, but {paths[0].name} is {size_text(shape)}"
            )
    return Movie(tuple(paths), shape, read)
