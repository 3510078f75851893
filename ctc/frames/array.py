"""A movie that is already in memory, or that another library reads on demand."""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np

from ctc.errors import InputError
from ctc.frames.stored import index_of


class Frames(Protocol):
    """A movie, a list of arrays or one array with axes `(t, [z,] y, x)`."""

    def __len__(self) -> int: ...
    def __getitem__(self, frame: int, /) -> np.ndarray: ...
    def __iter__(self) -> Iterator[np.ndarray]: ...


class ArrayImage:
    name = "the array"

    def __init__(self, frames: Frames) -> None:
        self._frames: Any = frames
        self.shape = _shape(frames)
        self.axes = {3: "TYX", 4: "TQYX"}.get(len(self.shape), "Q" * len(self.shape))

    def channel_names(self) -> list[str]:
        return []

    def read(self, chosen: dict[int, int]) -> np.ndarray:
        index = index_of(chosen, len(self.shape))
        if list(chosen) == [0]:
            return np.asarray(self._frames[chosen[0]])
        if hasattr(self._frames, "shape"):
            return np.asarray(self._frames[index])
        if 0 in chosen:
            return np.asarray(self._frames[chosen[0]])[index[1:]]
        return np.stack([np.asarray(item)[index[1:]] for item in self._frames])


def _shape(frames: Frames) -> tuple[int, ...]:
    if hasattr(frames, "shape"):
        shapes = {tuple(frames.shape)}
    else:
        shapes = {(len(frames), *np.shape(frame)) for frame in frames}
    if len(shapes) != 1 or 0 in (shape := shapes.pop()):
        raise InputError("an array needs axes (t, [z,] y, x), and frames of one size")
    return shape
