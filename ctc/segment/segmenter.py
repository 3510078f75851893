"""A recipe's network and settings, applied to frames."""

from collections.abc import Iterable, Iterator

import numpy as np

from ctc.candidates import Candidates
from ctc.cores import cores
from ctc.frames.movie import Frames
from ctc.parallel import MOST_WORKERS, stream_map, workers_for
from ctc.recipe import Recipe, SegmentSettings
from ctc.regions import Regions
from ctc.segment.chance import beyond_chance
from ctc.segment.device import pick_device
from ctc.segment.doubts import candidates_in
from ctc.segment.ladder import agreed_diameter
from ctc.segment.normalise import z_score
from ctc.segment.predict import Predictor, load_network
from ctc.segment.scale import resize_for
from ctc.segment.size_vote import voted_diameter
from ctc.segment.streams import MARKER, MASK
from ctc.segment.watershed import split_cells

PIXELS_IN_NETWORK = 3_200_000  # on a CPU at once, so that memory does not grow with the cores


def cells_in(logits: np.ndarray, z: np.ndarray, settings: SegmentSettings) -> Regions:
    """All that comes after the network, in training as in a run."""
    cells = split_cells(logits[MARKER], logits[MASK], settings)
    del logits  # the largest array, of a frame that may barely fit
    return beyond_chance(cells, z)


class Segmenter:
    def __init__(
        self, recipe: Recipe, device: str | None = None, frames: int = 1, pixels: int = 1
    ) -> None:
        """The cores are shared out for so many `frames` of so many `pixels`."""
        device, self.workers = pick_device(device), MOST_WORKERS
        if device == "cpu":
            self.workers = min(workers_for(pixels), max(PIXELS_IN_NETWORK // pixels, 2))
        # A core to a frame is fastest, if there are enough frames. The other cores help them all.
        threads = cores() - self.workers + 1 if frames >= 4 * self.workers else cores()
        self.predictor = Predictor(load_network(recipe, device, threads))
        self.settings = recipe.segment
        self.reads_size = recipe.reads_size
        if self.settings.resize is None and recipe.track.cell_size:
            self.settings = self.settings.resized(resize_for(recipe.track.cell_size))

    def __call__(self, frames: Frames) -> Iterator[tuple[Regions, np.ndarray]]:
        """Each frame's cells, and the frame. A thread takes a frame from its file to its cells."""

        def segment(t: int) -> tuple[Regions, np.ndarray]:
            frame = frames[t]
            return self.cells(z_score(frame), self.settings), frame

        return stream_map(segment, range(len(frames)), frames[0].size, self.workers)

    def with_candidates(self, frames: Frames) -> Iterator[tuple[Regions, Candidates, np.ndarray]]:
        """Each frame's cells, what else they could be, and the frame."""
        settings = self.settings

        def segment(t: int) -> tuple[Regions, Candidates, np.ndarray]:
            z = z_score(frame := frames[t])
            logits = self.predictor(z, settings.resize or 1, settings.views)
            cells = cells_in(logits, z, settings)
            return cells, candidates_in(logits, z, cells, settings), frame

        return stream_map(segment, range(len(frames)), frames[0].size, self.workers)

    def cells(self, z: np.ndarray, settings: SegmentSettings) -> Regions:
        return cells_in(self.predictor(z, settings.resize or 1, settings.views), z, settings)

    def fit_scale(self, frames: Frames) -> float:
        """Sets the resize factor from the cells of three frames."""
        planes = (plane_of(frames[t]) for t in early_middle_late(len(frames)))
        factor = resize_for(self.cell_size(planes))
        self.settings = self.settings.resized(factor)
        return factor

    def cell_size(self, planes: Iterable[np.ndarray]) -> float:
        """The typical diameter in some planes of z-scores."""
        one_view = self.settings.model_copy(update={"views": 1})

        def segment(z: np.ndarray, factor: float) -> Regions:
            return self.cells(z, one_view.resized(factor))

        if self.reads_size:
            return voted_diameter(planes, self.predictor.streams, segment)
        return agreed_diameter(planes, segment)


def early_middle_late(count: int) -> list[int]:
    return sorted({count * sixths // 6 for sixths in (1, 3, 5)})


def plane_of(frame: np.ndarray) -> np.ndarray:
    """The z-scores of a frame, or of its busiest slice."""
    z = z_score(frame)
    return z if z.ndim == 2 else z[z.std(axis=(1, 2)).argmax()].copy()
