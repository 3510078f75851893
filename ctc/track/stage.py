"""Estimates how far the stage moved between two frames, from the cells alone."""

import numpy as np
from scipy.spatial import KDTree

SAMPLE, NEIGHBOURS = 48, 40  # each sampled cell votes for the steps to this many others


def stage_step(before: np.ndarray, after: np.ndarray, tolerance: float) -> np.ndarray:
    """The shift that most centres share to within `tolerance`, or 0 if there is none."""
    step = np.zeros(before.shape[1])
    if min(len(before), len(after)) < 2:
        return step
    tree = KDTree(after)
    distance, nearest = tree.query(before)
    at_rest = _agreeing(distance, nearest, tolerance)
    if at_rest < 0.9 * len(before):
        jolt = _most_voted(before, tree, tolerance)
        jolted, jolted_nearest = tree.query(before + jolt)
        # Among a few cells that move freely, some pairs always agree by chance.
        enough = max(2, 0.55 * min(len(before), len(after)), 1.1 * at_rest + 1)
        if _agreeing(jolted, jolted_nearest, tolerance) >= enough:
            step, nearest = jolt, jolted_nearest
    rest = after[nearest] - before - step
    median = np.median(rest, axis=0)
    uncertainty = np.median(np.linalg.norm(rest - median, axis=1)) / np.sqrt(len(rest))
    return step + median * (len(rest) > 2 and np.linalg.norm(median) > 4 * uncertainty)


def _agreeing(distance: np.ndarray, nearest: np.ndarray, tolerance: float) -> int:
    return len(np.unique(nearest[distance < tolerance]))


def _most_voted(before: np.ndarray, after: KDTree, tolerance: float) -> np.ndarray:
    sample = before[:: -(-len(before) // SAMPLE)]
    nearest = after.query(sample, min(NEIGHBOURS, after.n))[1]
    votes = (after.data[nearest] - sample[:, None]).reshape(-1, before.shape[1])
    pairs = KDTree(votes).query_pairs(tolerance, output_type="ndarray")
    support = np.bincount(pairs.ravel(), minlength=len(votes))
    length = np.linalg.norm(votes, axis=1)
    best = votes[np.lexsort((length, -support))[0]]
    return np.median(votes[np.linalg.norm(votes - best, axis=1) <= tolerance], axis=0)
