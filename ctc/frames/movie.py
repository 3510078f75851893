"""A folder, a stack or an array as a sequence that reads each frame when it is asked for."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from ctc.calibration import Calibration
from ctc.errors import InputError
from ctc.frames.array import ArrayImage, Frames
from ctc.frames.axes import Reading, array_axes, check_is_volume, stack_axes
from ctc.frames.channels import Channel, channel_index
from ctc.frames.files import (
    consecutive_files,
    frame_numbers,
    image_files,
    is_challenge_start,
    is_one_series,
)
from ctc.frames.formats import MicroscopeFile, reader_of
from ctc.frames.grouping import Group, grouped
from ctc.frames.images import as_frame, as_mask, open_frame, open_image
from ctc.frames.metadata import calibration_of, recorded_times
from ctc.frames.planes import Planes
from ctc.frames.positions import Position, position_index, position_names
from ctc.frames.stored import Stored, size_text
from ctc.frames.tiff import TiffImage

Source = Path | str | Frames


@dataclass(frozen=True)
class Movie:
    name: str
    count: int
    shape: tuple[int, ...]
    read: Callable[[int], np.ndarray]
    path: Path | None = None
    files: tuple[Path, ...] = ()
    digits: int = 0  # the width of the frame numbers, which results keep
    calibration: Calibration = field(default_factory=Calibration)
    # By name, where there are names or several.
    channels: Mapping[str, Callable[[int], np.ndarray]] = field(default_factory=dict)
    position: str | None = None  # of several in `path`

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, frame: int) -> np.ndarray:
        return self.read(frame)

    def __iter__(self) -> Iterator[np.ndarray]:
        return map(self.read, range(self.count))

    @property
    def pixels(self) -> int:
        return math.prod(self.shape)

    @property
    def extent(self) -> str:
        return f"{self.count} frame{'s' * (self.count != 1)} of {size_text(self.shape)}"

    def check_matches(self, other: "Movie") -> None:
        if self.extent != other.extent:
            raise InputError(f"{self.name}: has {self.extent}, but {other.name} has {other.extent}")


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
        return _of_array(source, reading)
    content = _content(path := Path(source), reading)
    if isinstance(content, list):
        position_index(str(path), [], reading.position)
        return _of_folder(path, content, reading)
    if not isinstance(content, dict):
        return _of_stack(path, content, reading)
    index = position_index(str(path), names := position_names([*content]), reading.position)
    movie = _of_group(path, [*content.values()][index], replace(reading, position=None))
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


def _of_array(frames: Frames, reading: Reading) -> Movie:
    image = ArrayImage(frames)
    planes = Planes(image, array_axes(image, reading), reading)
    check_is_volume(image, planes.axes, reading)

    def read(t: int) -> np.ndarray:
        return _checked(planes.read(t), f"frame {t} of the array", reading)

    channels = {name: partial(planes.read_channel, i) for i, name in enumerate(planes.channels)}
    return Movie(image.name, planes.count, planes.shape, read, channels=channels)


def _of_stack(path: Path, image: Stored, reading: Reading) -> Movie:
    planes, names = Planes(image, stack_axes(image, reading), reading), []
    files: tuple[Path, ...] = (path,)
    if isinstance(image, TiffImage | MicroscopeFile):
        names, files = image.positions, image.files
    position = names[position_index(str(path), names, reading.position)] if names else None

    def read(t: int) -> np.ndarray:
        return _checked(planes.read(t), f"{path}, frame {t}", reading)

    return Movie(
        f"{path}, {position}" if position else str(path),
        planes.count,
        planes.shape,
        read,
        path,
        files=files,
        calibration=calibration_of(image, "Z" in planes.axes, planes.count, recorded_times(image)),
        channels={name: partial(planes.read_channel, i) for i, name in enumerate(planes.channels)},
        position=position,
    )


def _of_group(folder: Path, group: Group, reading: Reading) -> Movie:
    """Only the tracked channel must have every frame."""
    names = [*group.frames]
    tracked = names[0]
    if len(names) > 1:
        tracked = names[channel_index(str(folder), reading.channel, len(names), names)]
        reading = replace(reading, channel=None)
    frames = group.frames[tracked]
    first, depth = next(filter(None, frames))[0], max(map(len, frames))
    if lacking := [t for t, slices in enumerate(frames) if len(slices) < depth]:
        raise InputError(f"{first}: a file of frame {lacking[0]} of this movie is missing")
    files = tuple(path for own in group.frames.values() for slices in own for path in slices)
    if len(frames) == 1 and "T" in open_image(first).axes:
        stacks = {name: _open(own[0][0], reading) for name, own in group.frames.items()}
        for stack in stacks.values():
            stack.check_matches(stacks[tracked])
        movie, readers = stacks[tracked], {name: stack.read for name, stack in stacks.items()}
    else:
        movie = _of_folder(folder, [slices[0] for slices in frames], reading, group.minutes)
        shape = (depth, *movie.shape) if depth > 1 else movie.shape

        def read(name: str, t: int) -> np.ndarray:
            if len(paths := group.frames[name][t]) < depth:
                return np.full(shape, np.nan)
            planes = [_checked(open_frame(p, reading).read(), str(p), reading) for p in paths]
            if any(plane.shape != shape[depth > 1 :] for plane in planes):
                raise InputError(f"{paths[0]}: is not of the size of {first.name}")
            return np.reshape(planes, shape)

        readers = {name: partial(read, name) for name in names}
        if depth > 1:  # a slice's file does not say how far the next is
            calibration = replace(movie.calibration, spacing=None)
            movie = replace(movie, shape=shape, calibration=calibration)
    channels = readers if len(names) > 1 else movie.channels
    return replace(movie, read=readers[tracked], path=folder, files=files, channels=channels)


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


def _of_folder(
    folder: Path, paths: list[Path], reading: Reading, minutes: dict[int, float] | None = None
) -> Movie:
    """`minutes` are given where the names hold more than a frame's number."""
    first = open_frame(paths[0], reading)
    is_volume = "Z" in first.axes
    if is_volume and len(paths) == 1 and not (reading.axes or is_challenge_start(paths[0])):
        raise InputError(
            f"{paths[0]}: its {first.shape[0]} planes may be frames or slices; give that file as "
            "the input, with --axes TYX or ZYX"
        )
    check_is_volume(first.image, first.axes, reading)
    times = {}
    for t, path in enumerate(paths):
        frame = open_frame(path, reading) if t else first
        if frame.shape != first.shape:
            raise InputError(
                f"{path}: is {size_text(frame.shape)}, but {paths[0].name} is "
                f"{size_text(first.shape)}"
            )
        if own_times := recorded_times(frame.image):
            times[t] = min(own_times.values())

    def read(t: int) -> np.ndarray:
        return _checked(open_frame(paths[t], reading).read(), str(paths[t]), reading)

    def read_channel(index: int, t: int) -> np.ndarray:
        return open_frame(paths[t], reading).read_channel(index, 0)

    return Movie(
        str(folder),
        len(paths),
        first.shape,
        read,
        folder,
        files=tuple(paths),
        digits=min(map(len, frame_numbers(paths))) if minutes is None else 0,
        calibration=calibration_of(first.image, is_volume, len(paths), minutes or times),
        channels={name: partial(read_channel, i) for i, name in enumerate(first.channels)},
    )


def _checked(image: np.ndarray, name: str, reading: Reading) -> np.ndarray:
    return as_mask(image, name) if reading.labels else as_frame(image, name)
