import itertools
import json

import numpy as np
import pytest
from filterpy.kalman import KalmanFilter

import ctc
from ctc.track.choice import Hypotheses, assign, pack, probabilities
from ctc.track.kalman import Filters
from tests.cases import discs, linked, save, shuffled


def lnk(movie, masks, tracking):
    scores = ctc.score_arrays(
        masks, tracking.lineage, true_masks=movie.masks, true_lineage=movie.lineage
    )
    return scores["LNK"]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shape", [(200, 200), (40, 70, 70)])
def test_simulated_lineages(tmp_path, shape, seed):
    movie = ctc.simulate(25, shape, 12, diameter=14, cycle=16, seed=seed)
    given, frames = shuffled(movie.masks), save(tmp_path / "frames", movie.frames)
    assert lnk(movie, *linked(tmp_path, given)) > 0.97
    assert lnk(movie, *linked(tmp_path, given, images=frames)) > 0.97
    assert lnk(movie, *linked(tmp_path, given, costs="iou")) > 0.9


def test_the_scale_does_not_matter(tmp_path):
    movie = ctc.simulate(20, (120, 120), 8, diameter=14, cycle=16)
    small = linked(tmp_path / "a", movie.masks)[1]
    large = linked(tmp_path / "b", movie.masks.repeat(4, axis=1).repeat(4, axis=2))[1]
    assert small.lineage == large.lineage


def test_wrong_links_are_the_doubtful_ones(tmp_path):
    movie = ctc.simulate(30, (200, 200), 40, diameter=10, speed=0.5, cycle=40)
    masks, tracking = linked(tmp_path, shuffled(movie.masks))
    truth = {"true_masks": movie.masks, "true_lineage": movie.lineage}
    errors = ctc.score_arrays(masks, tracking.lineage, **truth, errors=True).errors
    wrong = {(e.frame, e.label) for e in errors if e.kind in ("ED", "EC")}
    is_wrong = np.array(
        [cell in wrong for cell in zip(tracking.frame, tracking.label, strict=True)]
    )
    starts = sum(track.parent == 0 for track in tracking.lineage)
    assert np.isnan(tracking.confidence).sum() == starts
    assert np.median(tracking.confidence[is_wrong]) < np.nanquantile(tracking.confidence, 0.15)


def test_estimates_are_recorded_and_can_be_overridden(tmp_path):
    wobble = np.random.default_rng(0).normal(0, 0.3, (6, 12, 2))
    grid = np.mgrid[20:110:35, 20:140:35].reshape(2, -1).T
    given = [discs((140, 190), grid + wobble[t] + (0, 5 * t)) for t in range(6)]

    def calibration(**options):
        linked(tmp_path, given, **options)
        return json.loads((tmp_path / "result" / "ctc_record.json").read_text())["found"]

    found = calibration()
    assert found["diameter"] == pytest.approx(16, abs=0.3)
    assert found["drift"][-1] == pytest.approx([0, 25], abs=1)
    assert found["step"] < 1
    assert calibration(drift=False)["step"] == pytest.approx(5, abs=0.3)
    found = calibration(cell_size=20, step=2, gate=9)
    assert (found["diameter"], found["step"], found["gate"]) == (20, 2, 9)


def test_a_lost_track_dies_and_the_gate_holds(tmp_path):
    given = [discs((60, 80), [(30, 30 + t)] * (t not in (3, 4))) for t in range(8)]
    assert linked(tmp_path, given, max_gap=2)[1].lineage.tracks[1].parent == 1
    assert linked(tmp_path, given, max_gap=1)[1].lineage.tracks[1].parent == 0
    given = [discs((60, 80), [(30, 20 + 6 * t)]) for t in range(3)]
    assert len(linked(tmp_path / "gated", given, gate=4)[1].lineage) == 3


def test_the_filters_are_kalman_filters():
    path = np.random.default_rng(0).normal(2, 1, (9, 1)).cumsum(axis=0)
    ours, reference = Filters(path, jitter=0.3, max_lapse=2), KalmanFilter(2, 1)
    reference.F, reference.H = np.array([[1.0, 1], [0, 1]]), np.array([[1.0, 0]])
    reference.R, reference.Q, reference.P = 0.05, np.full((2, 2), 0.7), np.diag([0.05, 0.5])
    reference.x = np.array([path[0, 0], 0])
    for t, lapse in enumerate([1] * 7 + [2]):
        ours.update(np.array([t]), np.array([lapse]), np.array([t + 1]))
        for _ in range(lapse):
            reference.predict()
        reference.update(path[t + 1])
        assert [ours.position[t + 1, 0], ours.velocity[t + 1, 0]] == pytest.approx(reference.x)


def compatible_sets(hypotheses):
    uses = hypotheses.uses().toarray()
    choices = np.array(list(itertools.product([0, 1], repeat=uses.shape[1])))
    return choices[(choices @ uses.T <= 1).all(axis=1)]


@pytest.mark.parametrize("seed", range(20))
def test_choices_are_compatible_and_assignment_is_optimal(seed):
    rng = np.random.default_rng(seed)
    source, target = np.divmod(rng.choice(16, 10, replace=False), 4)
    scores = rng.normal(1, 2, 10)
    links = Hypotheses(source, target, np.full(10, -1))
    best = (compatible_sets(links) @ scores).max()
    assert scores[assign(links, scores)].sum() == pytest.approx(best)
    assert scores[pack(links, scores)].sum() == pytest.approx(best)
    mixed = links._replace(sister=np.where(rng.random(10) < 0.6, (target + 1) % 4, -1))
    assert (mixed.uses()[:, pack(mixed, scores)].sum(axis=1) <= 1).all()


def test_probabilities_are_exact_without_loops():
    # Source 0 goes on as 0 or 1, or divides into both; source 1 competes for 1.
    hypotheses = Hypotheses(*np.array([[0, 0, 0, 1], [0, 1, 0, 1], [-1, -1, 1, -1]]))
    scores, sets = np.array([2.0, 1, 3, 0.5]), compatible_sets(hypotheses)
    weight = np.exp(sets @ scores)
    assert probabilities(hypotheses, scores) == pytest.approx(weight @ sets / weight.sum())


def test_images_must_fit_the_masks(tmp_path):
    masks = [discs((40, 40), [(20, 20)])] * 3
    with pytest.raises(ctc.InputError, match="has 2 frames of 40×40, but"):
        linked(tmp_path, masks, images=save(tmp_path / "frames", masks[:2]))
    with pytest.raises(ctc.InputError, match="is the input folder"):
        linked(tmp_path, masks, images=save(tmp_path / "result", masks))
