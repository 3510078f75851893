"""One page for many results: their conditions compared, and a link to each one's own page."""

import io
import math
import os
from collections.abc import Iterable
from html import escape
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import quote

import pandas as pd

from ctc.atomic import new_file
from ctc.errors import InputError
from ctc.export.comparison import Estimate, difference, dot_plot, mean_of, well_means
from ctc.export.figures import print_style
from ctc.export.layout import layout_of, well_of
from ctc.export.summary import movie_table
from ctc.export.tables import check_reading_fits, named_results
from ctc.paths import printable
from ctc.results.loading import load
from ctc.results.names import REPORT
from ctc.review.page import asset, check_is_html, write_report
from ctc.review.pictures import as_text
from ctc.wording import counted

NO_CONDITION = "(none)"
LISTED = ["well", "condition", "verdict", "cells", "divisions"]


def write_plate_report(
    results: Path | str | Iterable[Path | str],
    output: Path | str | None = None,
    *,
    layout: Path | str | None = None,
    by: str | None = None,
    control: str | None = None,
    overwrite: bool = False,
    **reading: Any,
) -> Path:
    """Also writes each result's own page. `by` names the layout's columns to compare by."""
    folders = named_results(results if isinstance(results, Path | str) else [*results])
    shared = os.path.commonpath([Path(str(folder)).parent for folder in folders.values()])
    check_is_html(path := Path(output or Path(shared, REPORT)))
    check_reading_fits(folders, reading)
    plate = _conditions(layout, [*folders], by)
    control = control or plate.condition.iloc[0]
    if control not in (known := plate.condition.unique().tolist()):
        raise InputError(f"--control {control}: the conditions are {', '.join(known)}")
    with new_file(path, overwrite or output is None) as page:
        rows, links = [], []
        for name in plate.index:
            rows.append(movie_table(result := load(str(folders[name]), **reading)))
            address = os.path.relpath(write_report(result), path.absolute().parent)
            links.append(
                f'<a href="{quote(os.fsencode(Path(address).as_posix()))}">{escape(name)}</a>'
            )
        movies = pd.concat([plate.reset_index(), pd.concat(rows, ignore_index=True)], axis=1)
        wells = well_means(movies)
        listed = (
            [link, *map(escape, map(str, row))]
            for link, row in zip(links, movies[LISTED].to_numpy(), strict=True)
        )
        text = Template(asset("plate.html")).substitute(
            title=escape(printable(Path(shared).name)),
            summary=_summary(movies, len(wells)),
            measures="\n".join(_measure(wells[name], control) for name in wells),
            movies=_table(["movie", *LISTED], listed),
        )
        page.write_text(text, encoding="utf-8")
    return path


def _conditions(layout: Path | str | None, movies: list[str], by: str | None) -> pd.DataFrame:
    """The `well` and the `condition` of each movie."""
    if not layout:
        if by:
            raise InputError("--by names a column of --layout")
        return pd.DataFrame({"well": map(well_of, movies), "condition": "all"}, movies)
    plate = layout_of(Path(layout), movies)
    columns = {name.lower(): name for name in plate.columns[1:]}
    wanted = [name.strip().lower() for name in by.split(",")] if by else _usual_columns(columns)
    if not wanted or not {*wanted} <= columns.keys():
        known = ", ".join(columns.values()) or "none"
        raise InputError(
            f"{layout}: say with --by which columns tell the conditions apart: {known}"
        )
    parts = plate[[columns[name] for name in wanted]].to_numpy()
    condition = pd.Series([", ".join(filter(None, own)) or NO_CONDITION for own in parts], movies)
    # A condition that was typed in two cases is one.
    spelt = condition.groupby(condition.str.casefold()).transform("first")
    return pd.DataFrame({"well": plate.well, "condition": spelt})


def _usual_columns(columns: dict[str, str]) -> list[str]:
    return [*columns] if len(columns) == 1 else ["condition"]


def _summary(movies: pd.DataFrame, wells: int) -> str:
    doubted = movies.verdict.isin(["check", "poor"]).sum()
    text = f"{counted(len(movies), 'movie')} in {counted(wells, 'well')}."
    return text + f" <b>The verdict is not good on {doubted}</b>, and they count too." * bool(
        doubted
    )


def _measure(wells: pd.Series, control: str) -> str:
    with print_style():
        dot_plot(wells).savefig(file := io.BytesIO(), format="svg")
    rows = [
        [
            escape(str(name)),
            str(own.count()),
            _in_words(mean_of(own)),
            "" if name == control else _in_words(difference(own, wells[control])),
        ]
        for name, own in wells.groupby("condition", sort=False)
    ]
    title, source = escape(str(wells.name)), f"data:image/svg+xml;base64,{as_text(file.getvalue())}"
    table = _table(["condition", "wells", "mean", f"less {control}"], rows)
    return f'<section><h2>{title}</h2><img alt="{title}" src="{source}">{table}</section>'


def _in_words(estimate: Estimate) -> str:
    value, low, high = (f"{float(f'{number:.3g}'):g}" for number in estimate)
    if math.isnan(estimate.value):
        return "unknown"
    return value if math.isnan(estimate.low) else f"{value} <small>({low} to {high})</small>"


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    """The rows are HTML already."""
    head = "".join(f"<th>{escape(name)}</th>" for name in header)
    body = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>\n" for row in rows)
    return f"<table><tr>{head}</tr>\n{body}</table>"
