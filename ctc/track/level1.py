"""Level 1: assigns each frame's detections to the live tracks.

A track is *new* when its detection is left over, *linked* when it gets one, *lost* when it gets
none, and *dead* once it has been lost for more than `max_gap` frames.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from ctc.regions import Regions
from ctc.track.choice import assign, probabilities
from ctc.track.kalman import Filters
from ctc.track.pairs import DISTANCE, LAPSE, Pairs, Scene, candidate_pairs

SURE = 0.98  # a link that is less probable than this is left to level 2
NEIGHBOURS = 4  # and so are the links of this many cells around a new or lost track


@dataclass(frozen=True)
class Tracklets:
    """Chains of sure links, and the candidates for joining them."""

    previous: np.ndarray  # each detection's assigned predecessor, or -1
    probability: np.ndarray  # of that link
    sure: np.ndarray
    open_pairs: list[Pairs]  # their last feature is the probability that level 1 gave them


def link_frames(
    scene: Scene, masks: Iterable[Regions], score: Callable[[Pairs], np.ndarray], max_gap: int
) -> Tracklets:
    cells = scene.cells
    filters = Filters(scene.position, scene.motion.jitter, max_gap + 1)
    result = Tracklets(
        np.full(len(cells), -1), np.zeros(len(cells)), np.zeros(len(cells), bool), []
    )
    live, live_masks = np.zeros(0, int), None
    for frame, new in enumerate(masks):
        linked = np.zeros(0, int)
        if live_masks and new:
            pairs = candidate_pairs(scene, filters, live, live_masks, frame, new)
            chosen = _assign_frame(pairs, score(pairs), result)
            linked = pairs.source[chosen]
            filters.update(linked, frame - cells.frame[linked], pairs.target[chosen])
        lost = ~np.isin(live, linked) & (frame - cells.frame[live] <= max_gap)
        live = np.append(live[lost], cells.of_frame(frame))
        live_masks = live_masks.select(lost) + new if live_masks else new
    return result


def _assign_frame(pairs: Pairs, scores: np.ndarray, result: Tracklets) -> np.ndarray:
    chance = probabilities(pairs.hypotheses, scores)
    chosen = assign(pairs.hypotheses, chance - 0.5)
    result.previous[pairs.target[chosen]] = pairs.source[chosen]
    result.probability[pairs.target[chosen]] = chance[chosen]

    # A new track may be a neighbour's daughter, and a lost one may own a neighbour's detection.
    adjacent, distance = pairs.features[:, LAPSE] == 0, pairs.features[:, DISTANCE]
    new = np.flatnonzero(adjacent & ~np.isin(pairs.target, pairs.target[chosen]))
    lost = np.flatnonzero(adjacent & ~np.isin(pairs.source, pairs.source[chosen]))
    mothers = pairs.source[new[_rank(pairs.target[new], distance[new]) < NEIGHBOURS]]
    heirs = pairs.target[lost[_rank(pairs.source[lost], distance[lost]) < NEIGHBOURS]]
    sure = chosen[adjacent[chosen] & (chance[chosen] > SURE)]
    sure = sure[~np.isin(pairs.source[sure], mothers) & ~np.isin(pairs.target[sure], heirs)]
    result.sure[pairs.target[sure]] = True

    still_open = ~np.isin(pairs.source, pairs.source[sure]) & ~result.sure[pairs.target]
    source, target, features = pairs.take(still_open)
    features = np.column_stack([features, chance[still_open].astype(np.float32)])
    result.open_pairs.append(Pairs(source, target, features))
    return chosen


def _rank(group: np.ndarray, value: np.ndarray) -> np.ndarray:
    """Each value's place within its group, from 0."""
    order = np.lexsort((value, group))
    rank = np.empty(len(order), int)
    rank[order] = np.arange(len(order)) - np.searchsorted(group[order], group[order])
    return rank
