"""The paper's losses. Tensors are `(n, y, x)`; `weight` is 0 where nothing is known."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, logsigmoid, max_pool2d

from ctc.train.targets import OPEN_WEIGHT

ALPHA = 2.5
BETA = 10.0
SURE = 2.0  # the mask's logit at which an unlabelled cell is left alone
_TINY = 1e-6


def soft_jaccard(logits: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    """1 - Σpy / (Σp + Σy - Σpy), averaged over the patches."""
    p = torch.sigmoid(logits)
    shared = (weight * p * target).sum((1, 2))
    union = (weight * (p + target)).sum((1, 2)) - shared
    return 1 - (shared / (union + _TINY)).mean()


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


def sparing_cells(weight: Tensor, mask_logits: Tensor) -> Tensor:
    """Unlabelled ground counts as background only where the network is sure of no cell nearby.

    Its small weight keeps debris down, but cannot hold down what looks like the labelled cells.
    """
    cell = max_pool2d(mask_logits.detach(), 9, stride=1, padding=4) > SURE
    return weight.masked_fill(cell & (weight < 1.5 * OPEN_WEIGHT), 0)


def _mean(values: Tensor, weight: Tensor) -> Tensor:
    return (weight * values).sum() / (weight.sum() + _TINY)
