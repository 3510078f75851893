"""A folder, a stack or an array as a sequence that reads each frame when it is asked for."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ctc.calibration import Calibration
from ctc.errors import InputError
from ctc.frames.array import ArrayImage, Frames
from ctc.frames.axes import Reading, array_axes, check_is_volume, stack_axes
from ctc.frames.channels import Channel
from ctc.frames.files import consecutive_files, frame_numbers, image_files, is_challenge_start
from ctc.frames.images import as_frame, as_mask, open_frame, open_image
from ctc.frames.metadata import calibration_of, recorded_times
from ctc.frames.planes import Planes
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


def open_movie(source: Source, channel: Channel = None, axes: str | None = None) -> Movie:
    """Checks every header, so that a bad file is named before any long work."""
    return _open(source, Reading(channel, axes))


def open_masks(source: Source, axes: str | None = None) -> Movie:
    """The labels as they are stored. `axes` may be those of the images, with their channel."""
    return _open(source, Reading(axes=axes, labels=True))


def _open(source: Source, reading: Reading) -> Movie:
    if isinstance(source, Movie):
        return source
    if not isinstance(source, Path | str):
        return _of_array(source, reading)
    if not (path := Path(source)).exists():
        raise InputError(f"{path}: no such file or folder")
    if path.is_file():
        return _of_stack(path, open_image(path, whole=True), reading)
    # Where a folder has `mask*` files, only those are masks.
    prefix = "mask" if reading.labels and image_files(path, "mask") else ""
    if not reading.axes and (image := _image_spread_over(image_files(path, prefix))):
        return _of_stack(path, image, reading)
    return _of_folder(path, consecutive_files(path, prefix), reading)


def _of_array(frames: Frames, reading: Reading) -> Movie:
    image = ArrayImage(frames)
    planes = Planes(image, array_axes(image, reading), reading)
    check_is_volume(image, planes.axes, reading)

    def read(t: int) -> np.ndarray:
        return _checked(planes.read(t), f"frame {t} of the array", reading)

    return Movie(image.name, planes.count, planes.shape, read)


def _of_stack(path: Path, image: Stored, reading: Reading) -> Movie:
    planes = Planes(image, stack_axes(image, reading), reading)

    def read(t: int) -> np.ndarray:
        return _checked(planes.read(t), f"{path}, frame {t}", reading)

    return Movie(
        str(path),
        planes.count,
        planes.shape,
        read,
        path,
        files=image.files if isinstance(image, TiffImage) else (path,),
        calibration=calibration_of(image, "Z" in planes.axes, planes.count, recorded_times(image)),
    )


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


def _of_folder(folder: Path, paths: list[Path], reading: Reading) -> Movie:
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

    return Movie(
        str(folder),
        len(paths),
        first.shape,
        read,
        folder,
        files=tuple(paths),
        digits=min(map(len, frame_numbers(paths))),
        calibration=calibration_of(first.image, is_volume, len(paths), times),
    )


def _checked(image: np.ndarray, name: str, reading: Reading) -> np.ndarray:
    return as_mask(image, name) if reading.labels else as_frame(image, name)
