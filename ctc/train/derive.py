"""Works out the settings that a recipe leaves open, from a set's annotation."""

import math

import numpy as np

from ctc.datasets import BORDERS, NOT_IN_THE_PAPER, PAPER_PATCH, PAPER_RESIZE
from ctc.recipe import Recipe, TrainSettings, with_settings
from ctc.regions import diameter, voxel_size
from ctc.segment.predict import STRIDE
from ctc.segment.scale import resize_for, typical_diameter
from ctc.track.motion import default_gate
from ctc.train.linker_clips import AnnotatedMovie
from ctc.train.survey import Surveyed

LONGEST_GAP = 10
MIXED = 1.8  # how much the frames' typical cells must differ to need a scale each
FEW_CELLS = 5  # a frame with fewer says little of its scale


def as_in_the_paper(recipe: Recipe, dataset: str = "") -> Recipe:
    """The paper's network gets the paper's sizes, where its recipe leaves them open."""
    if recipe.network != "paper":
        return recipe
    if dataset in BORDERS and dataset not in NOT_IN_THE_PAPER and not recipe.segment.resize:
        recipe = with_settings(recipe, {"resize": PAPER_RESIZE.get(dataset, 1)})
    patch = recipe.train.patch or PAPER_PATCH.get(dataset, 256)
    return recipe.model_copy(update={"train": recipe.train.model_copy(update={"patch": patch})})


def with_sizes(recipe: Recipe, frames: list[Surveyed], detail: float = 1) -> Recipe:
    """The resize factor, the smallest cell and the typical one. Mixed scales leave them open.

    Large cells are shrunk less by the factor `detail`, which gives finer outlines.
    """
    if recipe.segment.resize is None and _has_mixed_scales(frames):
        return recipe
    areas = np.concatenate([frame.areas for frame in frames])
    # The outlines may be few, and a newborn cell is much smaller than any of them.
    smallest = round(min(np.quantile(areas, 0.05) / 2, 0.15 * np.median(areas)))
    typical = None if frames[0].in_volume else round(float(diameter(np.median(areas))), 1)
    factor = resize_for(typical_diameter(areas))
    factor = max(factor, min(1, round(detail * factor, 2)))
    found = {"resize": factor, "min_area": smallest, "cell_size": typical}
    given = recipe.segment.model_dump() | recipe.track.model_dump()
    return with_settings(recipe, {key: found[key] for key in found if given[key] is None})


def _has_mixed_scales(frames: list[Surveyed]) -> bool:
    sizes = [typical_diameter(frame.areas) for frame in frames if len(frame.areas) >= FEW_CELLS]
    return bool(sizes and np.quantile(sizes, 0.95) > MIXED * np.quantile(sizes, 0.05))


def factor_of(frame: Surveyed, recipe: Recipe) -> float:
    return recipe.segment.resize or resize_for(typical_diameter(frame.areas))


def with_patch(settings: TrainSettings, lengths: np.ndarray) -> TrainSettings:
    """A patch is half as wide again as all but the longest tenth of the resized cells."""
    patch = STRIDE * math.ceil(1.5 * np.quantile(lengths, 0.9) / STRIDE)
    return settings.model_copy(update={"patch": settings.patch or min(max(patch, 128), 256)})


def with_motion(recipe: Recipe, movies: list[AnnotatedMovie]) -> Recipe:
    """A gate and a gap length that cover the gold lineages."""
    steps, gaps = [], [recipe.track.max_gap]
    for movie in movies:
        for before, after in zip(movie.markers, movie.markers[1:], strict=False):
            _, a, b = np.intersect1d(before.labels, after.labels, return_indices=True)
            moved = (after.centres[b] - before.centres[a]) * voxel_size(
                len(after.shape), movie.spacing
            )
            steps += np.linalg.norm(moved, axis=1).tolist()
        ends = {track.label: track.end for track in movie.lineage}
        gaps += [min(t.begin - ends[t.parent] - 1, LONGEST_GAP) for t in movie.lineage if t.parent]
    settings: dict[str, object] = {"max_gap": max(gaps)}
    if steps and recipe.track.cell_size and not recipe.track.gate:
        settings["gate"] = round(default_gate(recipe.track.cell_size, np.quantile(steps, 0.999)))
    return with_settings(recipe, settings)
