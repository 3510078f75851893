"""Runs the two streams over a plane of any size."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from ctc.errors import InputError
from ctc.recipe import Recipe
from ctc.segment.resize import Span, resize, scaled
from ctc.segment.streams import marker_and_mask

STRIDE = 32  # of HRNet's coarsest branch: inputs are a multiple of it
TILE = 1536  # the longest side that is taken whole
HALO = 160  # context around a tile, beyond which the network hardly looks
SMALLEST_TILE = 2 * HALO + 2 * STRIDE
# Quarter turns, and whether it is mirrored.
OTHER_VIEWS = [(2, 0), (1, 1), (3, 1), (0, 1), (2, 1), (1, 0), (3, 0)]

Network = Callable[[np.ndarray], np.ndarray]


def load_network(recipe: Recipe, device: str, threads: int | None = None) -> Network:
    if recipe.weights is None:
        raise InputError("the recipe names no weights; train it with `ctc train` first")
    if device == "cpu":
        from ctc.segment.cpu import CpuNetwork

        return CpuNetwork(recipe.network, recipe.weights, threads)
    from ctc.segment.gpu import GpuNetwork

    return GpuNetwork(recipe.network, recipe.weights, device)


class _Strip(NamedTuple):
    """A tile along one axis."""

    seen: Span  # in the frame's pixels
    size: int  # of that, in the network's pixels
    kept: Span  # in the tile's own pixels
    fills: slice  # the frame's pixels that are taken from it


class Predictor:
    def __init__(self, network: Network) -> None:
        self.network, self.tile = network, TILE

    def __call__(self, z: np.ndarray, factor: float, views: int = 1) -> np.ndarray:
        """Z-scores `([z,] y, x)` to the logits of markers and masks `(2, [z,] y, x)`."""
        logits = np.empty((2, *z.shape), np.float32)
        for plane in np.ndindex(z.shape[:-2]):
            while not self._fill(logits[:, *plane], z[plane], factor, views):
                pass
        return logits

    def _fill(self, logits: np.ndarray, z: np.ndarray, factor: float, views: int) -> bool:
        """False if memory ran out, which leaves the tiles smaller."""
        tile, (height, width) = self.tile, scaled(z.shape, factor)
        for y, x in product(_strips(len(z), height, tile), _strips(z.shape[1], width, tile)):
            try:
                streams = self._average(resize(z, (y.size, x.size), (y.seen, x.seen)), views)
            except MemoryError as error:
                if tile <= SMALLEST_TILE:
                    raise InputError("the device has too little free memory") from error
                self.tile = max(SMALLEST_TILE, tile * 2 // 3 // STRIDE * STRIDE)
                return False
            for whole, stream in zip(logits[:, y.fills, x.fills], streams, strict=True):
                whole[:] = resize(stream, whole.shape, (y.kept, x.kept))
        return True

    def _average(self, z: np.ndarray, views: int) -> np.ndarray:
        """Over the first `views` of the plane's eight turns and mirror images."""
        total = marker_and_mask(self.streams(z))
        for turns, mirrored in OTHER_VIEWS[: views - 1]:
            side = -1 if mirrored else 1
            view = marker_and_mask(self.streams(np.rot90(z, turns)[:, ::side]))
            total = total + np.rot90(view[..., ::side], -turns, axes=(1, 2))
        return total / views if views > 1 else total

    def streams(self, z: np.ndarray) -> np.ndarray:
        """All that the network says of a plane, as it is and in one piece."""
        height, width = z.shape
        # Mirrored, because under uneven light any constant would draw an edge.
        padded = np.pad(z, [(0, -height % STRIDE), (0, -width % STRIDE)], mode="symmetric")
        streams = self.network(np.ascontiguousarray(padded))
        if not np.isfinite(streams.sum()):
            raise InputError(
                "the network gives values that are not finite: its weights are damaged, or too "
                "large for a GPU's half precision (try --device cpu)"
            )
        return streams[:, :height, :width]


def _strips(side: int, resized: int, tile: int) -> Iterator[_Strip]:
    """Tiles start at multiples of the stride, so a pixel is computed as it would be untiled."""
    step = resized if resized <= tile else tile - 2 * HALO
    for start in range(0, resized, step):
        low, high = max(start - HALO, 0), min(start + step + HALO, resized)
        first, last = (min(edge * side // resized, side) for edge in (start, start + step))
        if first < last:
            seen = low * side / resized, high * side / resized
            kept = first * resized / side - low, last * resized / side - low
            yield _Strip(seen, high - low, kept, slice(first, last))
