"""What training works out from the annotation, and what it leaves as it is."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import ctc
from ctc.recipe import Recipe, TrainSettings, find_recipe, read_recipe, with_settings, write_recipe
from ctc.regions import Regions
from ctc.results.truth import write_sequence
from ctc.train import derive
from ctc.train.annotations import annotated_frames
from ctc.train.crowding import crowded
from ctc.train.folder import update_unedited
from ctc.train.held_out import Trial
from ctc.train.linker import AnnotatedMovie
from ctc.train.optimiser import orthogonalised
from ctc.train.patches import Patches
from ctc.train.targets import SEAM
from tests.cases import discs, lineage, save, strip


def test_sizes_come_from_the_outlines_unless_given():
    cells = [Regions.of(discs((200, 200), [(50, 50), (140, 140)], 29))]
    found = derive.with_sizes(Recipe(), cells, volumes=False)
    assert (found.segment.resize, found.segment.min_area, found.track.cell_size) == (
        0.75,
        394,
        57.9,
    )
    given = derive.with_sizes(with_settings(Recipe(), {"resize": 2, "min_area": 0}), cells, True)
    assert (given.segment.resize, given.segment.min_area, given.track.cell_size) == (2, 0, None)
    patches = [derive.with_patch(TrainSettings(), [(cells, f)]).patch for f in (0.5, 2, 8)]
    assert patches == [128, 192, 256]


def test_a_run_finishes_on_wider_patches_at_about_the_same_cost():
    def widened(patch, batch):
        wide = Patches([], TrainSettings(patch=patch, batch=batch)).widened().settings
        return wide.patch, wide.batch

    assert [widened(128, 12), widened(256, 4), widened(512, 2)] == [(320, 3), (384, 3), (512, 2)]


def test_the_tracker_covers_the_gold_lineage():
    markers = [Regions.of(mask) for mask in strip("1.....", ".....1")]
    movie = AnnotatedMovie([], markers, markers, lineage((1, 0, 1, 0), (2, 8, 8, 1)))
    track = derive.with_motion(with_settings(Recipe(), {"cell_size": 6}), [movie]).track
    assert (track.gate, track.max_gap) == (15 + 30, 6)


def test_thresholds_follow_the_outlines(sequence, movie):
    recipe = with_settings(read_recipe(find_recipe()), {"mask_threshold": 0.02})
    frames = annotated_frames(sequence.parent, ["01"])[1]
    trial = Trial(frames, recipe, 0, "cpu")
    fitted = with_settings(recipe, trial.best_thresholds(recipe.segment)).segment
    assert fitted.mask_threshold >= 0.3
    assert trial.scores(fitted).seg > trial.scores(recipe.segment).seg + 0.02
    assert trial.scores(fitted).det > 0.8

    # Cells that partial outlines leave out are not false.
    save(sequence.with_name("01_GT") / "SEG", movie.masks * (movie.masks == 1), "man_seg{:03}.tif")
    partial = [
        replace(frame, markers=None) for frame in annotated_frames(sequence.parent, ["01"])[0]
    ]
    assert Trial(partial[:1], recipe, 0, "cpu").scores(fitted).det == 1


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
    for frame in annotated_frames(sequence.parent, ["01"], kinds)[0]:
        assert [bool(path) for path in (frame.gold, frame.silver, frame.markers)] == expected


def test_pasted_cells_keep_their_targets_and_hide_none():
    def patch(cells):
        mask, marker = (torch.tensor(discs((64, 64), cells, r) > 0).float() for r in (8, 3))
        return torch.stack([9 * mask, marker, mask, 0 * mask, 0 * mask + 1])

    z, marker, mask, _, _ = crowded(patch([(20, 20), (50, 50)]), patch([(20, 36), (48, 48)]))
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
