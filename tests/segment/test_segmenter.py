import numpy as np
import pytest
import torch

import ctc
from ctc import InputError
from ctc.recipe import Recipe, SegmentSettings, find_recipe, read_recipe, with_settings
from ctc.regions import Regions
from ctc.segment.chance import beyond_chance
from ctc.segment.normalise import PEAK, z_score
from ctc.segment.predict import Predictor
from ctc.segment.segmenter import Segmenter
from ctc.segment.watershed import split_cells
from tests.cases import discs, photo

GENERAL = read_recipe(find_recipe())
TWO = [(40, 45, 12), (85, 80, 14)]


@pytest.fixture(scope="module")
def segmenter():
    return Segmenter(GENERAL, "cpu")


def cells_of(segmenter, frame):
    ((cells, _),) = segmenter([frame])
    return cells.paint(cells.labels)


def assert_same_cells(found, expected, seg=0.97):
    assert len(np.unique(found)) == len(np.unique(expected)) > 1
    assert ctc.score_arrays([found], outlines=[expected])["SEG"] > seg


def test_blank_frames_have_no_cells(segmenter):
    rng, shape = np.random.default_rng(0), (300, 300)
    ramp = np.linspace(0, 30, 300)
    hot = np.zeros(shape)
    hot[100, 100] = 4095
    noises = [rng.normal(100, 5, shape), rng.poisson(0.1, shape), rng.integers(0, 256, shape)]
    for frame in [np.zeros(shape, np.uint8), np.full(shape, 7.5), hot, *noises, noises[0] + ramp]:
        assert np.isfinite(z_score(frame)).all()
        assert not cells_of(segmenter, frame).any()


def test_cells_must_stand_out_from_the_noise():
    mask = discs((100, 200), [(50, 40), (50, 100), (50, 160)], 10)
    z = np.random.default_rng(0).normal(size=mask.shape)
    z = np.where(mask == 1, z + 0.7, np.where(mask == 2, 2 * z, z))
    assert beyond_chance(Regions.of(mask), z).labels.tolist() == [1, 2]
    z[:, 120:] -= 2 * (mask[:, 120:] == 0)
    assert beyond_chance(Regions.of(mask), z).labels.tolist() == [1, 2, 3]


def test_a_hot_pixel_does_not_dim_the_cells():
    frame = photo(discs((128, 128), TWO))
    clean = z_score(frame)
    frame[5, 5] = 50
    assert z_score(frame)[5, 5] == PEAK
    assert z_score(frame)[40, 45] == pytest.approx(clean[40, 45], rel=0.2)


@pytest.mark.parametrize("noise", [0, 0.05])
def test_the_canvas_does_not_matter(segmenter, noise):
    frame = photo(discs((1024, 1024), TWO), noise)
    small, large = cells_of(segmenter, frame[:128, :128]), cells_of(segmenter, frame)
    assert_same_cells(large, np.pad(small, (0, 896)))
    assert_same_cells(small, discs((128, 128), TWO), seg=0.85)


def test_the_type_does_not_matter(segmenter, movie):
    frame = (255 * photo(movie.masks[5])).astype(np.uint8)
    expected = cells_of(segmenter, frame)
    for same in (
        frame.astype(np.uint16) * 16 + 32768,
        frame / np.float32(255),
        frame.astype(">i4"),
    ):
        assert_same_cells(cells_of(segmenter, same), expected, seg=0.995)


@pytest.mark.parametrize("resize", [0.35, 1, 3])
def test_odd_shapes_are_kept_and_not_shifted(resize):
    segmenter = Segmenter(with_settings(GENERAL, {"resize": resize}), "cpu")
    for shape in (1, 1), (8, 8), (17, 300):
        assert cells_of(segmenter, photo(np.zeros(shape))).shape == shape
    found = cells_of(segmenter, photo(discs((201, 167), [(112, 86, 12 / resize)]), 0.01))
    assert np.argwhere(found).mean(axis=0) == pytest.approx([112, 86], abs=0.6)


