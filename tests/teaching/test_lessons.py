from itertools import product

import pytest
import torch

from evaluation.teaching.lessons import TARGETS, VECTORS_X, turned


@pytest.mark.parametrize("view", product([0, 1], repeat=3))
def test_vectors_still_point_to_the_middle_in_every_view(view):
    steps = torch.arange(5.0) - 2
    layers = torch.zeros(TARGETS + 6, 5, 5)
    for x in VECTORS_X:
        layers[x], layers[x + 1] = -steps, -steps[:, None]
    layers[0, 0, 1] = 1
    found = turned(layers[None].clone(), *view)[0]
    assert torch.equal(found[1:], layers[1:])
    assert torch.equal(found[0], layers[0]) == (view == (0, 0, 0))
