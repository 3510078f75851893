"""Makes the linker's training problems from a lineage and masks of it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from ctc.evaluate.matching import Matching, match_frame
from ctc.frames.spool import Spool
from ctc.lineage import Lineage
from ctc.recipe import TrackSettings
from ctc.regions import Regions
from ctc.track.choice import Hypotheses, assign, pack
from ctc.track.costs import Costs
from ctc.track.level1 import link_frames
from ctc.track.level2 import open_options
from ctc.track.m2track import observe
from ctc.track.pairs import IOU, LAPSE, Pairs

MAX_GAP = 5
LATE = 3  # frames: masks may show a division this much after the truth does
PROBLEM_SIZE = 1500  # hypotheses


class Problem(NamedTuple):
    """Hypotheses that compete only among themselves."""

    hypotheses: Hypotheses
    features: tuple[np.ndarray, ...]  # one block of rows for each perceptron
    right: np.ndarray


@dataclass(frozen=True)
class Clip:
    """Some frames of an annotated movie, with the masks to be linked."""

    frames: list[int]
    masks: list[Regions]
    images: Iterable[np.ndarray | None]
    markers: list[Regions]  # of every frame of the movie
    lineage: Lineage


class Lesson:
    """A clip as the tracker sees it, and which of its links the truth allows."""

    def __init__(self, clip: Clip) -> None:
        self.masks = clip.masks
        with Spool() as spool:
            self.scene = observe(zip(clip.masks, clip.images, strict=True), spool, TrackSettings())
        self.links, self.mothers = _true_links(clip)

    def level1_problems(self) -> list[Problem]:
        """A source with two right targets has neither: that is for level 2."""
        problems = []

        def record(pairs: Pairs) -> np.ndarray:
            right = self._allowed(pairs.source, pairs.target)
            right &= np.bincount(pairs.source, right)[pairs.source] == 1
            worth = 1 + 0.1 * pairs.features[:, IOU].astype(float) - 0.05 * pairs.features[:, LAPSE]
            right = np.isin(np.arange(len(right)), assign(pairs.hypotheses, worth * right))
            problems.append(Problem(pairs.hypotheses, (pairs.features,), right))
            return np.where(right, 1.0, -1.0)

        link_frames(self.scene, self.masks, record, MAX_GAP)
        return [problem for problem in problems if len(problem.right)]

    def level2_problems(self, costs: Costs) -> Iterator[Problem]:
        tracklets = link_frames(self.scene, self.masks, costs.level1, MAX_GAP)
        if not any(len(pairs.source) for pairs in tracklets.open_pairs):
            return
        hypotheses, links, divisions = open_options(self.scene, tracklets, 0, len(self.masks))
        source, target, sister = hypotheses
        sisters = (self.mothers[target] > 0) & (self.mothers[target] == self.mothers[sister])
        right = self._allowed(source, target)
        right &= (sister < 0) | (sisters & self._allowed(source, np.maximum(sister, 0)))
        # Where the truth allows several, the most links are right, and then the closest.
        worth = np.r_[
            1 + 0.1 * links[:, IOU] - 0.05 * links[:, LAPSE], np.full(len(divisions), 2.5)
        ]
        right = np.isin(np.arange(len(right)), pack(hypotheses, worth * right))

        uses = hypotheses.uses()
        group = connected_components(uses @ uses.T)[1][uses.indices[uses.indptr[:-1]]]
        batch = (np.cumsum(np.bincount(group)) // PROBLEM_SIZE)[group]
        for rows in (batch == each for each in np.unique(batch)):
            features = links[rows[: len(links)]], divisions[rows[len(links) :]]
            yield Problem(hypotheses.take(rows), features, right[rows])

    def _allowed(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        keys = source << 32 | target
        return self.links[np.searchsorted(self.links[:-1], keys)] == keys


def _true_links(clip: Clip) -> tuple[np.ndarray, np.ndarray]:
    """The allowed links as sorted keys, and each newborn detection's true mother.

    A detection that covers two cells may be linked as either, and either may skip it.
    """
    shown = dict(zip(clip.frames, clip.masks, strict=True))
    blank = Regions.of(np.zeros((1, 1), int))
    matches = [match_frame(t, true, shown.get(t, blank)) for t, true in enumerate(clip.markers)]
    matching = Matching.of(matches)
    truth, detection = matching.truth, np.append(matching.partner, -1)
    previous = np.append(truth.previous(clip.lineage), -1)
    alone = np.append(matching.sole_partner >= 0, True)
    stride = clip.frames[1] - clip.frames[0]

    node = np.flatnonzero(detection >= 0)
    ancestor, keys = previous[node], [np.array([np.iinfo(np.int64).max])]
    for _ in range((MAX_GAP + 1) * stride):
        seen = detection[ancestor] >= 0
        keys.append(detection[ancestor[seen]] << 32 | detection[node[seen]])
        node, ancestor = node[~alone[ancestor]], previous[ancestor[~alone[ancestor]]]

    # A piece that matches no true cell is best kept in one track, which repair can then rejoin.
    own, unmatched = matching.result, np.append(matching.matches == 0, False)
    before = own.find(own.frame - stride, own.label)
    piece = np.flatnonzero(unmatched[:-1] & unmatched[before])
    keys.append(before[piece] << 32 | piece)

    mothers = np.zeros(len(matching.result), int)
    for mother, daughters in clip.lineage.divisions:
        for daughter in daughters:
            young = truth.find(daughter.begin + np.arange((LATE + 1) * stride), daughter.label)
            mothers[detection[young][detection[young] >= 0]] = mother.label
    return np.unique(np.concatenate(keys)), mothers
