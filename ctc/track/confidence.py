"""How probable each link is, and what would take the place of a doubtful one."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from ctc.keys import find_keys, pack_keys, take_or, unpack_keys
from ctc.track.choice import Hypotheses
from ctc.track.features import Features
from ctc.track.guess import Guess
from ctc.track.scene import Scene

DOUBTFUL = 0.95
SUREST = 1 - 1e-5


class Chances(NamedTuple):
    """That a target follows a source, whether alone or with a sister."""

    keys: np.ndarray  # sorted, and packed from the source and the target
    chance: np.ndarray

    @classmethod
    def of(cls, hypotheses: Hypotheses, chance: np.ndarray) -> Chances:
        keys, link = np.unique(pack_keys(*hypotheses.edges()), return_inverse=True)
        total = np.bincount(link, np.append(chance, chance[hypotheses.sister >= 0]))
        return cls(keys, np.minimum(total, 1))

    def between(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        return take_or(self.chance, find_keys(self.keys, pack_keys(source, target)), 0)

    def as_new(self, count: int) -> np.ndarray:
        """For each of so many detections, the chance that it follows none."""
        claimed = np.bincount(unpack_keys(self.keys)[1], self.chance, count)
        return np.maximum(1 - claimed, 1 - SUREST)

    def updated(self, newer: Chances) -> Chances:
        keys, first = np.unique(np.append(newer.keys, self.keys), return_index=True)
        return Chances(keys, np.append(newer.chance, self.chance)[first])

    def alternatives(
        self, previous: np.ndarray, confidence: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each detection's next best source, or -1 for none, and the probability of that.

        The rivals of a link share what its confidence leaves. A detection that follows none has an
        alternative if that is doubtful too.
        """
        (source, target), count = unpack_keys(self.keys), len(previous)
        rivals = np.flatnonzero(source != previous[target])
        rivals = rivals[np.argsort(self.chance[rivals], kind="stable")]  # the best is written last
        best, best_chance = np.full(count, -1), np.zeros(count)
        best[target[rivals]], best_chance[target[rivals]] = source[rivals], self.chance[rivals]
        all_rivals = np.bincount(target[rivals], self.chance[rivals], count)
        as_new, linked = self.as_new(count), previous >= 0
        best[linked & (as_new > best_chance)] = -1
        share = np.maximum(best_chance, as_new) / (all_rivals + as_new)
        probability = np.where(linked, (1 - confidence) * share, best_chance)
        doubtful = np.where(linked, confidence < DOUBTFUL, all_rivals > 1 - DOUBTFUL)
        return np.where(doubtful, best, -1), np.where(doubtful, probability, np.nan)


def link_signs(scene: Scene, guess: Guess, from_level1: np.ndarray) -> Features:
    """What the confidence of each of the guess's links is fitted to. The first is its log-odds."""
    target, frame = guess.linked, scene.cells.frame
    source, chance = guess.previous[target], guess.probability[target]
    log_odds = logit(np.clip(chance, 1 - SUREST, SUREST))
    kinds = {
        "any": np.ones(len(target)),
        "level1": from_level1[target],
        "division": guess.children[source] > 1,
        "gap": frame[target] - frame[source] > 1,
    }
    columns = {f"{name}.log_odds": kind * log_odds for name, kind in kinds.items()} | kinds
    return Features.of(columns | {"near_certainty": np.maximum(log_odds - 4, 0)})
