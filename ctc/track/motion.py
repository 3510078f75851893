"""Estimates from the movie what a user would otherwise have to guess."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ctc.keys import distinct, rows_of, take_or
from ctc.recipe import TrackSettings
from ctc.regions import diameter
from ctc.track.detections import AREA, Detections
from ctc.track.stage import Centres, stage_step

MIN_STEP = 0.04  # diameters: even the centre of a still cell moves this much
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


def estimate_motion(detections: Detections, frames: int, settings: TrackSettings) -> Motion:
    cells = detections.without_specks()
    ndim = cells.centre.shape[1]
    area = np.exp(np.median(cells.look[:, AREA])) if len(cells) else 1
    size = settings.cell_size or float(diameter(area, ndim))
    stage_steps = np.zeros((frames, ndim))
    # Each cell's nearest neighbour in the frame before stands in for its link.
    previous, velocity = np.full(len(cells), -1), np.zeros((len(cells), ndim))
    occupied = (
        (frame, Centres(rows_of(cells.centre, cells.of_frame(frame))))
        for frame in distinct(cells.frame)
    )
    for (earlier, was), (later, now) in pairwise(occupied):
        before, after = cells.of_frame(earlier), cells.of_frame(later)
        if settings.drift:
            stage_steps[later] = stage_step(was, now, tolerance=0.4 * size)
        distance, nearest = was.nearest(steadied := now.points - stage_steps[later])
        velocity[after] = (steadied - rows_of(was.points, nearest)) / (later - earlier)
        # No more cells can have a partner than there were before; the furthest have none.
        partnered = np.argsort(distance, kind="stable")[: len(before)]
        partnered = partnered[distance[partnered] < MAX_STEP * size]
        previous[after[partnered]] = before[nearest[partnered]]
    speeds = np.linalg.norm(velocity[previous >= 0], axis=1)
    median_speed = float(np.median(speeds)) if len(speeds) else 0
    step = settings.step or max(median_speed, MIN_STEP * size)
    gate = settings.gate or default_gate(size, 3 * step)
    return Motion(size, step, gate, _jitter(previous, velocity), stage_steps.cumsum(axis=0))


def _jitter(previous: np.ndarray, velocity: np.ndarray) -> float:
    """Noise in the centres makes successive accelerations anticorrelated, by up to 2/3."""
    two_back = take_or(previous, previous, -1)
    three_back = take_or(previous, two_back, -1)
    cells = np.flatnonzero(three_back >= 0)  # two accelerations take four positions
    if len(cells) < 10:
        return 0.5
    acceleration = velocity - velocity[previous]
    # From signs, because a stand-in link is now and then far off.
    agreement = np.sign(acceleration[cells] * acceleration[previous[cells]]).mean()
    correlation = np.sin(np.pi / 2 * agreement)
    return float(np.clip(-1.5 * correlation, 0.05, 0.95))
