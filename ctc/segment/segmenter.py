"""A recipe's network and settings, applied to a stream of frames."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ctc.errors import InputError
from ctc.parallel import stream_map
from ctc.recipe import Recipe
from ctc.regions import Regions
from ctc.segment.device import pick_device
from ctc.segment.network import MARKER, MASK, DMNet
from ctc.segment.normalise import z_score
from ctc.segment.predict import Predictor
from ctc.segment.resize import resize, scaled
from ctc.segment.watershed import split_cells


class Planes(NamedTuple):
    """A frame, with its slices as the network takes or gives them: `(z, channels, y, x)`."""

    frame: np.ndarray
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
            yield from (Planes(each.frame, own) for each, own in zip(batch, logits, strict=True))

    def _prepare(self, frame: np.ndarray) -> Planes:
        z = torch.from_numpy(z_score(frame)).reshape(-1, 1, *frame.shape[-2:])
        return Planes(frame, resize(z, scaled(frame.shape, self.settings.resize)))

    def _cells(self, predicted: Planes) -> tuple[Regions, np.ndarray]:
        frame, logits = predicted.frame, resize(predicted.values, predicted.frame.shape).numpy()
        marker, mask = (logits[:, stream].reshape(frame.shape) for stream in (MARKER, MASK))
        return split_cells(marker, mask, self.settings), frame
