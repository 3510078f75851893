"""Level 1: assigns each frame's detections to the live tracks.

A track is *new* when its detection is left over, *linked* when it gets one, *lost* when it gets
none, and *dead* once it has been lost for more than `max_gap` frames.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ctc.keys import among
from ctc.parallel import helper_thread
from ctc.regions import Regions
from ctc.track.choice import Hypotheses, assign, probabilities
from ctc.track.features import Features
from ctc.track.guess import Guess
from ctc.track.kalman import Filters
from ctc.track.pairs import LiveTracks, Pairs, candidate_pairs, with_stray_speck
from ctc.track.scene import Scene

SURE = 0.98  # a link that is less probable than this is left to level 2
NEIGHBOURS = 4  # and so are the links of this many cells around a new or lost track
MOSTLY_SURE = 0.6  # and all of a frame's, if fewer are sure: a crowd can slip by a whole cell


class StepCosts(Protocol):
    def level1(self, pairs: Pairs) -> np.ndarray:
        """Each pair's score."""

    def level1_gains(self, pairs: Pairs, chance: np.ndarray) -> np.ndarray:
        """What the assignment has the most of."""


@dataclass(frozen=True)
class Tracklets:
    """Chains of sure links, and the candidates for joining them."""

    previous: np.ndarray  # each detection's assigned predecessor, sure or not, or -1
    probability: np.ndarray  # of that link
    sure: np.ndarray
    open_pairs: list[Pairs]  # frame by frame
    speck_links: list[tuple[Hypotheses, np.ndarray]]  # between a speck and a cell, with scores

    @property
    def guess(self) -> Guess:
        return Guess(self.previous, self.probability, knows_divisions=False)

    @property
    def sure_previous(self) -> np.ndarray:
        return np.where(self.sure, self.previous, -1)


def link_frames(
    scene: Scene, masks: Iterable[Regions], costs: StepCosts, max_gap: int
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
    live: LiveTracks | None = None
    with helper_thread() as start:
        for frame, new in enumerate(masks):
            pairs = None
            if live and live.masks and new:
                pairs = candidate_pairs(scene, filters, live, frame, new, start)
            neighbours = start(scene.neighbours_in, frame)  # now that the helper is free
            linked = np.zeros(0, int)
            if pairs:
                linked, found = _link(scene, pairs, costs, tracklets)
                filters.update(linked, frame - cells.frame[linked], found)
            seen = LiveTracks(cells.of_frame(frame), new, neighbours())
            if live:
                lost = ~among(live.latest, linked) & (frame - cells.frame[live.latest] <= max_gap)
                seen = live.select(lost).followed_by(seen)
            live = seen
    return tracklets


def _link(
    scene: Scene, pairs: Pairs, costs: StepCosts, tracklets: Tracklets
) -> tuple[np.ndarray, np.ndarray]:
    """The sources and targets of one frame's links, which it adds to `tracklets`."""
    scores, aside = costs.level1(pairs), with_stray_speck(scene, pairs)
    if aside.any():
        for_later = aside & (pairs.features["log_gap"] == 0)
        tracklets.speck_links.append((pairs.hypotheses.take(for_later), scores[for_later]))
        pairs, scores = pairs.take(~aside), scores[~aside]
    chance = probabilities(pairs.hypotheses, scores)
    chosen = assign(pairs.hypotheses, costs.level1_gains(pairs, chance))
    _note_frame(pairs, chance, chosen, tracklets)
    return pairs.source[chosen], pairs.target[chosen]


def _note_frame(pairs: Pairs, chance: np.ndarray, chosen: np.ndarray, tracklets: Tracklets) -> None:
    """Adds one frame's links and open pairs to `tracklets`."""
    source, target, _ = pairs
    sure = chosen[(chance[chosen] > SURE) & _undisputed(pairs, chosen)]
    if (chance[chosen] > SURE).sum() < MOSTLY_SURE * len(chosen):
        sure = sure[:0]
    tracklets.previous[target[chosen]] = source[chosen]
    tracklets.probability[target[chosen]] = chance[chosen]
    tracklets.sure[target[sure]] = True

    still_open = ~among(source, source[sure]) & ~tracklets.sure[target]
    tracklets.open_pairs.append(with_probability(pairs.take(still_open), chance[still_open]))


def with_probability(pairs: Pairs, chance: np.ndarray) -> Pairs:
    more = Features.of({"level1_probability": chance})
    return pairs._replace(features=Features.side_by_side(pairs.features, more))


def _undisputed(pairs: Pairs, chosen: np.ndarray) -> np.ndarray:
    """Which chosen links skip no frame, and have no new or lost track beside them.

    A new track may be a neighbour's daughter, and a lost one may own a neighbour's detection.
    """
    source, target, features = pairs
    adjacent, distance = features["log_gap"] == 0, features["move_in_radii"]
    to_new = np.flatnonzero(adjacent & ~among(target, target[chosen]))
    from_lost = np.flatnonzero(adjacent & ~among(source, source[chosen]))
    mothers = source[to_new[rank_in_group(target[to_new], distance[to_new]) < NEIGHBOURS]]
    heirs = target[from_lost[rank_in_group(source[from_lost], distance[from_lost]) < NEIGHBOURS]]
    return adjacent[chosen] & ~among(source[chosen], mothers) & ~among(target[chosen], heirs)


def rank_in_group(group: np.ndarray, value: np.ndarray) -> np.ndarray:
    """Each value's place within its group, from 0 for the smallest."""
    order = np.lexsort((value, group))
    group_start = np.searchsorted(group[order], group[order])
    rank = np.empty(len(order), int)
    rank[order] = np.arange(len(order)) - group_start
    return rank
