"""The file of a fitted linker: three perceptrons as safetensors, with their features' names.

Each perceptron has the arrays `NAME.mean` and `NAME.deviation`, which standardise its features,
and `NAME.LAYER.weight` and `NAME.LAYER.bias`. The metadata entry `features` has a line for each
feature, in order, such as `step: log_gap`. Version 1 lacks that entry, and has the same features.
"""

from functools import cache
from itertools import zip_longest
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ctc.errors import InputError
from ctc.regions import Regions
from ctc.track.detections import Detections, detect
from ctc.track.history import options_in_batches
from ctc.track.level1 import link_frames
from ctc.track.motion import Motion
from ctc.track.pairs import Pairs
from ctc.track.scene import Scene

VERSION = 2
LAYERS = 3


@cache
def feature_names() -> dict[str, list[str]]:
    """Each perceptron's. They are written only beside their values, so a tiny movie is linked."""
    masks = [Regions.of(np.ones((1, 1), int))] * 2
    cells = Detections.joined([detect(t, mask, None, None) for t, mask in enumerate(masks)])
    motion = Motion(diameter=1, step=1, gate=1, jitter=0.5, drift=np.zeros((2, 2)))
    scene, names = Scene(cells, motion, np.ones(2)), {}

    def undecided(pairs: Pairs) -> np.ndarray:
        names["step"] = [*pairs.features.names]
        return np.zeros(len(pairs.source))

    (options,) = options_in_batches(scene, link_frames(scene, masks, undecided, max_gap=0))
    return names | {"link": [*options.links.names], "division": [*options.divisions.names]}


def linker_bytes(arrays: dict[str, np.ndarray]) -> bytes:
    version = {"version": np.array([VERSION], np.int32)}
    return save(arrays | version, metadata={"features": "\n".join(_feature_lines())})


def read_linker_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with safe_open(path, "numpy") as file:
            arrays = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118 (no dict)
            metadata = file.metadata() or {}
    except (OSError, SafetensorError) as error:
        raise InputError(f"{path}: not a readable safetensors file ({error})") from error
    version = arrays.pop("version", np.zeros(1)).tolist()
    if version not in ([1], [VERSION]):
        raise InputError(f"{path}: not version 1 or {VERSION} of the linker's weights")
    if version != [1]:
        _check_features(path, metadata.get("features", "").splitlines())
    for perceptron, names in feature_names().items():
        if not _fits(arrays, perceptron, len(names)):
            raise InputError(f"{path}: its {perceptron} weights are incomplete or damaged")
    return arrays


def _feature_lines() -> list[str]:
    return [f"{owner}: {name}" for owner, names in feature_names().items() for name in names]


def _check_features(path: Path, stored: list[str]) -> None:
    for theirs, ours in zip_longest(stored, _feature_lines(), fillvalue="nothing"):
        if theirs != ours:
            raise InputError(
                f"{path}: was fitted on other features: it has '{theirs}' in place of '{ours}'; "
                "fit it again with `ctc train --only linker --start random`"
            )


def _fits(arrays: dict[str, np.ndarray], perceptron: str, inputs: int) -> bool:
    """Whether the perceptron's arrays are there, finite, and lead from `inputs` to one score."""
    shapes: dict[str, tuple[int, ...]] = {"mean": (inputs,), "deviation": (inputs,)}
    for layer in range(LAYERS):
        is_last = layer == LAYERS - 1
        outputs = 1 if is_last else np.size(arrays.get(f"{perceptron}.{layer}.bias", []))
        shapes |= {f"{layer}.weight": (outputs, inputs), f"{layer}.bias": (outputs,)}
        inputs = outputs
    for key, shape in shapes.items():
        array = arrays.get(f"{perceptron}.{key}")
        if array is None or array.shape != shape or not np.isfinite(array).all():
            return False
    return True
