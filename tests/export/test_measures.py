"""Measurements of simulated movies whose answers are known."""

import numpy as np
import pandas as pd
import pytest
from scipy import ndimage, stats

import ctc
from ctc.results.cycles import doubling_time, median_cycle, undivided_curve
from tests.cases import discs, save_family, save_result


@pytest.mark.parametrize("ratio", [0.3, 1, 3])
@pytest.mark.parametrize("radius", [7, 14])
def test_the_nuclear_to_cytoplasmic_ratio(ratio, radius):
    rng, shape = np.random.default_rng(0), (24 * radius,) * 2
    places = [(y * radius, x * radius) for y in range(3, 24, 6) for x in range(3, 24, 6)]
    nuclei, cells = discs(shape, places, radius), discs(shape, places, 2 * radius)
    light = 200.0 * (cells > 0) * np.where(nuclei, ratio, 1)
    reporter = ndimage.gaussian_filter(light, 1) + np.linspace(500, 510, shape[1])
    images = rng.normal([[1000.0 * (nuclei > 0), reporter]] * 2, 10)
    table = ctc.link([nuclei] * 2, images=images, axes="TCYX", channel=1).table
    assert (table.ch2_net / table.ch2_ring_net).median() == pytest.approx(ratio, rel=0.05)
    assert table.ch2_background.to_numpy() == pytest.approx(505, abs=9)
    assert table.ch1_total.to_numpy() == pytest.approx(1000 * table.area, rel=0.01)


def test_shape_edge_and_own_speed(tmp_path):
    masks = np.zeros((3, 80, 90), np.uint16)
    for t, mask in enumerate(masks):
        mask[:] = discs(
            mask.shape, [(20, 20 + 4 * t), (20, 50 + 4 * t), (45, 20 + 7 * t), (75, 60 + 4 * t)]
        )
    tracks = [(n, 0, 2, 0) for n in range(1, 5)]
    table = ctc.load(save_result(tmp_path / "r", masks, tracks), pixel_size=0.5).table
    last = table[table.frame == 2]
    assert (last.speed.tolist(), last.own_speed.tolist()) == ([4, 4, 7, 4], [0, 0, 3, 0])
    assert last.touches_edge.tolist() == [0, 0, 0, 1]
    assert last.length_um.iloc[0] == last.width_um.iloc[0] == pytest.approx(8, rel=0.02)
    assert last.width.iloc[3] < 0.85 * last.length.iloc[3]


def test_a_row_for_each_cell(tmp_path):
    cells = ctc.tabulate(save_family(tmp_path), "cell", interval=10).set_index("cell")
    shown = cells[["movie", "parent", "sister", "first_frame", "last_frame", "birth", "fate"]]
    assert shown.loc[[1, 3, 4]].to_numpy().tolist() == [
        ["01", 0, 0, 0, 3, "movie began", "divided"],
        ["01", 1, 4, 4, 5, "division", "movie ended"],
        ["01", 1, 3, 4, 5, "division", "movie ended"],
    ]
    assert cells.loc[1, ["displacement", "mean_speed", "growth", "last_min"]].tolist() == [
        18,
        6,
        1,
        30,
    ]
    assert cells.cycle_min.isna().all()


def culture(rng, founders, frames, median=20):
    """The lives that a movie would show, of cells whose cycles vary by a quarter."""
    lives, births = [], [(-rng.random() * median, 0) for _ in range(founders)]
    while births:
        born, parent = births.pop()
        end = max(born + median * rng.lognormal(0, 0.25), 0.5 * (parent == 0))
        first, after = max(int(np.ceil(born)), 0), int(np.ceil(end))
        cycle = after - first if parent and after < frames else np.nan
        lives.append((parent, first, min(after, frames) - 1, cycle))
        births += [(end, 1)] * 2 * (after < frames)
    return pd.DataFrame(lives, columns=["parent", "first_frame", "last_frame", "cycle_frames"])


@pytest.mark.parametrize("seed", range(5))
def test_the_median_cycle_in_a_movie_two_cycles_long(seed):
    lives, times = culture(np.random.default_rng(seed), 150, 40), np.arange(40)
    cycle = median_cycle(lives, times)
    assert cycle.median == pytest.approx(20, rel=0.05)
    assert 18 < cycle.low < cycle.median < cycle.high < 22
    assert lives.cycle_frames.median() < cycle.median
    born = lives[lives.parent > 0]
    ages = born.cycle_frames.fillna(born.last_frame - born.first_frame)
    theirs = stats.ecdf(stats.CensoredData.right_censored(ages, born.cycle_frames.isna())).sf
    steps, undivided, *_ = undivided_curve(lives, times)
    assert undivided == pytest.approx(theirs.evaluate(steps))


def test_a_tracked_movie_gives_its_cycle_and_doubling_time():
    movie = ctc.simulate(40, (420, 420), 30, diameter=14, cycle=20, speed=0.03, texture=0, noise=0)
    row = ctc.tabulate(ctc.link(movie.masks, interval=30), "movie").iloc[0]
    assert row.median_cycle_min == pytest.approx(600, rel=0.05)
    assert row.doubling_min == pytest.approx(600, rel=0.1)
    assert np.isnan(doubling_time(np.array([5, 4, 0]), np.arange(3)))
