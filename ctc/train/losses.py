"""The paper's losses. Tensors are `(n, y, x)`; `weight` is 0 where nothing is known."""

import torch
from torch import Tensor
from torch.nn.functional import (
    binary_cross_entropy_with_logits,
    logsigmoid,
    pad,
    smooth_l1_loss,
)

from ctc.segment.streams import INWARD_X, MARKER, MASK, SIZE, SIZE_IS_RIGHT, SIZE_TOLERANCE
from ctc.train.targets import OPEN_WEIGHT, Patch

ALPHA = 2.5
BETA = 10.0
SURE = 2.0  # the mask's logit at which an unlabelled cell is left alone
OFF_SCALE_WEIGHT = 0.3  # of the mask, where the cells are far too small or too large
_TINY = 1e-6


def total_loss(streams: Tensor, patches: Patch, on_scale: Tensor) -> Tensor:
    weight = sparing_cells(patches.weight, streams[:, MASK])
    on_scale = on_scale.view(-1, 1, 1)
    mask_weight = torch.where(on_scale, weight, OFF_SCALE_WEIGHT * weight)
    loss = marker_loss(streams[:, MARKER], patches.marker, weight * on_scale)
    loss += mask_loss(streams[:, MASK], patches.mask, mask_weight, patches.penalty)
    if streams.shape[1] > SIZE:
        in_cells = (weight > 0.5) * (patches.mask > 0.5)
        loss += size_loss(streams[:, SIZE], streams[:, SIZE_IS_RIGHT], patches.size, in_cells)
        inward = torch.stack([patches.inward_x, patches.inward_y], dim=1)
        loss += inward_loss(streams[:, INWARD_X:], inward, weight * on_scale * (patches.mask > 0.5))
    return loss


def soft_jaccard(logits: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    """1 - Σpy / (Σp + Σy - Σpy), averaged over the patches."""
    p = torch.sigmoid(logits)
    shared = (weight * p * target).sum((1, 2))
    union = (weight * (p + target)).sum((1, 2)) - shared
    return _mean(1 - shared / (union + _TINY), weight.amax((1, 2)) > 0)


def balanced_cross_entropy(logits: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    """-mean(λ₋ y log p + λ₊ (1 - y) log(1 - p)): a class is weighted by the other's share λ."""
    positive = _mean(target, weight)
    likelihood = (1 - positive) * target * logsigmoid(logits)
    likelihood = likelihood + positive * (1 - target) * logsigmoid(-logits)
    return -_mean(likelihood, weight)


def penalised_cross_entropy(
    logits: Tensor, target: Tensor, weight: Tensor, penalty: Tensor
) -> Tensor:
    """-mean((1 + ϕ) (y log p + (1 - y) log(1 - p))), where ϕ rises to 1 at a cell's edge."""
    entropy = binary_cross_entropy_with_logits(logits, target, reduction="none")
    return _mean((1 + penalty) * entropy, weight)


def marker_loss(logits: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    entropy = balanced_cross_entropy(logits, target, weight)
    return ALPHA * soft_jaccard(logits, target, weight) + BETA * entropy


def mask_loss(logits: Tensor, target: Tensor, weight: Tensor, penalty: Tensor) -> Tensor:
    entropy = penalised_cross_entropy(logits, target, weight, penalty)
    return ALPHA * soft_jaccard(logits, target, weight) + BETA * entropy


def size_loss(size: Tensor, is_right: Tensor, target: Tensor, in_cells: Tensor) -> Tensor:
    """Every patch counts alike, however little of it is cells. The paper has no such loss."""
    weight = in_cells / (in_cells.sum((1, 2), keepdim=True) + 100)
    error = smooth_l1_loss(size, target, reduction="none", beta=0.2)
    was_right = ((size - target).abs() < SIZE_TOLERANCE).float()
    doubt = binary_cross_entropy_with_logits(is_right, was_right, reduction="none")
    return _mean(1.5 * error + 0.5 * doubt, weight)


def inward_loss(vectors: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    """The squared error of `(n, 2, y, x)`. A marker without an outline has no vectors."""
    weight = weight * (target.abs().sum(1) > 0.01)
    weight = weight / (weight.sum((1, 2), keepdim=True) + 1000)
    return 4 * _mean((vectors - target).square().sum(1), weight)


def sparing_cells(weight: Tensor, mask_logits: Tensor) -> Tensor:
    """Unlabelled ground counts as background only where the network is sure of no cell nearby.

    Its small weight keeps debris down, but cannot hold down what looks like the labelled cells.
    """
    # Along each axis in turn, which is several times quicker on a CPU.
    cell = pad(mask_logits > SURE, (4, 4, 4, 4)).unfold(1, 9, 1).any(3).unfold(2, 9, 1).any(3)
    return weight.masked_fill(cell & (weight < 1.5 * OPEN_WEIGHT), 0)


def _mean(values: Tensor, weight: Tensor) -> Tensor:
    return (weight * values).sum() / (weight.sum() + _TINY)
