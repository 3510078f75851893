"""Level 2: decides over the whole movie how the tracklets join.

Each end continues, bridges a gap, divides or leaves. Each start is one of those links' other
ends, or enters. A short tracklet that is joined to nothing may instead be false.
"""

from dataclasses import dataclass

import numpy as np

from ctc.track.choice import Hypotheses, pack, probabilities
from ctc.track.costs import Costs
from ctc.track.history import Options, options_of
from ctc.track.level1 import Tracklets
from ctc.track.pairs import Pairs, Scene

FRAMES_AT_ONCE = 16  # bounds the memory that features take; the decision is still global
HOPELESS = -8.0
WORTH_A_TRY = 0.3  # a missing link costs more than a wrong one
# On held-out real lineages, about this share of the surest divisions, and of all bridges, is right.
DIVISION_TRUST, GAP_TRUST = 0.95, 0.9
FALSE_SCORE = 0.5
MIN_MOVIE = 8  # frames: in a shorter movie no track is too short


@dataclass(frozen=True)
class Links:
    """One entry per detection."""

    previous: np.ndarray  # the detection that it follows, or -1
    confidence: np.ndarray  # the probability of that link, or NaN
    false: np.ndarray


def open_options(scene: Scene, tracklets: Tracklets, first: int, count: int) -> Options:
    columns = zip(*tracklets.open_pairs[first : first + count], strict=True)
    return options_of(scene, Pairs(*map(np.concatenate, columns)), tracklets.previous)


def link_tracklets(scene: Scene, tracklets: Tracklets, costs: Costs, find_false: bool) -> Links:
    suspects = _suspects(scene, tracklets)
    suspects = suspects.take(np.full(len(suspects.source), find_false))
    parts = [(*suspects, np.full(len(suspects.source), FALSE_SCORE))]
    for first in range(0, len(tracklets.open_pairs), FRAMES_AT_ONCE):
        options = open_options(scene, tracklets, first, FRAMES_AT_ONCE)
        scores = costs.level2(options)
        parts.append((*options.hypotheses.take(scores > HOPELESS), scores[scores > HOPELESS]))
    *columns, scores = map(np.concatenate, zip(*parts, strict=True))
    hypotheses = Hypotheses(*columns)
    chance = probabilities(hypotheses, scores)
    chosen = pack(hypotheses, (chance - WORTH_A_TRY) * (1 + (hypotheses.sister >= 0)))
    deemed_false, joined = np.split(chosen, [np.searchsorted(chosen, len(suspects.source))])

    previous = np.where(tracklets.sure, tracklets.previous, -1)
    confidence = np.where(tracklets.sure, tracklets.probability, np.nan)
    source, target, sister = hypotheses.take(joined)
    bridges = scene.cells.frame[target] - scene.cells.frame[source] > 1
    trust = (
        chance[joined] * np.where(sister >= 0, DIVISION_TRUST, 1) * np.where(bridges, GAP_TRUST, 1)
    )
    for start in (target, sister):
        previous[start[start >= 0]] = source[start >= 0]
        confidence[start[start >= 0]] = trust[start >= 0]
    false = np.zeros(len(previous), bool)
    false[hypotheses.source[deemed_false]] = false[hypotheses.target[deemed_false]] = True
    return Links(previous, confidence, false)


def _suspects(scene: Scene, tracklets: Tracklets) -> Hypotheses:
    """Tracklets of one or two detections. Being false uses up their own end and start.

    At the movie's first and last frames and at its edges, a real cell is seen as briefly.
    """
    cells, previous = scene.cells, np.where(tracklets.sure, tracklets.previous, -1)
    end = np.setdiff1d(np.arange(len(cells)), previous)
    start = np.where(previous[end] >= 0, previous[end], end)
    last = len(scene.motion.drift) - 1
    suspect = (previous[start] < 0) & (cells.frame[start] > 0) & (cells.frame[end] < last)
    suspect &= (cells.margin[end] > 2 * scene.motion.diameter) & (last >= MIN_MOVIE)
    return Hypotheses(end, start, np.full(len(end), -1)).take(suspect)
