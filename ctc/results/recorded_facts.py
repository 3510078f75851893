"""Keeps those recorded facts that still hold after the masks or the track table were edited."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ctc.keys import take_or
from ctc.lineage import Lineage
from ctc.nodes import Nodes
from ctc.regions import voxel_size
from ctc.results.detection_table import ALTERNATIVE, PREVIOUS, axis_names
from ctc.results.record import Record

if TYPE_CHECKING:
    import pandas as pd

MOVED = 0.05  # pixels: a cell whose centre is further from the recorded one was redrawn


class Facts(NamedTuple):
    """One entry per node."""

    original_label: np.ndarray
    confidence: np.ndarray
    repaired: np.ndarray
    alternative: np.ndarray
    alternative_probability: np.ndarray
    link_edit: np.ndarray
    mask_edit: np.ndarray

    @classmethod
    def unknown(cls, count: int) -> Facts:
        return cls(
            original_label=np.zeros(count, np.int64),
            confidence=np.full(count, np.nan),
            repaired=np.zeros(count, bool),
            alternative=np.full(count, -1),
            alternative_probability=np.full(count, np.nan),
            link_edit=np.zeros(count, np.int8),
            mask_edit=np.zeros(count, np.int8),
        )


def unedited_facts(
    table: pd.DataFrame, nodes: Nodes, centre: np.ndarray, lineage: Lineage, record: Record | None
) -> Facts:
    """A cell's facts hold while its mask is as it was, and its doubts while its link is."""
    row = _rows_of_unmoved(table, nodes, centre)

    def recorded(name: str) -> np.ndarray:
        return take_or(table[name].to_numpy(), row, np.nan) if name in table else row * np.nan

    previous, confidence = nodes.previous(lineage), recorded("confidence")
    same_link = take_or(row, previous, -1) >= 0
    if PREVIOUS[0] in table:
        same_link &= recorded("previous_frame") == nodes.frame[previous]
        same_link &= recorded("previous_label") == nodes.label[previous]
    else:
        too_far = _beyond_reach(nodes, centre, previous, record)
        same_link[[*_with_changed_parent(lineage, nodes, confidence, too_far)]] = False
    frame, label, probability = map(recorded, ALTERNATIVE)
    alternative = nodes.find(*np.nan_to_num([frame, label]).astype(np.int64))
    still_new = (previous < 0) & np.isnan(recorded("previous_frame"))
    still_there = np.isnan(frame) | (take_or(row, alternative, -1) >= 0)
    holds = (same_link | still_new) & still_there
    return Facts(
        original_label=np.nan_to_num(recorded("original_label")).astype(np.int64),
        confidence=np.where(same_link, confidence, np.nan),
        repaired=recorded("repaired") > 0,
        alternative=np.where(holds, alternative, -1),
        alternative_probability=np.where(holds, probability, np.nan),
        link_edit=(same_link | still_new) * np.nan_to_num(recorded("link_edit")).astype(np.int8),
        mask_edit=np.nan_to_num(recorded("mask_edit")).astype(np.int8),
    )


def _rows_of_unmoved(table: pd.DataFrame, nodes: Nodes, centre: np.ndarray) -> np.ndarray:
    """Each node's row of the table, or -1 if it has none or was redrawn."""
    node = nodes.find(table.frame.to_numpy(np.int64), table.label.to_numpy(np.int64))
    rows = np.flatnonzero(node >= 0)
    shift = table[axis_names(centre.shape[1])].to_numpy()[rows] - centre[node[rows]]
    rows = rows[np.abs(shift).max(axis=1) < MOVED]
    row_of_node = np.full(len(nodes), -1)
    row_of_node[node[rows]] = rows
    return row_of_node


def _with_changed_parent(
    lineage: Lineage, nodes: Nodes, confidence: np.ndarray, too_far: np.ndarray
) -> Iterator[int]:
    """For version 1, which stored no parents: the first nodes of tracks that cannot be as written.

    The tracker gave a track either one child after a gap, or two daughters with one confidence.
    """
    labels, begins, _, _ = lineage.table().T
    ends, children = {track.label: track.end for track in lineage}, defaultdict(list)
    for track, first_node in zip(lineage, nodes.find(begins, labels).tolist(), strict=True):
        if track.parent:
            children[track.parent].append(first_node)
    for parent, starts in children.items():
        confidences = confidence[starts].tolist()
        for node in starts:
            if len(starts) == 1:
                as_written = nodes.frame[node] > ends[parent] + 1
            else:
                as_written = confidences.count(confidence[node]) == 2
            if too_far[node] or not as_written:
                yield node


def _beyond_reach(
    nodes: Nodes, centre: np.ndarray, previous: np.ndarray, record: Record | None
) -> np.ndarray:
    """Whether each node is further from its previous one, in time or space, than links went."""
    if record is None or not {"gate", "diameter", "drift"} <= record.found.keys():
        return np.zeros(len(nodes), bool)
    drift = np.array(record.found["drift"]).take(nodes.frame, axis=0, mode="clip")
    position = centre * voxel_size(centre.shape[1], record.recipe.track.spacing) - drift
    lapse = nodes.frame - nodes.frame[previous]
    distance = np.linalg.norm(position - position[previous], axis=1)
    # The gate lay around the last position and around a prediction, which carried on its motion.
    last_step = np.where(previous[previous] >= 0, distance[previous], 0)
    reach = record.found["gate"] + record.found["diameter"] + 2 * last_step * lapse
    return (lapse > record.recipe.track.max_gap + 1) | (distance > reach)
