"""Works out the settings that a recipe leaves open, from a dataset's annotation."""

import math

import numpy as np

from ctc.recipe import Recipe, TrainSettings, with_settings
from ctc.regions import Regions, diameter, voxel_size
from ctc.segment.scale import resize_for
from ctc.train.annotations import AnnotatedFrame
from ctc.train.linker import AnnotatedMovie
from ctc.train.targets import merged_cells

SAMPLED_FRAMES = 40
LONGEST_GAP = 10
DETAIL = 1.5  # large cells are shrunk less than for the general model, which gives finer outlines


def sampled_cells(frames: list[AnnotatedFrame]) -> list[Regions]:
    sample = frames[:: len(frames) // SAMPLED_FRAMES + 1]
    return [Regions.of(merged_cells(frame.read()[2])) for frame in sample]


def with_sizes(recipe: Recipe, cells: list[Regions], volumes: bool) -> Recipe:
    """The resize factor, the smallest cell and the typical one."""
    areas = np.concatenate([each.areas for each in cells])
    if not len(areas):
        return recipe
    # The outlines may be few, and a newborn cell is much smaller than any of them.
    smallest = round(min(np.quantile(areas, 0.05) / 2, 0.15 * np.median(areas)))
    typical = None if volumes else round(float(diameter(np.median(areas))), 1)
    factor = resize_for(areas)
    factor = max(factor, min(1, round(DETAIL * factor, 2)))
    found = {"resize": factor, "min_area": smallest, "cell_size": typical}
    given = recipe.segment.model_dump() | recipe.track.model_dump()
    return with_settings(recipe, {key: found[key] for key in found if given[key] is None})


def with_patch(
    settings: TrainSettings, resized: list[tuple[list[Regions], float]]
) -> TrainSettings:
    """A patch is half as wide again as all but the longest tenth of the cells."""
    lengths = [_lengths(frame) * factor for frames, factor in resized for frame in frames]
    longest = np.quantile(np.concatenate([[0], *lengths]), 0.9)
    patch = int(np.clip(32 * math.ceil(1.5 * longest / 32), 128, 256))
    return settings.model_copy(update={"patch": settings.patch or patch})


def _lengths(cells: Regions) -> np.ndarray:
    reach = np.zeros(len(cells))
    np.maximum.at(reach, cells.owner, np.hypot(*(cells.corners - cells.centres[cells.owner]).T))
    return 2 * reach


def with_motion(recipe: Recipe, movies: list[AnnotatedMovie]) -> Recipe:
    """A gate and a gap length that cover the gold lineages."""
    steps, gaps = [], [recipe.track.max_gap]
    for movie in movies:
        for before, after in zip(movie.markers, movie.markers[1:], strict=False):
            _, a, b = np.intersect1d(before.labels, after.labels, return_indices=True)
            moved = (after.centres[b] - before.centres[a]) * voxel_size(
                len(after.shape), recipe.track.spacing
            )
            steps += np.linalg.norm(moved, axis=1).tolist()
        ends = {track.label: track.end for track in movie.lineage}
        gaps += [min(t.begin - ends[t.parent] - 1, LONGEST_GAP) for t in movie.lineage if t.parent]
    settings: dict[str, object] = {"max_gap": max(gaps)}
    if steps and recipe.track.cell_size and not recipe.track.gate:
        settings["gate"] = round(2.5 * recipe.track.cell_size + np.quantile(steps, 0.999))
    return with_settings(recipe, settings)
