"""Turns features into scores: by a small fitted model, or by the paper's plain IoU."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from ctc.errors import InputError
from ctc.recipe import TrackSettings
from ctc.shipped import WEIGHTS
from ctc.track.history import AREA_ASYMMETRY, AREA_BALANCE, Options
from ctc.track.pairs import DISTANCE, IOU, LAPSE, Pairs

SHIPPED_LINKER = WEIGHTS / "linker.safetensors"
LAYERS = 3
FEATURE_LIMIT = 5  # standard deviations: the model is not trusted beyond what it was fitted on


class Costs(Protocol):
    def level1(self, pairs: Pairs) -> np.ndarray: ...
    def level2(self, options: Options) -> np.ndarray: ...


class OverlapCosts:
    """The paper's form. Level 1 minimises 1 - IoU. Level 2 also goes by distance and time."""

    def level1(self, pairs: Pairs) -> np.ndarray:
        iou = pairs.features[:, IOU]
        return np.where(iou > 0, 20 * iou, -20)

    def level2(self, options: Options) -> np.ndarray:
        links, divisions = options.links, options.divisions
        nearness = 20 * links[:, IOU] + 2 * (1.8 - links[:, DISTANCE]) - links[:, LAPSE]
        source, target, sister = options.hypotheses
        keys = source[: len(links)] << 32 | target[: len(links)]
        order = np.argsort(keys)
        one, other = (
            nearness[order[np.searchsorted(keys[order], (source << 32 | daughter)[len(links) :])]]
            for daughter in (target, sister)
        )
        mismatch = np.abs(divisions[:, AREA_BALANCE]) + divisions[:, AREA_ASYMMETRY]
        return np.r_[nearness, one + other + 2 - 2 * mismatch]


@dataclass(frozen=True)
class LearnedCosts:
    """Three perceptrons, named `step`, `link` and `division`, as plain arrays."""

    arrays: dict[str, np.ndarray]

    def level1(self, pairs: Pairs) -> np.ndarray:
        return self._score("step", pairs.features)

    def level2(self, options: Options) -> np.ndarray:
        return np.r_[self._score("link", options.links), self._score("division", options.divisions)]

    def _score(self, name: str, features: np.ndarray) -> np.ndarray:
        x = standardised(features, self.arrays[f"{name}.mean"], self.arrays[f"{name}.deviation"])
        for layer in range(LAYERS):
            x = np.maximum(x, 0) if layer else x
            x = x @ self.arrays[f"{name}.{layer}.weight"].T + self.arrays[f"{name}.{layer}.bias"]
        return x[:, 0].astype(float)


def standardised(features: np.ndarray, mean: np.ndarray, deviation: np.ndarray) -> np.ndarray:
    return np.clip((features - mean) / deviation, -FEATURE_LIMIT, FEATURE_LIMIT)


def load_costs(settings: TrackSettings) -> Costs:
    return OverlapCosts() if settings.costs == "iou" else read_linker(settings.weights)


def read_linker(path: Path | None) -> LearnedCosts:
    try:
        arrays = load_file(path or SHIPPED_LINKER)
    except (OSError, SafetensorError) as error:
        raise InputError(f"{path}: not a readable safetensors file ({error})") from error
    if arrays.pop("version", np.zeros(1)).tolist() != [1]:
        raise InputError(f"{path}: not version 1 of the linker's weights")
    return LearnedCosts(arrays)
