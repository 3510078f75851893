import numpy as np
import pytest

import ctc
from ctc.regions import Regions
from ctc.train.linker_mask_errors import with_errors
from tests.cases import discs, identities, linked, load, photo, save

TRUE = np.array(
    [discs((160, 200), [(80, 60 + 2 * t, 10), (30, 150), (130, 140)]) for t in range(12)]
)


def test_a_missed_cell_is_filled_in(tmp_path):
    given = TRUE.copy()
    given[4:6][given[4:6] == 1] = 0
    masks, tracking = linked(tmp_path, given, repair=True)
    assert np.array_equal(masks, TRUE)
    assert tracking.frame[tracking.repaired].tolist() == [4, 5]
    assert tracking.original_label[tracking.repaired].tolist() == [0, 0]
    assert tracking.centre[tracking.repaired].tolist() == [[80, 68], [80, 70]]


@pytest.mark.parametrize("frames", [1, 2, 3])
@pytest.mark.parametrize("cut", [75, 80])
def test_a_briefly_split_cell_is_rejoined(tmp_path, frames, cut):
    given = TRUE.copy()
    top = given[5 : 5 + frames, :cut]
    top[top == 1] = 9
    masks, tracking = linked(tmp_path, given, repair=True)
    assert np.array_equal(masks, TRUE)
    assert tracking.repaired.sum() == frames


@pytest.mark.parametrize("frames", [1, 2])
def test_a_speck_is_removed_but_not_at_the_edge(tmp_path, frames):
    given = TRUE.copy()
    given[5 : 5 + frames, 100:105, 100:105] = 9
    assert np.array_equal(linked(tmp_path, given, repair=True)[0], TRUE)
    given[5, 150:, :10] = 8
    assert linked(tmp_path, given, repair=True)[0][5, 155, 5] > 0


def test_two_cells_briefly_told_apart_are_not_rejoined(tmp_path):
    given = np.array([discs((160, 200), [(80, 60), (80, 75), (30, 150), (130, 140)])] * 12)
    given[:5][given[:5] == 2] = 1
    given[7:][given[7:] == 2] = 1
    masks = linked(tmp_path, given, repair=True, repairs=["rejoin"])[0]
    assert len(np.unique(masks[5])) == 5


@pytest.mark.parametrize("shape", [(150, 150), (30, 60, 60)])
def test_repairs_keep_results_valid_and_lower_the_cost(tmp_path, shape):
    cost = {False: 0, True: 0}
    for seed in range(6):
        movie = ctc.simulate(20, shape, 12, diameter=15, cycle=18, seed=seed)
        true = [Regions.of(mask) for mask in movie.masks]
        faulty = with_errors(true, 0.04, np.random.default_rng(seed))
        given = [regions.paint(regions.labels.astype(np.uint16)) for regions in faulty]
        for repair in cost:
            masks, tracking = linked(tmp_path, given, repair=repair)
            truth = {"true_masks": movie.masks, "true_lineage": movie.lineage}
            cost[repair] += ctc.score_arrays(masks, tracking.lineage, **truth)["AOGM"]
    assert cost[True] < 0.8 * cost[False]


def test_blank_frames_stay_empty_and_cells_outlast_them(tmp_path):
    frames = [photo(mask * (t not in (2, 3)), 0.04 * (t != 2)) for t, mask in enumerate(TRUE[:6])]
    result = ctc.run(save(tmp_path / "01", frames))
    assert np.bincount(result.tracking.frame).tolist() == [3, 3, 0, 0, 3, 3]
    assert len(set(identities(result.tracking.lineage).values())) == 3
    assert linked(tmp_path, load(result.folder), repair=True)[1].repaired.sum() == 6
