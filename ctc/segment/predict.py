"""Runs the two streams over planes of any size."""

from collections.abc import Iterator
from itertools import pairwise, product

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from ctc.segment.device import mixed_precision
from ctc.segment.network import STRIDE

TILE = 1536  # the longest side that is taken whole
HALO = 160  # context around a tile, beyond which the network hardly looks
GPU_BATCH_PIXELS = 8 * 1024**2


class Predictor:
    def __init__(self, network: nn.Module, device: torch.device) -> None:
        _fold_batch_norms(network.eval())
        self.network = network.to(device).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.device, self.tile = device, TILE

    def batch_size(self, shape: tuple[int, ...]) -> int:
        """In planes. A CPU is fastest one at a time, while the plane stays in its cache."""
        pixels = min(shape[-2], self.tile) * min(shape[-1], self.tile)
        return 1 if self.device.type == "cpu" else max(1, GPU_BATCH_PIXELS // pixels)

    @torch.inference_mode()
    def __call__(self, z: Tensor) -> Tensor:
        """Z-scores `(n, 1, y, x)` to logits `(n, 2, y, x)`, on the CPU."""
        logits = torch.empty(len(z), 2, *z.shape[-2:])
        size = self.batch_size(z.shape)
        tiles = product(range(0, len(z), size), *(self._spans(side) for side in z.shape[-2:]))
        for first, (rows, kept_rows), (columns, kept_columns) in tiles:
            tile = np.s_[first : first + size, :, rows, columns]
            kept = np.s_[..., kept_rows, kept_columns]
            logits[tile][kept] = self._forward(z[tile])[kept]
        return logits

    def _forward(self, z: Tensor) -> Tensor:
        height, width = z.shape[-2:]
        # Mirrored, because under uneven light any constant would draw an edge.
        padding = [(0, 0), (0, 0), (0, -height % STRIDE), (0, -width % STRIDE)]
        padded = torch.from_numpy(np.pad(z.numpy(), padding, mode="symmetric")).to(self.device)
        with mixed_precision(self.device):
            return self.network(padded)[..., :height, :width]

    def _spans(self, side: int) -> Iterator[tuple[slice, slice]]:
        """Along one axis: what each tile sees, and the part of that which is kept.

        Tiles start at multiples of the stride, so a pixel is computed as it would be untiled.
        """
        step = side if side <= self.tile else self.tile - 2 * HALO
        for start in range(0, side, step):
            low = max(start - HALO, 0)
            yield slice(low, start + step + HALO), slice(start - low, start - low + step)


def _fold_batch_norms(module: nn.Module) -> None:
    """In timm and smp, a batch norm is declared right after the convolution that it follows."""
    children = list(module.named_children())
    for (name, conv), (norm_name, norm) in pairwise(children):
        if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
            setattr(module, name, fuse_conv_bn_eval(conv, norm))
            setattr(module, norm_name, nn.Identity())
    for _, child in children:
        _fold_batch_norms(child)
