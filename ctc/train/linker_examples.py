"""Makes the linker's training problems from a lineage and masks of it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from ctc.evaluate.matching import Matching, match_frame
from ctc.frames.spool import Spool
from ctc.keys import find_keys, pack_keys, take_or
from ctc.recipe import TrackSettings
from ctc.regions import Regions
from ctc.track.adoption import adoptions
from ctc.track.choice import Hypotheses, assign, pack
from ctc.track.confidence import link_signs
from ctc.track.costs import Costs
from ctc.track.features import Features
from ctc.track.habits import Habits
from ctc.track.history import options_of
from ctc.track.level1 import StepCosts, link_frames
from ctc.track.level2 import Solution, rounds, solve, with_adoptions
from ctc.track.m2track import observe
from ctc.track.pairs import Pairs
from ctc.train.linker_clips import Clip

MAX_GAP = 4
LATE = 3  # frames: masks may show a division this much after the truth does
PROBLEM_SIZE = 1000  # hypotheses
DIVISION_WORTH = 2.5  # more than any two links


class Problem(NamedTuple):
    """Hypotheses that compete only among themselves."""

    hypotheses: Hypotheses
    features: tuple[np.ndarray, ...]  # one block of rows for each perceptron
    right: np.ndarray


class Lesson:
    """A clip as the tracker sees it, and which of its links the truth allows.

    Links from the frames that are `held_out` teach no costs, and so can calibrate the confidence.
    The methods are called in the order of tracking, each with the costs fitted so far.
    """

    solution: Solution

    def __init__(self, clip: Clip, held_out: range = range(0)) -> None:
        self.masks = clip.masks
        frames = zip(clip.masks, clip.images, strict=True)
        with Spool() as spool:
            self.scene = observe(frames, spool, TrackSettings(spacing=clip.spacing))
        matching = _matching(clip)
        self.true_links = np.unique(_true_links(clip, matching))
        self.allowed_links = np.union1d(self.true_links, _piece_links(clip, matching))
        self.mothers, self.is_one_cell = _mothers(clip, matching), matching.matches == 1
        self.teaches = ~np.isin(np.array(clip.frames)[self.scene.cells.frame], held_out)

    def level1_problems(self, costs: StepCosts | None = None) -> list[Problem]:
        """The tracks that lead up to each are the true ones, or else those that `costs` make."""
        link_frames(self.scene, self.masks, teacher := _Teacher(self, costs), MAX_GAP)
        return teacher.problems

    def first_problems(self, costs: StepCosts) -> Iterator[Problem]:
        """Of level 2's first round."""
        self.tracklets = tracklets = link_frames(self.scene, self.masks, costs, MAX_GAP)
        return self._level2_problems(Habits(self.scene, tracklets.guess), tracklets.open_pairs)

    def later_problems(self, costs: Costs) -> Iterator[Problem]:
        _, *later = rounds(self.scene, self.tracklets, costs, Hypotheses.none())
        for each in later:
            yield from self._level2_problems(each.habits, each.open_pairs)

    def adoption_problems(self, costs: Costs) -> list[Problem]:
        self.solution = solve(self.scene, self.tracklets, costs, find_false=False)
        pairs = adoptions(Habits(self.scene, self.solution.guess))
        pairs = pairs.take(self.teaches[pairs.source])
        right = _among(self.true_links, pairs.source, pairs.target)
        right &= self.is_one_cell[pairs.source] & (self.mothers[pairs.target] > 0)
        return [Problem(pairs.hypotheses, (pairs.features.values,), right)] if len(right) else []

    def held_out_links(self, costs: Costs) -> tuple[np.ndarray, np.ndarray]:
        """The signs of those found between whole cells, and whether each is right."""
        guess = with_adoptions(self.scene, self.solution, costs).guess
        source, target = guess.previous[guess.linked], guess.linked
        rows = ~self.teaches[source] & self.is_one_cell[source] & self.is_one_cell[target]
        signs = link_signs(self.scene, guess, self.tracklets.sure)
        return signs.values[rows], _among(self.true_links, source, target)[rows]

    def _level2_problems(self, habits: Habits, open_pairs: list[Pairs]) -> Iterator[Problem]:
        if not any(self.teaches[pairs.source].any() for pairs in open_pairs):
            return
        hypotheses, links, divisions, (one, other) = options_of(habits, Pairs.joined(open_pairs))
        source, target, _ = hypotheses.take(np.arange(len(links)))
        link_allowed, mother = _among(self.allowed_links, source, target), self.mothers[target]
        sisters = (mother[one] > 0) & (mother[one] == mother[other])
        division_allowed = sisters & link_allowed[one] & link_allowed[other]
        worth = np.append(_link_worth(links) * link_allowed, DIVISION_WORTH * division_allowed)
        right = np.zeros(len(worth), bool)
        right[pack(hypotheses, worth)] = True

        for rows in _batches(hypotheses, self.scene.cells.frame):
            rows &= self.teaches[hypotheses.source]
            link_rows, division_rows = np.split(rows, [len(links)])
            # Half precision, because a tissue has very many.
            blocks = links.values[link_rows], divisions.values[division_rows]
            features = tuple(block.astype(np.float16) for block in blocks)
            if rows.any():
                yield Problem(hypotheses.take(rows), features, right[rows])


class _Teacher:
    """Costs that know the truth, and note what level 1 asks of them."""

    def __init__(self, lesson: Lesson, pupil: StepCosts | None) -> None:
        self.lesson, self.pupil, self.problems = lesson, pupil, list[Problem]()

    def level1(self, pairs: Pairs) -> np.ndarray:
        """A source with two right targets has neither: that is for level 2."""
        allowed = _among(self.lesson.allowed_links, pairs.source, pairs.target)
        allowed &= np.bincount(pairs.source, allowed)[pairs.source] == 1
        right = np.zeros(len(allowed), bool)
        right[assign(pairs.hypotheses, _link_worth(pairs.features) * allowed)] = True
        if len(right) and self.lesson.teaches[pairs.source[-1]]:
            self.problems.append(Problem(pairs.hypotheses, (pairs.features.values,), right))
        return self.pupil.level1(pairs) if self.pupil else np.where(right, 10.0, -10.0)

    def level1_gains(self, pairs: Pairs, chance: np.ndarray) -> np.ndarray:
        return chance - 0.5


def _among(links: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    return find_keys(links, pack_keys(source, target)) >= 0


def _link_worth(links: Features) -> np.ndarray:
    """Where the truth allows several choices, the most links are right, and then the closest."""
    return 1 + 0.1 * links["predicted_iou"].astype(float) - 0.05 * links["log_gap"]


def _batches(hypotheses: Hypotheses, frame: np.ndarray) -> Iterator[np.ndarray]:
    """Masks of about `PROBLEM_SIZE` hypotheses, which keep rivals together.

    In a crowd all are rivals of each other, by way of gaps. They are parted between frames.
    """
    uses = hypotheses.uses()
    _, group_of_row = connected_components(uses @ uses.T)
    group = group_of_row[uses.indices[uses.indptr[:-1]]]  # by each hypothesis's first row
    is_crowd = np.bincount(group)[group] > 2 * PROBLEM_SIZE
    keys = pack_keys(group, is_crowd * frame[hypotheses.source])
    _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    batch = (np.cumsum(sizes) // PROBLEM_SIZE)[group]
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
