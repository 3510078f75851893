"""Finds the image files of a folder and puts them in order."""

import re
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

from ctc.errors import InputError
from ctc.frames.grouping import STAMP
from ctc.frames.images import IMAGE_SUFFIXES, open_image
from ctc.frames.tiff import TiffImage

THUMBNAIL = re.compile(r"(?i)(?<![a-z])thumb")


def image_files(folder: Path, prefix: str = "") -> list[Path]:
    """Without hidden files, such as the `._t000.tif` that macOS leaves, and without thumbnails."""
    if not folder.is_dir():
        raise InputError(f"{folder}: {'not a folder' if folder.exists() else 'no such folder'}")
    paths = sorted(
        path
        for path in folder.iterdir()
        if path.suffix.lower() in IMAGE_SUFFIXES
        and path.name.lower().startswith(prefix)
        and not path.name.startswith(".")
    )
    return [path for path in paths if not THUMBNAIL.search(path.stem)] or paths


def is_one_series(paths: list[Path]) -> bool:
    """Whether one number tells the files apart, and is no part of a time of day."""
    if len({stamp for path in paths for stamp in STAMP.findall(path.stem)}) > 1:
        return False
    try:
        numbers = frame_numbers(paths)
    except InputError:
        return False
    words = {re.sub(r"[0-9]+", "", path.stem) for path in paths}
    return len(words) == 1 or len({*map(int, numbers)}) == len(paths)


def numbers_in(path: Path) -> list[str]:
    return re.findall(r"[0-9]+", path.stem)


def frame_numbers(paths: list[Path]) -> list[str]:
    """Each file's frame number, as written: the one number that differs between the names."""
    numbers = [numbers_in(path) for path in paths]
    if len(paths) == 1:
        return numbers[0][-1:] or ["0"]
    for path, own in zip(paths, numbers, strict=True):
        if not own:
            raise InputError(f"{path}: the name has no frame number")
        if len(own) != len(numbers[0]):
            raise InputError(f"{path}: not named like {paths[0].name}; keep one movie per folder")
    columns = list(zip(*numbers, strict=True))
    varying = [column for column in columns if len(set(map(int, column))) > 1]
    if len(varying) > 1:
        raise InputError(
            f"{paths[0].parent}: more than one number changes from {paths[0].name} to "
            f"{paths[-1].name}; keep one position and channel per folder"
        )
    return list((varying or columns)[-1])


def by_number(paths: Iterable[Path], numbers: Iterable[str]) -> dict[int, Path]:
    found: dict[int, Path] = {}
    for path, number in zip(paths, map(int, numbers), strict=True):
        if number in found:
            raise InputError(f"{path}: frame {number} is also in {found[number].name}")
        found[number] = path
    return dict(sorted(found.items()))


def numbered_files(folder: Path, prefix: str = "") -> dict[int, Path]:
    """The folder's images by frame number, in order. Numbers may be missing."""
    paths = image_files(folder, prefix)
    return by_number(paths, frame_numbers(paths)) if paths else {}


def consecutive_files(folder: Path, prefix: str = "") -> list[Path]:
    """The folder's images in order: at least one, and none missing."""
    found = numbered_files(folder, prefix)
    if not found:
        raise InputError(f"{folder}: holds no {prefix}*.tif or {prefix}*.png images")
    for before, after in pairwise(found):
        if after != before + 1:
            raise InputError(f"{folder}: frame {before + 1} is missing after {found[before].name}")
    return list(found.values())


def is_challenge_start(path: Path) -> bool:
    """A file named like the challenge's first is one frame, however many planes it has."""
    return bool(re.fullmatch(r"(t|mask)0+", path.stem))


def are_frames_of_one_movie(paths: list[Path], axes: str | None = None) -> bool:
    """Whether these are single frames of one size and folder, whose names differ by one number."""
    patterns = {(path.absolute().parent, re.sub(r"[0-9]+", "0", path.stem)) for path in paths}
    if len(set(paths)) < 2 or len(patterns) > 1:
        return False
    try:
        frame_numbers(paths)
        first, last = open_image(paths[0]), open_image(paths[-1])
    except InputError:
        return False
    if isinstance(first, TiffImage) and paths[-1].resolve() in first.files:
        return True
    if axes:
        is_frame = "T" not in axes.upper()
    else:
        is_volume = "T" not in first.axes and any(map(is_challenge_start, paths))
        is_frame = set(first.axes) <= set("CSYX") or is_volume
    return is_frame and first.shape == last.shape


def outline_files(folder: Path) -> list[tuple[int, int | None, Path]]:
    """The frame, the slice (None for a whole frame) and the path of each `man_seg` file."""
    found = []
    for path in image_files(folder, "man_seg") if folder.is_dir() else []:
        numbers = [int(number) for number in numbers_in(path)]
        if len(numbers) not in (1, 2):
            raise InputError(f"{path}: expected a name like man_seg007.tif or man_seg_007_012.tif")
        found.append((numbers[0], numbers[1] if len(numbers) == 2 else None, path))
    return found
