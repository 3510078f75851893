"""Matches a result's cells to the truth's. S matches R when it covers more than half of R."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ctc.keys import take_or
from ctc.nodes import Nodes, nodes_of
from ctc.regions import Regions, hosts


class FrameMatch(NamedTuple):
    frame: int
    true_labels: np.ndarray
    result_labels: np.ndarray
    partner_labels: np.ndarray  # for each true cell, the result label that matches it, or 0

    def without_unmatched_cells(self) -> FrameMatch:
        return self._replace(result_labels=np.intersect1d(self.result_labels, self.partner_labels))


def match_frame(frame: int, truth: Regions, result: Regions) -> FrameMatch:
    partners = take_or(result.labels, hosts(truth, result)[0], 0)
    return FrameMatch(frame, truth.labels, result.labels, partners)


@dataclass(frozen=True)
class Matching:
    truth: Nodes
    result: Nodes
    partner: np.ndarray  # for each true node, the result node that matches it, or -1

    @classmethod
    def of(cls, frames: list[FrameMatch]) -> Matching:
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
        return np.where(take_or(self.matches, self.partner, 0) == 1, self.partner, -1)
