"""Matches a result's cells to the truth's. S matches R when it covers more than half of R."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ctc.lineage import Lineage
from ctc.regions import MAX_LABEL, Regions, hosts


def node_keys(frame: np.ndarray | int, label: np.ndarray | int) -> np.ndarray:
    """One number for a label in a frame. The keys sort by frame and then by label."""
    return np.asarray(frame, np.int64) << 32 | label


@dataclass(frozen=True)
class Nodes:
    """Every cell of every frame, in the order of the keys."""

    keys: np.ndarray

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def frame(self) -> np.ndarray:
        return self.keys >> 32

    @cached_property
    def label(self) -> np.ndarray:
        return self.keys & MAX_LABEL

    def find(self, frame: np.ndarray | int, label: np.ndarray | int) -> np.ndarray:
        """The index of each node, or -1 where there is none."""
        wanted = node_keys(frame, label)
        index = np.searchsorted(self.keys, wanted)
        return np.where(self._padded[index] == wanted, index, -1)

    @cached_property
    def _padded(self) -> np.ndarray:
        return np.append(self.keys, -1)

    def previous(self, lineage: Lineage) -> np.ndarray:
        """The node that each follows, along its track or from its parent's last node, or -1."""
        previous = self.find(self.frame - 1, self.label)
        ends = {track.label: track.end for track in lineage}
        children = [(t.begin, t.label, ends[t.parent], t.parent) for t in lineage if t.parent]
        begin, label, end, parent = np.array(children, np.int64).reshape(-1, 4).T
        previous[self.find(begin, label)] = self.find(end, parent)
        return previous


def nodes_of(labels_by_frame: Iterable[tuple[int, np.ndarray]]) -> Nodes:
    keys = [node_keys(frame, labels) for frame, labels in labels_by_frame]
    return Nodes(np.concatenate([np.zeros(0, np.int64), *keys]))


class FrameMatch(NamedTuple):
    frame: int
    true_labels: np.ndarray
    result_labels: np.ndarray
    partner_labels: np.ndarray  # for each true cell, the result label that matches it, or 0


def match_frame(frame: int, truth: Regions, result: Regions) -> FrameMatch:
    partners = np.append(result.labels, 0)[hosts(truth, result)[0]]
    return FrameMatch(frame, truth.labels, result.labels, partners)


def jaccard_indices(truth: Regions, result: Regions) -> np.ndarray:
    """One for each true cell, and 0 for one that is not matched."""
    host, shared = hosts(truth, result)
    return shared / (truth.areas + np.append(result.areas, 0)[host] - shared)


@dataclass(frozen=True)
class Matching:
    truth: Nodes
    result: Nodes
    partner: np.ndarray  # for each true node, the result node that matches it, or -1

    @classmethod
    def of(cls, frames: list[FrameMatch]) -> "Matching":
        truth = nodes_of((each.frame, each.true_labels) for each in frames)
        result = nodes_of((each.frame, each.result_labels) for each in frames)
        partners = np.concatenate([each.partner_labels for each in frames])
        return cls(truth, result, result.find(truth.frame, partners))

    @cached_property
    def matches(self) -> np.ndarray:
        """How many true nodes each result node matches."""
        return np.bincount(self.partner[self.partner >= 0], minlength=len(self.result))

    @cached_property
    def sole_partner(self) -> np.ndarray:
        """`partner`, but -1 where that result node matches other true nodes too."""
        return np.where(np.append(self.matches, 0)[self.partner] == 1, self.partner, -1)
