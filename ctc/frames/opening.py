"""Tells what a path or an array holds, and opens it as a movie."""

from dataclasses import replace
from pathlib import Path

from ctc.errors import InputError
from ctc.frames.axes import Reading
from ctc.frames.channels import Channel
from ctc.frames.files import (
    consecutive_files,
    image_files,
    is_one_series,
)
from ctc.frames.folders import movie_of_folder, movie_of_group
from ctc.frames.formats import reader_of
from ctc.frames.grouping import Group, grouped
from ctc.frames.images import open_image
from ctc.frames.movie import Movie, Source
from ctc.frames.positions import Position, position_index, position_names
from ctc.frames.stacks import movie_of_array, movie_of_stack
from ctc.frames.stored import Stored
from ctc.frames.tiff import TiffImage


def open_movie(
    source: Source,
    channel: Channel = None,
    axes: str | None = None,
    position: Position = None,
    names: str | None = None,
) -> Movie:
    """Checks every header, so that a bad file is named before any long work."""
    return _open(source, Reading(channel, axes, position=position, names=names))


def open_masks(
    source: Source, axes: str | None = None, position: Position = None, names: str | None = None
) -> Movie:
    """The labels as they are stored. `axes` may be those of the images, with their channel."""
    return _open(source, Reading(axes=axes, labels=True, position=position, names=names))


def positions(source: Source, names: str | None = None, *, labels: bool = False) -> list[str]:
    """The names of the movies in a file or a folder. One movie alone has none."""
    if not isinstance(source, Path | str):
        return []
    if reader := reader_of(Path(source)):
        return reader(Path(source)).positions
    content = _content(Path(source), Reading(labels=labels, position=1, names=names))
    if isinstance(content, dict):
        return position_names([*content])
    return content.positions if isinstance(content, TiffImage) else []


def _open(source: Source, reading: Reading) -> Movie:
    if isinstance(source, Movie):
        return source
    if not isinstance(source, Path | str):
        position_index("the array", [], reading.position)
        return movie_of_array(source, reading)
    content = _content(path := Path(source), reading)
    if isinstance(content, list):
        position_index(str(path), [], reading.position)
        return movie_of_folder(path, content, reading)
    if not isinstance(content, dict):
        return movie_of_stack(path, content, reading)
    index = position_index(str(path), names := position_names([*content]), reading.position)
    movie = movie_of_group(path, [*content.values()][index], replace(reading, position=None))
    return replace(movie, name=f"{path}, {names[index]}", position=names[index]) if names else movie


def _content(path: Path, reading: Reading) -> Stored | list[Path] | dict[str, Group]:
    """One image, the frames of one movie, or files whose names tell several apart."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if reader := reader_of(path):
        return reader(path).at(reading.position)
    if path.is_file():
        return open_image(path, whole=True, position=reading.position)
    # Where a folder has `mask*` files, only those are masks.
    prefix = "mask" if reading.labels and image_files(path, "mask") else ""
    paths = image_files(path, prefix)
    if not (reading.axes or reading.names) and (image := _image_spread_over(paths)):
        return image
    are_stacks = len(paths) > 1 and not reading.axes and "T" in open_image(paths[0]).axes
    if not paths or (not (reading.names or are_stacks) and is_one_series(paths)):
        return consecutive_files(path, prefix)
    return grouped(paths, reading.names, are_stacks)


def _image_spread_over(paths: list[Path]) -> TiffImage | None:
    """The OME-TIFF that these files make up together, if they do."""
    if len(paths) < 2:
        return None
    try:
        image = open_image(paths[0], whole=True)
    except InputError:  # without its companion file, say; reading file by file names other faults
        return None
    if not isinstance(image, TiffImage) or len(image.files) != len(paths):
        return None
    return image if set(image.files) == {path.resolve() for path in paths} else None
