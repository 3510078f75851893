"""How many of the links with each confidence are right."""

from itertools import pairwise

import numpy as np

EDGES = [0, 0.7, 0.85, 0.95, 0.99, 1.01]
CONFIDENCE_HEADER = ["right links", *(f"from {low:.0%}" for low in EDGES[:-1])]


def right_by_confidence(is_right: np.ndarray, confidence: np.ndarray) -> list[str]:
    bands = ((low <= confidence) & (confidence < high) for low, high in pairwise(EDGES))
    return [f"{is_right[band].sum()} of {band.sum()}" for band in bands]
