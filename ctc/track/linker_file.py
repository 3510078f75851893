"""The file of a fitted linker: its perceptrons as safetensors, with their features' names.

Each perceptron has the arrays `NAME.mean` and `NAME.deviation`, which standardise its features,
and `NAME.LAYER.weight` and `NAME.LAYER.bias`. `confidence.weight` is a logistic regression's. The
metadata entry `features` has a line for each feature, in order, such as `step: log_gap`.

Version 1 has no names, no `adoption` or `confidence`, and none of the features called `context`.
"""

from functools import cache
from itertools import zip_longest
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ctc.errors import InputError
from ctc.regions import Regions
from ctc.track.adoption import adoptions
from ctc.track.confidence import link_signs
from ctc.track.detections import Detections, detect
from ctc.track.features import Features
from ctc.track.guess import Guess
from ctc.track.habits import Habits
from ctc.track.history import options_of
from ctc.track.kalman import Filters
from ctc.track.level1 import with_probability
from ctc.track.motion import Motion
from ctc.track.pairs import LiveTracks, candidate_pairs
from ctc.track.scene import Scene

VERSION = 2
LAYERS = 3


@cache
def feature_names(version: int = VERSION) -> dict[str, tuple[str, ...]]:
    if version == VERSION:
        return {owner: features.names for owner, features in _features_of_a_tiny_movie().items()}
    return {
        owner: tuple(name for name in feature_names(VERSION)[owner] if "context." not in name)
        for owner in ("step", "link", "division")
    }


def _features_of_a_tiny_movie() -> dict[str, Features]:
    """Names are written only beside their values."""
    mask, first = Regions.of(np.ones((1, 1), int)), np.zeros(1, int)
    cells = Detections.joined([detect(t, mask, None, None) for t in range(2)])
    motion = Motion(diameter=1, step=1, gate=1, jitter=0.5, drift=np.zeros((2, 2)))
    scene = Scene(cells, motion, np.ones(2))
    live = LiveTracks(first, mask, scene.neighbours_in(0))
    pairs = candidate_pairs(scene, Filters(scene.position, 0.5, 1), live, 1, mask)
    habits = Habits(scene, Guess(np.array([-1, 0]), np.ones(2), knows_divisions=False))
    options = options_of(habits, with_probability(pairs, np.ones(1)))
    return {
        "step": pairs.features,
        "link": options.links,
        "division": options.divisions,
        "adoption": adoptions(habits).features,
        "confidence": link_signs(scene, habits.guess, np.zeros(2, bool)),
    }


def linker_bytes(arrays: dict[str, np.ndarray]) -> bytes:
    version = {"version": np.array([VERSION], np.int32)}
    return save(arrays | version, metadata={"features": "\n".join(_feature_lines())})


def read_linker_arrays(path: Path) -> tuple[dict[str, np.ndarray], int]:
    """Also gives the version."""
    try:
        with safe_open(path, "numpy") as file:
            arrays = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118 (no dict)
            metadata = file.metadata() or {}
    except (OSError, SafetensorError) as error:
        raise InputError(f"{path}: not a readable safetensors file ({error})") from error
    stored = arrays.pop("version", np.zeros(1)).tolist()
    if stored not in ([1], [VERSION]):
        raise InputError(f"{path}: not version 1 or {VERSION} of the linker's weights")
    if (version := int(stored[0])) > 1:
        _check_features(path, metadata.get("features", "").splitlines())
    for owner, names in feature_names(version).items():
        if not _fits(arrays, owner, len(names)):
            raise InputError(f"{path}: its {owner} weights are incomplete or damaged")
    return arrays, version


def _feature_lines() -> list[str]:
    return [f"{owner}: {name}" for owner, names in feature_names().items() for name in names]


def _check_features(path: Path, stored: list[str]) -> None:
    for theirs, ours in zip_longest(stored, _feature_lines(), fillvalue="nothing"):
        if theirs != ours:
            raise InputError(
                f"{path}: was fitted on other features: it has '{theirs}' in place of '{ours}'; "
                "fit it again with `ctc train --only linker --start random`"
            )


def _fits(arrays: dict[str, np.ndarray], owner: str, inputs: int) -> bool:
    """Whether the owner's arrays are there, finite, and lead from `inputs` to one score."""
    shapes = {"weight": (inputs,)} if owner == "confidence" else _shapes(arrays, owner, inputs)
    for key, shape in shapes.items():
        array = arrays.get(f"{owner}.{key}")
        if array is None or array.shape != shape or not np.isfinite(array).all():
            return False
    return True


def _shapes(arrays: dict[str, np.ndarray], perceptron: str, inputs: int) -> dict[str, tuple]:
    shapes: dict[str, tuple] = {"mean": (inputs,), "deviation": (inputs,)}
    for layer in range(LAYERS):
        is_last = layer == LAYERS - 1
        outputs = 1 if is_last else np.size(arrays.get(f"{perceptron}.{layer}.bias", []))
        shapes |= {f"{layer}.weight": (outputs, inputs), f"{layer}.bias": (outputs,)}
        inputs = outputs
    return shapes
