"""Sorts a folder's files into movies, by the wells, positions and channels in their names."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from ctc.errors import InputError

ROLES = ("well", "position", "channel", "time", "slice", "any")
WELL = re.compile(r"(?i:well)?[A-P]\d{1,2}|r\d\dc\d\d")
# Not 20240531_0010, which may as well be a date and a frame's number.
STAMP = re.compile(
    r"20\d\d[-y_]?\d\d[-m_]?\d\d"
    r"(?:[-dT_ ]{1,2}\d\d[-h_:.]\d\d(?:[-m_:.]\d\ds?|m)?|T\d{6})(?![-_]?\d)"
    r"|\d+d\d\dh\d\dm"
)
# What stands before a number.
PREFIXES = {
    "time": "t|tp|time|timepoint|frame|sk",
    "position": "s|f|p|m|xy|pos|position|site|field|fld|fov|scene|tile|well",
    "channel": "c|w|ch|chan|channel|wv",
    "slice": "z|slice|plane",
}
DYES = re.compile(
    r"(?i)w\d.+|.*(fp|dapi|hoechst|cherry|scarlet|ruby|tomato|venus|citrine|h2b|fitc|tritc|cy\d|"
    r"red|green|blue|phase|dic|bright|trans|ktr).*|bf|ph"
)
ADVICE = "say what the names mean, as in --names '{any}_{well}_s{position}_{channel}_t{time}'"
Field = tuple[str | None, list[str]]  # its role, and its value in each file's name


class FileName(NamedTuple):
    position: str
    channel: str
    time: str
    slice: str


class Group(NamedTuple):
    """One movie."""

    frames: dict[str, list[list[Path]]]  # by channel: each frame's slices
    minutes: dict[int, float]  # where the names tell the time


def grouped(paths: list[Path], pattern: str | None, are_stacks: bool) -> dict[str, Group]:
    """By position. `pattern` says what the names mean, as in `{well}_{channel}_t{time}`."""
    fields = _by_pattern(paths, pattern) if pattern else _guessed(paths, are_stacks)

    def joined(*roles: str) -> list[str]:
        columns = [values for role, values in fields if role in roles]
        return ["_".join(each) for each in zip(*columns, strict=True)] or [""] * len(paths)

    movies: dict[str, dict[FileName, Path]] = defaultdict(dict)
    columns = joined("well", "position"), joined("channel"), joined("time"), joined("slice")
    for path, name in zip(paths, map(FileName, *columns, strict=True), strict=True):
        if (other := movies[name.position].setdefault(name, path)) != path:
            raise InputError(f"{path}: is the same frame as {other.name}; {ADVICE}")
    return {position: _group(movies[position]) for position in sorted(movies, key=natural_order)}


def natural_order(text: str) -> list[str | int]:
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"([0-9]+)", text))]


def _group(files: dict[FileName, Path]) -> Group:
    """A channel's frame that was not taken has no files."""
    _, channels, times, slices = (sorted({*c}, key=natural_order) for c in zip(*files, strict=True))
    position, example = next(iter(files)).position, next(iter(files.values()))
    frames = {
        channel: [
            [files[n] for z in slices if (n := FileName(position, channel, time, z)) in files]
            for time in times
        ]
        for channel in channels
    }
    if all(map(STAMP.fullmatch, times)):
        return Group(frames, dict(enumerate(map(_minutes, times))))
    numbers = [int(found[0]) for time in times if len(found := re.findall("[0-9]+", time)) == 1]
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    for number, step in zip(numbers, steps, strict=False):
        if step > min(steps):
            raise InputError(f"{example}: frame {number + min(steps)} of this movie is missing")
    return Group(frames, {})


