"""Asks the network how large the cells are."""

from collections.abc import Callable, Iterable

import numpy as np
from scipy import ndimage
from scipy.special import expit

from ctc.parallel import stream_map
from ctc.segment.resize import resize, scaled
from ctc.segment.scale import window_around
from ctc.segment.streams import KNOWN_DIAMETER, MASK, SIZE, SIZE_IS_RIGHT

FACTORS = [1 / 8, 1 / 4, 1 / 2, 1, 2, 4]
WINDOW = 320  # the side of the part of a frame that is tried, in the network's pixels
OCTAVES = np.arange(1.5, 9.5, 0.05)  # the diameters that can be voted for, as powers of two


def voted_diameter(
    planes: Iterable[np.ndarray], network: Callable[[np.ndarray], np.ndarray]
) -> float:
    votes = sum(stream_map(lambda z: _votes(z, network), planes))
    return float(2 ** OCTAVES[ndimage.gaussian_filter1d(votes, 8).argmax()])


def _votes(z: np.ndarray, network: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    votes, centre = np.zeros(len(OCTAVES)), np.array(z.shape) // 2
    for factor in FACTORS:
        window = window_around(centre, WINDOW / factor, z.shape)
        streams = network(resize(z[window], scaled(z[window].shape, factor)))
        weight = expit(streams[MASK]) * expit(streams[SIZE_IS_RIGHT])
        octave = streams[SIZE] + np.log2(KNOWN_DIAMETER / factor)
        votes[:-1] += np.histogram(octave, OCTAVES, weights=weight)[0] / weight.size
        busy = ndimage.uniform_filter(weight, WINDOW // 4, mode="constant")
        inside = np.array(np.unravel_index(busy.argmax(), busy.shape)) / factor
        centre = inside.astype(int) + [part.start for part in window]
    return votes
