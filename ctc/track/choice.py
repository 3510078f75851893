"""Chooses among hypotheses that compete for the same detections.

A hypothesis uses up the end of one track (its source) and one or two starts (its targets).
Its score is the log-odds against leaving all of them unused.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import lap
import numpy as np
import scipy  # loads its parts when they are first used
from scipy import sparse

from ctc.keys import numbered_from_zero, pack_keys, unpack_keys

MAX_SCORE = 30.0
ROUNDS = 4  # the costs are fitted through this many, which keeps the probabilities calibrated


class Hypotheses(NamedTuple):
    source: np.ndarray
    target: np.ndarray
    sister: np.ndarray  # a division's second target, or -1

    @classmethod
    def links(cls, source: np.ndarray, target: np.ndarray) -> Hypotheses:
        return cls(source, target, np.full(len(source), -1))

    @classmethod
    def none(cls) -> Hypotheses:
        return cls(*np.zeros((3, 0), int))

    @classmethod
    def joined(cls, parts: list[Hypotheses]) -> Hypotheses:
        return cls(*(np.concatenate(column) for column in zip(*parts, strict=True)))

    def take(self, rows: np.ndarray) -> Hypotheses:
        return Hypotheses(*(column[rows] for column in self))

    def edges(self) -> tuple[np.ndarray, np.ndarray]:
        """The sources and targets of the links: each hypothesis's first, then the second ones."""
        divides = self.sister >= 0
        return np.append(self.source, self.source[divides]), np.append(
            self.target, self.sister[divides]
        )

    def compact(self) -> Hypotheses:
        """The same, with sources and targets each numbered from 0."""
        source = numbered_from_zero(self.source)
        divides, count = self.sister >= 0, len(source)
        starts = numbered_from_zero(np.append(self.target, self.sister[divides]))
        sister = np.full(count, -1)
        sister[divides] = starts[count:]
        return Hypotheses(source, starts[:count], sister)

    def uses(self) -> sparse.csc_array:
        """A row for each end and start, and a column for each hypothesis."""
        source, target, sister = self.compact()
        ends, each, divides = source.max() + 1, np.arange(len(source)), sister >= 0
        rows = np.concatenate([source, ends + target, ends + sister[divides]])
        columns = np.concatenate([each, each, each[divides]])
        return sparse.csc_array((np.ones(len(rows)), (rows, columns)))


def odds[Array: Any](
    hypotheses: Hypotheses, weight: Array, total: Callable[[np.ndarray, Array, int], Array]
) -> Array:
    """Each hypothesis's odds once its rivals are counted, by belief propagation.

    An edge (s, t) joins a source and a target. A link uses one edge, and a division two. Each
    source takes at most one hypothesis h, and each target at most one edge. From free = 1, the
    messages are

        claim(h)   = weight(h) · Π free(s, t), over the edges of h
        want(s, t) = Σ claim(h) / free(s, t), over the h of s that use t,
                     divided by 1 + Σ claim(h), over the h of s that do not
        free(s, t) = 1 / (1 + Σ want(s', t)), over the other sources s'

    and after `ROUNDS`, odds(h) = claim(h) / (1 + Σ claim(h')), over the other h' of its source.

    `weight` is exp(score), and `total` is `np.bincount` or a twin that torch can differentiate.
    """
    source, _, sister = compact = hypotheses.compact()
    divides = np.flatnonzero(sister >= 0)
    edges, edge_of_key = np.unique(pack_keys(*compact.edges()), return_inverse=True)
    edge_source, edge_target = unpack_keys(edges)
    first_edge, sister_edge = np.split(edge_of_key, [len(source)])
    # In place of a second edge, a link has one more, at the end, that is always free.
    count = len(edges)
    second_edge = np.full(len(source), count)
    second_edge[divides] = sister_edge

    # A sum over the others is the total less one's own part; `abs` mends its rounding below 0.
    rivals: Any = total(first_edge, weight - weight, count + 1)  # zeros, of `weight`'s kind
    for _ in range(ROUNDS):
        free = 1 / (1 + rivals)
        claim = weight * free[first_edge] * free[second_edge]
        on_edge = total(first_edge, claim, count) + total(sister_edge, claim[divides], count)
        elsewhere = abs(total(source, claim, 0)[edge_source] - on_edge)
        want = on_edge / free[:count] / (1 + elsewhere)
        others_want = abs(total(edge_target, want, 0)[edge_target] - want)
        rivals = total(np.arange(count), others_want, count + 1)  # with a 0 for the last edge
    free = 1 / (1 + rivals)
    claim = weight * free[first_edge] * free[second_edge]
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
    ends, starts, top = source.max() + 1, target.max() + 1, float(scores.max())
    # The solver pairs every row with a column. So each source has a stand-in column, to end in,
    # and each target a stand-in row, to begin from. The stand-ins of a link pair with each other.
    each_end, each_start = np.arange(ends), np.arange(starts)
    blocks = [  # rows, columns, costs
        (source, target, top - scores[useful]),
        (each_end, starts + each_end, np.full(ends, top / 2)),
        (ends + each_start, each_start, np.full(starts, top / 2)),
        (ends + target, starts + source, np.zeros(len(useful))),
    ]
    rows, columns, costs = map(np.concatenate, zip(*blocks, strict=True))
    order = np.argsort(pack_keys(rows, columns))
    row_starts = np.append(0, np.bincount(rows).cumsum())
    partner, _ = lap.lapmod(
        ends + starts, costs[order] + 1, row_starts, columns[order], return_cost=False
    )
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
    share, has_rival = np.ones(len(useful)), uses.T @ (uses.sum(axis=1) > 1) > 0
    if has_rival.any():
        gains, once = scores[useful][has_rival], np.ones(uses.shape[0])
        share[has_rival] = scipy.optimize.linprog(-gains, uses[:, has_rival], once, bounds=(0, 1)).x
    chosen = share > 0.51  # two rivals cannot both have over half
    taken = uses @ chosen > 0
    undecided = np.flatnonzero(uses.T @ taken == 0)
    by_share_then_score = np.lexsort((-scores[useful][undecided], -share[undecided].round(6)))
    for column in undecided[by_share_then_score]:
        rows = uses.indices[uses.indptr[column] : uses.indptr[column + 1]]
        if not taken[rows].any():
            taken[rows] = chosen[column] = True
    return useful[chosen]
