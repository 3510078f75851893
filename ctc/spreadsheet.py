"""Reads a table that a person typed, as spreadsheets in any country save it."""

import csv
import io
import re
from collections.abc import Callable
from itertools import dropwhile
from pathlib import Path

from ctc.errors import InputError

MAX_BYTES = 50_000_000
DELIMITERS = ",;\t"

Rows = list[tuple[int, list[str]]]


def read_rows(path: Path) -> Rows:
    """Each row that is not blank, with its line number. Spaces around a field are dropped."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: is over the limit of {MAX_BYTES // 10**6} MB")
    try:
        text = path.read_text(encoding="utf-8-sig").replace("\N{NO-BREAK SPACE}", " ")
        first_row = re.search(f"(?m)^.*[{DELIMITERS}].*", text)  # a title may stand above it
        delimiter = max(DELIMITERS, key=(first_row[0] if first_row else "").count)
        reader = csv.reader(
            io.StringIO(text), delimiter=delimiter, skipinitialspace=delimiter != "\t"
        )
        rows = [(reader.line_num, [field.strip() for field in row]) for row in reader]
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(f'{path}: is not a table in UTF-8; save it as "CSV UTF-8"') from error
    return [(line, row) for line, row in rows if any(row)]


def from_the_header(rows: Rows, is_header: Callable[[list[str]], bool]) -> Rows:
    """Without the titles above it. Nothing, if there is no header."""
    return [*dropwhile(lambda row: not is_header(row[1]), rows)]


def as_number(text: str) -> float:
    """With a decimal point or a decimal comma. Raises `ValueError`."""
    return float(text.replace(",", "."))