def _minutes(stamp: str) -> float:
    if elapsed := re.fullmatch(r"(\d+)d(\d\d)h(\d\d)m", stamp):
        days, hours, minutes = map(int, elapsed.groups())
        return 60 * (24 * days + hours) + minutes
    try:
        time = datetime.strptime(re.sub(r"\D", "", stamp).ljust(14, "0"), "%Y%m%d%H%M%S")
    except ValueError as error:
        raise InputError(f"{stamp}: looks like a date and a time, but is none") from error
    return (time - datetime(2000, 1, 1)).total_seconds() / 60


def _by_pattern(paths: list[Path], pattern: str) -> list[Field]:
    parts = re.split(r"\{(\w*)\}", re.sub(r"(?i)(\.ome)?\.(tiff?|png)$", "", pattern))
    roles = parts[1::2]
    if not roles or not {*roles} <= {*ROLES}:
        raise InputError(f"--names {pattern}: its fields are {{{'}, {'.join(ROLES)}}}")
    expression, rows = re.compile("(.+?)".join(map(re.escape, parts[::2]))), []
    for path in paths:
        if not (match := expression.fullmatch(_stem(path))):
            raise InputError(f"{path}: is not named like --names {pattern}")
        rows.append(match.groups())
    return [(role, [*values]) for role, values in zip(roles, zip(*rows, strict=True), strict=True)]


def _guessed(paths: list[Path], are_stacks: bool) -> list[Field]:
    words = [re.findall(rf"{STAMP.pattern}|[^\W_]+", _stem(path)) for path in paths]
    for path, own in zip(paths, words, strict=True):
        if len(own) != len(words[0]):
            raise InputError(f"{path}: not named like {paths[0].name}; {ADVICE}")
    columns = [[*column] for column in zip(*words, strict=True)]
    fields = [
        (role, values)
        for before, column in zip([[""], *columns], columns, strict=False)
        for role, values in _fields_in(column, before[0])
        if len({*values}) > 1 or role == "well"
    ]
    roles = [role for role, _ in fields]
    unnamed = [i for i, role in enumerate(roles) if role is None]
    if are_stacks:
        return [(role if role == "channel" else "position", values) for role, values in fields]
    for i in unnamed:
        is_number = all(re.search("[0-9]$", value) for value in fields[i][1])
        if is_number and "time" not in roles and unnamed == [i]:
            roles[i] = "time"
        elif is_number and "time" in roles and roles[i - 1 : i] == ["well"]:
            roles[i] = "position"
        elif WELL.fullmatch(fields[i][1][0]) and {"channel", "time"} <= {*roles}:
            roles[i] = "well"
        else:
            one, other, *_ = sorted({*fields[i][1]})
            raise InputError(
                f"{paths[0].parent}: cannot tell what {one} and {other} stand for in names like "
                f"{paths[0].name}; {ADVICE}"
            )
    return [(role, values) for role, (_, values) in zip(roles, fields, strict=True)]


def _fields_in(column: list[str], word_before: str) -> Iterator[Field]:
    """One word of the names may hold several, as `xy03c1` does."""
    if all(map(STAMP.fullmatch, column)):
        yield "time", column
    elif all(map(WELL.fullmatch, column)):
        # C01 and C02 may be wells of one row, or channels.
        is_ambiguous = {value[0] for value in column} == {"C"} and len({*column}) > 1
        yield None if is_ambiguous else "well", column
    elif len({re.sub("[0-9]+", "0", value) for value in column}) > 1:
        yield "channel" if any(map(DYES.fullmatch, column)) else None, column
    else:
        opera = re.match(r"r\d\dc\d\d", column[0])
        if opera:
            yield "well", [value[:6] for value in column]
        parts = [re.findall(r"[^0-9]*[0-9]+", value[6 * bool(opera) :]) for value in column]
        for values in zip(*parts, strict=True):
            prefix = (values[0].rstrip("0123456789") or word_before).lower()
            roles = (role for role, known in PREFIXES.items() if re.fullmatch(known, prefix))
            yield "slice" if opera and prefix == "p" else next(roles, None), [*values]


def _stem(path: Path) -> str:
    return re.sub(r"(?i)\.ome$", "", path.stem)
