from typing import get_args

import numpy as np
import pytest
import tifffile

import ctc
from ctc.regions import Regions, hosts
from ctc.simulation.clutter import annotations, debris
from ctc.simulation.microscope import Imaging
from tests.test_released import RELEASED

CULTURES = {
    "rods": {"cells": 2, "diameter": 6},
    "channels": {"cells": 4, "diameter": 6},
    "yeast": {"cells": 3, "diameter": 16},
    "sheet": {"cells": 70, "diameter": 16, "speed": 0.02},
}


def test_a_seed_gives_the_movie_that_it_gave_in_the_release():
    movie = ctc.simulate(frames=8, shape=(96, 96), cells=3, cycle=8, seed=3)
    assert np.array_equal(movie.frames[7], tifffile.imread(RELEASED / "cells/01/t007.tif"))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", CULTURES)
def test_each_kind_has_an_exact_lineage(kind, seed):
    movie = ctc.simulate(24, (128, 128), kind=kind, cycle=8, seed=seed, **CULTURES[kind])
    assert (
        ctc.score_arrays(
            movie.masks, movie.lineage, true_masks=movie.masks, true_lineage=movie.lineage
        )["TRA"]
        == 1
    )
    assert len(movie.lineage.divisions) >= 3
    assert movie.lineage.divisions[0][0].end + 1 == movie.lineage.divisions[0][1][0].begin
    # A label stays with its cell: none jumps further than cells are pushed.
    for earlier, later in zip(movie.masks, movie.masks[1:], strict=False):
        before, after = Regions.of(earlier), Regions.of(later)
        _, a, b = np.intersect1d(before.labels, after.labels, return_indices=True)
        assert np.linalg.norm(before.centres[a] - after.centres[b], axis=1).max(initial=0) < 20


def test_rods_lengthen_and_their_daughters_cover_them():
    movie = ctc.simulate(12, (200, 200), 1, kind="rods", diameter=8, cycle=6)
    assert np.count_nonzero(movie.masks[6]) / np.count_nonzero(movie.masks[0]) == pytest.approx(
        2, 0.2
    )
    mother, daughters = movie.lineage.divisions[0]
    after = Regions.of(np.isin(movie.masks[mother.end + 1], [d.label for d in daughters]))
    assert hosts(Regions.of(movie.masks[mother.end] == mother.label), after)[0] == [0]


def test_a_bud_is_much_smaller_than_its_mother():
    movie = ctc.simulate(10, (200, 200), 2, kind="yeast", cycle=8)
    mother, (first, second) = movie.lineage.divisions[0]
    areas = sorted(np.sum(movie.masks[mother.end + 1] == each.label) for each in (first, second))
    assert areas[1] > 8 * areas[0]


def test_a_sheet_stays_confluent_and_sheds_cells_mid_field():
    movie = ctc.simulate(20, (160, 160), 130, kind="sheet", diameter=16, speed=0.02)
    assert (movie.masks[:, 10:-10, 10:-10] > 0).mean() > 0.9
    mothers = {mother for mother, _ in movie.lineage.divisions}
    ended = [track for track in movie.lineage if track.end < 19 and track not in mothers]
    assert any(track.label in movie.masks[track.end, 50:-50, 50:-50] for track in ended)


@pytest.mark.parametrize("imaging", get_args(Imaging))
@pytest.mark.parametrize("kind", CULTURES)
def test_cells_show_through_every_microscope(kind, imaging):
    culture = CULTURES[kind] | {"cells": 2, "kind": kind, "imaging": imaging, "noise": 0}
    movie, again = (ctc.simulate(1, (96, 96), **culture) for _ in range(2))
    assert np.array_equal(movie.frames, again.frames)
    frame, cells = movie.frames[0].astype(float), movie.masks[0] > 0
    contrast = np.abs(frame - np.median(frame))
    usual_noise = 0.06 * 1500
    assert contrast[cells].mean() > 3 * max(usual_noise, np.median(contrast[~cells]))


def test_clutter_covers_little():
    rng = np.random.default_rng(0)
    for picture in debris(rng, (200, 300), 20), annotations(rng, (200, 300), 20):
        assert picture.shape == (200, 300)
        assert 0 < (picture > 0).mean() < 0.1


def test_what_cannot_be_simulated_is_refused():
    with pytest.raises(ctc.InputError, match="kind is one of nuclei, rods"):
        ctc.simulate(kind="cocci")
    with pytest.raises(ctc.InputError, match="a volume"):
        ctc.simulate(shape=(9, 50, 50), kind="rods")
