"""Gates the possible links into one frame, and measures the evidence for each.

Features are ratios of lengths, areas and intensities, so they mean the same at any scale.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ctc.regions import Regions, diameter, overlaps
from ctc.track.choice import Hypotheses
from ctc.track.detections import AREA, Detections
from ctc.track.kalman import Filters
from ctc.track.motion import Motion

NEAREST = 4  # candidates per track, and per detection
IOU, LAPSE, DISTANCE = range(3)  # the columns that rules, and not only the model, read


@dataclass(frozen=True)
class Scene:
    """A movie's detections, with the stage's drift taken out of their positions."""

    cells: Detections
    motion: Motion
    voxel: np.ndarray

    @cached_property
    def position(self) -> np.ndarray:
        return self.cells.centre - self.motion.drift[self.cells.frame]

    @cached_property
    def size(self) -> np.ndarray:
        return diameter(np.exp(self.cells.look[:, AREA]), len(self.voxel))

    @cached_property
    def look(self) -> np.ndarray:
        """Against the movie's typical cell."""
        return self.cells.look - np.median(self.cells.look, axis=0)

    def within_shape(self, cell: np.ndarray, offset: np.ndarray) -> np.ndarray:
        """The length of `offset` in standard deviations of the cell's own pixels."""
        return np.sqrt(np.einsum("ni,nij,nj->n", offset, self.cells.inverse_spread[cell], offset))

    def shape_difference(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """In elongation and direction, whatever the size."""
        a, b = (self.cells.spread[c] / (self.size[c] ** 2)[:, None, None] for c in (one, other))
        return np.arcsinh(40 * np.sqrt(((a - b) ** 2).sum(axis=(1, 2))))


class Pairs(NamedTuple):
    source: np.ndarray
    target: np.ndarray
    features: np.ndarray

    def take(self, rows: np.ndarray) -> "Pairs":
        return Pairs(*(column[rows] for column in self))

    @property
    def hypotheses(self) -> Hypotheses:
        return Hypotheses(self.source, self.target, np.full(len(self.source), -1))


def length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ni,ni->n", vectors, vectors))


def candidate_pairs(
    scene: Scene, filters: Filters, tracks: np.ndarray, masks: Regions, frame: int, new: Regions
) -> Pairs:
    """`tracks` are the latest detections of the live tracks, and `masks` their regions."""
    cells, motion, position = scene.cells, scene.motion, scene.position
    found, lapses = cells.of_frame(frame), frame - cells.frame[tracks]
    expected = filters.predict(tracks, lapses)
    stage = motion.drift[frame] - motion.drift[cells.frame[tracks]]
    at_rest = overlaps(masks.moved(stage / scene.voxel), new)
    ahead = overlaps(masks.moved((stage + expected - position[tracks]) / scene.voxel), new)

    tree, gate = KDTree(position[found]), motion.gate
    keys = [_nearest(tree, start, gate) for start in (expected, position[tracks])]
    back = _nearest(KDTree(position[tracks]), position[found], gate)
    # A cell far larger than the rest can overlap itself beyond the gate.
    large = 3 * at_rest.pixels > np.minimum(masks.areas[at_rest.first], new.areas[at_rest.second])
    large &= scene.size[tracks[at_rest.first]] > 2 * motion.diameter
    keys += [back[::-1], (at_rest.first[large], at_rest.second[large])]
    key = np.unique(np.concatenate([i * len(found) + j for i, j in keys]))
    i, j = np.divmod(key, len(found))
    a, b, lapse = tracks[i], found[j], lapses[i]

    shared, shared_ahead = (
        _values_at(key, each.first * len(found) + each.second, each.pixels)
        for each in (at_rest, ahead)
    )
    moved, reach = position[b] - position[a], motion.step * np.sqrt(lapse)
    features = [
        shared_ahead / (masks.areas[i] + new.areas[j] - shared_ahead),
        np.log(lapse),
        np.arcsinh(2 * length(moved) / scene.size[a]),
        np.arcsinh(length(moved) / reach),
        np.arcsinh(length(position[b] - expected[i]) / reach),
        np.arcsinh(scene.within_shape(a, moved)),
        np.arcsinh(scene.within_shape(b, moved)),
        np.arcsinh(length(filters.velocity[a]) / motion.step),
        np.minimum(filters.updates[a], 3) / 3,
        shared / masks.areas[i],
        shared / new.areas[j],
        (np.bincount(at_rest.first, at_rest.pixels, len(masks))[i] - shared) / masks.areas[i],
        (np.bincount(at_rest.second, at_rest.pixels, len(new))[j] - shared) / new.areas[j],
        scene.shape_difference(a, b),
        np.arcsinh(4 * (scene.look[b] - scene.look[a])),
        scene.look[a],
        np.minimum(cells.margin[a] / (motion.diameter + motion.step), 3),
        np.minimum(cells.margin[b] / (motion.diameter + motion.step), 3),
        np.full(len(a), np.log(motion.step / motion.diameter)),
        np.full(len(a), cells.has_intensity),
    ]
    return Pairs(a, b, np.column_stack(features).astype(np.float32))


def _nearest(tree: KDTree, points: np.ndarray, gate: float) -> tuple[np.ndarray, np.ndarray]:
    """The pairs (point, tree point) in the circular gate."""
    nearest = tree.query(points, NEAREST, distance_upper_bound=gate)[1]
    inside = nearest < tree.n
    return np.nonzero(inside)[0], nearest[inside]


def _values_at(wanted: np.ndarray, keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    index = np.searchsorted(keys, wanted)
    return np.append(values, 0)[index] * (np.append(keys, -1)[index] == wanted)
