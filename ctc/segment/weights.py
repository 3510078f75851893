"""Reads a network's weights: plain arrays, so that loading a model runs none of its code."""

from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from ctc.errors import InputError

# With a layer's place, this names the lowest and the highest value of each of its channels.
RANGES = "ranges."


def read_weights(path: Path) -> dict[str, np.ndarray]:
    try:
        return {name: array.astype(np.float32) for name, array in load_file(path).items()}
    except (OSError, SafetensorError, TypeError) as error:
        raise InputError(f"{path}: not a readable safetensors file ({error})") from error


def misfit(path: Path) -> InputError:
    return InputError(f"{path}: these weights do not fit the recipe's network")
