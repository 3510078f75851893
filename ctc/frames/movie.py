"""A folder, a stack or an array as a sequence that reads each frame when it is asked for."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np

from ctc.calibration import Calibration
from ctc.errors import InputError
from ctc.frames.channels import Channel
from ctc.frames.files import TIFF_SUFFIXES, consecutive_files, frame_numbers, image_files
from ctc.frames.images import as_frame, as_mask, decoding, frame_file, image_shape, read_image
from ctc.frames.metadata import calibration_of
from ctc.frames.stack import open_stack
from ctc.frames.tiff import size_text


class Frames(Protocol):
    """A movie, a list of arrays or one array with axes `(t, [z,] y, x)`."""

    def __len__(self) -> int: ...
    def __getitem__(self, frame: int, /) -> np.ndarray: ...
    def __iter__(self) -> Iterator[np.ndarray]: ...


Source = Path | str | Frames
Check = Callable[[np.ndarray, str], np.ndarray]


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
        return f"{self.count} frames of {size_text(self.shape)}"

    def check_matches(self, other: "Movie") -> None:
        if self.extent != other.extent:
            raise InputError(f"{self.name}: has {self.extent}, but {other.name} has {other.extent}")


def open_movie(source: Source, channel: Channel = None, axes: str | None = None) -> Movie:
    """Checks every header, so that a bad file is named before any long work."""
    return _open(source, as_frame, channel, axes, "")


def open_masks(source: Source, axes: str | None = None) -> Movie:
    """Where a folder has `mask*` files, only those are masks."""
    in_folder = isinstance(source, Path | str) and Path(source).is_dir()
    prefix = "mask" if in_folder and image_files(Path(str(source)), "mask") else ""
    return _open(source, as_mask, None, axes, prefix)


def _open(source: Source, check: Check, channel: Channel, axes: str | None, prefix: str) -> Movie:
    if isinstance(source, Movie):
        return source
    if not isinstance(source, Path | str):
        if channel is not None:
            raise InputError("an array has axes (t, [z,] y, x); index its channel first")
        return _of_array(source, check)
    if not (path := Path(source)).exists():
        raise InputError(f"{path}: no such file or folder")
    if path.is_file():
        return _of_stack(path, check, channel, axes)
    return _of_folder(path, consecutive_files(path, prefix), check, channel)


def _of_array(frames: Frames, check: Check) -> Movie:
    stated = getattr(frames, "shape", None)
    shapes = {tuple(stated[1:])} if stated is not None else {np.shape(frame) for frame in frames}
    if len(shapes) != 1 or len(shape := shapes.pop()) not in (2, 3) or 0 in (*shape, len(frames)):
        raise InputError("an array needs axes (t, [z,] y, x), and frames of one size")
    if len(shape) == 3 and shape[-1] <= 4 and check is as_frame:
        raise InputError(f"the array's last axis of {shape[-1]} is a channel; index it first")

    def read(t: int) -> np.ndarray:
        return check(np.asarray(frames[t]), f"frame {t} of the array")

    return Movie("the array", len(frames), shape, read)


def _of_stack(path: Path, check: Check, channel: Channel, axes: str | None) -> Movie:
    planes = open_stack(path, channel, axes)
    with decoding(path):
        calibration, series = calibration_of(planes.image), planes.image.series
    parts = {Path(p.parent.filehandle.path) for p in series if p} if series.is_multifile else {path}

    def read(t: int) -> np.ndarray:
        return check(planes.read(t), f"{path}, frame {t}")

    return Movie(
        str(path), planes.count, planes.shape, read, path, (*sorted(parts),), 0, calibration
    )


def _of_folder(folder: Path, paths: list[Path], check: Check, channel: Channel) -> Movie:
    shape, calibration = image_shape(paths[0], channel), Calibration()
    if len(paths) == 1 and len(shape) == 3 and not re.fullmatch(r"(t|mask)0+", paths[0].stem):
        raise InputError(
            f"{paths[0]}: its {shape[0]} planes may be frames or slices; give that file as the "
            "input, with --axes TYX or ZYX"
        )
    for path in paths[1:]:
        if (other := image_shape(path, channel)) != shape:
            raise InputError(
                f"{path}: is {size_text(other)}, but {paths[0].name} is {size_text(shape)}"
            )
    if paths[0].suffix.lower() in TIFF_SUFFIXES:
        with frame_file(paths[0], channel) as planes:
            calibration = calibration_of(planes.image)

    def read(t: int) -> np.ndarray:
        return check(read_image(paths[t], channel), str(paths[t]))

    digits = min(map(len, frame_numbers(paths)))
    return Movie(str(folder), len(paths), shape, read, folder, (*paths,), digits, calibration)
