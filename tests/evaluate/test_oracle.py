"""Corrupts simulated lineages, and compares every measure with py-ctcmetrics."""

import numpy as np
import pytest

import ctc
from ctc.lineage import Lineage, lineage_of_links
from ctc.nodes import nodes_of
from ctc.regions import Regions
from evaluation.challenge.oracle import oracle_scores
from tests.cases import save_result, save_truth


def corrupted(masks, lineage, rng, rate, edit_masks):
    """Misses, merges, splits, swaps, gaps, late divisions, one child and three children."""
    nodes = nodes_of((t, Regions.of(mask).labels) for t, mask in enumerate(masks))
    frame, previous = nodes.frame.tolist(), nodes.previous(lineage).tolist()
    cells = [masks[t] == label for t, label in zip(frame, nodes.label, strict=True)]
    kinds = ["swap", "cut", "adopt"] + ["miss", "merge", "split"] * edit_masks
    for i in np.flatnonzero(rng.random(len(nodes)) < rate):
        kind, peers = rng.choice(kinds), np.flatnonzero(nodes.frame == frame[i])
        j = rng.choice(peers)
        if kind == "swap":
            previous[i], previous[j] = previous[j], previous[i]
        elif kind == "cut":
            previous[i] = -1
        elif kind == "adopt":
            previous[i] = previous[j]
        elif kind == "miss" or (kind == "merge" and i != j):
            cells[j] = cells[j] | cells[i] if kind == "merge" else cells[j]
            cells[i] = cells[i] & False
        elif kind == "split":
            piece = cells[i] & (
                np.cumsum(cells[i]).reshape(cells[i].shape) % 5 < rng.integers(2, 4)
            )
            cells[i] = cells[i] & ~piece
            (
                cells.append(piece),
                frame.append(frame[i]),
                previous.append(rng.choice([-1, previous[i]])),
            )
    for _, (one, other, *_) in lineage.divisions:
        if rng.random() < 4 * rate:  # the second daughter leaves the first one a frame late
            first, second, late = nodes.find(
                [one.begin, other.begin, other.begin + 1], [one.label, other.label, other.label]
            )
            if late >= 0:
                previous[second], previous[late] = -1, first

    kept = sorted((i for i, cell in enumerate(cells) if cell.any()), key=frame.__getitem__)
    for i in kept:  # a link to a missed cell becomes a gap
        while previous[i] >= 0 and not cells[previous[i]].any():
            previous[i] = previous[previous[i]]
    number = {i: n for n, i in enumerate(kept)} | {-1: -1}
    links = np.array([number[previous[i]] for i in kept])
    tracks, label = lineage_of_links(np.array(frame)[kept], links)
    names = np.r_[0, 1 + rng.permutation(len(tracks))]  # TF depends on the order of the labels
    edited = np.zeros(masks.shape, np.uint16)
    for i, own in zip(kept, label, strict=True):
        edited[frame[i]][cells[i]] = names[own]
    renamed = ((names[t.label], t.begin, t.end, names[t.parent]) for t in tracks)
    return edited, Lineage(renamed)


@pytest.mark.parametrize("seed", range(60))
def test_every_measure(tmp_path, seed):
    rng = np.random.default_rng(seed)
    shape = (12, 30, 30) if seed % 10 == 0 else (64, 64)
    movie = ctc.simulate(14, shape, 4, diameter=8, cycle=rng.choice([5, 8, 500]), seed=seed)
    truth = corrupted(movie.masks, movie.lineage, rng, 0.03 * (seed % 2), edit_masks=seed % 4 == 1)
    result = corrupted(*truth, rng, rng.choice([0.02, 0.08, 0.25]), edit_masks=True)
    save_truth(tmp_path / "01_GT", *truth), save_result(tmp_path / "01_RES", *result)

    scores = ctc.score(tmp_path / "01_RES", errors=True)
    expected = oracle_scores(tmp_path / "01_RES", tmp_path / "01_GT")
    assert scores == pytest.approx({name: expected[name] for name in scores}, abs=1e-9)
    assert sum(error.cost for error in scores.errors) == scores["AOGM"]
    in_memory = ctc.score_arrays(
        *result, true_masks=truth[0], true_lineage=truth[1], outlines=truth[0]
    )
    assert in_memory == scores
