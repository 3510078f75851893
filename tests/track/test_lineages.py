"""Colonies, tissues and yeast, and what is said of each link and each end."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

import ctc
from ctc.frames.spool import Spool
from ctc.nodes import nodes_of
from ctc.recipe import TrackSettings
from ctc.regions import Regions
from ctc.track.choice import Hypotheses
from ctc.track.confidence import DOUBTFUL, Chances
from ctc.track.costs import OverlapCosts
from ctc.track.flow import Flow
from ctc.track.guess import Guess
from ctc.track.level1 import link_frames
from ctc.track.m2track import observe
from ctc.track.stage import Centres, stage_step
from tests.cases import discs, save, shuffled

FAST_CROWD = {"diameter": 10, "speed": 0.5, "cycle": 40}
TISSUE = {"kind": "sheet", "diameter": 18, "speed": 0.12, "cycle": 12}
FAST_RODS = {"diameter": 8, "cycle": 6.1}


def scored(movie):
    result = ctc.link(shuffled(movie.masks))
    truth = {"true_masks": movie.masks, "true_lineage": movie.lineage}
    return result, ctc.score_arrays(result.masks, result.lineage, **truth)


def scene_of(masks):
    with Spool() as spool:
        return observe([(Regions.of(mask), None) for mask in masks], spool, TrackSettings())


def disc_movie(*frames):
    """Each frame is a list of (y, x, radius). Five cells that stay are added."""
    bystanders = [(20, 20, 10), (20, 140, 10), (140, 20, 10), (140, 140, 10), (20, 80, 10)]
    masks, (y, x) = np.zeros((len(frames), 160, 160), np.uint16), np.ogrid[:160, :160]
    for mask, cells in zip(masks, frames, strict=True):
        for label, (row, column, radius) in enumerate(bystanders + cells, 1):
            mask[np.hypot(y - row, x - column) <= radius] = label
    return masks


@pytest.mark.parametrize("seed", range(2))
def test_a_colony_has_no_false_founder(seed):
    movie = ctc.simulate(28, (300, 300), 2, kind="rods", seed=seed, **FAST_RODS)
    result, scores = scored(movie)
    assert result.table.lineage.nunique() == sum(not track.parent for track in movie.lineage)
    assert scores["BC(0)"] > 0.95


def test_rods_in_channels():
    movie = ctc.simulate(30, (180, 100), 4, kind="channels", **FAST_RODS)
    assert scored(movie)[1]["BC(0)"] > 0.95


def test_a_sheet():
    movie = ctc.simulate(8, (200, 200), 150, kind="sheet", diameter=16, cycle=12, speed=0.05)
    assert scored(movie)[1]["BC(0)"] > 0.85


def test_buds_get_their_mothers():
    movie = ctc.simulate(30, (220, 220), 4, kind="yeast", cycle=10)
    assert scored(movie)[1]["BC(0)"] > 0.85


def test_a_cell_divides_in_three():
    before = [[(80, 80, 12)]] * 6
    corners = np.array([(-1, 0), (0.5, 0.87), (0.5, -0.87)])
    after = [[(*(80 + (9 + t / 2) * c), 7 + t / 5) for c in corners] for t in range(8)]
    ((_, daughters),) = ctc.link(disc_movie(*before, *after)).lineage.divisions
    assert len(daughters) == 3


def test_a_dying_cells_fragments_are_no_daughters():
    pieces = [(75, 76, 4), (84, 85, 4), (85, 74, 3)]
    table = ctc.link(disc_movie(*[[(80, 80, 10)]] * 6, pieces, pieces, *[[]] * 6)).table
    assert not table.parent.any()
    assert table[table.original_label == 6].fate.iloc[0] == "lost"


def test_each_kind_of_end(tmp_path):
    def frame(t):
        family = [(80, 60, 11)] if t < 4 else [(76 - t, 60, 8), (84 + t, 60, 8)]
        return family + [(80, 120 + 6 * t, 10)] * (t < 7) + [(115, 100, 10)] * (t < 5)

    result = ctc.link(disc_movie(*map(frame, range(10))), tmp_path / "result")
    for table in result.table, ctc.load(result.folder).table:
        fates = table[table.frame == 0].set_index("original_label").fate
        assert fates[[1, 6, 7, 8]].tolist() == ["movie ended", "divided", "left", "lost"]


def test_neighbours_say_where_a_cell_goes():
    grid = np.mgrid[-3:4, -3:4].reshape(2, -1).T * 16
    masks = [discs((200, 200), 100 + grid * 1.1**t, radius=6) for t in range(2)]
    scene, cells = scene_of(masks), np.arange(len(grid))
    previous = np.append(np.full(len(grid), -1), cells)
    flow = Flow(scene, Guess(previous, np.ones(len(previous)), False), cells)
    assert np.median(np.abs(flow.expected_move(cells) - 0.1 * grid)) < 0.5


def test_rods_that_push_each_other_along_are_no_jump_of_the_stage():
    movie = ctc.simulate(36, (260, 160), 5, kind="channels", diameter=9, cycle=6.1, seed=104)
    centres = [Regions.of(mask).centres for mask in movie.masks[20:]]
    steps = [stage_step(*pair, tolerance=8) for pair in pairwise(map(Centres, centres))]
    assert np.abs(steps).max() < 4


@pytest.mark.parametrize("seed", range(5))
def test_iou_costs_give_the_assignment_with_the_least_cost(seed):
    masks = ctc.simulate(2, (90, 90), 30, diameter=14, speed=0.35, seed=seed).masks
    regions = [Regions.of(mask) for mask in masks]
    with Spool() as spool:
        scene = observe([(r, None) for r in regions], spool, TrackSettings(drift=False))
    one, other = ([mask == n for n in r.labels] for mask, r in zip(masks, regions, strict=True))
    iou = np.array([[(a & b).sum() / (a | b).sum() for b in other] for a in one])
    previous = link_frames(scene, regions, OverlapCosts(), 0).previous[len(one) :]
    chosen = iou[previous, np.arange(len(other))][previous >= 0]
    assert chosen.sum() == pytest.approx(iou[linear_sum_assignment(1 - iou)].sum())


def linked_crowd(cells, seed=5, **options):
    """The tracking, what each detection was linked to, what it truly follows, and the movie."""
    movie = ctc.simulate(30, (220, 220), cells, seed=seed, **options)
    tracking = ctc.link(movie.masks).tracking
    true = nodes_of((t, Regions.of(mask).labels) for t, mask in enumerate(movie.masks))
    order = np.lexsort((tracking.label, tracking.frame))
    found = nodes_of((t, np.sort(tracking.label[tracking.frame == t])) for t in range(30))
    previous = np.full(len(order), -1)
    previous[order] = np.append(order, -1)[found.previous(tracking.lineage)]
    return tracking, previous, true.previous(movie.lineage), movie


@pytest.fixture(scope="module")
def confusing():
    return linked_crowd(100, **FAST_CROWD)


TOO_SURE = pytest.mark.xfail(reason="in a fast crowd, about 81% of those given 92% are right")


@pytest.mark.parametrize("options", [TISSUE, pytest.param(FAST_CROWD, marks=TOO_SURE)])
def test_confidence_is_calibrated(options):
    given, right = [], []
    for seed in range(5, 7):
        tracking, previous, true, _ = linked_crowd(100, seed, **options)
        near_90 = (tracking.confidence > 0.8) & (tracking.confidence < 0.97)
        given += tracking.confidence[near_90].tolist()
        right += (previous == true)[near_90].tolist()
    assert len(right) > 100
    assert np.mean(right) == pytest.approx(np.mean(given), abs=0.05)


def test_doubtful_links_keep_their_alternative(confusing):
    tracking, previous, true, _ = confusing
    linked, probability = previous >= 0, tracking.alternative_probability
    doubtful = tracking.confidence < DOUBTFUL
    assert np.array_equal(np.isfinite(probability)[linked], doubtful[linked])
    assert (tracking.alternative != previous)[doubtful].all()
    assert (probability + tracking.confidence)[doubtful].max() < 1 + 1e-9
    assert (tracking.alternative == true)[doubtful & (previous != true)].mean() > 0.5


def test_alternatives_are_stored(confusing, tmp_path):
    result = ctc.link(save(tmp_path / "masks", confusing[-1].masks[:8]), tmp_path / "result")
    made, read = (r.table.filter(like="alternative") for r in (result, ctc.load(result.folder)))
    assert made.alternative_label.notna().any()
    np.testing.assert_allclose(read, made, atol=1e-6)


def test_a_links_chance_counts_its_divisions_and_its_rival_may_be_none():
    hypotheses = Hypotheses(*np.array([[0, 0, 1, 1], [2, 2, 2, 4], [-1, 3, -1, -1]]))
    links = Chances.of(hypotheses, np.array([0.5, 0.2, 0.25, 0.6]))
    assert links.between(np.array([0, 0, 1]), np.array([2, 3, 3])) == pytest.approx([0.7, 0.2, 0])
    confidence = np.array([np.nan, np.nan, 0.7, np.nan, 0.6])
    source, probability = links.alternatives(np.array([-1, -1, 0, -1, 1]), confidence)
    assert source.tolist() == [-1, -1, 1, 0, -1]
    assert probability[2:] == pytest.approx([0.25, 0.2, 0.4])
