"""A plate layout that a person typed, and which of its rows each movie has."""

import re
from pathlib import Path

import pandas as pd

from ctc.errors import InputError
from ctc.progress import log
from ctc.spreadsheet import from_the_header, read_rows

KEYS = ("well", "movie", "position")
WELL_IN_A_NAME = re.compile(r"(?:(?<![A-Za-z0-9])|(?<=[Ww]ell))([A-P])([0-9]{1,2})(?![0-9])")
OPERA_WELL = re.compile(r"r([0-9]{2})c([0-9]{2})")


def well_of(movie: str) -> str:
    """Such as `B07`, from the innermost part of the name that has one. Else the whole name."""
    for part in reversed(movie.split("/")):
        if found := WELL_IN_A_NAME.search(part):
            return f"{found[1]}{int(found[2]):02}"
        if found := OPERA_WELL.search(part):
            return f"{chr(ord('A') + int(found[1]) - 1)}{found[2]}"
    return movie


def layout_of(path: Path, movies: list[str]) -> pd.DataFrame:
    """A row of text for each movie, with its `well` first."""
    (header, *rows), known = _as_a_list(path), dict[str, dict[str, str]]()
    keys = [name for name in header if name.lower() in KEYS]
    if not keys:
        raise InputError(
            f"{path}: needs a column called well or movie, or else the plate's own shape, with "
            "1, 2, 3 along the top and A, B, C down the side"
        )
    if "" in header or len({name.lower() for name in header}) < len(header):
        raise InputError(f"{path}: each column needs a name of its own, not {', '.join(header)}")
    for row in rows:
        facts = dict(zip(header, row, strict=True))
        if (name := _spelling(facts[keys[0]])) and known.setdefault(name, facts) != facts:
            raise InputError(f"{path}: {facts[keys[0]]} is there twice, and differs")

    def row_of(movie: str) -> dict[str, str]:
        names = map(_spelling, (movie, movie.rpartition("/")[2], well_of(movie)))
        return next((known[name] for name in names if name in known), {})

    table = pd.DataFrame(map(row_of, movies), movies, header, object)
    missing = table.index[table[keys[0]].isna()].tolist()
    if len(missing) == len(movies):
        raise InputError(f"{path}: names none of the movies, which are {', '.join(movies[:6])}")
    if missing:
        log.warning(f"{path}: has no row for {', '.join(missing)}")
    wells = pd.Series(map(well_of, movies), movies, object)
    if given := [name for name in keys if name.lower() == "well"]:
        wells = table[given[0]].map(_well, na_action="ignore").replace("", None).fillna(wells)
    table = table.drop(columns=[key for key in keys if key.lower() != "position" or key == keys[0]])
    return pd.concat([wells.rename("well"), table.fillna("")], axis=1)


def _as_a_list(path: Path) -> list[list[str]]:
    """The header and the rows, equally long. A grid of the plate gives `well` and `condition`."""
    typed = read_rows(path)
    rows = [row for _, row in from_the_header(typed, _is_header) or typed]
    if len(rows) < 2:
        raise InputError(f"{path}: has no rows below its header")
    width = max(map(len, rows))
    columns = [
        c for c in zip(*(row + [""] * (width - len(row)) for row in rows), strict=True) if any(c)
    ]
    top, *rest = ([*row] for row in zip(*columns, strict=True))
    if not (all(map(str.isdigit, top[1:])) and all(re.fullmatch("(?i)[a-p]", r[0]) for r in rest)):
        return [top, *rest]
    cells = ([r[0] + n, text] for r in rest for n, text in zip(top[1:], r[1:], strict=True) if text)
    return [["well", "condition"], *cells]


def _is_header(row: list[str]) -> bool:
    numbers = [*filter(None, row[1:])]
    return any(name.lower() in KEYS for name in row) or (
        len(numbers) > 1 and all(map(str.isdigit, numbers))
    )


def _well(name: str) -> str:
    typed = re.fullmatch(r"([A-Za-z])[ _-]?([0-9]{1,2})", name)
    return f"{typed[1].upper()}{int(typed[2]):02}" if typed else name


def _spelling(name: str) -> str:
    return _well(re.sub(r"(?i)(_RES|(\.ome)?\.(tiff?|nd2|czi|lif|zarr))$", "", name)).casefold()
