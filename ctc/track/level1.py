"""Level 1: assigns each frame's detections to the live tracks.

A track is *new* when its detection is left over, *linked* when it gets one, *lost* when it gets
none, and *dead* once it has been lost for more than `max_gap` frames.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ctc.regions import Regions
from ctc.track.choice import Hypotheses, assign, probabilities
from ctc.track.features import Features
from ctc.track.kalman import Filters
from ctc.track.pairs import Pairs, candidate_pairs, with_stray_speck
from ctc.track.scene import Scene

SURE = 0.98  # a link that is less probable than this is left to level 2
NEIGHBOURS = 4  # and so are the links of this many cells around a new or lost track


@dataclass(frozen=True)
class Tracklets:
    """Chains of sure links, and the candidates for joining them."""

    previous: np.ndarray  # each detection's assigned predecessor, sure or not, or -1
    probability: np.ndarray  # of that link
    sure: np.ndarray
    open_pairs: list[Pairs]  # frame by frame
    speck_links: list[tuple[Hypotheses, np.ndarray]]  # between a speck and a cell, with scores

    @cached_property
    def following(self) -> np.ndarray:
        """Each detection's assigned successor, or -1."""
        linked = np.flatnonzero(self.previous >= 0)
        following = np.full(len(self.previous), -1)
        following[self.previous[linked]] = linked
        return following

    @property
    def sure_previous(self) -> np.ndarray:
        return np.where(self.sure, self.previous, -1)


def link_frames(
    scene: Scene, masks: Iterable[Regions], score: Callable[[Pairs], np.ndarray], max_gap: int
) -> Tracklets:
    cells = scene.cells
    filters = Filters(scene.position, scene.motion.jitter, max_gap + 1)
    tracklets = Tracklets(
        previous=np.full(len(cells), -1),
        probability=np.zeros(len(cells)),
        sure=np.zeros(len(cells), bool),
        open_pairs=[],
        speck_links=[],
    )
    live, live_masks = np.zeros(0, int), None
    for frame, new in enumerate(masks):
        linked = np.zeros(0, int)
        if live_masks and new:
            pairs = candidate_pairs(scene, filters, live, live_masks, frame, new)
            scores, aside = score(pairs), with_stray_speck(scene, pairs)
            for_later = aside & (pairs.features["log_gap"] == 0)
            tracklets.speck_links.append((pairs.hypotheses.take(for_later), scores[for_later]))
            pairs = pairs.take(~aside)
            chosen = _assign_frame(pairs, scores[~aside], tracklets)
            linked = pairs.source[chosen]
            filters.update(linked, frame - cells.frame[linked], pairs.target[chosen])
        lost = ~np.isin(live, linked) & (frame - cells.frame[live] <= max_gap)
        live = np.append(live[lost], cells.of_frame(frame))
        live_masks = live_masks.select(lost) + new if live_masks else new
    return tracklets


def _assign_frame(pairs: Pairs, scores: np.ndarray, tracklets: Tracklets) -> np.ndarray:
    """Adds one frame's links and open pairs to `tracklets`, and gives the rows of the links."""
    source, target, features = pairs
    chance = probabilities(pairs.hypotheses, scores)
    chosen = assign(pairs.hypotheses, chance - 0.5)
    sure = chosen[(chance[chosen] > SURE) & _undisputed(pairs, chosen)]
    tracklets.previous[target[chosen]] = source[chosen]
    tracklets.probability[target[chosen]] = chance[chosen]
    tracklets.sure[target[sure]] = True

    features = Features.side_by_side(features, Features.of({"level1_probability": chance}))
    still_open = ~np.isin(source, source[sure]) & ~tracklets.sure[target]
    tracklets.open_pairs.append(Pairs(source, target, features).take(still_open))
    return chosen


def _undisputed(pairs: Pairs, chosen: np.ndarray) -> np.ndarray:
    """Which chosen links skip no frame, and have no new or lost track beside them.

    A new track may be a neighbour's daughter, and a lost one may own a neighbour's detection.
    """
    source, target, features = pairs
    adjacent, distance = features["log_gap"] == 0, features["move_in_radii"]
    to_new = np.flatnonzero(adjacent & ~np.isin(target, target[chosen]))
    from_lost = np.flatnonzero(adjacent & ~np.isin(source, source[chosen]))
    mothers = source[to_new[rank_in_group(target[to_new], distance[to_new]) < NEIGHBOURS]]
    heirs = target[from_lost[rank_in_group(source[from_lost], distance[from_lost]) < NEIGHBOURS]]
    return adjacent[chosen] & ~np.isin(source[chosen], mothers) & ~np.isin(target[chosen], heirs)


def rank_in_group(group: np.ndarray, value: np.ndarray) -> np.ndarray:
    """Each value's place within its group, from 0 for the smallest."""
    order = np.lexsort((value, group))
    group_start = np.searchsorted(group[order], group[order])
    rank = np.empty(len(order), int)
    rank[order] = np.arange(len(order)) - group_start
    return rank
