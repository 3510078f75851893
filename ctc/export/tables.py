"""One table of many results, with a row per detection, cell or movie."""

import os
import pickle
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, get_args

import pandas as pd

from ctc.errors import InputError
from ctc.export.layout import layout_of
from ctc.export.summary import movie_table
from ctc.paths import absolute, printable
from ctc.results.folders import results_within
from ctc.results.loading import load
from ctc.results.result import Result

Per = Literal["detection", "cell", "movie"]
Results = Result | Path | str | Sequence[Result | Path | str]
FORMULA = re.compile(r"[=+\-@\t\r]")
NUMBER = re.compile(r"[+-]?[0-9]+([.,][0-9]+)?")


def tabulate(
    results: Results, per: Per = "detection", layout: Path | str | None = None, **reading: Any
) -> pd.DataFrame:
    """What `ctc export` writes. `reading` is as for `load`."""
    return pd.concat(tables(named_results(results), per, layout, reading), ignore_index=True)


def named_results(results: Results) -> dict[str, Result | Path]:
    """A folder stands for the results in it. Names keep the folders that they differ in."""
    given = [results] if isinstance(results, Result | Path | str) else [*results]
    found: dict[Path, Result | Path] = {}
    for number, each in enumerate(given, 1):
        if isinstance(each, Result):
            found[absolute(each.folder or f"movie{number}")] = each
        else:
            found |= {folder: folder for folder in results_within(absolute(each))}
    if not found:
        raise InputError("no result was given")
    shared = os.path.commonpath([folder.parent for folder in found])
    paths = [printable(folder.relative_to(shared).as_posix()) for folder in found]
    names = [re.sub(r"_RES(?=/|$)", "", path) for path in paths]
    return dict(zip(names if len({*names}) == len(names) else paths, found.values(), strict=True))


def check_reading_fits(results: dict[str, Result | Path], reading: dict[str, Any]) -> None:
    if len(results) > 1 and reading.get("images") is not None:
        raise InputError("--images names the movie of one result, and there are several")


def opened(result: Result | Path, reading: dict[str, Any]) -> Result:
    return result if isinstance(result, Result) else load(result, **reading)


def tables(
    results: dict[str, Result | Path], per: Per, layout: Path | str | None, reading: dict[str, Any]
) -> Iterator[pd.DataFrame]:
    if per not in get_args(Per):
        raise InputError(f"per is one of {', '.join(get_args(Per))}")
    check_reading_fits(results, reading)
    plate = layout_of(Path(layout), [*results]) if layout else pd.DataFrame(index=[*results])
    for name, source in results.items():
        result = opened(source, reading)
        if per == "movie":
            table = movie_table(result)
        else:
            table = result.cells if per == "cell" else result.table
        if per == "detection" and len(results) == 1 and not layout:
            yield table
            continue
        about = {f"layout_{k}" if k in table else k: text for k, text in plate.loc[name].items()}
        yield pd.concat(
            [pd.DataFrame({"movie": name, **about}, table.index, dtype=object), table], axis=1
        )


def write_csv(path: Path, parts: Iterable[pd.DataFrame]) -> None:
    """The parts wait on disk until all columns are known, so that only one is in memory."""
    with tempfile.TemporaryFile() as waiting, path.open("w", encoding="utf-8", newline="") as file:
        columns, count = dict[str, None](), 0
        for part in parts:
            columns |= dict.fromkeys(part)
            pickle.dump(part, waiting, pickle.HIGHEST_PROTOCOL)
            count += 1
            del part
        waiting.seek(0)
        for number in range(count):
            part = pickle.load(waiting).reindex(columns=[*columns])
            for name in part.select_dtypes(exclude="number"):
                part[name] = part[name].map(
                    {text: _as_text(text) for text in part[name].dropna().unique()}
                )
            header = [*map(_as_text, columns)] if number == 0 else False
            part.to_csv(file, index=False, header=header, float_format="%.7g", lineterminator="\n")


def _as_text(text: str) -> str:
    """A spreadsheet would run what starts like a formula."""
    return f"'{text}" if FORMULA.match(text) and not NUMBER.fullmatch(text) else text
