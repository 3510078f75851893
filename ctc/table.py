"""A table of text and numbers, for a terminal, for Markdown or as CSV."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass

Cell = str | float | None


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[list[Cell]]
    title: str = ""
    note: str = ""

    def text(self) -> str:
        rows = [self.header, *([_shown(cell) for cell in row] for row in self.rows)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows]
        return "\n".join(filter(None, [self.title, *lines, self.note]))

    def markdown(self) -> str:
        rows: list[Sequence[Cell]] = [self.header, ["---"] * len(self.header), *self.rows]
        cells = ([re.sub(r"([\\|<>*`\[\]&])", r"\\\1", _shown(c)) for c in row] for row in rows)
        body = "\n".join(f"| {' | '.join(row)} |" for row in cells)
        return "\n\n".join(filter(None, [self.title and f"### {self.title}", body, self.note]))

    def csv(self) -> str:
        out = io.StringIO()
        writer = csv.writer(out, lineterminator="\n")
        writer.writerow(self.header)
        writer.writerows(map(_inert, row) for row in self.rows)
        return out.getvalue().rstrip("\n")


def _shown(cell: Cell) -> str:
    if cell is None:
        return "-"
    return f"{cell:.4f}" if isinstance(cell, float) else str(cell)


def _inert(cell: Cell) -> Cell:
    """A spreadsheet would run a folder called `=1+1` as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell


def stacked(tables: list[Table]) -> Table:
    """One row per cell, so that tables with different columns fit one CSV file."""
    rows: list[list[Cell]] = [
        [table.title, row[0], column, cell, table.note]
        for table in tables
        for row in table.rows
        for column, cell in zip(table.header[1:], row[1:], strict=True)
        if cell not in (None, "")
    ]
    return Table(["table", "row", "column", "value", "note"], rows)
