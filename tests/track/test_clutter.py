"""Dark parts of a frame, specks and crowds leave the linking of the real cells alone."""

import tracemalloc

import numpy as np
import pytest

import ctc
from ctc.frames.spool import Spool
from ctc.recipe import TrackSettings
from ctc.regions import Regions
from ctc.track.m2track import observe
from ctc.track.stage import Centres, stage_step
from tests.cases import discs, identities

SPECK_LABELS = 1000  # and up


def scene_of(masks):
    with Spool() as spool:
        return observe(((Regions.of(mask), None) for mask in masks), spool, TrackSettings())


def real_cells(tracking):
    """The detections of each cell that is no speck, as frames and given labels."""
    cell_of, cells = identities(tracking.lineage), {}
    for t, label, given in zip(
        tracking.frame, tracking.label, tracking.original_label, strict=True
    ):
        if given < SPECK_LABELS:
            cells.setdefault(cell_of[label], set()).add((t, given))
    return {frozenset(cell) for cell in cells.values()}


def without_slivers(tracking, masks):
    """The last few pixels of a cell that leaves cannot be told from the specks around them."""
    return {
        frozenset((t, given) for t, given in cell if (masks[t] == given).sum() > 20)
        for cell in real_cells(tracking)
    }


def without_cells_right_of(x, mask):
    regions = Regions.of(mask)
    return regions.paint(np.where(regions.centres[:, -1] > x, 0, regions.labels))


def with_specks(masks, count, side=1, at_edge=False, fixed=False):
    masks, rng = masks.copy(), np.random.default_rng(0)
    for mask in masks:
        rng = np.random.default_rng(0) if fixed else rng
        for label in range(SPECK_LABELS, SPECK_LABELS + count):
            corner = rng.integers(0, np.subtract(mask.shape, side - 1))
            if at_edge:
                corner[label % 2] = rng.choice([0, mask.shape[label % 2] - side])
            place = mask[tuple(slice(start, start + side) for start in corner)]
            if not place.any():
                place[:] = label
    return masks


@pytest.fixture(scope="module")
def slow():
    return ctc.simulate(10, (400, 400), 60, seed=0, cycle=1000).masks


@pytest.fixture(scope="module")
def fast():
    return ctc.simulate(20, (256, 256), 12, seed=1, speed=0.35).masks


@pytest.mark.parametrize("jump", [0, 40])
@pytest.mark.parametrize("frames", [[5], [0], [4, 5], [1, 3, 5, 7]])
def test_a_half_dark_frame_swaps_no_cells(slow, frames, jump):
    masks = np.pad(slow, [(0, 0), (0, jump), (0, 0)])
    masks[5:] = np.roll(masks[5:], jump, axis=1)
    for t in frames:
        masks[t] = without_cells_right_of(150, masks[t])
    motion = scene_of(masks).motion
    assert motion.drift[-1] == pytest.approx([jump, 0], abs=3)
    assert motion.step == pytest.approx(scene_of(slow).motion.step, rel=0.2)
    cells = real_cells(ctc.link(masks).tracking)
    assert len(cells) == 60
    assert all(len({given for _, given in cell}) == 1 for cell in cells)


@pytest.mark.parametrize("ndim", [2, 3])
def test_cells_without_a_partner_do_not_move_the_stage(ndim):
    rng = np.random.default_rng(0)
    for _ in range(20):
        cells = rng.uniform(0, 400, (80, ndim))
        later, left = cells + rng.normal(0, 2, cells.shape), cells[:, -1] < 200
        for before, after in [(cells[left], later[~left]), (cells, later[:3]), (cells[:9], later)]:
            assert np.linalg.norm(stage_step(Centres(before), Centres(after), tolerance=9)) < 5


def test_two_strangers_that_fit_into_a_crowd_are_no_jump():
    rng = np.random.default_rng(0)
    crowd = rng.uniform(0, 400, (80, 2))
    for _ in range(20):
        strangers = Centres(rng.uniform(0, 400, (2, 2)))
        assert not stage_step(Centres(crowd), strangers, tolerance=9).any()


@pytest.mark.parametrize(
    "specks",
    [
        {"count": 25, "at_edge": True},
        {"count": 25},
        {"count": 60, "side": 3},
        {"count": 40, "side": 2, "fixed": True},
    ],
)
def test_specks_are_kept_and_sway_nothing(fast, specks):
    masks = with_specks(fast, **specks)
    assert str(scene_of(masks).motion) == str(scene_of(fast).motion)
    tracking = ctc.link(masks).tracking
    assert len(tracking.label) == sum(len(Regions.of(mask)) for mask in masks)
    assert without_slivers(tracking, fast) == without_slivers(ctc.link(fast).tracking, fast)
    assert (len(real_cells(tracking)), len(tracking.lineage.divisions)) == (24, 3)


def test_specks_in_a_volume():
    clean = ctc.simulate(8, (30, 60, 60), 6, diameter=14, cycle=8).masks
    expected = real_cells(ctc.link(clean).tracking)
    assert real_cells(ctc.link(with_specks(clean, 30)).tracking) == expected


def test_one_huge_region_does_not_make_specks_of_the_cells():
    mask = discs((300, 300), [(150, 170, 120), *[(y, 20, 6) for y in range(20, 300, 40)]])
    assert not scene_of([mask]).cells.is_speck.any()


def test_a_cell_that_leaves_is_followed_to_its_last_pixels():
    masks = [discs((60, 80), [(30, x, 12)]) for x in (24, 17, 10, 3, -4, -11)]
    assert scene_of(masks).cells.is_speck[-1]
    assert len(ctc.link(np.array(masks)).tracking.lineage) == 1


def test_small_cells_among_large_ones_divide():
    large = [(40, x, 30) for x in (40, 120, 200)]
    small = [[(120, 100, 7)]] * 4 + [[(120, 94 - t, 5), (120, 106 + t, 5)] for t in range(4)]
    masks = np.array([discs((160, 240), large + cells) for cells in small])
    assert len(ctc.link(masks).tracking.lineage.divisions) == 1


def peak_megabytes(masks, **options):
    tracemalloc.start()
    try:
        ctc.link(masks, **options)
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def points(frames, count, side):
    masks, rng = np.zeros((frames, side * side), np.uint16), np.random.default_rng(0)
    for mask in masks:
        mask[rng.choice(len(mask), count, replace=False)] = np.arange(1, count + 1)
    return masks.reshape(frames, side, side)


def test_memory_is_in_step_with_a_crowd_of_points(monkeypatch):
    monkeypatch.setattr("ctc.track.history.PAIRS_AT_ONCE", 500)
    assert peak_megabytes(points(6, 400, 80)) < 35


def test_one_cell_before_a_crowd_has_few_pairs_of_daughters():
    masks = points(2, 1000, 100)
    masks[0][masks[0] > 1] = 0
    assert peak_megabytes(masks, gate=200) < 25


def test_batches_do_not_change_the_links(fast, monkeypatch):
    whole = ctc.link(fast).tracking
    monkeypatch.setattr("ctc.track.history.PAIRS_AT_ONCE", 7)
    assert ctc.link(fast).tracking.lineage == whole.lineage
