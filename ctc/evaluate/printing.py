"""Scores and errors as text, as tables and as JSON."""

import json
from itertools import pairwise

from ctc.evaluate.aogm import COSTS
from ctc.evaluate.averages import Row
from ctc.table import Cell, Table


def score_table(rows: list[Row], names: list[str] | None = None) -> Table:
    names = names or list(rows[0].scores)
    cells: list[list[Cell]] = [[r.dataset, r.sequence, *map(r.scores.get, names)] for r in rows]
    return Table(["dataset", "sequence", *names], cells)


def error_table(rows: list[Row]) -> Table:
    header = ["dataset", "sequence", "kind", "frame", "label", "z", "y", "x", "cost"]
    header += ["from_frame", "from_label"]
    cells: list[list[Cell]] = []
    for row in rows:
        for kind, frame, label, position, cost, *origin in row.scores.errors:
            z = str(position[0]) if len(position) == 3 else None
            y, x = map(str, position[-2:])
            cells.append(
                [row.dataset, row.sequence, kind, frame, label, z, y, x, f"{cost:g}", *origin]
            )
    return Table(header, cells)


def as_text(rows: list[Row], errors: bool) -> str:
    """Three narrow tables: the headline measures, the counts, and the biological measures."""
    names = list(rows[0].scores)
    cuts = [0, names.index(next(iter(COSTS))), names.index("CT"), len(names)]
    tables = [score_table(rows, names[a:b]) for a, b in pairwise(cuts)]
    for row in tables[1].rows:
        row[2:] = [None if count is None else f"{count:.10g}" for count in row[2:]]
    if errors:
        tables.insert(0, error_table(rows))
    return "\n\n".join(table.text() for table in tables)


def as_json(rows: list[Row], errors: bool) -> str:
    """One flat object for one sequence, and otherwise a list of them, each with its names."""
    objects: list[dict[str, object]] = []
    for row in rows:
        names = {"dataset": row.dataset, "sequence": row.sequence} if len(rows) > 1 else {}
        listed = {"errors": [each._asdict() for each in row.scores.errors]} if errors else {}
        objects.append({**names, **row.scores, **listed})
    return json.dumps(objects if len(rows) > 1 else objects[0], indent=2)
