"""Tells whether all of the cells are drawn, where the user has not said."""

import numpy as np

from ctc.progress import log
from ctc.recipe import Recipe
from ctc.regions import Regions, hosts, overlaps
from ctc.segment.scale import resize_for, typical_diameter
from ctc.segment.segmenter import Segmenter
from ctc.train.annotations import AnnotatedFrame

FRAMES = 4
MIN_RECOGNISED = 0.5  # of the drawn cells: a model that finds fewer is no judge
MAX_UNDRAWN = 0.3  # other cells that it finds, for each drawn one


def only_some_are_drawn(
    frames: list[AnnotatedFrame], name: str, recipe: Recipe, device: str | None
) -> bool:
    """True if the starting model finds the drawn cells, and many like them that are not drawn."""
    if not frames or recipe.weights is None:
        return False
    segmenter, drawn, recognised, undrawn = Segmenter(recipe, device), 0, 0, 0
    for frame in frames[:: len(frames) // (FRAMES + 1) + 1]:
        sample = frame.read()
        outlines = Regions.of(sample.annotation.every)
        factor = resize_for(typical_diameter(outlines.areas))
        found = segmenter.cells(sample.z, segmenter.settings.resized(factor))
        is_apart = ~np.isin(np.arange(len(found)), overlaps(found, outlines).first)
        drawn += len(outlines)
        recognised += int((hosts(outlines, found)[0] >= 0).sum())
        undrawn += int((found.areas[is_apart] > np.median(outlines.areas) / 2).sum())
    some = recognised >= MIN_RECOGNISED * drawn and undrawn > MAX_UNDRAWN * drawn
    taken, other = ("only some", "all") if some else ("all", "some")
    log.info(f"{name}: it seems that {taken} of the cells are drawn; if not, say --drawn {other}")
    return some
