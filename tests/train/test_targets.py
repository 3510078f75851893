import numpy as np
import pytest
import torch
from scipy import ndimage

from ctc.datasets import in_field
from ctc.recipe import TrainSettings
from ctc.regions import Regions, diameter
from ctc.segment.streams import KNOWN_DIAMETER
from ctc.train.annotations import AnnotatedFrame, Annotation, Layer
from ctc.train.distortions import burn_in
from ctc.train.examples import example_of
from ctc.train.losses import sparing_cells
from ctc.train.patches import Patches
from ctc.train.survey import Surveyed
from ctc.train.targets import CAREFUL_WEIGHT, OPEN_WEIGHT, SEAM, Patch, merged_cells, targets_of
from tests.cases import discs, photo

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
    assert (found.weight[A], found.weight[C], found.weight[5, 5]) == (CAREFUL_WEIGHT, 1, 1)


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


def example(folder, resize):
    mask = discs(SHAPE, [(30, 40), (60, 120)], 14)
    frame = AnnotatedFrame(Layer("", lambda: photo(mask, 0)), every=Layer("", lambda: mask))
    return example_of(Surveyed.of(frame), resize, 0, folder)


@pytest.mark.parametrize("resize", [0.5, 1, 2])
def test_patches_keep_image_and_targets_together(tmp_path, resize):
    patches = Patches([[example(tmp_path, resize)]], [1], TrainSettings(distort=0, patch=64))
    batch = patches.batch(np.random.default_rng(0)).patches
    bright, cell = batch[:, 0] > 50, batch[:, 2] > 0.5
    assert (bright & cell).sum() / (bright | cell).sum() > 0.93
    assert torch.equal(batch, patches.batch(np.random.default_rng(0)).patches)


@pytest.mark.parametrize("zoom", [0.3, 1, 2])
def test_the_size_target_is_the_cells_width_in_the_patch(tmp_path, zoom):
    settings = TrainSettings(distort=0, patch=320, min_scale=1, max_scale=1)
    batch = Patches([[example(tmp_path, zoom)]], [1], settings).batch(np.random.default_rng(0))
    for patch in (Patch(*layers) for layers in batch.patches):
        cells = Regions.of_pieces(patch.mask.numpy() > 0.5)
        cells = cells.select(in_field(cells, 80))  # not those that the patch's edge cuts
        told = KNOWN_DIAMETER * 2 ** patch.size[patch.mask > 0.99].median().item()
        assert told == pytest.approx(diameter(np.quantile(cells.areas, 0.75)), rel=0.1)


def test_inward_vectors_are_turned_and_mirrored_with_the_patch(tmp_path):
    settings = TrainSettings(distort=0, patch=256)
    batch = Patches([[example(tmp_path, 1)]], [1], settings).batch(np.random.default_rng(0))
    for patch in (Patch(*layers) for layers in batch.patches):
        cells = Regions.of_pieces(patch.mask.numpy() > 0.99)
        position, owner = cells.select(in_field(cells, 45)).pixels()
        places = np.column_stack(np.unravel_index(position, cells.shape))
        toward = cells.centres[in_field(cells, 45)][owner] - places
        told = torch.stack([patch.inward_y, patch.inward_x]).flatten(1).T.numpy()[position]
        assert (told * toward).sum() > 0.95 * np.linalg.norm(toward, axis=1).sum()


def test_off_scale_patches_come_only_where_size_is_taught(tmp_path):
    examples, rng = [[example(tmp_path, 1)]], np.random.default_rng(0)
    settings = TrainSettings(patch=64, batch=100)
    assert Patches(examples, [1], settings).batch(rng).on_scale.all()
    batch = Patches(examples, [1], settings, teaches_size=True).batch(rng)
    octaves = batch.patches[:, 5, 32, 32][~batch.on_scale]
    assert 10 < len(octaves) < 30
    assert octaves.min() < -2 and octaves.max() > 2


def test_each_set_gets_its_share(tmp_path):
    sets = [[example(tmp_path, 1)], [example(tmp_path, 4)]]
    patches = Patches(sets, [3, 1], TrainSettings(distort=0, patch=64))
    enlarged = patches.batch(np.random.default_rng(0)).patches[:, 5].amax((1, 2)) > 1
    assert enlarged.tolist() == [False] * 9 + [True] * 3


def test_an_example_is_prepared_once(tmp_path):
    example(tmp_path, 1)
    stored = {path: path.stat().st_mtime_ns for path in tmp_path.iterdir()}
    assert example(tmp_path, 1).places["cells"].tolist() == [[30, 40], [60, 120]]
    assert {path: path.stat().st_mtime_ns for path in tmp_path.iterdir()} == stored


def test_burnt_in_text_is_background_and_hides_cells():
    mask = torch.zeros(96, 96)
    mask[:, :48] = 1
    plain = Patch(5 * mask, mask, mask, 0 * mask, 0 * mask + 0.1, *[0 * mask] * 3)
    for seed in range(5):
        patch = burn_in(np.random.default_rng(seed), plain)
        inked = (patch.z - plain.z).abs() > 2
        assert inked.any()
        assert torch.equal(patch.weight[inked], 1 - mask[inked])
