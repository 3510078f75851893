"""Turns features into scores: by a small fitted model, or by the paper's plain IoU."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from scipy.special import expit

from ctc.recipe import TrackSettings
from ctc.shipped import WEIGHTS
from ctc.track.choice import MAX_SCORE
from ctc.track.features import Features
from ctc.track.history import Options
from ctc.track.level1 import StepCosts
from ctc.track.linker_file import LAYERS, feature_names, read_linker_arrays
from ctc.track.pairs import Pairs

SHIPPED_LINKER = WEIGHTS / "linker.safetensors"
FEATURE_LIMIT = 5  # standard deviations: the model is not trusted beyond what it was fitted on
ROUNDS = 3


class Costs(StepCosts, Protocol):
    @property
    def rounds(self) -> int:
        """How often level 2 is solved."""

    def level2(self, options: Options) -> np.ndarray: ...
    def adoption(self, pairs: Pairs) -> np.ndarray: ...
    def confidence(self, signs: Features) -> np.ndarray: ...


class OverlapCosts:
    """The paper's form. Level 1 minimises 1 - IoU. Level 2 also goes by distance and time."""

    rounds = 1

    def level1(self, pairs: Pairs) -> np.ndarray:
        iou = pairs.features["predicted_iou"]
        return np.where(iou > 0, 20 * iou, -20)

    def level1_gains(self, pairs: Pairs, chance: np.ndarray) -> np.ndarray:
        """Equations 7 and 8: a link costs 1 - IoU, and a cell that is left over costs 1/2."""
        return pairs.features["predicted_iou"].astype(float)

    def level2(self, options: Options) -> np.ndarray:
        links, divisions = options.links, options.divisions
        iou, distance, gap = links["predicted_iou"], links["move_in_radii"], links["log_gap"]
        link_scores = 20 * iou + 2 * (1.8 - distance) - gap
        one, other = options.daughter_links
        mismatch = np.abs(divisions["area_balance"]) + divisions["area_asymmetry"]
        division_scores = link_scores[one] + link_scores[other] + 2 - 2 * mismatch
        return np.concatenate([link_scores, division_scores])

    def adoption(self, pairs: Pairs) -> np.ndarray:
        return np.full(len(pairs.source), -MAX_SCORE)

    def confidence(self, signs: Features) -> np.ndarray:
        return expit(signs["any.log_odds"].astype(float))


@dataclass(frozen=True)
class LearnedCosts:
    """The perceptrons of a linker's file, as plain arrays. Those of version 1 know no context."""

    arrays: dict[str, np.ndarray]
    version: int

    @property
    def rounds(self) -> int:
        return ROUNDS if self.version > 1 else 1

    def level1(self, pairs: Pairs) -> np.ndarray:
        return self._score("step", pairs.features)

    def level1_gains(self, pairs: Pairs, chance: np.ndarray) -> np.ndarray:
        return chance - 0.5

    def level2(self, options: Options) -> np.ndarray:
        links = self._score("link", options.links)
        return np.concatenate([links, self._score("division", options.divisions)])

    def adoption(self, pairs: Pairs) -> np.ndarray:
        if self.version == 1:
            return OverlapCosts().adoption(pairs)
        return self._score("adoption", pairs.features)

    def confidence(self, signs: Features) -> np.ndarray:
        if self.version == 1:
            return OverlapCosts().confidence(signs)
        return expit(signs.values @ self.arrays["confidence.weight"].astype(float))

    def _score(self, name: str, features: Features) -> np.ndarray:
        arrays, values = self.arrays, features.columns(feature_names(self.version)[name])
        x = standardised(values, arrays[f"{name}.mean"], arrays[f"{name}.deviation"]).T
        for layer in range(LAYERS):
            if layer > 0:
                np.maximum(x, 0, out=x)
            x = arrays[f"{name}.{layer}.weight"] @ x
            x += arrays[f"{name}.{layer}.bias"][:, None]
        return x[0].astype(float)


def standardised(features: np.ndarray, mean: np.ndarray, deviation: np.ndarray) -> np.ndarray:
    scaled = features - mean
    scaled /= deviation
    return scaled.clip(-FEATURE_LIMIT, FEATURE_LIMIT, out=scaled)


def load_costs(settings: TrackSettings) -> Costs:
    return OverlapCosts() if settings.costs == "iou" else read_linker(settings.weights)


def read_linker(path: Path | None) -> LearnedCosts:
    return LearnedCosts(*read_linker_arrays(path or SHIPPED_LINKER))
