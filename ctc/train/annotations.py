"""A frame with its annotation, wherever the two come from."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ctc.errors import InputError
from ctc.frames.stored import size_text
from ctc.regions import Regions, renumber
from ctc.segment.normalise import z_score


class Layer(NamedTuple):
    """An image that is read when it is needed."""

    name: str
    read: Callable[[], np.ndarray]


class Annotation(NamedTuple):
    """2D label images. `markers` is None where nothing says which cells are there."""

    some: np.ndarray  # careful outlines of some cells: the challenge's gold
    every: np.ndarray  # outlines of every cell, or nearly: its silver
    markers: np.ndarray | None


@dataclass(frozen=True)
class Sample:
    frame: np.ndarray
    plane: int | None  # of a volume: the slice to learn from
    columns: slice
    annotation: Annotation

    @cached_property
    def z(self) -> np.ndarray:
        z = z_score(self.frame)
        return np.ascontiguousarray((z if self.plane is None else z[self.plane])[:, self.columns])

    def digest(self) -> str:
        digest = hashlib.sha256(repr((self.frame.shape, self.plane)).encode())
        for image in (self.frame, *self.annotation):
            digest.update(b"none" if image is None else np.ascontiguousarray(image).data)
        return digest.hexdigest()


@dataclass(frozen=True)
class AnnotatedFrame:
    image: Layer
    some: Layer | None = None
    every: Layer | None = None
    markers: Layer | None = None
    drawn_slice: int | None = None  # where `some` is of one slice only
    columns: tuple[int, int | None] = (0, None)

    def read(self) -> Sample:
        frame, plane = self.image.read(), self.drawn_slice
        if self.some and plane is not None and (frame.ndim < 3 or plane >= len(frame)):
            raise InputError(f"{self.some.name}: {self.image.name} has no slice {plane}")
        some = _labels(self.some, frame.shape if plane is None else frame.shape[1:])
        every, markers = _labels(self.every, frame.shape), _labels(self.markers, frame.shape)
        if frame.ndim == 3 and plane is None:
            counts = [len(Regions.of(each)) for each in (some if self.some else every)]
            plane = int(np.argmax(counts))
        columns = slice(*self.columns)
        some, every, markers = (
            renumber((labels[plane] if labels.ndim == 3 else labels)[:, columns])
            for labels in (some, every, markers)
        )
        # A slice misses the markers of most of the cells that it cuts.
        marked = self.markers and plane is None
        return Sample(frame, plane, columns, Annotation(some, every, markers if marked else None))


def _labels(layer: Layer | None, shape: tuple[int, ...]) -> np.ndarray:
    if layer is None:
        return np.zeros(shape, np.uint8)
    if (labels := layer.read()).shape != shape:
        raise InputError(
            f"{layer.name}: is {size_text(labels.shape)}, but its frame is {size_text(shape)}"
        )
    return labels
