"""Makes the linker's training problems from a lineage and masks of it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from ctc.evaluate.matching import Matching, match_frame
from ctc.frames.spool import Spool
from ctc.keys import find_keys, pack_keys, take_or
from ctc.lineage import Lineage
from ctc.recipe import TrackSettings
from ctc.regions import Regions
from ctc.track.choice import Hypotheses, assign, pack
from ctc.track.costs import Costs
from ctc.track.features import Features
from ctc.track.history import options_of
from ctc.track.level1 import link_frames
from ctc.track.m2track import observe
from ctc.track.pairs import Pairs

MAX_GAP = 5
LATE = 3  # frames: masks may show a division this much after the truth does
PROBLEM_SIZE = 1500  # hypotheses
DIVISION_WORTH = 2.5  # more than any two links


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
    spacing: tuple[float, float, float] | None

    @property
    def stride(self) -> int:
        return self.frames[1] - self.frames[0]


class Lesson:
    """A clip as the tracker sees it, and which of its links the truth allows."""

    def __init__(self, clip: Clip) -> None:
        self.masks = clip.masks
        frames = zip(clip.masks, clip.images, strict=True)
        with Spool() as spool:
            self.scene = observe(frames, spool, TrackSettings(spacing=clip.spacing))
        matching = _matching(clip)
        self.allowed_links = np.union1d(_true_links(clip, matching), _piece_links(clip, matching))
        self.mothers = _mothers(clip, matching)

    def level1_problems(self) -> list[Problem]:
        """A source with two right targets has neither: that is for level 2."""
        problems = []

        def score_by_truth(pairs: Pairs) -> np.ndarray:
            allowed = self._allowed(pairs.source, pairs.target)
            allowed &= np.bincount(pairs.source, allowed)[pairs.source] == 1
            right = np.zeros(len(allowed), bool)
            right[assign(pairs.hypotheses, _link_worth(pairs.features) * allowed)] = True
            problems.append(Problem(pairs.hypotheses, (pairs.features.values,), right))
            return np.where(right, 1.0, -1.0)

        link_frames(self.scene, self.masks, score_by_truth, MAX_GAP)
        return [problem for problem in problems if len(problem.right)]

    def level2_problems(self, costs: Costs) -> Iterator[Problem]:
        tracklets = link_frames(self.scene, self.masks, costs.level1, MAX_GAP)
        if not any(len(pairs.source) for pairs in tracklets.open_pairs):
            return
        options = options_of(self.scene, tracklets, Pairs.joined(tracklets.open_pairs))
        hypotheses, links, divisions, (one, other) = options
        source, target, _ = hypotheses.take(np.arange(len(links)))
        link_allowed, mother = self._allowed(source, target), self.mothers[target]
        sisters = (mother[one] > 0) & (mother[one] == mother[other])
        division_allowed = sisters & link_allowed[one] & link_allowed[other]
        worth = np.append(_link_worth(links) * link_allowed, DIVISION_WORTH * division_allowed)
        right = np.zeros(len(worth), bool)
        right[pack(hypotheses, worth)] = True

        for rows in _independent_batches(hypotheses):
            link_rows, division_rows = np.split(rows, [len(links)])
            features = links.values[link_rows], divisions.values[division_rows]
            yield Problem(hypotheses.take(rows), features, right[rows])

    def _allowed(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        return find_keys(self.allowed_links, pack_keys(source, target)) >= 0


def _link_worth(links: Features) -> np.ndarray:
    """Where the truth allows several choices, the most links are right, and then the closest."""
    return 1 + 0.1 * links["predicted_iou"].astype(float) - 0.05 * links["log_gap"]


def _independent_batches(hypotheses: Hypotheses) -> Iterator[np.ndarray]:
    """Masks of about `PROBLEM_SIZE` hypotheses, which keep rivals together."""
    uses = hypotheses.uses()
    _, group_of_row = connected_components(uses @ uses.T)
    first_row = uses.indices[uses.indptr[:-1]]  # of each hypothesis
    group = group_of_row[first_row]
    batch_of_group = np.cumsum(np.bincount(group)) // PROBLEM_SIZE
    batch = batch_of_group[group]
    return (batch == each for each in np.unique(batch))


def _matching(clip: Clip) -> Matching:
    """Of the whole movie's markers to the clip's detections."""
    shown = dict(zip(clip.frames, clip.masks, strict=True))
    blank = Regions.of(np.zeros((1, 1), int))
    matches = [match_frame(t, true, shown.get(t, blank)) for t, true in enumerate(clip.markers)]
    return Matching.of(matches)


def _true_links(clip: Clip, matching: Matching) -> np.ndarray:
    """The links to each detection from those of its true ancestors, as packed keys.

    A detection that covers two cells may be linked as either, and either may skip it.
    """
    detection, previous = matching.partner, matching.truth.previous(clip.lineage)
    detected_alone = matching.sole_partner >= 0
    node = np.flatnonzero(detection >= 0)
    ancestor, keys = previous[node], []
    for _ in range((MAX_GAP + 1) * clip.stride):
        node, ancestor = node[ancestor >= 0], ancestor[ancestor >= 0]
        detected = detection[ancestor] >= 0
        keys.append(pack_keys(detection[ancestor[detected]], detection[node[detected]]))
        may_skip = ~detected_alone[ancestor]
        node, ancestor = node[may_skip], previous[ancestor[may_skip]]
    return np.concatenate(keys)


def _piece_links(clip: Clip, matching: Matching) -> np.ndarray:
    """A piece that matches no true cell is best kept in one track, which repair can then rejoin."""
    detections, unmatched = matching.result, matching.matches == 0
    before = detections.find(detections.frame - clip.stride, detections.label)
    pieces = np.flatnonzero(unmatched & take_or(unmatched, before, False))
    return pack_keys(before[pieces], pieces)


def _mothers(clip: Clip, matching: Matching) -> np.ndarray:
    """The label of each newborn detection's true mother, and 0 for the others."""
    mothers = np.zeros(len(matching.result), int)
    ages = np.arange((LATE + 1) * clip.stride)
    for mother, daughters in clip.lineage.divisions:
        for daughter in daughters:
            young = matching.truth.find(daughter.begin + ages, daughter.label)
            detections = take_or(matching.partner, young, -1)
            mothers[detections[detections >= 0]] = mother.label
    return mothers
