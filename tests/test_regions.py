from collections import Counter

import numpy as np
import pytest
from scipy import ndimage

from ctc.datasets import field_of_interest, in_field
from ctc.regions import Regions, hosts, overlaps


def random_mask(rng, shape):
    labels = np.array([0, 0, 1, 7, 65535, 4_000_000_000], np.uint32)
    return labels[rng.integers(0, 6, shape) * (rng.random(shape) < 0.8)].repeat(2, axis=-1)


@pytest.mark.parametrize("seed", range(12))
def test_runs_agree_with_pixels(seed):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(1, 9, 2 + seed % 2))
    a, b = random_mask(rng, shape), random_mask(rng, shape)
    first, second = Regions.of(a), Regions.of(b)
    assert np.array_equal(first.paint(first.labels), a)
    for i, label in enumerate(first.labels):
        assert first.areas[i] == (a == label).sum()
        assert first.centres[i] == pytest.approx(np.argwhere(a == label).mean(axis=0))
        assert in_field(first, 2)[i] == (a[field_of_interest(2)] == label).any()
    i, j, pixels = overlaps(first, second)
    both = (a > 0) & (b > 0)
    found = dict(zip(zip(first.labels[i], second.labels[j], strict=True), pixels, strict=True))
    assert found == Counter(zip(a[both], b[both], strict=True))

    offset = rng.integers(-3, 4, len(shape))
    moved = first.moved(np.tile(offset, (len(first), 1)))
    assert np.array_equal(moved.paint(first.labels), ndimage.shift(a, offset, order=0))


def test_a_host_covers_strictly_more_than_half():
    truth = Regions.of(np.array([[1, 1, 1, 1, 2, 2, 2, 2]]))
    result = Regions.of(np.array([[5, 5, 0, 0, 0, 6, 6, 6]]))
    assert hosts(truth, result)[0].tolist() == [-1, 1]


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (17, 23), (1, 6, 7), (5, 8, 9)])
@pytest.mark.parametrize("cover", [0, 0.3, 0.6, 1])
def test_pieces_are_scipys(shape, cover):
    foreground = np.random.default_rng(shape).random(shape) < cover
    assert np.array_equal(Regions.of_pieces(foreground).ranks(), ndimage.label(foreground)[0])
