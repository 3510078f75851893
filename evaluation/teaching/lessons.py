"""Patches with a teacher's streams beside their targets.

A lesson costs more to make than to learn from, so each is kept and seen several times.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from ctc.cores import cores
from ctc.segment.network import DMNet
from ctc.segment.streams import INWARD_X
from ctc.train.loop import streams_of
from ctc.train.patches import Patches
from ctc.train.targets import Patch
from ctc.train.team import Team

KEPT_BATCHES, USES = 128, 7
TARGETS = len(Patch._fields)  # a lesson is a patch's layers, and then the teacher's streams
VECTORS_X = [Patch._fields.index("inward_x"), TARGETS + INWARD_X]  # each is followed by its y


@dataclass
class _Batches(Dataset):
    patches: Patches
    seed: int

    def __getitem__(self, number: int) -> tuple[Tensor, Tensor]:
        layers, on_scale = self.patches.batch(np.random.default_rng([self.seed, number]))
        return layers.half(), on_scale


def lessons(
    patches: Patches, teacher: DMNet, team: Team, seed: int
) -> Iterator[tuple[Tensor, Tensor]]:
    """Batches of them, and whether each is on scale."""
    size, rng = patches.settings.batch, np.random.default_rng(seed)
    workers = 0 if team.device.type == "cpu" else cores() - 1
    kept: deque[tuple[Tensor, Tensor]] = deque(maxlen=KEPT_BATCHES * size)
    fresh = DataLoader(
        _Batches(patches, seed), None, sampler=count(), num_workers=workers, pin_memory=workers > 0
    )
    for batch in fresh:
        layers, on_scale = (each.to(team.device, non_blocking=True) for each in batch)
        with torch.no_grad():
            taught = streams_of(teacher, layers[:, 0].float(), team).half()
        kept += zip(torch.cat([layers, taught], dim=1), on_scale, strict=True)
        for _ in range(USES):
            drawn = [kept[each] for each in rng.integers(len(kept), size=size)]
            layers, on_scale = map(torch.stack, zip(*drawn, strict=True))
            yield turned(layers, *rng.integers(2, size=3)).float(), on_scale


def turned(layers: Tensor, flip_x: int, flip_y: int, swap: int) -> Tensor:
    """One of a batch's eight views. Vectors turn with the picture."""
    for axis in np.flatnonzero([flip_x, flip_y]).tolist():
        layers = layers.flip(-1 - axis)
        for x in VECTORS_X:
            layers[:, x + axis] *= -1
    if swap:
        layers = layers.mT.contiguous()
        for x in VECTORS_X:
            layers[:, x : x + 2] = layers[:, x : x + 2].flip(1)
    return layers
