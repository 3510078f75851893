"""What was added to a picture after the camera changes no cell."""

import numpy as np
import pytest
from scipy import ndimage

import ctc
from ctc.recipe import find_recipe, read_recipe, with_settings
from ctc.segment.normalise import z_score
from ctc.segment.padding import padding_of
from ctc.segment.segmenter import Segmenter
from ctc.simulation.clutter import annotations
from tests.cases import discs, photo

MOVIE = ctc.simulate(3, (192, 192), 10, seed=1)
FRAME = MOVIE.frames[0]


def test_a_border_from_registration_changes_no_cell():
    border = [(0, 0), (24, 0), (24, 0)]
    plain, padded = ctc.run(MOVIE.frames), ctc.run(np.pad(MOVIE.frames, border))
    assert len(padded.lineage) == len(plain.lineage)
    assert ctc.score_arrays(padded.masks, outlines=np.pad(plain.masks, border))["SEG"] > 0.97


@pytest.mark.parametrize("fill", [0, 8000, 65535])
@pytest.mark.parametrize("border", [[(1, 0), (0, 0)], [(0, 5), (5, 0)], [(60, 60), (60, 60)]])
def test_padding_of_any_value_leaves_the_z_scores(border, fill):
    z = z_score(np.pad(FRAME, border, constant_values=fill))
    assert z == pytest.approx(np.pad(z_score(FRAME), border), abs=0.2, rel=0.02)


@pytest.mark.parametrize("order", [0, 1, 3])
def test_a_turned_and_shifted_frame_has_no_dark_rim(order):
    turned = ndimage.affine_transform(
        FRAME * 1.0, [[1, 0.06], [-0.06, 1]], (-9.4, 3.3), order=order, mode="grid-constant"
    )
    z = z_score(np.round(turned).clip(0).astype(np.uint16))
    assert z.min() > -5
    assert np.quantile(z, 0.99) > 0.9 * np.quantile(z_score(FRAME), 0.99)


def test_a_missing_tile_is_padding():
    stitched = FRAME.copy()
    stitched[96:, 64:] = 0
    assert np.array_equal(padding_of(stitched), stitched == 0)


def test_blank_slices_of_a_volume_are_padding():
    volume = np.pad(np.stack([FRAME] * 5), [(3, 0), (0, 0), (0, 0)])
    assert padding_of(volume).all(axis=(1, 2)).tolist() == [True] * 3 + [False] * 5


def test_a_clipped_or_noiseless_background_is_no_padding():
    clipped = np.maximum(FRAME, 8100)
    cells = discs((100, 100), [(30, 30), (70, 60)], 20)
    for frame in (
        FRAME,
        clipped,
        photo(cells, noise=0),
        cells,
        discs((50, 50), [(25, 25)], 23),
        np.zeros((9, 9)),
    ):
        assert padding_of(frame) is None


def test_ink_does_not_dim_the_cells():
    dim = FRAME // 10
    inked = dim.copy()
    inked[170:178, 100:180] = 65535
    assert z_score(inked)[:160] == pytest.approx(z_score(dim)[:160], rel=0.2, abs=0.2)


def with_and_without_ink(seed, white):
    """The tables of a movie that has a clock or a scale bar below its cells, and of one without."""
    movie, rng = ctc.simulate(3, (200, 256), 8, seed=seed), np.random.default_rng(seed)
    frames = np.concatenate([movie.frames, rng.normal(8000, 90, (3, 100, 256))], axis=1)
    ink = np.zeros(frames.shape[1:])
    ink[210:] = np.hstack([annotations(rng, (90, 128), height) for height in (14, 24)])
    return ctc.run(frames + ink * (white - frames)).table, ctc.run(frames).table


@pytest.mark.parametrize("seed", range(3))
def test_bright_ink_costs_no_cell(seed):
    inked, plain = with_and_without_ink(seed, white=65535)
    assert (inked.y < 205).sum() == len(plain)


@pytest.mark.parametrize("seed", range(3))
def test_a_burnt_in_clock_and_scale_bar_add_no_track(seed):
    inked, plain = with_and_without_ink(seed, white=11000)
    assert inked.cell.nunique() == plain.cell.nunique()


def test_the_cell_size_sets_the_scale():
    general = read_recipe(find_recipe())
    assert Segmenter(with_settings(general, {"cell_size": 58}), "cpu").settings.resize == 0.5
    trained = with_settings(general, {"cell_size": 20, "resize": 1.5, "min_area": 40, "gate": 60})
    larger = with_settings(trained, {"cell_size": 40})
    assert (larger.segment.resize, larger.segment.min_area, larger.track.gate) == (0.75, 160, 120)
    assert with_settings(trained, {"cell_size": 40, "resize": 2}).segment.resize == 2
