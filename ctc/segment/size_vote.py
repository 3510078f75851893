"""Asks the network how large the cells are.

It sees each plane at several scales, and says at every pixel how much too large or too small the
cell there is. A colony that is shrunk to a cell's size thus still votes for the size of its cells.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.special import expit

from ctc.parallel import stream_map
from ctc.regions import Regions
from ctc.segment.resize import resize, scaled
from ctc.segment.scale import resize_for, typical_diameter, window_around
from ctc.segment.streams import KNOWN_DIAMETER, MASK, SIZE, SIZE_IS_RIGHT

FACTORS = np.array([1 / 8, 1 / 4, 1 / 2, 1, 2, 4])
WINDOW = 320  # the side of the part of a frame that is tried, in the network's pixels
OCTAVE_STEP = 0.05
OCTAVES = np.arange(1.5, 9.5, OCTAVE_STEP)  # the diameters to vote for, as powers of two
AGREEMENT = 0.4  # octaves within which votes support each other
FEW_PIXELS = 450  # of cells: a scale that shows fewer has less of a vote
MAX_CORRECTION = 1.5  # of the voted size, by that of the cells found at it


class _Ballot(NamedTuple):
    votes: np.ndarray
    z: np.ndarray
    centres: list[np.ndarray]  # where each factor found the most cells


def voted_diameter(
    planes: Iterable[np.ndarray],
    network: Callable[[np.ndarray], np.ndarray],
    segment: Callable[[np.ndarray, float], Regions],
) -> float:
    ballots = list(stream_map(lambda z: _ballot(z, network), planes))
    votes = np.sum([ballot.votes for ballot in ballots], axis=0)
    voted = 2 ** OCTAVES[ndimage.gaussian_filter1d(votes, AGREEMENT / OCTAVE_STEP).argmax()]
    factor = resize_for(voted)
    rung = np.abs(np.log(FACTORS / factor)).argmin()

    def areas_found(ballot: _Ballot) -> np.ndarray:
        window = window_around(ballot.centres[rung], WINDOW / factor, ballot.z.shape)
        return segment(ballot.z[window], factor).areas

    areas = np.concatenate([*stream_map(areas_found, ballots)])
    if not len(areas):
        return KNOWN_DIAMETER
    return float(np.clip(typical_diameter(areas), voted / MAX_CORRECTION, voted * MAX_CORRECTION))


def _ballot(z: np.ndarray, network: Callable[[np.ndarray], np.ndarray]) -> _Ballot:
    """Each factor has as much of a vote as it is sure, and tells the next where to look."""
    votes, centres = np.zeros(len(OCTAVES) - 1), [np.array(z.shape) // 2]
    for factor in FACTORS:
        window = window_around(centres[-1], WINDOW / factor, z.shape)
        streams = network(resize(z[window], scaled(z[window].shape, factor)))
        is_cell = expit(streams[MASK])
        weight = is_cell * expit(streams[SIZE_IS_RIGHT])
        octave = streams[SIZE] + np.log2(KNOWN_DIAMETER / factor)
        votes += np.histogram(octave, OCTAVES, weights=weight)[0] / (is_cell.sum() + FEW_PIXELS)
        crowding = ndimage.uniform_filter(weight, WINDOW // 4, mode="constant")
        busiest = np.array(np.unravel_index(crowding.argmax(), crowding.shape)) / factor
        centres.append(busiest.astype(int) + np.array([part.start for part in window]))
    return _Ballot(votes, z, centres[1:])
