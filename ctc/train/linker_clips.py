"""Annotated movies, and the ways in which they are shown to the linker."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ctc.evaluate.sources import truth_folder
from ctc.frames.channels import Channel
from ctc.frames.files import numbered_files
from ctc.frames.masks import open_cells
from ctc.frames.movie import Movie
from ctc.frames.opening import open_movie
from ctc.lineage import Lineage
from ctc.regions import Regions, diameter
from ctc.rules import check_lineage
from ctc.train.linker_mask_errors import as_discs, with_errors

MIN_FRAMES = 8
MAX_DETECTIONS = 35_000  # of one clip


class View(NamedTuple):
    """One way to show a movie to the linker."""

    every: int = 1  # nth frame
    first: int = 0
    error_rate: float = 0
    with_images: bool = False
    discs: bool = False  # in place of the outlines


VIEWS = [
    View(with_images=True),
    View(),
    View(error_rate=0.01, with_images=True),
    View(error_rate=0.005),
    View(every=2),
    View(every=2, first=1, error_rate=0.005, with_images=True),
    View(every=3, with_images=True),
    View(every=3, first=1),
    View(discs=True),
    View(every=2, discs=True),
]


@dataclass(frozen=True)
class Clip:
    """Some frames of an annotated movie, with the masks to be linked."""

    frames: list[int]
    masks: list[Regions]
    images: Iterable[np.ndarray | None]
    markers: list[Regions]  # of every frame of the movie
    lineage: Lineage
    spacing: tuple[float, float, float] | None

    @property
    def stride(self) -> int:
        return self.frames[1] - self.frames[0]


@dataclass(frozen=True)
class AnnotatedMovie:
    frames: Movie | np.ndarray | None
    masks: list[Regions]
    markers: list[Regions]
    lineage: Lineage
    spacing: tuple[float, float, float] | None = None  # of a voxel, along z, y and x

    def clip(self, view: View, rng: np.random.Generator) -> Clip:
        shown = list(range(view.first, len(self.masks), view.every))
        shown = _stretch(shown, [len(self.masks[t]) for t in shown], rng)
        masks, markers = self.masks, self.markers
        if view.discs and len(markers[0].shape) == 2:
            size = diameter(np.median(np.concatenate([each.areas for each in masks])))
            masks = markers = as_discs(markers, size * rng.uniform(0.5, 0.8))
        masks = with_errors([masks[t] for t in shown], view.error_rate, rng)
        frames = self.frames if view.with_images else None
        images = (None if frames is None else frames[t] for t in shown)
        return Clip(shown, masks, images, markers, self.lineage, self.spacing)


def _stretch(frames: list[int], counts: list[int], rng: np.random.Generator) -> list[int]:
    """Successive ones with about `MAX_DETECTIONS`, if they have more."""
    before = np.cumsum([0, *counts])
    if (spare := before[-1] - MAX_DETECTIONS) <= 0:
        return frames
    start = np.clip(rng.uniform(-0.2, 1.2), 0, 1) * spare
    first, last = np.searchsorted(before, [start, start + MAX_DETECTIONS])
    return frames[max(0, min(first, last - MIN_FRAMES)) : max(last, MIN_FRAMES)]


def annotated_movie(
    sequence: Path,
    silver: bool = True,
    spacing: tuple[float, float, float] | None = None,
    channel: Channel = None,
    axes: str | None = None,
) -> AnnotatedMovie | None:
    """None without a gold lineage.

    The masks are `_ERR_SEG` or the silver ones, if `silver` allows them, and else the markers.
    `spacing` is the recipe's, which counts where the files give none.
    """
    folder, frames = sequence.with_name(f"{sequence.name}_GT"), numbered_files(sequence)
    truth = truth_folder(folder) if folder.is_dir() else None
    if not truth or not truth.lineage or [*truth.masks] != [*frames] or len(frames) < MIN_FRAMES:
        return None
    markers = [Regions.of(image.read()) for image in truth.masks.values()]
    labels = {t: regions.labels for t, regions in enumerate(markers)}
    names = [image.name for image in truth.masks.values()]
    check_lineage(truth.lineage, labels, truth.table, lambda t: names[t])
    masks = _full_masks(sequence, [*frames]) if silver else None
    movie = open_movie(sequence, channel, axes)
    spacing = movie.calibration.spacing or spacing
    return AnnotatedMovie(movie, masks or markers, markers, truth.lineage, spacing)


def _full_masks(sequence: Path, frames: list[int]) -> list[Regions] | None:
    """The first set of masks beside the sequence that has every frame."""
    for suffix, prefix in [("_ERR_SEG", "mask"), ("_ST/SEG", "man_seg")]:
        folder = Path(f"{sequence}{suffix}")
        if folder.is_dir() and [*numbered_files(folder, prefix)] == frames:
            return [Regions.of(mask) for mask in open_cells(folder)]
    return None
