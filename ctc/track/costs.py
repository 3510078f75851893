"""Turns features into scores: by a small fitted model, or by the paper's plain IoU."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from ctc.recipe import TrackSettings
from ctc.shipped import WEIGHTS
from ctc.track.features import Features
from ctc.track.history import Options
from ctc.track.linker_file import LAYERS, read_linker_arrays
from ctc.track.pairs import Pairs

SHIPPED_LINKER = WEIGHTS / "linker.safetensors"
FEATURE_LIMIT = 5  # standard deviations: the model is not trusted beyond what it was fitted on


class Costs(Protocol):
    def level1(self, pairs: Pairs) -> np.ndarray: ...
    def level2(self, options: Options) -> np.ndarray: ...


class OverlapCosts:
    """The paper's form. Level 1 minimises 1 - IoU. Level 2 also goes by distance and time."""

    def level1(self, pairs: Pairs) -> np.ndarray:
        iou = pairs.features["predicted_iou"]
        return np.where(iou > 0, 20 * iou, -20)

    def level2(self, options: Options) -> np.ndarray:
        links, divisions = options.links, options.divisions
        iou, distance, gap = links["predicted_iou"], links["move_in_radii"], links["log_gap"]
        link_scores = 20 * iou + 2 * (1.8 - distance) - gap
        one, other = options.daughter_links
        mismatch = np.abs(divisions["area_balance"]) + divisions["area_asymmetry"]
        division_scores = link_scores[one] + link_scores[other] + 2 - 2 * mismatch
        return np.concatenate([link_scores, division_scores])


@dataclass(frozen=True)
class LearnedCosts:
    """Three perceptrons, named `step`, `link` and `division`, as plain arrays."""

    arrays: dict[str, np.ndarray]

    def level1(self, pairs: Pairs) -> np.ndarray:
        return self._score("step", pairs.features)

    def level2(self, options: Options) -> np.ndarray:
        links = self._score("link", options.links)
        return np.concatenate([links, self._score("division", options.divisions)])

    def _score(self, name: str, features: Features) -> np.ndarray:
        arrays = self.arrays
        x = standardised(features.values, arrays[f"{name}.mean"], arrays[f"{name}.deviation"])
        for layer in range(LAYERS):
            if layer > 0:
                x = np.maximum(x, 0)
            x = x @ arrays[f"{name}.{layer}.weight"].T + arrays[f"{name}.{layer}.bias"]
        return x[:, 0].astype(float)


def standardised(features: np.ndarray, mean: np.ndarray, deviation: np.ndarray) -> np.ndarray:
    return np.clip((features - mean) / deviation, -FEATURE_LIMIT, FEATURE_LIMIT)


def load_costs(settings: TrackSettings) -> Costs:
    return OverlapCosts() if settings.costs == "iou" else read_linker(settings.weights)


def read_linker(path: Path | None) -> LearnedCosts:
    return LearnedCosts(read_linker_arrays(path or SHIPPED_LINKER))
