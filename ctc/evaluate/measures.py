"""Every measure that a result and its truth define."""

from collections.abc import Iterable

import numpy as np

from ctc.evaluate import aogm, biology
from ctc.evaluate.matching import Matching
from ctc.lineage import Lineage

Measures = dict[str, float | None]

HEADLINE = ("SEG", "DET", "TRA", "OP_CSB", "OP_CTB", "LNK")
_OVERALL = {"OP_CSB": ("SEG", "DET"), "OP_CTB": ("SEG", "TRA"), "OP_CLB": ("LNK", "BIO")}


def measure(
    jaccard: np.ndarray,
    matching: Matching | None,
    lineages: tuple[Lineage, Lineage] | None,
    tolerance: int,
) -> tuple[Measures, dict[str, aogm.Marks]]:
    """`lineages` are the truth's and the result's. What is undefined is None."""
    tolerances = sorted({0, 1, 2, 3, tolerance})
    names = [*HEADLINE, *aogm.COSTS, "AOGM", "CT", "TF", *(f"BC({i})" for i in tolerances)]
    found: Measures = dict.fromkeys([*names, "CCA", "BIO", "OP_CLB"])
    found["SEG"] = float(jaccard.mean()) if len(jaccard) else None
    errors = {}
    if matching:
        errors = aogm.node_errors(matching)
        found["DET"] = aogm.accuracy(errors, nodes=len(matching.truth))
    if matching and lineages:
        truth, result = lineages
        edge_errors = aogm.edge_errors(matching, truth, result)
        errors |= edge_errors
        edges = sum(track.end - track.begin + (track.parent > 0) for track in truth)
        found["AOGM"] = aogm.cost_of(errors)
        found["TRA"] = aogm.accuracy(errors, nodes=len(matching.truth), edges=edges)
        found["LNK"] = aogm.accuracy(edge_errors, edges=edges)

        stretches = biology.matched_stretches(matching)
        found["CT"] = biology.complete_tracks(stretches, truth, result)
        found["TF"] = biology.track_fractions(stretches, truth)
        for i, f1 in biology.branching_correctness(matching, truth, result, tolerances).items():
            found[f"BC({i})"] = f1
        found["CCA"] = biology.cell_cycle_accuracy(truth, result)
        found["BIO"] = mean_of_defined(found[n] for n in ("CT", "TF", f"BC({tolerance})", "CCA"))
    found |= {kind: len(marks.nodes) for kind, marks in errors.items()}
    return found | overall(found), errors


def overall(measures: Measures) -> Measures:
    """OP_CSB, OP_CTB and OP_CLB: each is the mean of two measures, and needs both."""
    halves = {name: [measures.get(part) for part in parts] for name, parts in _OVERALL.items()}
    return {name: None if None in two else mean_of_defined(two) for name, two in halves.items()}


def mean_of_defined(values: Iterable[float | None]) -> float | None:
    defined = [value for value in values if value is not None]
    return sum(defined) / len(defined) if defined else None
