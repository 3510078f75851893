"""Gates the possible links into one frame, and measures the evidence for each.

Features are ratios of lengths, areas and intensities, so they mean the same at any scale.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ctc.keys import pack_keys, unpack_keys
from ctc.regions import Overlaps, Regions, overlaps
from ctc.track.choice import Hypotheses
from ctc.track.features import Features, log_ratio, look_columns
from ctc.track.kalman import Filters
from ctc.track.scene import Scene, length

NEAREST = 4  # candidates per track, and per detection


class Pairs(NamedTuple):
    """Candidate links, from one detection to a later one."""

    source: np.ndarray
    target: np.ndarray
    features: Features

    @classmethod
    def joined(cls, parts: list["Pairs"]) -> "Pairs":
        sources, targets, features = zip(*parts, strict=True)
        values = np.concatenate([each.values for each in features])
        return cls(
            np.concatenate(sources), np.concatenate(targets), Features(features[0].names, values)
        )

    def take(self, rows: np.ndarray | slice) -> "Pairs":
        return Pairs(self.source[rows], self.target[rows], self.features.take(rows))

    @property
    def hypotheses(self) -> Hypotheses:
        return Hypotheses.links(self.source, self.target)


def candidate_pairs(
    scene: Scene, filters: Filters, tracks: np.ndarray, masks: Regions, frame: int, new: Regions
) -> Pairs:
    """`tracks` are the latest detections of the live tracks, and `masks` their regions.

    `new` has the regions of `frame`. The pairs are sorted by source, in the order of `tracks`.
    """
    cells, motion, position = scene.cells, scene.motion, scene.position
    found, lapses = cells.of_frame(frame), frame - cells.frame[tracks]
    predicted = filters.predict(tracks, lapses)
    stage = motion.drift[frame] - motion.drift[cells.frame[tracks]]
    at_rest = overlaps(masks.moved(stage / scene.voxel), new)
    ahead = overlaps(masks.moved((stage + predicted - position[tracks]) / scene.voxel), new)

    near = _in_gate(scene, tracks, predicted, found)
    touching = _linkable_by_overlap(scene, tracks, masks, new, at_rest)
    i, j = unpack_keys(np.union1d(near, touching))  # indices into `tracks` and `found`
    source, target, lapse = tracks[i], found[j], lapses[i]

    source_area, target_area = masks.areas[i], new.areas[j]
    shared, shared_ahead = at_rest.between(i, j), ahead.between(i, j)
    source_covered = np.bincount(at_rest.first, at_rest.pixels, len(masks))[i]
    target_covered = np.bincount(at_rest.second, at_rest.pixels, len(new))[j]
    moved = position[target] - position[source]
    usual_move = motion.step * np.sqrt(lapse)
    edge_zone = motion.diameter + motion.step
    features = {
        "predicted_iou": shared_ahead / (source_area + target_area - shared_ahead),
        "log_gap": np.log(lapse),
        "move_in_radii": np.arcsinh(2 * length(moved) / cells.size[source]),
        "move_in_steps": np.arcsinh(length(moved) / usual_move),
        "prediction_error": np.arcsinh(length(position[target] - predicted[i]) / usual_move),
        "move_within_source": np.arcsinh(scene.within_shape(source, moved)),
        "move_within_target": np.arcsinh(scene.within_shape(target, moved)),
        "source_speed": np.arcsinh(length(filters.velocity[source]) / motion.step),
        "filter_maturity": np.minimum(filters.updates[source], 3) / 3,
        "source_share_in_target": shared / source_area,
        "target_share_in_source": shared / target_area,
        "source_share_in_others": (source_covered - shared) / source_area,
        "target_share_in_others": (target_covered - shared) / target_area,
        "shape_change": scene.shape_difference(source, target),
        **look_columns("{}_change", log_ratio(scene.look[target] - scene.look[source])),
        **look_columns("source_{}", scene.look[source]),
        "source_margin": np.minimum(cells.margin[source] / edge_zone, 3),
        "target_margin": np.minimum(cells.margin[target] / edge_zone, 3),
        "movie_speed": np.full(len(source), np.log(motion.step / motion.diameter)),
        "has_intensity": np.full(len(source), cells.has_intensity),
    }
    return Pairs(source, target, Features.of(features))


def _in_gate(
    scene: Scene, tracks: np.ndarray, predicted: np.ndarray, found: np.ndarray
) -> np.ndarray:
    """The detections nearest to each track or its prediction, and the tracks nearest to each.

    The pairs are packed indices into `tracks` and `found`.
    """
    last_seen, now, gate = scene.position[tracks], scene.position[found], scene.motion.gate
    detections = KDTree(now)
    forward = [pack_keys(*_nearest(detections, start, gate)) for start in (predicted, last_seen)]
    detection, track = _nearest(KDTree(last_seen), now, gate)
    return np.concatenate([*forward, pack_keys(track, detection)])


def _linkable_by_overlap(
    scene: Scene, tracks: np.ndarray, masks: Regions, new: Regions, shared: Overlaps
) -> np.ndarray:
    """A cell far larger than the rest can overlap itself beyond the gate."""
    track, detection, pixels = shared
    much = 3 * pixels > np.minimum(masks.areas[track], new.areas[detection])
    large = scene.cells.size[tracks[track]] > 2 * scene.motion.diameter
    return pack_keys(track, detection)[much & large]


def _nearest(tree: KDTree, points: np.ndarray, gate: float) -> tuple[np.ndarray, np.ndarray]:
    """The pairs (point, tree point) in the circular gate."""
    nearest = tree.query(points, NEAREST, distance_upper_bound=gate)[1]
    inside = nearest < tree.n
    return np.nonzero(inside)[0], nearest[inside]
