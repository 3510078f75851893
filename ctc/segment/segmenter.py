"""A recipe's network and settings, applied to a stream of frames."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ctc.errors import InputError
from ctc.frames.movie import Frames
from ctc.parallel import stream_map
from ctc.recipe import Recipe, SegmentSettings
from ctc.regions import Regions
from ctc.segment.chance import beyond_chance
from ctc.segment.device import pick_device
from ctc.segment.network import MARKER, MASK, DMNet
from ctc.segment.normalise import z_score
from ctc.segment.predict import Predictor
from ctc.segment.resize import resize, scaled
from ctc.segment.scale import estimate_resize
from ctc.segment.watershed import split_cells


class Planes(NamedTuple):
    """A frame, its z-scores, and its slices as the network takes or gives them: `(n, c, y, x)`."""

    frame: np.ndarray
    z: np.ndarray
    values: Tensor


class Segmenter:
    def __init__(self, recipe: Recipe, device: str | None = None) -> None:
        if recipe.weights is None:
            raise InputError("the recipe names no weights; train it with `ctc train` first")
        hardware, network = pick_device(device), DMNet(recipe.network)
        network.load_weights(recipe.weights)
        self.predictor, self.settings = Predictor(network, hardware), recipe.segment

    def __call__(self, frames: Iterable[np.ndarray]) -> Iterator[tuple[Regions, np.ndarray]]:
        """Each frame's cells, and the frame. Frames of one call share their shape."""
        return stream_map(self._cells, self.logits(frames))

    def logits(self, frames: Iterable[np.ndarray]) -> Iterator[Planes]:
        prepared = stream_map(self._prepare, frames)
        for first in prepared:
            slices = len(first.values)
            more = max(self.predictor.batch_size(first.values.shape) // slices - 1, 0)
            batch = [first, *islice(prepared, more)]
            logits = self.predictor(torch.cat([each.values for each in batch])).split(slices)
            yield from (each._replace(values=own) for each, own in zip(batch, logits, strict=True))

    def fit_scale(self, frames: Frames) -> float:
        """Sets the resize factor from the cells of three frames."""
        samples = (z_score(frames[t]) for t in {len(frames) * k // 6 for k in (1, 3, 5)})
        volumes = (z.reshape(-1, *z.shape[-2:]) for z in samples)
        planes = [volume[volume.std(axis=(1, 2)).argmax()] for volume in volumes]
        factor = estimate_resize(planes, self._try_factor)
        self.settings = self.settings.model_copy(update={"resize": factor})
        return factor

    def _try_factor(self, z: np.ndarray, factor: float) -> np.ndarray:
        settings = self.settings.model_copy(update={"resize": factor})
        cells = _cells_of(self.predictor(_planes_of(z, settings)), z, settings)
        return cells.paint(cells.labels.astype(np.int32))

    def _prepare(self, frame: np.ndarray) -> Planes:
        z = z_score(frame)
        return Planes(frame, z, _planes_of(z, self.settings))

    def _cells(self, predicted: Planes) -> tuple[Regions, np.ndarray]:
        return _cells_of(predicted.values, predicted.z, self.settings), predicted.frame


def _planes_of(z: np.ndarray, settings: SegmentSettings) -> Tensor:
    planes = torch.from_numpy(z).reshape(-1, 1, *z.shape[-2:])
    return resize(planes, scaled(z.shape, settings.resize or 1))


def _cells_of(logits: Tensor, z: np.ndarray, settings: SegmentSettings) -> Regions:
    streams = resize(logits, z.shape).numpy()
    marker, mask = (streams[:, stream].reshape(z.shape) for stream in (MARKER, MASK))
    return beyond_chance(split_cells(marker, mask, settings), z)
