"""Level 2: decides over the whole movie how the tracklets join.

Each end continues, bridges a gap, divides or leaves. Each start is one of those links' other
ends, or enters. A short tracklet that is joined to nothing may instead be false.

It is solved in rounds. Each learns the movie's habits from the one before.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ctc.keys import find_keys, pack_keys
from ctc.parallel import stream_map
from ctc.track.adoption import adoptions
from ctc.track.choice import Hypotheses, assign, pack, probabilities
from ctc.track.confidence import Chances, link_signs
from ctc.track.costs import Costs
from ctc.track.detections import AREA
from ctc.track.guess import Guess
from ctc.track.habits import Habits
from ctc.track.history import in_batches, options_of
from ctc.track.level1 import Tracklets
from ctc.track.pairs import REMNANT, Pairs
from ctc.track.scene import Scene

HOPELESS = -8.0  # hypotheses that score less are dropped
RULED_OUT = 1e-5  # a pair that is less probable is left out of the later rounds
WORTH_A_TRY = 0.3  # a missing link costs more than a wrong one
FALSE_SCORE = 0.5  # of the hypothesis that a brief tracklet is no cell
JUMP_SCORE, ALIKE = 0.5, 0.25  # of a leftover pair, and the most that its log-areas differ by
MIN_MOVIE = 8  # frames: in a shorter movie no track is too short


@dataclass(frozen=True)
class Links:
    """One entry per detection."""

    previous: np.ndarray  # the detection that it follows, or -1
    confidence: np.ndarray  # the probability of that link, or NaN
    alternative: np.ndarray  # the detection that it would otherwise follow, or -1 for none
    alternative_probability: np.ndarray  # NaN unless `previous` is doubtful
    false: np.ndarray


class Round(NamedTuple):
    habits: Habits
    open_pairs: list[Pairs]
    hypotheses: Hypotheses  # the suspects come first
    scores: np.ndarray
    chance: np.ndarray
    links: Chances


class Solution(NamedTuple):
    guess: Guess
    links: Chances  # of all that were weighed
    false: np.ndarray


def link_tracklets(scene: Scene, tracklets: Tracklets, costs: Costs, find_false: bool) -> Links:
    solution = with_adoptions(scene, solve(scene, tracklets, costs, find_false), costs)
    guess, links, false = _with_leftovers(scene, solution, tracklets)
    confidence = np.full(len(false), np.nan)
    confidence[guess.linked] = costs.confidence(link_signs(scene, guess, tracklets.sure))
    return Links(guess.previous, confidence, *links.alternatives(guess.previous, confidence), false)


def rounds(
    scene: Scene, tracklets: Tracklets, costs: Costs, suspects: Hypotheses
) -> Iterator[Round]:
    guess, open_pairs = tracklets.guess, tracklets.open_pairs
    for still_to_come in reversed(range(costs.rounds)):
        habits = Habits(scene, guess)
        # More threads would only queue for the interpreter.
        scored = stream_map(partial(_scored, habits, costs), in_batches(open_pairs), most=2)
        parts, scores = zip(
            (suspects, np.full(len(suspects.source), FALSE_SCORE)), *scored, strict=True
        )
        hypotheses, score = Hypotheses.joined([*parts]), np.concatenate(scores)
        chance = probabilities(hypotheses, score)
        real = np.arange(len(suspects.source), len(chance))
        links = Chances.of(hypotheses.take(real), chance[real])
        yield Round(habits, open_pairs, hypotheses, score, chance, links)
        if still_to_come:
            guess = _guess(tracklets, hypotheses.take(real[chance[real] > 0.5]), links)
            open_pairs = _still_open(open_pairs, links)


def _scored(habits: Habits, costs: Costs, pairs: Pairs) -> tuple[Hypotheses, np.ndarray]:
    scores = costs.level2(options := options_of(habits, pairs))
    return options.hypotheses.take(scores > HOPELESS), scores[scores > HOPELESS]


def solve(scene: Scene, tracklets: Tracklets, costs: Costs, find_false: bool) -> Solution:
    suspects = _suspects(scene, tracklets) if find_false else Hypotheses.none()
    last_round = deque(rounds(scene, tracklets, costs, suspects), maxlen=1).pop()
    _, _, hypotheses, scores, chance, links = last_round
    chosen = _chosen(hypotheses, scores, chance)
    is_suspect = chosen < len(suspects.source)
    false = np.zeros(len(scene.cells), bool)
    end, start, _ = hypotheses.take(chosen[is_suspect])
    false[end] = false[start] = True
    guess = _guess(tracklets, hypotheses.take(chosen[~is_suspect]), links)
    return _with_specks(scene, Solution(guess, links, false), tracklets)


def with_adoptions(scene: Scene, solution: Solution, costs: Costs) -> Solution:
    pairs = adoptions(Habits(scene, solution.guess))
    pairs = pairs.take(~solution.false[pairs.source] & ~solution.false[pairs.target])
    return _with_more_links(solution, pairs.hypotheses, costs.adoption(pairs), least=0.5)


def _chosen(hypotheses: Hypotheses, scores: np.ndarray, chance: np.ndarray) -> np.ndarray:
    """Of several equally good solutions no part is probable, until another part has been chosen."""
    links_made = np.where(hypotheses.sister >= 0, 2, 1)
    first = pack(hypotheses, (chance - WORTH_A_TRY) * links_made)
    if not len(first):
        return first
    uses = hypotheses.uses()
    left = np.flatnonzero(uses.T @ uses[:, first].sum(axis=1) == 0)
    given_those = probabilities(hypotheses.take(left), scores[left])
    second = pack(hypotheses.take(left), (given_those - 0.5) * links_made[left])
    return np.append(first, left[second])


def _guess(tracklets: Tracklets, chosen: Hypotheses, links: Chances) -> Guess:
    """Level 1's sure links, and the chosen ones."""
    previous, (source, target) = tracklets.sure_previous, chosen.edges()
    probability = np.where(tracklets.sure, tracklets.probability, 0)
    previous[target], probability[target] = source, links.between(source, target)
    return Guess(previous, probability, knows_divisions=True)


