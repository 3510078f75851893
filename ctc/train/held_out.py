"""Scores a model on annotated frames, and fits its thresholds on them."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from ctc.datasets import in_field
from ctc.evaluate.aogm import COSTS
from ctc.evaluate.matching import jaccard_indices
from ctc.recipe import Recipe, SegmentSettings
from ctc.regions import Regions, hosts
from ctc.segment.normalise import z_score
from ctc.segment.predict import Predictor, load_network
from ctc.segment.watershed import split_cells
from ctc.train.annotations import AnnotatedFrame
from ctc.train.targets import merged_cells

CANDIDATES = {
    "marker_threshold": [0.5, 0.7, 0.8, 0.9, 0.95],
    "mask_threshold": [0.3, 0.35, 0.4, 0.45, 0.5, 0.55],
}
MIN_GAIN = 0.0005  # in OP_CSB; less is chance
MAX_FRAMES = 24


class Scores(NamedTuple):
    seg: float
    det: float

    def __str__(self) -> str:
        return f"SEG {self.seg:.3f}, DET {self.det:.3f}, OP_CSB {sum(self) / 2:.3f}"


class _Plane(NamedTuple):
    logits: np.ndarray
    outlines: Regions
    markers: Regions
    complete: bool  # whether a cell that matches no marker is false


class Trial:
    """SEG is against gold outlines if the frames have any. DET counts what is annotated."""

    def __init__(
        self, frames: list[AnnotatedFrame], recipe: Recipe, border: int, device: str | None
    ) -> None:
        predictor, settings = Predictor(load_network(recipe, device)), recipe.segment
        gold = any(frame.gold for frame in frames)
        self.border, self.planes = border, []
        for source in frames[:: len(frames) // (MAX_FRAMES + 1) + 1]:
            frame, plane, truth = source.read()
            z = z_score(frame) if plane is None else z_score(frame)[plane]
            marked = truth.markers is not None
            self.planes.append(
                _Plane(
                    predictor(z, settings.resize or 1, settings.views),
                    Regions.of(truth.gold if gold else truth.silver),
                    Regions.of(merged_cells(truth) if truth.markers is None else truth.markers),
                    marked or source.silver is not None,
                )
            )

    def scores(self, settings: SegmentSettings) -> Scores:
        jaccard, cost, nodes = [], 0.0, 0
        for plane in self.planes:
            cells = split_cells(plane.logits[0], plane.logits[1], settings)
            cells = cells.select(in_field(cells, self.border))
            jaccard += jaccard_indices(plane.outlines, cells).tolist()
            held = Counter(hosts(plane.markers, cells)[0].tolist())
            cost += COSTS["FN"] * held.pop(-1, 0) + COSTS["NS"] * (held.total() - len(held))
            cost += COSTS["FP"] * (len(cells) - len(held)) * plane.complete
            nodes += len(plane.markers)
        det = 1 - min(cost / (COSTS["FN"] * max(nodes, 1)), 1)
        return Scores(float(np.mean(jaccard or [0])), det)

    def best_thresholds(self, settings: SegmentSettings) -> dict[str, object]:
        """One after the other, for OP_CSB."""
        for key, values in CANDIDATES.items():
            trials = [settings, *(settings.model_copy(update={key: value}) for value in values)]
            quality = np.array([sum(self.scores(each)) / 2 for each in trials])
            quality[0] += MIN_GAIN
            settings = trials[quality.argmax()]
        return settings.model_dump(include={*CANDIDATES})
