import numpy as np
import pytest
import torch
from scipy import ndimage

from ctc.recipe import TrainSettings
from ctc.train.annotations import AnnotatedFrame, Annotation
from ctc.train.examples import example_of
from ctc.train.losses import sparing_cells
from ctc.train.patches import Patches
from ctc.train.targets import GOLD_WEIGHT, OPEN_WEIGHT, SEAM, merged_cells, targets_of
from tests.cases import discs, photo, save

SHAPE = (100, 160)
A, B, C = (50, 40), (50, 55), (50, 120)
NONE = np.zeros(SHAPE, np.int32)


def drawn(cells, radius=8):
    return discs(SHAPE, cells, radius).astype(np.int32)


def targets(gold, silver, markers, border=0):
    annotation = Annotation(gold, silver, markers)
    return targets_of(merged_cells(annotation), annotation, 1, border)


def test_gold_replaces_silver_and_counts_more():
    found = targets(drawn([A], 6), drawn([A, C]), None)
    assert np.array_equal(found.mask > 0, (drawn([A], 6) + drawn([C])) > 0)
    assert (found.weight[A], found.weight[C], found.weight[5, 5]) == (GOLD_WEIGHT, 1, 1)


def test_a_marked_cell_without_an_outline_is_not_background():
    found = targets(NONE, drawn([A]), drawn([A, C], 2))
    assert found.marker[C] == found.mask[C] == found.weight[C] == 1
    assert not found.weight[(drawn([C], 12) > 0) & (drawn([C], 2) == 0)].any()
    assert found.weight[50, 25] == 1


def test_gold_alone_does_not_make_other_cells_background():
    found = targets(drawn([A]), NONE, None)
    seen = torch.tensor(5 * drawn([A, C], 12)[None] - 0.5)
    weight = sparing_cells(torch.tensor(found.weight[None]), seen)[0]
    assert (weight[A], weight[50, 30], weight[C], weight[5, 5]) == (1, 1, 0, OPEN_WEIGHT)


def test_the_border_may_hold_unlabelled_cells():
    found = targets(NONE, drawn([(20, 40)]), None, border=25)
    assert (found.weight[15, 40], found.weight[15, 100], found.weight[30, 100]) == (1, 0, 1)


def test_markers_split_silver_and_the_seam_is_penalised():
    found = targets(NONE, np.minimum(drawn([A, B]), 1), drawn([A, B], 2))
    assert ndimage.label(found.marker)[1] == 2
    assert (found.mask[50, 47:49] == SEAM).all()
    assert found.penalty[50, [47, 73, 100]] == pytest.approx([1, 0.5, 0])


@pytest.mark.parametrize("resize", [0.5, 1, 2])
def test_patches_keep_image_and_targets_together(tmp_path, resize):
    mask = discs(SHAPE, [(30, 40), (60, 120)], 14)
    frame, gold = sorted(save(tmp_path, [photo(mask, 0), mask]).iterdir())
    example = example_of(AnnotatedFrame(frame, gold, None, None), resize, 0)
    patches = Patches([[example]], TrainSettings(distort=0, patch=64))
    batch = patches.batch(np.random.default_rng(0))
    bright, cell = batch[:, 0] > 50, batch[:, 2] > 0.5
    assert (bright & cell).sum() / (bright | cell).sum() > 0.93
    assert torch.equal(batch, patches.batch(np.random.default_rng(0)))
