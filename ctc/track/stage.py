"""Estimates how far the stage moved between two frames, from the cells alone.

Part of either frame may have no cells, so only cells with a partner in the other have a say.
"""

import math

import numpy as np
from scipy.spatial import KDTree
from scipy.special import bdtrc

from ctc.keys import distinct, rows_of

SAMPLE, NEIGHBOURS = 48, 40  # each sampled cell votes for the steps to this many others
RIGID = 0.4  # the share of the distance between partners that may be left after a shift
MAX_FLUKES = 0.1  # the expected number of shifts that fit as well as a jump, by chance alone


class Centres:
    """Those of one frame's cells. The stage is mostly still, so the same searches recur."""

    def __init__(self, points: np.ndarray) -> None:
        self.points, self.tree = points, KDTree(points)
        self._searches: dict[bytes, tuple[np.ndarray, np.ndarray]] = {}

    def __len__(self) -> int:
        return len(self.points)

    def nearest(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each point, the distance to the nearest centre, and its index."""
        if (key := points.tobytes()) not in self._searches:
            self._searches[key] = self.tree.query(points)
        return self._searches[key]


def stage_step(before: Centres, after: Centres, tolerance: float) -> np.ndarray:
    """The shift that most centres share to within `tolerance`, or 0 if there is none."""
    if len(before) > len(after):
        # Partners are sought for the fewer, since all of those can have one.
        return -stage_step(after, before, tolerance)
    if len(before) < 2:
        return np.zeros(before.points.shape[1])
    jump = _jump(before.points, after, tolerance)
    step = jump + _creep(before, after, jump)
    is_harmless = np.linalg.norm(step) < tolerance / 2
    return step if is_harmless or _is_rigid(before.points, after, step) else np.zeros_like(step)


def _is_rigid(before: np.ndarray, after: Centres, step: np.ndarray) -> bool:
    """A stage moves all cells alike. Those that push each other along fit a shift only loosely."""
    at_rest, shifted = (np.median(after.nearest(c)[0]) for c in (before, before + step))
    return bool(shifted < RIGID * at_rest)


def _jump(before: np.ndarray, after: Centres, tolerance: float) -> np.ndarray:
    """A shift of any length that gives many more cells a partner than staying still, or 0."""
    still = np.zeros(before.shape[1])
    at_rest = _partnered(before, after, tolerance)
    if at_rest >= 0.9 * len(before):
        return still
    shift = _most_voted(before, after.tree, tolerance)
    shifted = _partnered(before + shift, after, tolerance)
    if shifted < max(2, 0.55 * len(before), 1.1 * at_rest + 1):
        return still
    # If the stage jumped, those that fit at rest do so by chance, which is high in rows of cells.
    hit = max(_hit_at_random(after.tree, tolerance), (at_rest - 1) / len(before))
    return shift if _flukes(shifted, len(before), len(after), hit) < MAX_FLUKES else still


def _creep(before: Centres, after: Centres, jump: np.ndarray) -> np.ndarray:
    """The median step between mutually nearest cells, if it stands out from their scatter, or 0."""
    still, jumped = np.zeros_like(jump), before.points + jump
    _, nearest = after.nearest(jumped)
    _, nearest_back = before.nearest(after.points - jump)
    mutual = nearest_back[nearest] == np.arange(len(before))
    if mutual.sum() < max(3, len(before) / 2):
        return still
    steps = (rows_of(after.points, nearest) - jumped)[mutual]
    median = np.median(steps, axis=0)
    uncertainty = np.median(np.linalg.norm(steps - median, axis=1)) / np.sqrt(len(steps))
    return median if np.linalg.norm(median) > 4 * uncertainty else still


def _partnered(points: np.ndarray, others: Centres, tolerance: float) -> int:
    """How many of `others` have one of the points within `tolerance`."""
    distance, nearest = others.nearest(points)
    return len(distinct(nearest[distance < tolerance]))


def _most_voted(before: np.ndarray, after: KDTree, tolerance: float) -> np.ndarray:
    """The commonest step from a cell to any near it; of equally common ones, the shortest."""
    sample = before[:: math.ceil(len(before) / SAMPLE)]
    _, nearest = after.query(sample, min(NEIGHBOURS, after.n))
    votes = (after.data[nearest] - sample[:, None]).reshape(-1, before.shape[1])
    agreeing = KDTree(votes).query_pairs(tolerance, output_type="ndarray")
    support = np.bincount(agreeing.ravel(), minlength=len(votes))
    best = votes[np.lexsort((np.linalg.norm(votes, axis=1), -support))[0]]
    return np.median(votes[np.linalg.norm(votes - best, axis=1) <= tolerance], axis=0)


def _hit_at_random(cells: KDTree, tolerance: float) -> float:
    """The chance that a point dropped among the cells has one within `tolerance`."""
    neighbours = min(4, cells.n - 1)
    distances, _ = cells.query(cells.data, neighbours + 1)  # the nearest is the point itself
    reach = max(float(np.median(distances[:, -1])), tolerance)
    return min(neighbours * (tolerance / reach) ** cells.m, 1)


def _flukes(partnered: int, cells: int, others: int, hit: float) -> float:
    """How many shifts would give that many of the cells a partner, each with the chance `hit`.

    Two or three cells fit somewhere in any crowd.
    """
    # Each shift puts one cell on another, and is counted once for each cell that it partners.
    shifts = cells * min(NEIGHBOURS, others) / partnered
    enough_of_the_rest = bdtrc(partnered - 2, cells - 1, hit)  # the binomial distribution's tail
    return float(shifts * enough_of_the_rest)
