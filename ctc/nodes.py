"""Every cell of every frame, found by its frame and label."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ctc.keys import find_keys, pack_keys, unpack_keys
from ctc.lineage import Lineage


@dataclass(frozen=True)
class Nodes:
    """`keys` are packed from each cell's frame and label, and are sorted."""

    keys: np.ndarray

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def frame(self) -> np.ndarray:
        return unpack_keys(self.keys)[0]

    @cached_property
    def label(self) -> np.ndarray:
        return unpack_keys(self.keys)[1]

    def find(self, frame: np.ndarray | int, label: np.ndarray | int) -> np.ndarray:
        """The index of each node, or -1 where there is none."""
        return find_keys(self.keys, pack_keys(frame, label))

    def previous(self, lineage: Lineage) -> np.ndarray:
        """The node that each follows, along its track or from its parent's last node, or -1."""
        previous = self.find(self.frame - 1, self.label)
        ends = {track.label: track.end for track in lineage}
        children = [(t.begin, t.label, ends[t.parent], t.parent) for t in lineage if t.parent]
        begin, label, parent_end, parent = np.array(children, np.int64).reshape(-1, 4).T
        previous[self.find(begin, label)] = self.find(parent_end, parent)
        return previous


def nodes_of(labels_by_frame: Iterable[tuple[int, np.ndarray]]) -> Nodes:
    keys = [pack_keys(frame, labels) for frame, labels in labels_by_frame]
    return Nodes(np.concatenate([np.zeros(0, np.int64), *keys]))