@pytest.mark.parametrize("resize", [1, 1.37, 0.83])
def test_tiles_change_nothing(resize):
    on_seams = [(y, x, 12) for y in (30, 128, 256, 400) for x in (128, 200, 256, 384)]
    frame = photo(discs((570, 600), on_seams))
    segmenter = Segmenter(with_settings(GENERAL, {"resize": resize}), "cpu")
    whole = cells_of(segmenter, frame)
    segmenter.predictor.tile = 448
    assert_same_cells(cells_of(segmenter, frame), whole, seg=0.997)


@pytest.mark.parametrize("views", [2, 4, 8])
def test_each_view_is_turned_back(views):
    z, seen = np.random.default_rng(0).normal(size=(32, 64)).astype(np.float32), set()

    def network(plane):
        seen.add(plane.tobytes())
        return np.stack([plane, -plane])

    assert Predictor(network)(z, 1, views) == pytest.approx(np.stack([z, -z]), abs=1e-6)
    assert len(seen) == views


def test_a_volume_is_segmented_in_3d(segmenter):
    movie = ctc.simulate(1, (40, 96, 96), 4, seed=1)
    assert_same_cells(cells_of(segmenter, movie.frames[0]), movie.masks[0], seg=0.7)


@pytest.mark.parametrize("settings", [{"peak_threshold": 0.96}, {"min_certainty": 0.8}])
def test_an_unsure_cell_is_dropped_where_the_recipe_asks(settings):
    logits = np.array([-5, 4, 2.5])[discs((40, 90), [(20, 20), (20, 60)])]
    assert len(split_cells(logits, logits - 1.5, SegmentSettings())) == 2
    cells = split_cells(logits, logits - 1.5, SegmentSettings(**settings))
    assert cells.centres.tolist() == [[20, 20]]


def test_a_blob_needs_a_sure_marker():
    blobs = discs((40, 90), [(20, 20), (20, 60)])
    cells = split_cells(np.where(blobs == 1, 3.0, 1.0), 10.0 * (blobs > 0) - 5, SegmentSettings())
    assert cells.centres.tolist() == [[20, 20]]


def test_markers_split_a_blob():
    blobs = discs((60, 90), [(20, 20), (20, 34), (45, 70, 1)])
    cores = discs((60, 90), [(20, 20), (20, 34), (45, 70, 1)], 3)
    cells = split_cells(10.0 * (cores > 0) - 5, 10.0 * (blobs > 0) - 5, SegmentSettings())
    assert_same_cells(cells.paint(cells.labels), blobs * (blobs < 3), seg=0.9)


def test_bad_weights(tmp_path):
    torch.save({"a": torch.zeros(1)}, tmp_path / "pickled")
    linker = GENERAL.weights.with_name("linker.safetensors")
    for weights, message in (
        (None, "no weights"),
        (tmp_path / "pickled", "not a readable"),
        (linker, "do not fit"),
    ):
        with pytest.raises(InputError, match=message):
            Segmenter(Recipe(weights=weights))


@pytest.mark.parametrize(
    ("diameter", "cells", "noise"), [(10, 30, 0.05), (26, 8, 0.8), (70, 3, 0.05)]
)
def test_the_resize_factor_is_worked_out(diameter, cells, noise):
    movie = ctc.simulate(1, (220, 220), cells, diameter=diameter, noise=noise)
    segmenter = Segmenter(GENERAL)
    assert 22 < segmenter.fit_scale(movie.frames) * diameter < 36
    assert (
        ctc.score_arrays([cells_of(segmenter, movie.frames[0])], outlines=movie.masks)["SEG"] > 0.7
    )


def test_a_blank_movie_is_not_resized():
    assert Segmenter(GENERAL).fit_scale(np.zeros((2, 3, 8, 8))) == 1
