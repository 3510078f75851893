"""Patches with a teacher's streams beside their targets.

The teacher costs more than the student does, so each lesson is kept and seen several times.
"""

from collections import deque
from collections.abc import Iterator
from itertools import count

import numpy as np
import torch
from torch import Tensor

from ctc.segment.network import DMNet
from ctc.segment.streams import INWARD_X
from ctc.train.optimiser import mixed_precision
from ctc.train.patches import Patches
from ctc.train.targets import Patch

KEPT, USES = 2000, 5
TARGETS = len(Patch._fields)  # a lesson is a patch's layers, and then the teacher's streams
VECTORS_X = [Patch._fields.index("inward_x"), TARGETS + INWARD_X]  # each is followed by its y


def streams_of(network: DMNet, z: Tensor) -> Tensor:
    with mixed_precision(z.device):
        return network(z.contiguous(memory_format=torch.channels_last)).float().contiguous()


def lessons(
    patches: Patches, teacher: DMNet, rng: np.random.Generator
) -> Iterator[tuple[Tensor, Tensor]]:
    """Batches of them, and whether each is on scale."""
    kept: deque[tuple[Tensor, Tensor]] = deque(maxlen=KEPT)
    for step in count():
        if step % USES == 0:
            layers, on_scale = patches.batch(rng)
            with torch.no_grad():
                layers = torch.cat([layers, streams_of(teacher, layers[:, :1])], dim=1)
            kept += zip(layers.half(), on_scale, strict=True)
        drawn = [kept[each] for each in rng.integers(len(kept), size=patches.settings.batch)]
        layers = torch.stack([turned(own.float(), *rng.integers(2, size=3)) for own, _ in drawn])
        yield layers, torch.stack([on_scale for _, on_scale in drawn])


def turned(layers: Tensor, flip_x: int, flip_y: int, swap: int) -> Tensor:
    """One of a lesson's eight views. Vectors turn with the picture."""
    for axis in np.flatnonzero([flip_x, flip_y]).tolist():
        layers = layers.flip(-1 - axis)
        layers[[x + axis for x in VECTORS_X]] *= -1
    if swap:
        layers = layers.mT.contiguous()
        for x in VECTORS_X:
            layers[[x, x + 1]] = layers[[x + 1, x]]
    return layers
