"""Turns marked errors into rows that say where to look."""

from typing import NamedTuple

import numpy as np

from ctc.evaluate.aogm import COSTS, IN_TRUTH, Marks
from ctc.evaluate.matching import Matching


class Mistake(NamedTuple):
    """FN and EA have the truth's labels, and the other kinds the result's."""

    kind: str
    frame: int
    label: int
    position: tuple[float, ...]  # the cell's centre, ([z,] y, x)
    cost: float
    from_frame: int | None = None  # where an edge comes from
    from_label: int | None = None


def list_mistakes(
    errors: dict[str, Marks], matching: Matching, true_centres: np.ndarray, own_centres: np.ndarray
) -> list[Mistake]:
    """In frame order."""
    rows = []
    for kind, marks in errors.items():
        nodes = matching.truth if kind in IN_TRUTH else matching.result
        centres = true_centres if kind in IN_TRUTH else own_centres
        for i, node in enumerate(marks.nodes):
            frame, label = int(nodes.frame[node]), int(nodes.label[node])
            position = tuple(centres[node].round(1).tolist())
            row = Mistake(kind, frame, label, position, COSTS[kind])
            if marks.origins is not None:
                origin = marks.origins[i]
                row = row._replace(
                    from_frame=int(nodes.frame[origin]), from_label=int(nodes.label[origin])
                )
            rows.append(row)
    return sorted(rows, key=lambda row: row.frame)


def origins_of(
    mistakes: list[Mistake], matching: Matching, true_centres: np.ndarray, own_centres: np.ndarray
) -> dict[Mistake, list[float]]:
    origins = {}
    for each in mistakes:
        if each.from_frame is not None and each.from_label is not None:
            nodes = matching.truth if each.kind in IN_TRUTH else matching.result
            centres = true_centres if each.kind in IN_TRUTH else own_centres
            origins[each] = centres[nodes.find(each.from_frame, each.from_label)].round(1).tolist()
    return origins
