import numpy as np
import pytest

import ctc
from ctc.lineage import lineage_of_links
from tests.cases import lineage, save_result


def test_divisions_and_gaps_start_tracks():
    frame, previous = np.array([0, 1, 2, 2, 3, 5]), np.array([-1, 0, 1, 1, 2, 3])
    found, label = lineage_of_links(frame, previous)
    assert found == lineage((1, 0, 1, 0), (2, 2, 3, 1), (3, 2, 2, 1), (4, 5, 5, 3))
    assert label.tolist() == [1, 1, 2, 3, 2, 4]
    assert [mother.label for mother, _ in found.divisions] == [1]
    assert found.ancestry == {1: (1, 0, 1, 0), 2: (2, 1, 1, 1), 3: (3, 1, 1, 1), 4: (3, 1, 1, 1)}


@pytest.mark.parametrize("shape", [(96, 120), (20, 50, 60)])
@pytest.mark.parametrize("seed", range(3))
def test_simulated_truth_is_valid_and_seeded(tmp_path, shape, seed):
    movie, again = (ctc.simulate(12, shape, 5, diameter=12, cycle=8, seed=seed) for _ in "ab")
    assert ctc.validate(save_result(tmp_path, movie.masks, movie.lineage)) == []
    assert movie.lineage.divisions
    assert np.array_equal(movie.frames, again.frames)
