"""Gates the possible links into one frame, and measures the evidence for each.

Features are ratios of lengths, areas and intensities, so they mean the same at any scale.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ctc.keys import pack_keys, unpack_keys
from ctc.regions import Overlaps, Regions, overlaps
from ctc.track.choice import Hypotheses
from ctc.track.detections import SPECK
from ctc.track.features import Features, log_ratio, look_columns
from ctc.track.kalman import Filters
from ctc.track.scene import Scene, length

NEAREST = 4  # candidates per track, and per detection
REMNANT = 1 / 5  # of the typical diameter: the least that a poor mask leaves of a cell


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
    smaller_area = np.minimum(masks.areas[at_rest.first], new.areas[at_rest.second])
    touching = _linkable_by_overlap(scene, tracks, found, at_rest, smaller_area)
    i, j = unpack_keys(np.union1d(near, touching))  # indices into `tracks` and `found`
    source, target, lapse = tracks[i], found[j], lapses[i]

    source_area, target_area = masks.areas[i], new.areas[j]
    shared, shared_ahead = at_rest.between(i, j), ahead.between(i, j)
    # What either shares with other detections, of which specks do not count.
    is_cell = ~cells.is_speck
    with_cells_now = at_rest.pixels * is_cell[found[at_rest.second]]
    with_cells_before = at_rest.pixels * is_cell[tracks[at_rest.first]]
    source_in_others = np.bincount(at_rest.first, with_cells_now, len(masks))[i]
    source_in_others = source_in_others - shared * is_cell[target]
    target_in_others = np.bincount(at_rest.second, with_cells_before, len(new))[j]
    target_in_others = target_in_others - shared * is_cell[source]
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
        "source_share_in_others": source_in_others / source_area,
        "target_share_in_others": target_in_others / target_area,
        "shape_change": scene.shape_difference(source, target),
        **look_columns("{}_change", log_ratio(scene.look[target] - scene.look[source])),
        **look_columns("source_{}", scene.look[source]),
        "source_margin": np.minimum(cells.margin[source] / edge_zone, 3),
        "target_margin": np.minimum(cells.margin[target] / edge_zone, 3),
        "movie_speed": np.full(len(source), np.log(motion.step / motion.diameter)),
        "has_intensity": np.full(len(source), cells.has_intensity),
    }
    return Pairs(source, target, Features.of(features))


def with_stray_speck(scene: Scene, pairs: Pairs) -> np.ndarray:
    """Which pairs join a speck to something of over twice its diameter.

    A larger speck that lies where the cell does is no stray, but what is left of that cell.
    """
    size, (source, target, features) = scene.cells.relative_size, pairs
    smaller, larger = np.sort([size[source], size[target]], axis=0)
    inside = np.maximum(features["source_share_in_target"], features["target_share_in_source"])
    remnant = (smaller > REMNANT) & (inside > 0.5)
    return (smaller < SPECK) & (larger > 2 * smaller) & ~remnant


def _in_gate(
    scene: Scene, tracks: np.ndarray, predicted: np.ndarray, found: np.ndarray
) -> np.ndarray:
    """The detections nearest to each track or its prediction, and the tracks nearest to each.

    Cells and specks are counted apart, so that neither crowds out the other. Gives packed indices
    into `tracks` and `found`.
    """
    last_seen, now, gate = scene.position[tracks], scene.position[found], scene.motion.gate
    keys = []
    for i, j in product(_cells_and_specks(scene, tracks), _cells_and_specks(scene, found)):
        detections = KDTree(now[j])
        for start in (predicted, last_seen):
            track, detection = _nearest(detections, start[i], gate)
            keys.append(pack_keys(i[track], j[detection]))
        detection, track = _nearest(KDTree(last_seen[i]), now[j], gate)
        keys.append(pack_keys(i[track], j[detection]))
    return np.concatenate(keys)


def _cells_and_specks(scene: Scene, detections: np.ndarray) -> list[np.ndarray]:
    """The indices into `detections` of each kind that there is."""
    is_speck = scene.cells.is_speck[detections]
    return [np.flatnonzero(kind) for kind in (~is_speck, is_speck) if kind.any()]


def _linkable_by_overlap(
    scene: Scene, tracks: np.ndarray, found: np.ndarray, at_rest: Overlaps, smaller_area: np.ndarray
) -> np.ndarray:
    """Pairs that the gate leaves out, but that share a third of the smaller one's pixels.

    A cell far larger than the rest can overlap itself beyond the gate. One that leaves or enters
    the frame, or is mostly missed, looks like a speck.
    """
    cells, source, target = scene.cells, tracks[at_rest.first], found[at_rest.second]
    large = cells.size[source] > 2 * scene.motion.diameter
    one_is_speck = cells.is_speck[source] != cells.is_speck[target]
    linkable = (large | one_is_speck) & (3 * at_rest.pixels > smaller_area)
    return pack_keys(at_rest.first, at_rest.second)[linkable]


def _nearest(tree: KDTree, points: np.ndarray, gate: float) -> tuple[np.ndarray, np.ndarray]:
    """The pairs (point, tree point) in the circular gate."""
    nearest = tree.query(points, NEAREST, distance_upper_bound=gate)[1]
    inside = nearest < tree.n
    return np.nonzero(inside)[0], nearest[inside]
