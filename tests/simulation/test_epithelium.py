import numpy as np
import pytest

from ctc.simulation.epithelium import Epithelium
from ctc.simulation.movie import Genealogy
from ctc.simulation.population import Culture


@pytest.mark.parametrize("seed", range(3))
def test_it_stays_full_as_cells_divide_and_leave_and_daughters_cover_their_mother(seed):
    tissue = Epithelium(np.random.default_rng(seed), Culture((120, 120), 0, 16, 0.02, 8, 0.1))
    genealogy = Genealogy(tissue)
    for _ in range(6):
        genealogy.note(mask := tissue.draw())
        assert mask.all()
        tissue.step()
    lineage, cells = genealogy.tracks()
    masks = [each.paint(each.labels) for each in cells]
    covered = [
        np.isin(
            masks[mother.end + 1][masks[mother.end] == mother.label], [d.label for d in two]
        ).mean()
        for mother, two in lineage.divisions
    ]
    assert np.median(covered) > 0.7
    parents = {track.parent for track in lineage}
    assert any(
        t.label in masks[t.end][30:90, 30:90] and t.end < 5 and t.label not in parents
        for t in lineage
    )
