"""A movie from one image with a time axis, in a file or an array."""

from functools import partial
from pathlib import Path

import numpy as np

from ctc.frames.array import ArrayImage, Frames
from ctc.frames.axes import Reading, array_axes, check_is_volume, stack_axes
from ctc.frames.formats import MicroscopeFile
from ctc.frames.images import as_frame, as_mask
from ctc.frames.metadata import calibration_of, recorded_times
from ctc.frames.movie import Movie
from ctc.frames.planes import Planes
from ctc.frames.positions import position_index
from ctc.frames.stored import Stored
from ctc.frames.tiff import TiffImage


def movie_of_array(frames: Frames, reading: Reading) -> Movie:
    image = ArrayImage(frames)
    planes = Planes(image, array_axes(image, reading), reading)
    check_is_volume(image, planes.axes, reading)

    def read(t: int) -> np.ndarray:
        return checked(planes.read(t), f"frame {t} of the array", reading)

    channels = {name: partial(planes.read_channel, i) for i, name in enumerate(planes.channels)}
    return Movie(image.name, planes.count, planes.shape, read, channels=channels)


def movie_of_stack(path: Path, image: Stored, reading: Reading) -> Movie:
    planes, names = Planes(image, stack_axes(image, reading), reading), []
    files: tuple[Path, ...] = (path,)
    if isinstance(image, TiffImage | MicroscopeFile):
        names, files = image.positions, image.files
    position = names[position_index(str(path), names, reading.position)] if names else None

    def read(t: int) -> np.ndarray:
        return checked(planes.read(t), f"{path}, frame {t}", reading)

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


def checked(image: np.ndarray, name: str, reading: Reading) -> np.ndarray:
    return as_mask(image, name) if reading.labels else as_frame(image, name)
