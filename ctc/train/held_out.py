"""Scores a model on annotated frames, and fits its thresholds on them."""

import math
from typing import NamedTuple

import numpy as np

from ctc.datasets import in_field
from ctc.evaluate.detection import detection_accuracy
from ctc.evaluate.instances import CellCounts
from ctc.parallel import stream_map
from ctc.recipe import Recipe, SegmentSettings
from ctc.regions import Regions, jaccard_indices, overlaps
from ctc.segment.scale import resize_for
from ctc.segment.segmenter import Segmenter, cells_in
from ctc.train.annotations import AnnotatedFrame
from ctc.train.pool import TrainingSet
from ctc.train.targets import merged_cells

CANDIDATES = {
    "marker_threshold": [0.5, 0.7, 0.8, 0.9, 0.95],
    "mask_threshold": [0.3, 0.35, 0.4, 0.45, 0.5, 0.55],
}
MIN_GAIN = 0.0005  # less is chance, and so is less than one cell


class Scores(NamedTuple):
    seg: float
    det: float
    counts: CellCounts

    @property
    def op_csb(self) -> float:
        return (self.seg + self.det) / 2


class _Plane(NamedTuple):
    z: np.ndarray
    factor: float
    logits: np.ndarray
    cells: Regions
    outlines: Regions  # the most careful ones
    markers: Regions
    all_outlined: bool
    all_marked: bool


class Trial:
    """Runs a recipe as `ctc run` would. Where only some cells are drawn, no other is false."""

    def __init__(self, own: TrainingSet, recipe: Recipe, device: str | None, most: int) -> None:
        self.set, self.segmenter = own, Segmenter(recipe, device)
        frames = [each.frame for each in own.held_out or own.training]
        self.is_careful = any(frame.some for frame in frames)
        self.planes = [self._plane(frame) for frame in frames[:: math.ceil(len(frames) / most)]]

    def _plane(self, frame: AnnotatedFrame) -> _Plane:
        sample, settings = frame.read(), self.segmenter.settings
        z, truth = sample.z, sample.annotation
        factor = settings.resize or resize_for(self.segmenter.cell_size([z]))
        cells = Regions.of(merged_cells(truth))
        return _Plane(
            z,
            factor,
            logits=self.segmenter.predictor(z, factor, settings.views),
            cells=cells.select(in_field(cells, self.set.border)),
            outlines=Regions.of(truth.some if self.is_careful else truth.every),
            markers=cells if truth.markers is None else Regions.of(truth.markers),
            all_outlined=frame.every is not None,
            all_marked=frame.every is not None or truth.markers is not None,
        )

    def scores(self, settings: SegmentSettings) -> Scores:
        jaccard, marked, counts = [], [], CellCounts()
        for plane in self.planes:
            found = cells_in(plane.logits, plane.z, settings.resized(plane.factor))
            found = found.select(in_field(found, self.set.border))
            jaccard += jaccard_indices(plane.outlines, found).tolist()
            marked.append((plane.markers, found, plane.all_marked))
            judged = found if plane.all_outlined else _on_cells(found, plane.cells)
            counts += CellCounts.of(plane.cells, judged)
        return Scores(float(np.mean(jaccard or [0])), detection_accuracy(marked) or 0, counts)

    def best_thresholds(self, settings: SegmentSettings) -> dict[str, object]:
        """One after the other."""
        pixels = max(plane.z.size for plane in self.planes)
        for key, values in CANDIDATES.items():
            others = (value for value in values if value != getattr(settings, key))
            trials = [settings, *(settings.model_copy(update={key: value}) for value in others)]
            scores = [*stream_map(self.scores, trials, pixels)]
            quality = np.array([self._quality(each) for each in scores])
            quality[0] += max(MIN_GAIN, 1 / max(scores[0].counts.true, 1))
            settings = trials[quality.argmax()]
        return settings.model_dump(include={*CANDIDATES})

    def _quality(self, scores: Scores) -> float:
        """Outside the challenge, a false cell is as bad as a missed one."""
        return (
            scores.op_csb if self.set.has_challenge_layout else (scores.seg + scores.counts.f1) / 2
        )


def _on_cells(found: Regions, drawn: Regions) -> Regions:
    own, _, shared = overlaps(found, drawn)
    return found.select(np.bincount(own, shared, len(found)) > 0.25 * found.areas)
