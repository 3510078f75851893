"""Estimates from the movie what a user would otherwise have to guess."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree

from ctc.recipe import TrackSettings
from ctc.regions import diameter
from ctc.track.detections import AREA, Detections
from ctc.track.stage import stage_step

MAX_STEP = 5  # diameters: cells that seem to jump further are different cells


@dataclass(frozen=True)
class Motion:
    """Lengths are in pixels along x."""

    diameter: float
    step: float  # the median distance that a cell covers in a frame
    gate: float  # how far from a track, or from its prediction, candidates are sought
    jitter: float  # the share of the changes in velocity that is only noise in the centres
    drift: np.ndarray  # (t, ndim): where the stage is in each frame

    def __str__(self) -> str:
        drift = np.linalg.norm(self.drift, axis=1).max()
        return (
            f"cell size {self.diameter:.1f} px, motion {self.step:.1f} px a frame, "
            f"gate {self.gate:.0f} px, stage drift up to {drift:.0f} px"
        )


def default_gate(cell_size: float, move: float) -> float:
    """How far to look for a cell that moves by up to `move`: daughters land further off."""
    return 2.5 * cell_size + move


def estimate_motion(cells: Detections, frames: int, settings: TrackSettings) -> Motion:
    ndim = cells.centre.shape[1]
    area = np.exp(np.median(cells.look[:, AREA])) if len(cells) else 1
    size = settings.cell_size or float(diameter(area, ndim))
    occupied = np.unique(cells.frame)
    stage = np.zeros((frames, ndim))
    # Each cell's nearest neighbour in the frame before stands in for its link.
    previous, velocity = np.full(len(cells), -1), np.zeros((len(cells), ndim))
    for earlier, later in pairwise(occupied):
        before, after = cells.of_frame(earlier), cells.of_frame(later)
        if settings.drift:
            stage[later] = stage_step(cells.centre[before], cells.centre[after], 0.4 * size)
        distance, nearest = KDTree(cells.centre[before]).query(cells.centre[after] - stage[later])
        previous[after] = np.where(distance < MAX_STEP * size, before[nearest], -1)
        moved = cells.centre[after] - stage[later] - cells.centre[before[nearest]]
        velocity[after] = moved / (later - earlier)
    speeds = np.linalg.norm(velocity[previous >= 0], axis=1)
    step = settings.step or max(float(np.median(speeds)) if len(speeds) else 0, 0.04 * size)
    gate = settings.gate or default_gate(size, 3 * step)
    return Motion(size, step, gate, _jitter(previous, velocity), stage.cumsum(axis=0))


def _jitter(previous: np.ndarray, velocity: np.ndarray) -> float:
    """Noise in the centres makes successive accelerations anticorrelated, by up to 2/3."""
    last = np.flatnonzero(previous >= 0)
    for steps_back in (previous[previous], previous[previous[previous]]):
        last = last[steps_back[last] >= 0]
    if len(last) < 10:
        return 0.5
    change = velocity - velocity[previous]
    # Signs, because a stand-in link is now and then far off.
    agreement = np.sign(change[last] * change[previous[last]]).mean()
    return float(np.clip(-1.5 * np.sin(np.pi / 2 * agreement), 0.05, 0.95))
