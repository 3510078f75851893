"""What training works out from the annotation, and what it leaves as it is."""

import shutil

import numpy as np
import pytest
import torch

import ctc
from ctc.recipe import Recipe, TrainSettings, find_recipe, read_recipe, with_settings, write_recipe
from ctc.regions import Regions
from ctc.results.truth import write_sequence
from ctc.train import derive
from ctc.train.annotations import AnnotatedFrame, Layer
from ctc.train.challenge_layout import frames_of_sequence
from ctc.train.crowding import crowded
from ctc.train.folder import update_unedited
from ctc.train.held_out import Trial
from ctc.train.linker import AnnotatedMovie
from ctc.train.optimiser import orthogonalised
from ctc.train.patches import Patches
from ctc.train.pool import DataOptions, read_pool
from ctc.train.survey import Surveyed
from ctc.train.targets import SEAM, Patch
from tests.cases import discs, lineage, save, strip


def surveyed(mask):
    return Surveyed.of(AnnotatedFrame(Layer("", lambda: mask), every=Layer("", lambda: mask)))


def test_sizes_come_from_the_outlines_unless_given():
    mask = discs((200, 200), [(50, 50), (140, 140)], 29)
    found = derive.with_sizes(Recipe(), [flat := surveyed(mask)], detail=1.5)
    assert (found.segment.resize, found.segment.min_area, found.track.cell_size) == (
        0.75,
        394,
        57.9,
    )
    volume = surveyed(np.stack([mask] * 3))
    given = derive.with_sizes(with_settings(Recipe(), {"resize": 2, "min_area": 0}), [volume])
    assert (given.segment.resize, given.segment.min_area, given.track.cell_size) == (2, 0, None)
    patches = [derive.with_patch(TrainSettings(), f * flat.lengths).patch for f in (0.5, 2, 8)]
    assert patches == [128, 192, 256]


def test_images_of_mixed_scales_get_a_factor_each():
    places = [(60, 60 + 100 * column) for column in range(5)]
    frames = [surveyed(discs((120, 520), places, radius)) for radius in (7, 29, 30)]
    mixed, alike = derive.with_sizes(Recipe(), frames), derive.with_sizes(Recipe(), frames[1:])
    assert mixed == Recipe()
    assert [derive.factor_of(frame, mixed) for frame in frames] == [2.1, 0.5, 0.48]
    assert [derive.factor_of(frame, alike) for frame in frames[1:]] == [0.48, 0.48]


def test_a_run_finishes_on_wider_patches_at_about_the_same_cost():
    def widened(patch, batch):
        wide = Patches([], [], TrainSettings(patch=patch, batch=batch)).widened().settings
        return wide.patch, wide.batch

    assert [widened(128, 12), widened(256, 4), widened(512, 2)] == [(320, 3), (384, 3), (512, 2)]


def test_the_tracker_covers_the_gold_lineage():
    markers = [Regions.of(mask) for mask in strip("1.....", ".....1")]
    movie = AnnotatedMovie([], markers, markers, lineage((1, 0, 1, 0), (2, 8, 8, 1)))
    track = derive.with_motion(with_settings(Recipe(), {"cell_size": 6}), [movie]).track
    assert (track.gate, track.max_gap) == (15 + 30, 6)


def test_thresholds_follow_the_outlines(sequence, movie):
    recipe = with_settings(read_recipe(find_recipe()), {"mask_threshold": 0.02})

    def trial_of_the_folder():
        (own,) = read_pool([sequence.parent], None, {}, DataOptions(only="network"), "cpu")
        return Trial(own, recipe, "cpu", most=2)

    trial = trial_of_the_folder()
    fitted = with_settings(recipe, trial.best_thresholds(recipe.segment)).segment
    assert fitted.mask_threshold >= 0.3
    assert trial.scores(fitted).seg > trial.scores(recipe.segment).seg + 0.02
    assert trial.scores(fitted).det > 0.8

    # Cells that partial outlines leave out are not false.
    save(sequence.with_name("01_GT") / "SEG", movie.masks * (movie.masks == 1), "man_seg{:03}.tif")
    shutil.rmtree(sequence.with_name("01_GT") / "TRA")
    partial = trial_of_the_folder().scores(fitted)
    assert partial.det == partial.counts.f1 == 1


def test_a_persons_edits_stay(tmp_path):
    write_recipe(Recipe(), path := tmp_path / "general.toml")
    path.write_text(path.read_text().replace("mask_threshold = 0.5", "mask_threshold = 0.2 # mine"))
    update_unedited(path, Recipe(), {"mask_threshold": 0.4, "marker_threshold": 0.7})
    assert "mask_threshold = 0.2 # mine" in path.read_text()
    assert read_recipe(path).segment.marker_threshold == 0.7


@pytest.mark.parametrize(
    ("kinds", "expected"),
    [("GT", [True, False, True]), ("ST", [False, True, False]), ("GT+ST", [True] * 3)],
)
def test_the_choice_of_annotation(sequence, movie, kinds, expected):
    save(sequence.with_name("01_ST") / "SEG", movie.masks, "man_seg{:03}.tif")
    gold, silver = frames_of_sequence(sequence, kinds)
    found = [[bool(each) for each in (f.some, f.every, f.markers)] for f in gold + silver]
    assert found == [expected] * len(movie.masks)


def test_pasted_cells_keep_their_targets_and_hide_none():
    def patch(cells):
        mask, marker = (torch.tensor(discs((64, 64), cells, r) > 0).float() for r in (8, 3))
        return Patch(9 * mask, marker, mask, 0 * mask, 0 * mask + 1, *[0 * mask] * 3)

    z, marker, mask, *_ = crowded(patch([(20, 20), (50, 50)]), patch([(20, 36), (48, 48)]))
    assert torch.equal(marker, patch([(20, 20), (50, 50), (20, 36)])[1])
    assert (z[20, 36], mask[20, 36], mask[20, 28], z[42, 44]) == (9, 1, pytest.approx(SEAM), 0)


@pytest.mark.parametrize("shape", [(3, 16, 144), (2, 64, 18)])
def test_muon_evens_out_an_update(shape):
    update = torch.from_numpy(np.random.default_rng(0).normal(size=shape)).float()
    update[:, 0] *= 30
    values = torch.linalg.svdvals(orthogonalised(update))
    assert 0.6 < values.min() <= values.max() < 1.3


def test_volumes_train_and_track(tmp_path):
    write_sequence(
        ctc.simulate(4, (36, 96, 96), 4, seed=1), sequence := tmp_path / "Fluo-C3DH-A549" / "01"
    )
    assert ctc.score(ctc.run(sequence).folder)["TRA"] > 0.9
    recipe = read_recipe(find_recipe("Fluo-C3DH-A549"))
    small = TrainSettings(patch=64, batch=2, learning_rate=1e-4)
    write_recipe(recipe.model_copy(update={"train": small}), tmp_path / "small.toml")
    model = ctc.train_model(
        sequence.parent, tmp_path / "m", model=tmp_path / "small.toml", minutes=1e-3
    )
    assert ctc.score(ctc.run(sequence, model=model, overwrite=True).folder)["TRA"] > 0.9
