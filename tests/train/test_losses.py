"""Values worked out from the equations, for one marker pixel among four."""

from math import log

import pytest
import torch

from ctc.train.losses import marker_loss, mask_loss, size_loss, total_loss
from ctc.train.targets import Patch

LOGITS = torch.logit(torch.tensor([[[0.8, 0.4], [0.1, 0.3]]]))
TARGET = torch.tensor([[[1.0, 0], [0, 0]]])
KNOWN = torch.ones(1, 2, 2)
JACCARD = 1 - 0.8 / (1.6 + 1 - 0.8)


def test_marker_loss():
    entropy = -(0.75 * log(0.8) + 0.25 * (log(0.6) + log(0.9) + log(0.7))) / 4
    assert marker_loss(LOGITS, TARGET, KNOWN).item() == pytest.approx(
        2.5 * JACCARD + 10 * entropy, rel=1e-5
    )


def test_mask_loss():
    penalty = torch.tensor([[[1.0, 0.5], [0, 0.25]]])
    entropy = -(2 * log(0.8) + 1.5 * log(0.6) + log(0.9) + 1.25 * log(0.7)) / 4
    loss = mask_loss(LOGITS, TARGET, KNOWN, penalty)
    assert loss.item() == pytest.approx(2.5 * JACCARD + 10 * entropy, rel=1e-5)


@pytest.mark.parametrize("known", [[[1.0, 0], [1, 1]], [[0.0, 0], [0, 0]]])
def test_unknown_pixels_teach_nothing(known):
    logits, weight = LOGITS.clone().requires_grad_(), torch.tensor([known])
    (marker_loss(logits, TARGET, weight) + mask_loss(logits, TARGET, weight, KNOWN)).backward()
    assert torch.equal(logits.grad != 0, weight > 0)


def test_size_is_taught_in_cells_with_whether_it_was_right():
    size = torch.tensor([[[0.3, 1.5], [9, 9]]], requires_grad=True)
    is_right = torch.zeros(1, 2, 2, requires_grad=True)
    size_loss(size, is_right, 0 * KNOWN, torch.tensor([[[1, 1], [0, 0]]]) > 0).backward()
    assert size.grad.sign().tolist() == [[[1, 1], [0, 0]]]
    assert is_right.grad.sign().tolist() == [[[-1, 1], [0, 0]]]


def test_markers_are_not_taught_off_scale():
    streams = torch.zeros(2, 6, 2, 2, requires_grad=True)
    patches = Patch(*(each.repeat(2, 1, 1) for each in (KNOWN, TARGET, TARGET, *[KNOWN] * 5)))
    total_loss(streams, patches, on_scale=torch.tensor([True, False])).backward()
    assert streams.grad.any(dim=(2, 3)).tolist() == [[True] * 6, [False, *[True] * 3, False, False]]
