"""Every cell of every frame, found by its frame and label."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ctc.lineage import Lineage
from ctc.regions import MAX_LABEL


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
