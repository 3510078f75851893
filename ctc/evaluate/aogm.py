"""AOGM: the cost of editing a result's graph into the truth's. Errors are marked, then counted."""

from typing import NamedTuple

import numpy as np

from ctc.evaluate.matching import Matching
from ctc.keys import take_or
from ctc.lineage import Lineage
from ctc.nodes import Nodes

COSTS = {"NS": 5.0, "FN": 10.0, "FP": 1.0, "ED": 1.0, "EA": 1.5, "EC": 1.0}
IN_TRUTH = {"FN", "EA"}  # these name true cells; the other kinds name the result's


class Marks(NamedTuple):
    """Where errors of one kind are. An edge's is at its later node, and has an `origin`."""

    nodes: np.ndarray
    origins: np.ndarray | None = None


def node_errors(matching: Matching) -> dict[str, Marks]:
    splits = np.maximum(matching.matches - 1, 0)
    return {
        "NS": Marks(np.repeat(np.arange(len(splits)), splits)),
        "FN": Marks(np.flatnonzero(matching.partner < 0)),
        "FP": Marks(np.flatnonzero(matching.matches == 0)),
    }


def edge_errors(matching: Matching, truth: Lineage, result: Lineage) -> dict[str, Marks]:
    """A node has at most one incoming edge, so edges are compared node by node."""
    true_previous, own_previous = matching.truth.previous(truth), matching.result.previous(result)
    alone = matching.sole_partner >= 0
    true_node = np.full(len(matching.result), -1)  # for each of the result's nodes
    true_node[matching.sole_partner[alone]] = np.flatnonzero(alone)

    # Only the result's edges with both ends matched are compared.
    true_origin = take_or(true_node, own_previous, -1)
    own = np.flatnonzero((true_node >= 0) & (true_origin >= 0))
    in_both = true_previous[true_node[own]] == true_origin[own]
    redundant, shared = own[~in_both], own[in_both]
    missing = np.setdiff1d(
        np.flatnonzero(true_previous >= 0), true_node[shared], assume_unique=True
    )
    own_kind = _is_parent_edge(matching.result, own_previous, shared)
    miscast = shared[own_kind != _is_parent_edge(matching.truth, true_previous, true_node[shared])]
    return {
        "ED": Marks(redundant, own_previous[redundant]),
        "EA": Marks(missing, true_previous[missing]),
        "EC": Marks(miscast, own_previous[miscast]),
    }


def _is_parent_edge(nodes: Nodes, previous: np.ndarray, ends: np.ndarray) -> np.ndarray:
    return nodes.label[ends] != nodes.label[previous[ends]]


def cost_of(errors: dict[str, Marks]) -> float:
    return sum(COSTS[kind] * len(marks.nodes) for kind, marks in errors.items())


def accuracy(errors: dict[str, Marks], nodes: int = 0, edges: int = 0) -> float | None:
    """1 - min(AOGM, A₀) / A₀, where A₀ builds that many true nodes and edges from nothing."""
    from_nothing = COSTS["FN"] * nodes + COSTS["EA"] * edges
    return 1 - min(cost_of(errors), from_nothing) / from_nothing if from_nothing else None
