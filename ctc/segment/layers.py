"""A network of one trunk as a plain list of layers."""

import json
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

GRAPHS = Path(__file__).with_name("graphs")  # without weights; see export_graphs.py
EPSILON = 1e-5  # of batch norm
NORM_PARTS = "weight", "bias", "running_mean", "running_var"


class Layer(NamedTuple):
    kind: Literal["input", "convolve", "add", "stack", "enlarge"]
    inputs: list[int]  # places in the list
    factor: int = 1  # by which a convolution shrinks its input, or `enlarge` enlarges it
    has_relu: bool = False
    convolution: str = ""  # the names of their weights begin so
    norm: str = ""

    def kernel_and_bias(self, weights: dict[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """With the batch norm folded in."""
        kernel = weights[f"{self.convolution}.weight"]
        if not self.norm:
            return kernel, weights[f"{self.convolution}.bias"]
        gamma, beta, mean, variance = (weights[f"{self.norm}.{part}"] for part in NORM_PARTS)
        gain = gamma / np.sqrt(variance + EPSILON)
        return kernel * gain[:, None, None, None], beta - mean * gain


def layers_file(architecture: str) -> Path:
    return GRAPHS / f"{architecture}-layers.json"


def read_layers(architecture: str) -> list[Layer]:
    """From the compressed z-scores to the last convolution."""
    return [Layer(*fields) for fields in json.loads(layers_file(architecture).read_text("utf-8"))]
