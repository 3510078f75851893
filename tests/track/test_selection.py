import numpy as np
import pytest
from scipy import ndimage

import ctc
from ctc.candidates import ABSENT, FAINT, JOINED, SPLIT
from ctc.frames.spool import Spool
from ctc.recipe import SegmentSettings, TrackSettings
from ctc.segment.doubts import candidates_in
from ctc.segment.segmenter import cells_in
from ctc.track.m2track import select
from tests.cases import discs, identities

SHAPE, OTHERS = (160, 200), [(30, 150), (130, 140), (120, 40)]
SETTINGS = SegmentSettings(resize=1, marker_threshold=0.5)


def offered(cells, peaks, width=4.5):
    """What streams with a marker of these heights in each disc give."""
    mask, (y, x) = discs(SHAPE, cells) > 0, np.indices(SHAPE)
    bumps = [
        p - ((y - c[0]) ** 2 + (x - c[1]) ** 2) / width**2
        for c, p in zip(cells, peaks, strict=True)
    ]
    logits = np.array([np.max(bumps, axis=0), 12 * mask - 6], np.float32)
    z = ndimage.gaussian_filter(9.0 * mask, 1)
    found = cells_in(logits, z, SETTINGS)
    return found, candidates_in(logits, z, found, SETTINGS)


def counts(frames):
    with Spool() as spool:
        return [len(cells) for cells in select(frames, spool, TrackSettings())]


def test_each_kind_of_doubt_is_offered_with_its_margin():
    pair = [(80, 60), (80, 74)]  # the pass between them is 2.4 below their peaks
    _, offers = offered([*pair, (30, 150), (130, 140)], [3.2, 3.2, -1, 1])
    assert sorted(zip(offers.kind, offers.margin, strict=True)) == [
        (SPLIT, 1.5),
        (FAINT, 1),
        (ABSENT, 1),
    ]
    _, offers = offered(pair, [1.9, 1.9])
    assert (offers.kind.tolist(), offers.replaces.tolist()) == ([JOINED], [[1, 2]])
    assert offers.margin[0] == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(
    ("cells", "usual", "briefly", "count"),
    [
        ([(80, 60), (80, 74)], [1.9, 1.9], [3.2, 3.2], 2),
        ([(80, 60), (80, 74)], [3.2, 3.2], [2.2, 2.2], 1),
        ([(80, 60)], [5], [-1], 1),
        ([(80, 60)], [-1], [-1], 0),
    ],
)
def test_the_rest_of_the_movie_decides(cells, usual, briefly, count):
    frames = [offered(cells + OTHERS, [*peaks, 5, 5, 5]) for peaks in (usual, briefly)]
    doubtful = range(14, 19)  # across the end of a window
    assert counts(frames[t in doubtful] for t in range(40)) == [count + len(OTHERS)] * 40


@pytest.mark.parametrize("volume", [False, True])
def test_two_cells_in_one_blob_stay_two(volume):
    half = [7 + 2 * max(abs(t - 25) - 20, 0) for t in range(50)]
    true = np.array(
        [discs(SHAPE, [(80, 60 + t - h), (80, 60 + t + h), *OTHERS]) for t, h in enumerate(half)]
    )
    true = np.stack([true] * 3, axis=1) if volume else true
    given = true.copy()
    given[5:46][given[5:46] == 2] = 1
    result = ctc.link(given, repair=True)
    assert len(result.lineage) == 5
    assert (result.masks != true).sum() < 0.02 * (true > 0).sum()
    assert result.tracking.repaired.sum() == 2 * 41


def test_a_lobe_is_part_of_its_cell_but_a_neighbour_is_not():
    def linked(second):
        masks = [
            discs(SHAPE, [(80, 60 + t), (80, 60 + t + second[0], second[1]), *OTHERS])
            for t in range(12)
        ]
        return len({*identities(ctc.link(np.array(masks), repair=True).lineage).values()})

    assert linked((10, 4)) == 4
    assert linked((15, 8)) == linked((15, 4)) == 5


@pytest.mark.parametrize("kind", ["sheet", "rods", "yeast", "nuclei"])
@pytest.mark.parametrize("seed", [0, 1])
def test_true_masks_are_left_alone(kind, seed):
    cells, diameter = {"sheet": (60, 20), "rods": (4, 8), "yeast": (4, 20), "nuclei": (25, 18)}[
        kind
    ]
    movie = ctc.simulate(16, (160, 160), cells, kind=kind, diameter=diameter, cycle=10, seed=seed)
    assert ctc.link(movie.masks, repair=True).tracking.repaired.mean() < 0.01


def test_a_run_leaves_removal_to_the_choice():
    """A cell that the network is sure of is kept, however briefly it is seen."""
    steady = discs(SHAPE, OTHERS)
    masks = [discs(SHAPE, [*OTHERS, (80, 100)]) if t == 6 else steady for t in range(12)]
    frames = ndimage.gaussian_filter(200.0 * (np.array(masks) > 0), (0, 1, 1))
    frames += np.random.default_rng(0).normal(50, 4, frames.shape)

    def found(*repairs):
        return int((ctc.run(frames, resize=1.5, repairs=repairs).tracking.frame == 6).sum())

    assert (found("remove"), found("select", "remove")) == (3, 4)
