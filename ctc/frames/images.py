"""Reads one image file as a frame or as a mask."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import tifffile

from ctc.errors import InputError
from ctc.frames.channels import Channel, channel_index, one_colour
from ctc.frames.files import TIFF_SUFFIXES
from ctc.frames.metadata import channel_names
from ctc.frames.tiff import TiffImage
from ctc.regions import MAX_LABEL


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # every codec has exceptions of its own
        raise InputError(f"{path}: not a readable image ({error})") from error


class Planes:
    """The frames of a TIFF image, given what its `axes` mean: one for each T, of one channel."""

    def __init__(self, image: TiffImage, axes: str, channel: Channel) -> None:
        self.image, self.axes, self.channel, self._chosen = image, axes, channel, {}
        sizes = dict(zip(axes, image.shape, strict=True))
        self.shape, self.count = tuple(sizes[a] for a in "ZYX" if a in sizes), sizes.get("T", 1)
        image.check_size(self.shape)
        if "C" in axes or "S" not in axes:
            count = sizes.get("C", 1)
            if count > 1 or channel is not None:
                index = channel_index(image.path, channel, count, channel_names(image))
                self._chosen = {axes.index("C"): index} if count > 1 else {}
            self.channel = None

    def read(self, t: int = 0) -> np.ndarray:
        chosen = self._chosen | ({self.axes.index("T"): t} if "T" in self.axes else {})
        with decoding(self.image.path):
            frame = self.image.read(chosen)
        left = [axis for i, axis in enumerate(self.axes) if i not in chosen]
        frame = frame.transpose([left.index(axis) for axis in "SZYX" if axis in left])
        return one_colour(self.image.path, frame, self.channel) if "S" in left else frame


@contextmanager
def frame_file(path: Path, channel: Channel) -> Iterator[Planes]:
    """A TIFF that is one frame, so that planes of no named kind are its slices."""
    with decoding(path), tifffile.TiffFile(path) as file:
        image = TiffImage(path, file)
        axes = "".join(axis if axis in "TCSYX" else "Z" for axis in image.axes)
        if "T" in axes or len(set(axes)) < len(axes):
            raise InputError(
                f"{path}: a stack with axes {image.axes}, not a frame; give that file as the input"
            )
        yield Planes(image, axes, channel)


def image_shape(path: Path, channel: Channel = None) -> tuple[int, ...]:
    """`([z,] y, x)`, from the header alone."""
    if path.suffix.lower() in TIFF_SUFFIXES:
        with frame_file(path, channel) as planes:
            return planes.shape
    from PIL import Image

    with decoding(path), Image.open(path) as png:
        png.verify()
        return png.height, png.width


def read_image(path: Path, channel: Channel = None) -> np.ndarray:
    if path.suffix.lower() in TIFF_SUFFIXES:
        with frame_file(path, channel) as planes:
            return planes.read()
    from PIL import Image

    with decoding(path), Image.open(path) as png:
        # A palette of greys holds the values; one of colours only shows the indices.
        palette = np.reshape(png.getpalette() or [0, 0, 1], (-1, 3))
        image = np.asarray(png if np.ptp(palette, axis=1).any() else png.convert("L"))
    return one_colour(path, np.moveaxis(np.atleast_3d(image), 2, 0), channel)


def read_frame(path: Path) -> np.ndarray:
    return as_frame(read_image(path), str(path))


def read_mask(path: Path) -> np.ndarray:
    return as_mask(read_image(path), str(path))


def as_frame(image: np.ndarray, name: str) -> np.ndarray:
    if image.dtype.kind not in "buif":
        raise InputError(f"{name}: holds {image.dtype} values, not intensities")
    if image.dtype.kind == "f" and not np.isfinite(image).all():
        raise InputError(f"{name}: holds NaN or infinite values")
    return image


def as_mask(image: np.ndarray, name: str) -> np.ndarray:
    """The image as unsigned labels, if that changes no value."""
    if image.dtype.kind == "u" and image.itemsize <= 4:
        return image
    with np.errstate(invalid="ignore"):
        mask = image.astype(np.uint32)
    if (wrong := mask != image).any():
        raise InputError(
            f"{name}: {image[wrong][0]} is not a label (a whole number from 0 to {MAX_LABEL})"
        )
    return mask
