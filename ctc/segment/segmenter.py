"""A recipe's network and settings, applied to frames."""

from collections.abc import Iterator

import numpy as np

from ctc.frames.movie import Frames
from ctc.parallel import stream_map
from ctc.recipe import Recipe, SegmentSettings
from ctc.regions import Regions
from ctc.segment.chance import beyond_chance
from ctc.segment.normalise import z_score
from ctc.segment.predict import Predictor, load_network
from ctc.segment.scale import estimate_resize
from ctc.segment.watershed import split_cells


class Segmenter:
    def __init__(self, recipe: Recipe, device: str | None = None) -> None:
        self.predictor, self.settings = Predictor(load_network(recipe, device)), recipe.segment

    def __call__(self, frames: Frames) -> Iterator[tuple[Regions, np.ndarray]]:
        """Each frame's cells, and the frame. A thread takes a frame from its file to its cells."""

        def segment(t: int) -> tuple[Regions, np.ndarray]:
            frame = frames[t]
            return self._cells(z_score(frame), self.settings), frame

        return stream_map(segment, range(len(frames)), frames[0].size)

    def fit_scale(self, frames: Frames) -> float:
        """Sets the resize factor from the cells of three frames."""

        def plane(t: int) -> np.ndarray:
            volume = z_score(frames[t])
            return volume if volume.ndim == 2 else volume[volume.std(axis=(1, 2)).argmax()].copy()

        planes = map(plane, {len(frames) * k // 6 for k in (1, 3, 5)})
        factor = estimate_resize(planes, self._try_factor)
        self.settings = self.settings.model_copy(update={"resize": factor})
        return factor

    def _try_factor(self, z: np.ndarray, factor: float) -> np.ndarray:
        cells = self._cells(z, self.settings.model_copy(update={"resize": factor, "views": 1}))
        return cells.paint(cells.labels.astype(np.int32))

    def _cells(self, z: np.ndarray, settings: SegmentSettings) -> Regions:
        logits = self.predictor(z, settings.resize or 1, settings.views)
        cells = split_cells(logits[0], logits[1], settings)
        del logits  # the largest array, of a frame that may barely fit
        return beyond_chance(cells, z)
