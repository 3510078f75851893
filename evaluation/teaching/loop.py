"""Trains a network on annotation and on another network's streams at once."""

import time
from collections.abc import Iterator

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ctc.segment.network import DMNet
from ctc.segment.streams import INWARD_X, MARKER, MASK, SIZE
from ctc.train.loop import cosine_share
from ctc.train.losses import BETA, total_loss
from ctc.train.optimiser import Optimiser
from ctc.train.patches import Patches
from ctc.train.targets import Patch
from evaluation.teaching.lessons import TARGETS, lessons, streams_of


def likeness_loss(streams: Tensor, taught: Tensor, on_scale: Tensor) -> Tensor:
    """Markers and vectors mean nothing where the cells are far too small or too large."""
    chances, on_scale = taught[:, :2].sigmoid(), on_scale.view(-1, 1, 1)
    entropy = F.binary_cross_entropy_with_logits(streams[:, :2], chances, reduction="none")
    in_cells = chances[:, MASK] / (chances[:, MASK].sum((1, 2), keepdim=True) + 1000)
    size = F.smooth_l1_loss(streams[:, SIZE], taught[:, SIZE], reduction="none", beta=0.2)
    vectors = (streams[:, INWARD_X:] - taught[:, INWARD_X:]).square().sum(1)
    inside = (in_cells * (1.5 * size + 8 * vectors * on_scale)).sum() / len(streams)
    return 4 * BETA * (entropy[:, MASK] + entropy[:, MARKER] * on_scale).mean() + inside


def teach(
    student: DMNet, teacher: DMNet, narrow: Patches, wide: Patches, minutes: float, seed: int
) -> Iterator[float]:
    """Gives each step's loss against the annotation. It finishes on the `wide` patches."""
    for network in student, teacher.eval():
        network.to(memory_format=torch.channels_last)
    settings, rng = narrow.settings, np.random.default_rng(seed)
    optimiser, start = Optimiser(student, settings), time.perf_counter()
    for patches, until in (narrow, 1 - settings.finish), (wide, 1):
        student.train(patches is narrow)  # a few wide ones are a poor sample for batch norm
        batches = lessons(patches, teacher, rng)
        while (done := (time.perf_counter() - start) / (60 * minutes)) < until:
            layers, on_scale = next(batches)
            own, taught = layers.split(TARGETS, dim=1)
            streams = streams_of(student, own[:, :1])
            loss = total_loss(streams, Patch(*own.unbind(1)), on_scale)
            student.zero_grad()
            (loss + likeness_loss(streams, taught, on_scale)).backward()
            torch.nn.utils.clip_grad_norm_(student.parameters(), 10)
            optimiser.step(settings.learning_rate * cosine_share(done))
            yield loss.item()
