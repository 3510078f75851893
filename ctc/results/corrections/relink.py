"""Solves the lineage again around an edit, as one assignment that keeps to every rule."""

from collections.abc import Iterable

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import logit

from ctc.regions import edge_distance
from ctc.results.corrections.state import NONE, State
from ctc.track.confidence import DOUBTFUL

MAX_LAPSE = 4  # frames
# Costs: of a cell that follows none, mid-field and at the edge; of a first and a second successor.
APPEARING, ENTERING, CONTINUING, DIVIDING = 4.0, 1.5, -3.0, 2.5
FAR = 6.0  # no link that costs more is made
SKIPPING, FORESEEN = 0.7, -1.5  # for each frame skipped; for the tracker's own alternative
IMPOSSIBLE = 1e6


def relink(state: State, displaced: Iterable[int], freed: Iterable[int]) -> None:
    """The `displaced` may follow any cell. Doubtful cells nearby may follow the `freed` instead."""
    cells = state.cells
    settled = [rule.target for rule in state.rules if rule.edit.action in ("link", "new")]
    displaced, freed = (
        np.array(sorted(c for c in {*each} - {NONE} if cells["kept"][c]), int)
        for each in (displaced, freed)
    )
    displaced = np.setdiff1d(displaced, settled)
    near = _within_reach(state, displaced, -1)
    # A displaced cell may take a doubtful link's source, whose cell then needs another.
    is_sure = cells["confidence"] >= DOUBTFUL
    skips_a_frame = cells["frame"] - 1 > cells["frame"][cells["previous"]]
    doubtful = ~is_sure | skips_a_frame
    unrated = np.isnan(cells["confidence"]) & (cells["previous"] >= 0) & (cells["link_edit"] == 0)
    others = _within_reach(state, freed, 1)
    others = np.setdiff1d(others[(doubtful & ~unrated)[others]], [*settled, *displaced])
    targets = np.append(displaced, others)
    sources = np.setdiff1d(np.concatenate([near, freed, cells["previous"][targets]]), [NONE])
    if not len(targets):
        return

    costs = link_costs(state, sources, targets)
    is_present = cells["previous"][targets, None] == sources
    is_other = np.isin(targets, others)
    costs[is_other[:, None] & ~np.isin(sources, freed)] = IMPOSSIBLE
    sureness = np.nan_to_num(logit(np.clip(cells["confidence"][targets], 0.5, 0.99))) * is_other
    costs[costs > FAR] = IMPOSSIBLE
    costs = np.where(is_present, np.minimum(costs, 1) - 0.3 * sureness[:, None], costs)
    costs[~_allowed(state, sources, targets)] = IMPOSSIBLE

    choice = _assignment(state, sources, targets, costs)
    for target, source in zip(targets, choice, strict=True):
        if source != cells["previous"][target]:
            state.follow(target, source)


def link_costs(state: State, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """`(targets, sources)`: by distance, size and time, and by what the tracker foresaw."""
    original, (drift, step) = state.original, state.original.motion
    before, after = state.cells[sources], state.cells[targets][:, None]
    lapse = after["frame"] - before["frame"]
    moved = (after["centre"] - before["centre"]) * original.voxel
    moved -= drift[after["frame"]] - drift[before["frame"]]
    radius = (original.size_of(before["area"]) + original.size_of(after["area"])) / 4
    reach = radius + 2 * np.maximum(step, radius / 5) * np.sqrt(np.maximum(lapse, 1))
    cost = 1.5 * (moved**2).sum(axis=-1) / reach**2 + np.abs(np.log(after["area"] / before["area"]))
    cost += SKIPPING * (lapse - 1) + FORESEEN * (after["alternative"] == sources)
    return np.where((lapse > 0) & (lapse <= MAX_LAPSE), cost, IMPOSSIBLE)


def _within_reach(state: State, cells: np.ndarray, direction: int) -> np.ndarray:
    """The detections that any of these could lead to, or with a direction of -1 come from."""
    found, frame = [np.zeros(0, int)], state.cells["frame"]
    for t in np.unique(frame[cells]):
        lapse, own = direction * (frame - t), cells[frame[cells] == t]
        others = np.flatnonzero((lapse > 0) & (lapse <= MAX_LAPSE) & state.cells["kept"])
        costs = (
            link_costs(state, own, others).T if direction > 0 else link_costs(state, others, own)
        )
        found.append(others[(costs < FAR).any(axis=0)])
    return np.unique(np.concatenate(found))


def _allowed(state: State, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    allowed = np.ones((len(targets), len(sources)), bool)
    involved = {*sources.tolist()}
    for edit, source, target in (rule for rule in state.rules if rule.source in involved):
        if edit.action in ("unlink", "end"):
            allowed[np.ix_((targets == target) | (edit.action == "end"), sources == source)] = False
    return allowed


def _assignment(
    state: State, sources: np.ndarray, targets: np.ndarray, costs: np.ndarray
) -> np.ndarray:
    """Each source has a place for a first successor and for a second, unless they are taken."""
    cells, staying = state.cells, np.isin(state.cells["previous"], sources)
    staying[targets] = False
    holder = np.searchsorted(sources, cells["previous"][staying])
    taken = np.bincount(holder, minlength=len(sources))
    # Sisters are born in one frame: that of a successor who stays, or else the next.
    birth = cells["frame"][sources] + 1
    birth[holder] = cells["frame"][staying]
    is_sister = cells["frame"][targets, None] == birth
    is_sister |= (cells["previous"][targets, None] == sources) & (taken == 0)
    first = np.where(taken == 0, costs + CONTINUING * is_mid_field(state, sources), IMPOSSIBLE)
    second = np.where(is_sister & (taken < 2), costs + DIVIDING, IMPOSSIBLE)
    alone = np.full((len(targets), len(targets)), IMPOSSIBLE)
    np.fill_diagonal(alone, np.where(is_mid_field(state, targets), APPEARING, ENTERING))
    _, column = linear_sum_assignment(np.hstack([first, second, alone]))
    return np.concatenate([sources, sources, np.full(len(targets), NONE)])[column]


def is_mid_field(state: State, numbers: np.ndarray) -> np.ndarray:
    original, cells = state.original, state.cells[numbers]
    margin = edge_distance(cells["centre"], original.shape)
    return margin - original.border > 0.6 * original.size_of(cells["area"]) + original.motion[1]
