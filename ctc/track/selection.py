"""Chooses among DMNet's candidates those that make the likeliest lineage.

With x(c) = 1 for a chosen candidate, a region is there if its candidate is chosen, and a cell if
no candidate that replaces it is. For each of them, the program holds

    links in + appears = there
    links out + vanishes = there + divides,    divides ≤ there

at the least cost. Candidates that overlap exclude each other, since `there` cannot be negative.
It is solved for a window of frames at a time, so that memory does not grow with the movie.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import scipy  # loads its parts when they are first used
from scipy import sparse
from scipy.spatial import KDTree

from ctc.candidates import Candidates
from ctc.keys import among, distinct, pack_keys, rows_of, unpack_keys
from ctc.regions import MAX_LABEL, Regions
from ctc.track.detections import AREA, Detections, detect
from ctc.track.motion import Motion

DECIDED, AHEAD = 16, 12  # a window's frames: those that it decides, and those that it looks on to
NEAREST = 4
# The costs of a candidate that is split, joined, faint, absent or kept apart: to be chosen at all,
# and for each logit of its margin.
FIXED_COST = np.array([0.5, 0.9, -1.2, 2.5, 0])
MARGIN_COST = np.array([0.4, 0.4, 0.4, 0.5, 1])
LEAST_COST = 0.03  # so that only the lineage can overrule the network
APPEARING, VANISHING, DIVIDING, AT_THE_EDGE = 4.0, 6.0, 3.0, 1.0
MOVING, SWELLING = 1.5, 2.5  # for a link: by a radius, and by a factor of e
USUAL_LINK = 0.7  # a quantile of the costs of the cells' best links
FREE_LINK = 0.5, 2.5  # the limits of that


class _Frame(NamedTuple):
    cells: Regions
    candidates: Candidates
    nodes: Detections  # the cells, and then the candidates' regions
    is_inner: np.ndarray
    presence: sparse.csr_array  # how choosing each candidate changes whether each node is there
    links: sparse.coo_array  # the cost from each node of the frame before


def selected_cells(
    frames: Iterable[tuple[Regions, Candidates]],
    measured: Detections,
    motion: Motion,
    spacing: tuple[float, ...] | None,
) -> Iterator[Regions]:
    """`measured` are the cells of all `frames`."""
    window: list[_Frame] = []
    settled: list[np.ndarray] = []  # the choice in the window's first frame, once there is one
    for t, (cells, candidates) in enumerate(frames):
        others = detect(t, candidates.regions, None, spacing)
        nodes = Detections.joined([measured.take(measured.of_frame(t)), others])
        links = _links(window[-1].nodes if window else None, nodes, len(cells), motion, t)
        is_inner = nodes.margin > nodes.size / 2 + motion.diameter / 2 + motion.step
        window.append(
            _Frame(cells, candidates, nodes, is_inner, _presence(cells, candidates), links)
        )
        if len(window) > DECIDED + AHEAD:
            chosen = _solve(window, settled)
            yield from map(
                _applied, window[len(settled) : DECIDED + 1], chosen[len(settled) :], strict=False
            )
            window, settled = window[DECIDED:], [chosen[DECIDED]]
    chosen = _solve(window, settled)
    yield from map(_applied, window[len(settled) :], chosen[len(settled) :], strict=True)


def _presence(cells: Regions, candidates: Candidates) -> sparse.csr_array:
    candidate, _ = np.nonzero(candidates.replaces)
    cell = np.searchsorted(cells.labels, candidates.replaces[candidates.replaces > 0])
    owners = candidates.regions.labels
    rows = np.append(cell, len(cells) + np.arange(len(owners)))
    signs = np.append(np.full(len(cell), -1), np.ones(len(owners)))
    shape = len(cells) + len(owners), len(candidates.kind)
    return sparse.csr_array((signs, (rows, np.append(candidate, owners))), shape)


def _links(
    before: Detections | None, now: Detections, cells: int, motion: Motion, t: int
) -> sparse.coo_array:
    if not before or not now:
        return sparse.coo_array((len(before or ()), len(now)))
    was = before.centre + motion.drift[t] - motion.drift[t - 1]
    forth = KDTree(now.centre).query(was, NEAREST)[1]
    back = KDTree(was).query(now.centre, NEAREST)[1]
    keys = (
        pack_keys(np.arange(len(was))[:, None], forth),
        pack_keys(back, np.arange(len(now))[:, None]),
    )
    source, target = unpack_keys(distinct(np.append(*keys)))
    real = (source < len(was)) & (target < len(now))
    source, target = source[real], target[real]
    moved, ndim = rows_of(now.centre, target) - rows_of(was, source), was.shape[1]
    spread = rows_of(before.spread, source) + rows_of(now.spread, target)
    reach = 2 * spread + np.eye(ndim) * (2 * motion.step) ** 2
    distance = np.einsum("ni,ni->n", moved, np.linalg.solve(reach, moved[..., None])[..., 0]) ** 0.5
    swelling = np.abs(now.look[target, AREA] - before.look[source, AREA])
    cost = MOVING * (distance + distance**2) + SWELLING * swelling
    best = np.full(len(now), APPEARING)
    np.minimum.at(best, target, cost)
    # Usual links are free, or it would pay to have fewer cells.
    free = np.clip(np.quantile(best[: max(cells, 1)], USUAL_LINK), *FREE_LINK)
    cost = np.maximum(cost - free, 0)
    useful = cost < APPEARING + VANISHING
    return sparse.coo_array((cost[useful], (source[useful], target[useful])), (len(was), len(now)))


def _solve(window: list[_Frame], settled: list[np.ndarray]) -> list[np.ndarray]:
    """Whether each candidate of each frame is chosen."""
    counts = [len(frame.candidates.kind) for frame in window]
    if not sum(counts):
        return [np.zeros(0, bool)] * len(window)
    first = np.cumsum([0, *(len(frame.nodes) for frame in window)])
    into, out_of, link_costs = _link_ends(window, first)
    presence = sparse.block_diag([frame.presence for frame in window], format="csr")
    is_cell = np.concatenate([np.arange(len(f.nodes)) < len(f.cells) for f in window])
    is_inner = np.concatenate([frame.is_inner for frame in window])
    appearing, vanishing = (np.where(is_inner, c, AT_THE_EDGE) for c in (APPEARING, VANISHING))
    appearing[: first[1]] = vanishing[first[-2] :] = 0
    kind = np.concatenate([frame.candidates.kind for frame in window])
    margin = np.concatenate([frame.candidates.margin for frame in window])
    choosing = np.maximum(FIXED_COST[kind] + MARGIN_COST[kind] * margin, LEAST_COST)

    # The unknowns are the choices, the links and the divisions. What is left of the two equations
    # is what appears and what vanishes, which may not be negative.
    divides = sparse.eye_array(len(is_cell))
    appears = sparse.hstack([presence, -into, 0 * divides])
    vanishes = sparse.hstack([presence, -out_of, divides])
    undivided = sparse.hstack([presence, 0 * into, -divides])
    costs = np.concatenate([choosing, link_costs, np.full(len(is_cell), DIVIDING)])
    costs += appearing @ appears + vanishing @ vanishes
    low, high = np.zeros(len(costs)), np.ones(len(costs))
    for chosen in settled:
        low[: len(chosen)] = high[: len(chosen)] = chosen
    rules = sparse.vstack([appears, vanishes, undivided], format="csr")
    rows, columns = _bearing_on(rules, len(kind))
    share = scipy.optimize.milp(
        costs[columns],
        bounds=(low[columns], high[columns]),
        constraints=(rules[rows][:, columns], -np.tile(1.0 * is_cell, 3)[rows], np.inf),
        options={"presolve": False},  # it takes longer than it saves
    ).x
    return np.split(share[: len(kind)] > 0.51, np.cumsum(counts)[:-1])  # rivals cannot both be


def _bearing_on(rules: sparse.csr_array, choices: int) -> tuple[np.ndarray, np.ndarray]:
    """The rules and the unknowns that are tied to the first unknowns, which are the `choices`.

    Most cells are far from any candidate, and how they are linked decides nothing.
    """
    ties = rules != 0
    graph = sparse.block_array([[None, ties.T], [ties, None]])
    _, part = sparse.csgraph.connected_components(graph, directed=False)
    columns, rows = np.split(among(part, part[:choices]), [rules.shape[1]])
    return np.flatnonzero(rows), np.flatnonzero(columns)


def _link_ends(
    window: list[_Frame], first: np.ndarray
) -> tuple[sparse.csr_array, sparse.csr_array, np.ndarray]:
    """Which node each link leads into and out of, and its cost. `first` is each frame's node."""
    parts = [np.zeros((3, 0))]
    for t, links in enumerate((frame.links for frame in window[1:]), 1):
        parts.append(np.array([first[t] + links.col, first[t - 1] + links.row, links.data]))
    *ends, costs = np.hstack(parts)
    each, shape = np.arange(len(costs)), (first[-1], len(costs))
    into, out_of = (
        sparse.csr_array((np.ones(len(each)), (e.astype(int), each)), shape) for e in ends
    )
    return into, out_of, costs


def _applied(frame: _Frame, chosen: np.ndarray) -> Regions:
    if not chosen.any():
        return frame.cells
    cells, candidates = frame.cells, frame.candidates
    kept = cells.select(~np.isin(cells.labels, candidates.replaces[chosen]))
    new = candidates.regions.select(chosen[candidates.regions.labels])
    return (kept + new.labelled(MAX_LABEL + 1 + np.arange(len(new)))).in_order()
