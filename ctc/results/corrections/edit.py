"""One edit, and the table of them."""

import csv
import io
import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ctc.errors import InputError
from ctc.spreadsheet import as_number, from_the_header, read_rows

VERSION = 1
MAX_EDITS = 100_000
OF_TWO_CELLS = ("link", "unlink", "merge", "split")
ACTIONS = (*OF_TWO_CELLS, "new", "end", "delete", "delete_track", "add", "draw", "check")
FIRST_COLUMNS = ["action", "frame", "y", "x", "to_frame", "to_y", "to_x"]


class Place(NamedTuple):
    frame: int
    pixel: tuple[int, ...]  # ([z,] y, x)

    def __str__(self) -> str:
        axes = ", ".join(f"{a} {at}" for a, at in zip("xyz", self.pixel[::-1], strict=False))
        return f"frame {self.frame}, {axes}" if axes else f"frame {self.frame}"


class Edit(NamedTuple):
    """A cell is named by a pixel inside it, so that the edit outlives renumbering."""

    action: str
    at: Place
    to: Place | None = None
    outline: str = ""  # for `draw`, its corners as "y x y x …"; for `check`, the file of the mask
    step: int = 0  # the edits of one step are undone together

    def __str__(self) -> str:
        return f"{self.action} at {self.at}" + (f" to {self.to}" if self.to else "")

    def corners(self) -> list[tuple[float, float]]:
        numbers = [_number(word, "outline") for word in self.outline.split()]
        if len(numbers) < 6 or len(numbers) % 2:
            raise InputError("draw needs an outline of three or more corners, as y x y x y x")
        return [*zip(numbers[::2], numbers[1::2], strict=True)]


def edit_of(row: Mapping[str, Any], ndim: int) -> Edit:
    """From the columns of the table."""
    given = {key: str(value) for key, value in row.items() if str(value) not in ("", "None", "nan")}
    action = given.get("action", "").lower().replace(" ", "_").replace("-", "_")
    if action not in ACTIONS:
        raise InputError(f"the action is one of {', '.join(ACTIONS)}, not {action!r}")
    if given.get("version", str(VERSION)) != str(VERSION):
        raise InputError(f"not version {VERSION} of the edits")
    if action in ("merge", "split"):
        given.setdefault("to_frame", given.get("frame", ""))
    if ndim == 2 and any(_number(given.get(key, "0"), key) for key in ("z", "to_z")):
        raise InputError("z is given, but the movie has no slices")

    def place(prefix: str, axes: str) -> Place:
        frame, *pixel = (_number(given.get(prefix + n, ""), prefix + n) for n in ("frame", *axes))
        if not frame.is_integer():
            raise InputError(f"{prefix}frame must be a whole number, not {frame}")
        return Place(int(frame), tuple(map(round, pixel)))

    every_axis = "zyx"[-ndim:]
    at = place("", {"check": "", "draw": every_axis[:-2]}.get(action, every_axis))
    to = place("to_", every_axis) if action in OF_TWO_CELLS else None
    step = round(_number(given.get("step", "0"), "step"))
    return Edit(action, at, to, given.get("outline", "") if len(at.pixel) < 2 else "", step)


def _number(text: str, name: str) -> float:
    try:
        if math.isfinite(value := as_number(text)):
            return value
    except ValueError:
        pass
    raise InputError(f"{name} must be a number, not {text!r}" if text else f"{name} is missing")


def read_edits(path: Path, ndim: int) -> dict[int, Edit]:
    """By line. A table of a 2D movie needs no header."""
    rows, header = read_rows(path), FIRST_COLUMNS
    if len(rows) > MAX_EDITS:
        raise InputError(f"{path}: is over the limit of {MAX_EDITS:,} edits")
    if headed := from_the_header(rows, lambda row: "action" in map(str.lower, row)):
        rows = headed
        header = [name.lower().replace(" ", "_") for name in rows.pop(0)[1]]
    elif rows and ndim == 3:
        raise InputError(f"{path}: needs a header: {','.join(FIRST_COLUMNS)},z,to_z")
    edits = {}
    for line, fields in rows:
        try:
            if any(fields[len(header) :]):
                raise InputError(f"has more fields than {','.join(header)}")
            edits[line] = edit_of(dict(zip(header, fields, strict=False)), ndim)
        except InputError as error:
            raise InputError(f"{path}: line {line}: {error}") from error
    return edits


def edits_text(edits: Iterable[Edit], problems: Mapping[Edit, str], ndim: int) -> str:
    file, slices = io.StringIO(), ["z", "to_z"] if ndim == 3 else []
    columns = [*FIRST_COLUMNS, *slices, "outline", "step", "problem", "version"]
    writer = csv.DictWriter(file, columns, lineterminator="\n")
    writer.writeheader()
    for edit in edits:
        row = {"action": edit.action, "outline": edit.outline, "step": edit.step}
        for prefix, place in ("", edit.at), ("to_", edit.to):
            if place:
                names = (prefix + name for name in ("frame", *"zyx"[-ndim:]))
                row |= dict(zip(names, (place.frame, *place.pixel), strict=False))
        writer.writerow(row | {"problem": problems.get(edit, ""), "version": VERSION})
    return file.getvalue()
