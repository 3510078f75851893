"""Trains a network on annotation and on another network's streams at once."""

import time
from collections.abc import Iterator

import torch.nn.functional as F
from torch import Tensor

from ctc.segment.network import DMNet
from ctc.segment.streams import INWARD_X, MARKER, MASK, SIZE
from ctc.train.loop import cosine_share, streams_of
from ctc.train.losses import BETA, total_loss
from ctc.train.optimiser import Optimiser
from ctc.train.patches import Patches
from ctc.train.targets import Patch
from ctc.train.team import Team
from evaluation.teaching.lessons import TARGETS, lessons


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
    student: DMNet, teacher: DMNet, patches: Patches, team: Team, minutes: float, seed: int
) -> Iterator[Tensor]:
    """Gives each step's loss against the annotation. It finishes with batch norm frozen."""
    for network in student, teacher.eval():
        network.to(team.device, memory_format=team.layout)
    settings = patches.settings
    optimiser, start = Optimiser(student, settings), time.perf_counter()
    for layers, on_scale in lessons(patches, teacher, team, seed):
        if (done := (time.perf_counter() - start) / (60 * minutes)) >= 1:
            return
        own, taught = Patch(*layers[:, :TARGETS].unbind(1)), layers[:, TARGETS:]
        streams = streams_of(student.train(done < 1 - settings.finish), own.z, team)
        loss = total_loss(streams, own, on_scale)
        rate = settings.learning_rate * cosine_share(done)
        optimiser.descend(loss + likeness_loss(streams, taught, on_scale), rate)
        yield loss.detach()
