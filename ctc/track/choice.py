"""Chooses among hypotheses that compete for the same detections.

A hypothesis uses up the end of one track (its source) and one or two starts (its targets).
Its score is the log-odds against leaving all of them unused.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import lap
import numpy as np
from scipy import sparse
from scipy.optimize import linprog

MAX_SCORE = 30.0
ROUNDS = 4  # the costs are fitted through this many, which keeps the probabilities calibrated

Array = TypeVar("Array", bound=Any)


class Hypotheses(NamedTuple):
    source: np.ndarray
    target: np.ndarray
    sister: np.ndarray  # a division's second target, or -1

    def take(self, rows: np.ndarray) -> "Hypotheses":
        return Hypotheses(*(column[rows] for column in self))

    def compact(self) -> "Hypotheses":
        """The same, with sources and targets each numbered from 0."""
        starts = np.unique(np.r_[-1, self.target, self.sister], return_inverse=True)[1][1:] - 1
        return Hypotheses(np.unique(self.source, return_inverse=True)[1], *starts.reshape(2, -1))

    def uses(self) -> sparse.csc_array:
        """A row for each end and start, and a column for each hypothesis."""
        source, target, sister = self.compact()
        column, ends, divides = np.arange(len(source)), source.max() + 1, sister >= 0
        rows = np.r_[source, ends + target, ends + sister[divides]]
        return sparse.csc_array(
            (np.ones(len(rows)), (rows, np.r_[column, column, column[divides]]))
        )


def odds(
    hypotheses: Hypotheses, weight: Array, total: Callable[[np.ndarray, Array, int], Array]
) -> Array:
    """Each hypothesis's odds once its rivals are counted, by belief propagation.

    `weight` is exp(score), and `total` is `np.bincount` or a twin that torch can differentiate.
    """
    source, target, sister = hypotheses.compact()
    divides = np.flatnonzero(sister >= 0)
    # An edge is a source and a target. A link uses one, and a division two.
    keys = np.r_[source << 32 | target, (source << 32 | sister)[divides]]
    edges, edge = np.unique(keys, return_inverse=True)
    first, second, count = edge[: len(source)], edge[len(source) :], len(edges)
    edge_source, edge_target = edges >> 32, edges & (2**32 - 1)
    other = np.full(len(source), count)  # a link's second edge: one that is always free
    other[divides] = second
    # What rivals leave of each edge's target: at first, all of it.
    free: Any = 1 + total(first, weight - weight, count + 1)
    for _ in range(ROUNDS):
        claim = weight * free[first] * free[other]
        on_edge = total(first, claim, count) + total(second, claim[divides], count)
        # How much the source wants this edge, against all that it could do without it.
        want = on_edge / free[:-1] / (1 + abs(total(source, claim, 0)[edge_source] - on_edge))
        rivals = abs(total(edge_target, want, 0)[edge_target] - want)
        free = 1 / (1 + total(np.arange(count), rivals, count + 1))
    claim = weight * free[first] * free[other]
    return claim / (1 + abs(total(source, claim, 0)[source] - claim))


def probabilities(hypotheses: Hypotheses, scores: np.ndarray) -> np.ndarray:
    if not len(scores):
        return np.zeros(0)
    weight = np.exp(np.clip(scores, -MAX_SCORE, MAX_SCORE), dtype=float)
    found = odds(hypotheses, weight, np.bincount)
    return found / (1 + found)


def assign(hypotheses: Hypotheses, scores: np.ndarray) -> np.ndarray:
    """The one-to-one links with the highest total score, by sparse linear assignment."""
    useful = np.flatnonzero(scores > 0)
    if not len(useful):
        return useful
    source, target, _ = hypotheses.take(useful).compact()
    n, m, top = source.max() + 1, target.max() + 1, float(scores.max())
    # Every track and detection has a stand-in to pair with, so that it is free to end or begin.
    rows = np.r_[source, np.arange(n + m), n + target]
    columns = np.r_[target, m + np.arange(n), np.arange(m), m + source]
    costs = np.r_[top - scores[useful], np.full(n + m, top / 2), np.zeros(len(useful))] + 1
    matrix = sparse.csr_array((costs, (rows, columns)))
    matrix.sort_indices()
    partner = lap.lapmod(n + m, matrix.data, matrix.indptr, matrix.indices, return_cost=False)[0]
    return useful[partner[source] == target]


def pack(hypotheses: Hypotheses, scores: np.ndarray) -> np.ndarray:
    """Compatible hypotheses with a high total score.

    The linear relaxation always finishes, unlike a search, and is nearly always whole already.
    What is left is rounded greedily.
    """
    useful = np.flatnonzero(scores > 0)
    if not len(useful):
        return useful
    uses = hypotheses.take(useful).uses()
    share = linprog(-scores[useful], A_ub=uses, b_ub=np.ones(uses.shape[0]), bounds=(0, 1)).x
    chosen = share > 0.51
    taken = uses @ chosen > 0
    undecided = np.flatnonzero(uses.T @ taken == 0)
    for column in undecided[np.lexsort((-scores[useful][undecided], -share[undecided].round(6)))]:
        rows = uses.indices[uses.indptr[column] : uses.indptr[column + 1]]
        if not taken[rows].any():
            taken[rows] = chosen[column] = True
    return useful[chosen]
