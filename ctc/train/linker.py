"""Fits the linker on annotated sequences, and on simulated movies for what they lack."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save

from ctc.evaluate.sources import truth_folder
from ctc.frames.files import numbered_files
from ctc.frames.images import read_frame, read_mask
from ctc.lineage import Lineage
from ctc.nodes import nodes_of
from ctc.progress import progress
from ctc.regions import Regions
from ctc.rules import lineage_faults, refuse
from ctc.simulation.movie import simulate
from ctc.track.costs import LearnedCosts
from ctc.train.faults import with_faults
from ctc.train.linker_examples import Clip, Lesson
from ctc.train.linker_fit import fit_perceptrons

# Every nth frame, the first one, the rate of added faults, and whether the images are shown.
VIEWS = [
    (1, 0, 0.0, True),
    (1, 0, 0.0, False),
    (1, 0, 0.01, True),
    (1, 0, 0.005, False),
    (2, 0, 0.0, False),
    (2, 1, 0.005, True),
    (3, 0, 0.0, True),
    (3, 1, 0.0, False),
]


@dataclass(frozen=True)
class AnnotatedMovie:
    frames: list[Path] | np.ndarray
    masks: list[Regions]
    markers: list[Regions]
    lineage: Lineage

    def clip(self, view: tuple[int, int, float, bool], rng: np.random.Generator) -> Clip:
        stride, first, rate, with_images = view
        shown = list(range(first, len(self.masks), stride))
        masks = with_faults([self.masks[t] for t in shown], rate, rng)
        images = (self._image(t) if with_images else None for t in shown)
        return Clip(shown, masks, images, self.markers, self.lineage)

    def _image(self, t: int) -> np.ndarray:
        return read_frame(self.frames[t]) if isinstance(self.frames, list) else self.frames[t]


def annotated_movie(sequence: Path, silver: bool = True) -> AnnotatedMovie | None:
    """None without a gold lineage. The masks are `_ERR_SEG`, else `silver`, else the markers."""
    folder = sequence.with_name(f"{sequence.name}_GT")
    truth, frames = truth_folder(folder) if folder.is_dir() else None, numbered_files(sequence)
    if not truth or not truth.lineage or [*truth.masks] != [*frames] or len(frames) < 8:
        return None
    masks = markers = [Regions.of(image.read()) for image in truth.masks.values()]
    nodes = nodes_of((t, regions.labels) for t, regions in enumerate(markers))
    names = [image.name for image in truth.masks.values()]
    refuse(
        [
            *lineage_faults(
                truth.lineage, nodes, [*range(len(names))], truth.table, names.__getitem__
            )
        ]
    )
    for part, prefix in [("_ERR_SEG", "mask"), ("_ST/SEG", "man_seg")] * silver:
        source = Path(f"{sequence}{part}")
        if source.is_dir() and [*(files := numbered_files(source, prefix))] == [*frames]:
            masks = [Regions.of(read_mask(path)) for path in files.values()]
            break
    return AnnotatedMovie([*frames.values()], masks, markers, truth.lineage)


def simulated_clips(count: int, rng: np.random.Generator) -> Iterator[Clip]:
    """From still to fast and from two cells to crowds, in 2D and 3D."""
    for _ in range(count):
        shape = (24, 72, 72) if rng.random() < 0.12 else (int(rng.choice([96, 160, 224])),) * 2
        speed = float(np.exp(rng.uniform(np.log(0.005), np.log(1.5))))
        size = rng.uniform(8, 12) if len(shape) == 3 or speed > 0.4 else rng.uniform(10, 22)
        room = (shape[-1] / size / (1 + 3 * speed)) ** 2
        movie = simulate(
            int(rng.integers(6, 30)),
            shape,
            max(2, round(room * rng.uniform(0.02, 0.3))),
            diameter=size,
            speed=speed,
            cycle=float(rng.choice([15, 30, 60, 1000])),
            texture=float(rng.choice([0, 0.15])),
            seed=int(rng.integers(2**31)),
        )
        masks = [Regions.of(mask) for mask in movie.masks]
        view = (1, 0, float(rng.choice([0, 0.03, 0.08])), rng.random() < 0.5)
        yield AnnotatedMovie(movie.frames, masks, masks, movie.lineage).clip(view, rng)


def fit_linker(
    movies: list[AnnotatedMovie], start: LearnedCosts | None, steps: int, seed: int = 0
) -> bytes:
    """The weights file. Level 2 is fitted on what the fitted level 1 leaves open."""
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    clips = [[movie.clip(view, rng) for view in VIEWS] for movie in movies]
    groups = progress(
        [*clips, simulated_clips(steps // 8, rng)], "reading lineages", len(clips) + 1, "movie"
    )
    lessons = [[Lesson(clip) for clip in group] for group in groups]
    before = start.arrays if start else {}
    level1 = [[p for lesson in group for p in lesson.level1_problems()] for group in lessons]
    arrays = fit_perceptrons(["step"], level1, before, steps, rng)
    costs = LearnedCosts(arrays)
    level2 = [[p for lesson in group for p in lesson.level2_problems(costs)] for group in lessons]
    arrays |= fit_perceptrons(["link", "division"], level2, before, steps, rng)
    return save(arrays | {"version": np.ones(1, np.int32)})
