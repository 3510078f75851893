"""Gates the possible links into one frame, and measures the evidence for each.

Features are ratios of lengths, areas and intensities, so they mean the same at any scale.
"""

from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ctc.keys import distinct, pack_keys, rows_of, unpack_keys
from ctc.parallel import Start
from ctc.regions import Overlaps, Regions, overlaps
from ctc.track.choice import Hypotheses
from ctc.track.detections import SPECK
from ctc.track.features import Features, arcsinh, log_ratio, look_columns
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
    def joined(cls, parts: list[Pairs]) -> Pairs:
        sources, targets, features = zip(*parts, strict=True)
        values = np.hstack([each.values.T for each in features]).T
        return cls(
            np.concatenate(sources), np.concatenate(targets), Features(features[0].names, values)
        )

    def take(self, rows: np.ndarray | slice) -> Pairs:
        return Pairs(self.source[rows], self.target[rows], self.features.take(rows))

    @property
    def hypotheses(self) -> Hypotheses:
        return Hypotheses.links(self.source, self.target)


class LiveTracks(NamedTuple):
    """Each by its latest detection."""

    latest: np.ndarray
    masks: Regions
    neighbours: np.ndarray  # its row of `Scene.neighbours`

    def select(self, kept: np.ndarray) -> LiveTracks:
        return LiveTracks(self.latest[kept], self.masks.select(kept), self.neighbours[kept])

    def followed_by(self, others: LiveTracks) -> LiveTracks:
        return LiveTracks(
            np.append(self.latest, others.latest),
            self.masks + others.masks,
            np.concatenate([self.neighbours, others.neighbours]),
        )


def candidate_pairs(
    scene: Scene,
    filters: Filters,
    live: LiveTracks,
    frame: int,
    new: Regions,
    start: Start = partial,
) -> Pairs:
    """`new` has the regions of `frame`. The pairs are sorted by source, in the order of `live`."""
    tracks, masks, neighbours = live
    cells, motion, position = scene.cells, scene.motion, scene.position
    found, lapses = cells.of_frame(frame), frame - cells.frame[tracks]
    last_seen, predicted = rows_of(position, tracks), filters.predict(tracks, lapses)
    carried = last_seen + _mean_velocity(filters, neighbours[:, :NEAREST]) * lapses[:, None]
    near = start(_in_gate, scene, tracks, [predicted, carried], found)

    stage = motion.drift[frame] - rows_of(motion.drift, cells.frame[tracks])
    at_rest = overlaps(masks.moved(stage / scene.voxel), new)
    ahead = overlaps(masks.moved((stage + predicted - last_seen) / scene.voxel), new)
    touching = [_overlapping(scene, tracks, found, each, masks, new) for each in (at_rest, ahead)]
    i, j = unpack_keys(distinct(np.concatenate([near(), *touching])))  # into `tracks`, `found`
    source, target, lapse = tracks[i], found[j], lapses[i]

    source_area, target_area = masks.areas[i], new.areas[j]
    shared, shared_ahead = at_rest.between(i, j), ahead.between(i, j)
    # What either shares with other detections, of which specks do not count.
    was_cell, is_cell = ~cells.is_speck[tracks], ~cells.is_speck[found]
    with_cells_now = at_rest.pixels * is_cell[at_rest.second]
    with_cells_before = at_rest.pixels * was_cell[at_rest.first]
    source_in_others = np.bincount(at_rest.first, with_cells_now, len(masks))[i]
    source_in_others = source_in_others - shared * is_cell[j]
    target_in_others = np.bincount(at_rest.second, with_cells_before, len(new))[j]
    target_in_others = target_in_others - shared * was_cell[i]
    moved, place = scene.move(source, target), rows_of(position, target)
    distance, off_carried = length(moved), place - rows_of(carried, i)
    usual_move = motion.step * np.sqrt(lapse)
    edge_zone = motion.diameter + motion.step
    features = {
        "predicted_iou": shared_ahead / (source_area + target_area - shared_ahead),
        "log_gap": np.log(lapse),
        "move_in_radii": arcsinh(2 * distance / cells.size[source]),
        "move_in_steps": arcsinh(distance / usual_move),
        "prediction_error": arcsinh(length(place - rows_of(predicted, i)) / usual_move),
        "move_within_source": arcsinh(scene.within_shape(source, moved)),
        "move_within_target": arcsinh(scene.within_shape(target, moved)),
        "source_speed": arcsinh(length(rows_of(filters.velocity, tracks)) / motion.step)[i],
        "filter_maturity": np.minimum(filters.updates[source], 3) / 3,
        "source_share_in_target": shared / source_area,
        "target_share_in_source": shared / target_area,
        "source_share_in_others": source_in_others / source_area,
        "target_share_in_others": target_in_others / target_area,
        "shape_change": scene.shape_difference(source, target),
        **look_columns("{}_change", log_ratio(scene.look_change(source, target))),
        **look_columns("source_{}", rows_of(scene.look, source)),
        "source_margin": np.minimum(cells.margin[source] / edge_zone, 3),
        "target_margin": np.minimum(cells.margin[target] / edge_zone, 3),
        "movie_speed": np.full(len(source), np.log(motion.step / motion.diameter)),
        "has_intensity": np.full(len(source), cells.has_intensity),
        "context.iou_at_rest": shared / (source_area + target_area - shared),
        "context.neighbours_error": arcsinh(length(off_carried) / usual_move),
        "context.neighbours_error_within_source": arcsinh(scene.within_shape(source, off_carried)),
        "context.usual_overlap": np.full(len(source), _usual_overlap(ahead, masks, new)),
        "context.usual_cover": np.full(len(source), at_rest.pixels.sum() / new.areas.sum()),
    }
    return Pairs(source, target, Features.of(features))


