"""Scores a model on the annotated frames that training did not see."""

import numpy as np

from ctc.evaluate.matching import jaccard_indices
from ctc.recipe import Recipe
from ctc.regions import Regions
from ctc.segment.segmenter import Segmenter
from ctc.train.annotations import AnnotatedFrame


def held_out_seg(frames: list[AnnotatedFrame], recipe: Recipe, device: str | None) -> float | None:
    """Against gold outlines, or against silver ones if no gold frame was held out."""
    segmenter, scores = Segmenter(recipe, device), []
    for source in [frame for frame in frames if frame.gold] or frames:
        frame, plane, annotation = source.read()
        ((cells, _),) = segmenter([frame])
        if plane is not None:
            cells = Regions.of(cells.paint(cells.labels)[plane])
        truth = Regions.of(annotation.gold if source.gold else annotation.silver)
        scores += jaccard_indices(truth, cells).tolist()
    return float(np.mean(scores)) if scores else None
