"""Runs DMNet in torch, on batches of whatever planes the threads have ready."""

import threading
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from ctc.segment.network import DMNet

BATCH_PIXELS = 8 * 1024**2


@dataclass(eq=False)
class _Request:
    z: Tensor
    logits: Tensor | None = None


class GpuNetwork:
    """Takes a plane of z-scores and gives its streams, on any number of threads.

    Planes gather while the card is busy, and the next thread to get it runs them all.
    """

    def __init__(self, architecture: str, weights: Path, device: str) -> None:
        network = DMNet(architecture).eval()
        network.load_weights(weights)
        _fold_batch_norms(network)
        self.device = torch.device(device)
        self.precision = torch.float32 if device == "cpu" else torch.float16
        self.network = network.to(device, self.precision, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.batch_pixels = BATCH_PIXELS
        self._pinned = self.device.type == "cuda"
        self._waiting: list[_Request] = []
        self._card = threading.Lock()

    def __call__(self, z: np.ndarray) -> np.ndarray:
        plane = torch.from_numpy(z)[None]
        request = _Request(plane.pin_memory() if self._pinned else plane)
        self._waiting.append(request)
        with self._card:
            try:
                while request.logits is None:
                    self._serve(request)
            finally:
                self._waiting.remove(request)
        return request.logits.numpy()

    def _serve(self, first: _Request) -> None:
        others = [r for r in self._waiting if r.logits is None and r is not first]
        alike = [first, *(r for r in others if r.z.shape == first.z.shape)]
        batch = alike[: max(1, self.batch_pixels // first.z.numel())]
        try:
            logits = self._forward([request.z for request in batch])
        except RuntimeError as error:
            if "out of memory" not in str(error):  # MPS has no exception of its own for it
                raise
            if len(batch) == 1:
                raise MemoryError from error
            self.batch_pixels = len(batch) // 2 * first.z.numel()
            return
        for request, own in zip(batch, logits, strict=True):
            request.logits = own

    @torch.inference_mode()
    def _forward(self, planes: list[Tensor]) -> Tensor:
        z = torch.stack([plane.to(self.device, non_blocking=self._pinned) for plane in planes])
        logits = self.network(z.to(self.precision)).float().contiguous()
        return torch.empty(logits.shape, pin_memory=self._pinned).copy_(logits)


def _fold_batch_norms(module: nn.Module) -> None:
    """In timm and smp, a batch norm is declared right after the convolution that it follows."""
    children = list(module.named_children())
    for (name, conv), (norm_name, norm) in pairwise(children):
        if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
            setattr(module, name, fuse_conv_bn_eval(conv, norm))
            setattr(module, norm_name, nn.Identity())
    for _, child in children:
        _fold_batch_norms(child)
