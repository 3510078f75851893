"""Level 2: decides over the whole movie how the tracklets join.

Each end continues, bridges a gap, divides or leaves. Each start is one of those links' other
ends, or enters. A short tracklet that is joined to nothing may instead be false.
"""

from dataclasses import dataclass

import numpy as np

from ctc.track.choice import Hypotheses, assign, pack, probabilities
from ctc.track.costs import Costs
from ctc.track.history import options_in_batches
from ctc.track.level1 import Tracklets
from ctc.track.scene import Scene

HOPELESS = -8.0  # hypotheses that score less are dropped
WORTH_A_TRY = 0.3  # a missing link costs more than a wrong one
# On held-out real lineages, about this share of the surest divisions, and of all bridges, is right.
DIVISION_TRUST, GAP_TRUST = 0.95, 0.9
FALSE_SCORE = 0.5  # of the hypothesis that a brief tracklet is no cell
MIN_MOVIE = 8  # frames: in a shorter movie no track is too short


@dataclass(frozen=True)
class Links:
    """One entry per detection."""

    previous: np.ndarray  # the detection that it follows, or -1
    confidence: np.ndarray  # the probability of that link, or NaN
    false: np.ndarray


def link_tracklets(scene: Scene, tracklets: Tracklets, costs: Costs, find_false: bool) -> Links:
    none = np.zeros(0, int)
    suspects = _suspects(scene, tracklets) if find_false else Hypotheses.links(none, none)
    parts, scores = [suspects], [np.full(len(suspects.source), FALSE_SCORE)]
    for options in options_in_batches(scene, tracklets):
        score = costs.level2(options)
        parts.append(options.hypotheses.take(score > HOPELESS))
        scores.append(score[score > HOPELESS])
    hypotheses = Hypotheses.joined(parts)
    chance = probabilities(hypotheses, np.concatenate(scores))
    links_made = np.where(hypotheses.sister >= 0, 2, 1)
    chosen = pack(hypotheses, (chance - WORTH_A_TRY) * links_made)
    is_suspect = chosen < len(suspects.source)

    false = np.zeros(len(scene.cells), bool)
    end, start, _ = hypotheses.take(chosen[is_suspect])
    false[end] = false[start] = True

    previous = tracklets.sure_previous
    confidence = np.where(tracklets.sure, tracklets.probability, np.nan)
    source, target, sister = hypotheses.take(chosen[~is_suspect])
    divides, bridges = sister >= 0, scene.cells.frame[target] - scene.cells.frame[source] > 1
    trust = chance[chosen[~is_suspect]]
    trust[divides] *= DIVISION_TRUST
    trust[bridges] *= GAP_TRUST
    previous[target], confidence[target] = source, trust
    previous[sister[divides]], confidence[sister[divides]] = source[divides], trust[divides]
    links = Links(previous, confidence, false)
    _link_specks(links, tracklets)
    return links


def _link_specks(links: Links, tracklets: Tracklets) -> None:
    """Joins specks to the ends and starts that cells have left over, so that they take no link."""
    if not tracklets.speck_links:
        return
    parts, score_parts = zip(*tracklets.speck_links, strict=True)
    candidates, scores = Hypotheses.joined([*parts]), np.concatenate(score_parts)
    source, target, _ = candidates
    free = ~np.isin(source, links.previous) & (links.previous[target] < 0)
    free &= ~links.false[source] & ~links.false[target]
    candidates = candidates.take(free)
    chance = probabilities(candidates, scores[free])
    chosen = assign(candidates, chance - WORTH_A_TRY)
    source, target, _ = candidates.take(chosen)
    links.previous[target], links.confidence[target] = source, chance[chosen]


def _suspects(scene: Scene, tracklets: Tracklets) -> Hypotheses:
    """Tracklets of one or two detections. Being false uses up their own end and start.

    At the movie's first and last frames and at its edges, a real cell is seen as briefly.
    """
    cells, previous = scene.cells, tracklets.sure_previous
    end = np.setdiff1d(np.arange(len(cells)), previous)
    start = np.where(previous[end] >= 0, previous[end], end)
    last_frame = len(scene.motion.drift) - 1
    brief = previous[start] < 0
    mid_movie = (cells.frame[start] > 0) & (cells.frame[end] < last_frame)
    mid_field = cells.margin[end] > 2 * scene.motion.diameter
    suspect = brief & mid_movie & mid_field & (last_frame >= MIN_MOVIE)
    return Hypotheses.links(end, start).take(suspect)