def with_stray_speck(scene: Scene, pairs: Pairs) -> np.ndarray:
    """Which pairs join a speck to something of over twice its diameter.

    A larger speck that lies where the cell does is no stray, but what is left of that cell.
    """
    size, (source, target, features) = scene.cells.relative_size, pairs
    smaller, larger = np.minimum(size[source], size[target]), np.maximum(size[source], size[target])
    inside = np.maximum(features["source_share_in_target"], features["target_share_in_source"])
    remnant = (smaller > REMNANT) & (inside > 0.5)
    return (smaller < SPECK) & (larger > 2 * smaller) & ~remnant


def _in_gate(
    scene: Scene, tracks: np.ndarray, predictions: list[np.ndarray], found: np.ndarray
) -> np.ndarray:
    """The detections nearest to each track or its predictions, and the tracks nearest to each.

    Cells and specks are counted apart, so that neither crowds out the other. Gives packed indices
    into `tracks` and `found`.
    """
    last_seen, now = rows_of(scene.position, tracks), rows_of(scene.position, found)
    gate = scene.motion.gate
    keys = []
    for i, j in product(_cells_and_specks(scene, tracks), _cells_and_specks(scene, found)):
        starts = np.concatenate([rows_of(each, i) for each in (*predictions, last_seen)])
        start, detection = _nearest(rows_of(now, j), starts, gate)
        keys.append(pack_keys(i[start % len(i)], j[detection]))
        detection, track = _nearest(rows_of(last_seen, i), rows_of(now, j), gate)
        keys.append(pack_keys(i[track], j[detection]))
    return np.concatenate(keys)


def _cells_and_specks(scene: Scene, detections: np.ndarray) -> list[np.ndarray]:
    """The indices into `detections` of each kind that there is."""
    is_speck = scene.cells.is_speck[detections]
    return [np.flatnonzero(kind) for kind in (~is_speck, is_speck) if kind.any()]


def _overlapping(
    scene: Scene,
    tracks: np.ndarray,
    found: np.ndarray,
    shared: Overlaps,
    masks: Regions,
    new: Regions,
) -> np.ndarray:
    """Pairs that share a third of the smaller one's pixels, but need not be among the nearest.

    A rod's daughter lies further from it than the rods at its side. A cell far larger than the
    rest can even overlap itself beyond the gate.
    """
    source, target = tracks[shared.first], found[shared.second]
    in_gate = length(scene.move(source, target)) < scene.motion.gate
    large = scene.cells.size[source] > 2 * scene.motion.diameter
    smaller_area = np.minimum(masks.areas[shared.first], new.areas[shared.second])
    linkable = (in_gate | large) & (3 * shared.pixels > smaller_area)
    return pack_keys(shared.first, shared.second)[linkable]


def _usual_overlap(shared: Overlaps, masks: Regions, new: Regions) -> float:
    """The mean of the detections' best IoU, by area: how easy the frame is to link."""
    union = masks.areas[shared.first] + new.areas[shared.second] - shared.pixels
    best = np.zeros(len(new))
    np.maximum.at(best, shared.second, shared.pixels / union)
    return float(np.average(best, weights=new.areas))


def _mean_velocity(filters: Filters, neighbours: np.ndarray) -> np.ndarray:
    """Over each row's neighbours that have one."""
    neighbours = neighbours.T
    known = (neighbours >= 0) & (filters.updates[neighbours] > 0)
    total = (rows_of(filters.velocity, neighbours) * known[..., None]).sum(axis=0)
    return total / np.maximum(known.sum(axis=0), 1)[:, None]


def _nearest(others: np.ndarray, points: np.ndarray, gate: float) -> tuple[np.ndarray, np.ndarray]:
    """The pairs (point, other) in the circular gate."""
    nearest = KDTree(others).query(points, NEAREST, distance_upper_bound=gate)[1]
    inside = nearest < len(others)
    return np.nonzero(inside)[0], nearest[inside]
