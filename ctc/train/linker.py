"""Fits the linker on annotated sequences, and on simulated movies for what they lack."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from ctc.evaluate.sources import truth_folder
from ctc.frames.channels import Channel
from ctc.frames.files import numbered_files
from ctc.frames.masks import open_cells
from ctc.frames.movie import Movie, open_movie
from ctc.lineage import Lineage
from ctc.progress import progress
from ctc.regions import Regions
from ctc.rules import check_lineage
from ctc.simulation.movie import simulate
from ctc.track.costs import LearnedCosts
from ctc.track.linker_file import linker_bytes
from ctc.train.linker_examples import Clip, Lesson
from ctc.train.linker_fit import fit_perceptrons
from ctc.train.linker_mask_errors import with_errors

MIN_FRAMES = 8
STEPS_PER_SIMULATED_CLIP = 8


class View(NamedTuple):
    """One way to show a movie to the linker."""

    every: int = 1  # nth frame
    first: int = 0
    error_rate: float = 0
    with_images: bool = False


VIEWS = [
    View(with_images=True),
    View(),
    View(error_rate=0.01, with_images=True),
    View(error_rate=0.005),
    View(every=2),
    View(every=2, first=1, error_rate=0.005, with_images=True),
    View(every=3, with_images=True),
    View(every=3, first=1),
]


@dataclass(frozen=True)
class AnnotatedMovie:
    frames: Movie | np.ndarray
    masks: list[Regions]
    markers: list[Regions]
    lineage: Lineage
    spacing: tuple[float, float, float] | None = None  # of a voxel, along z, y and x

    def clip(self, view: View, rng: np.random.Generator) -> Clip:
        shown = list(range(view.first, len(self.masks), view.every))
        masks = with_errors([self.masks[t] for t in shown], view.error_rate, rng)
        images = (self.frames[t] if view.with_images else None for t in shown)
        return Clip(shown, masks, images, self.markers, self.lineage, self.spacing)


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


def simulated_clips(count: int, rng: np.random.Generator) -> Iterator[Clip]:
    """From still to fast and from two cells to crowds, in 2D and 3D."""
    for _ in range(count):
        is_volume = rng.random() < 0.12
        side = 72 if is_volume else int(rng.choice([96, 160, 224]))
        speed = float(np.exp(rng.uniform(np.log(0.005), np.log(1.5))))
        size = rng.uniform(8, 12) if is_volume or speed > 0.4 else rng.uniform(10, 22)
        room = (side / size / (1 + 3 * speed)) ** 2  # cells: fast ones need more each
        movie = simulate(
            frames=int(rng.integers(6, 30)),
            shape=(24, side, side) if is_volume else (side, side),
            cells=max(2, round(room * rng.uniform(0.02, 0.3))),
            diameter=size,
            speed=speed,
            cycle=float(rng.choice([15, 30, 60, 1000])),
            texture=float(rng.choice([0, 0.15])),
            seed=int(rng.integers(2**31)),
        )
        masks = [Regions.of(mask) for mask in movie.masks]
        view = View(error_rate=float(rng.choice([0, 0.03, 0.08])), with_images=rng.random() < 0.5)
        yield AnnotatedMovie(movie.frames, masks, masks, movie.lineage).clip(view, rng)


def fit_linker(
    movies: list[AnnotatedMovie], start: LearnedCosts | None, steps: int, seed: int = 0
) -> bytes:
    """The weights file. Level 2 is fitted on what the fitted level 1 leaves open."""
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    # A group of clips for each movie, and one for all the simulated ones.
    clips: list[Iterable[Clip]] = [[movie.clip(view, rng) for view in VIEWS] for movie in movies]
    clips.append(simulated_clips(steps // STEPS_PER_SIMULATED_CLIP, rng))
    groups = progress(clips, "reading lineages", len(clips), "movie")
    lessons = [[Lesson(clip) for clip in group] for group in groups]
    before = start.arrays if start else {}
    level1 = [[p for lesson in group for p in lesson.level1_problems()] for group in lessons]
    arrays = fit_perceptrons(["step"], level1, before, steps, rng)
    costs = LearnedCosts(arrays)
    level2 = [[p for lesson in group for p in lesson.level2_problems(costs)] for group in lessons]
    arrays |= fit_perceptrons(["link", "division"], level2, before, steps, rng)
    return linker_bytes(arrays)