def _still_open(open_pairs: list[Pairs], links: Chances) -> list[Pairs]:
    keys = links.keys[links.chance > RULED_OUT]
    return [
        pairs.take(find_keys(keys, pack_keys(pairs.source, pairs.target)) >= 0)
        for pairs in open_pairs
    ]


def _with_specks(scene: Scene, solution: Solution, tracklets: Tracklets) -> Solution:
    """Joins specks to the ends and starts that cells have left over, so that they take no link.

    Those that are large enough to be what is left of a cell come first.
    """
    if not tracklets.speck_links:
        return solution
    parts, score_parts = zip(*tracklets.speck_links, strict=True)
    candidates, scores = Hypotheses.joined([*parts]), np.concatenate(score_parts)
    source, target, _ = candidates
    is_remnant = scene.cells.relative_size[[source, target]].min(axis=0) > REMNANT
    for kind in is_remnant, ~is_remnant:
        guess, _, false = solution
        free = kind & (guess.children[source] == 0) & (guess.previous[target] < 0)
        free &= ~false[source] & ~false[target]
        solution = _with_more_links(solution, candidates.take(free), scores[free], WORTH_A_TRY)
    return solution


def _with_leftovers(scene: Scene, solution: Solution, tracklets: Tracklets) -> Solution:
    """A cell that vanishes mid-field as its like comes from nowhere nearby has jumped."""
    if not tracklets.open_pairs:
        return solution
    (guess, _, false), cells = solution, scene.cells
    candidates = Hypotheses.joined([pairs.hypotheses for pairs in tracklets.open_pairs])
    source, target, _ = candidates
    is_whole = scene.is_inner & ~false & ~cells.is_speck
    left = is_whole[source] & is_whole[target] & (cells.frame[target] - cells.frame[source] == 1)
    left &= (guess.earlier[source] >= 0) & (guess.children[source] == 0)
    left &= (guess.later[target] >= 0) & (guess.previous[target] < 0)
    left &= np.abs(scene.look[target, AREA] - scene.look[source, AREA]) < ALIKE
    return _with_more_links(solution, candidates.take(left), np.full(left.sum(), JUMP_SCORE), 0.5)


def _with_more_links(
    solution: Solution, candidates: Hypotheses, scores: np.ndarray, least: float
) -> Solution:
    """The candidates lead to detections that follow none so far."""
    chance = probabilities(candidates, scores)
    chosen = assign(candidates, chance - least)
    source, target, _ = candidates.take(chosen)
    previous, probability = solution.guess.previous.copy(), solution.guess.probability.copy()
    previous[target], probability[target] = source, chance[chosen]
    links = solution.links.updated(Chances.of(candidates, chance))
    return Solution(Guess(previous, probability, knows_divisions=True), links, solution.false)


def _suspects(scene: Scene, tracklets: Tracklets) -> Hypotheses:
    """Tracklets of one or two detections. Being false uses up their own end and start.

    At the movie's first and last frames and at its edges, a real cell is seen as briefly.
    """
    cells, previous = scene.cells, tracklets.sure_previous
    end = np.setdiff1d(np.arange(len(cells)), previous)
    start = np.where(previous[end] >= 0, previous[end], end)
    brief = previous[start] < 0
    mid_movie = (cells.frame[start] > 0) & (cells.frame[end] < scene.last_frame)
    mid_field = cells.margin[end] > 2 * scene.motion.diameter
    suspect = brief & mid_movie & mid_field & (scene.last_frame >= MIN_MOVIE)
    return Hypotheses.links(end, start).take(suspect)
