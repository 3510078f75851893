"""Reads one image file as a frame or as a mask."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import tifffile

from ctc.errors import InputError
from ctc.frames.files import TIFF_SUFFIXES
from ctc.regions import MAX_LABEL

MAX_PIXELS = 2**31  # per frame


@contextmanager
def _decoding(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # every codec has exceptions of its own
        raise InputError(f"{path}: not a readable image ({error})") from error


def _checked_axes(path: Path, tiff: tifffile.TiffFile) -> tuple[str, tuple[int, ...]]:
    """The axes and shape that the header gives, if they are those of one whole frame."""
    if not tiff.series:
        raise InputError(f"{path}: not a readable image (the file is cut off or empty)")
    series = tiff.series[0]
    if math.prod(series.shape) > MAX_PIXELS:
        raise InputError(f"{path}: {size_text(series.shape)} is over the limit of 2^31 pixels")
    last = tiff.pages[-1]
    if max(np.add(last.dataoffsets, last.databytecounts)) > tiff.filehandle.size:
        raise InputError(f"{path}: not a readable image (the file is cut off)")
    if len(tiff.series) > 1 and tiff.series[1].shape == series.shape:
        raise InputError(f"{path}: holds {len(tiff.series)} images; save one file per frame")
    axes = series.axes
    if axes == "SYX" and series.kind == "shaped":
        axes = "ZYX"  # how tifffile saves three or four slices unless told otherwise
    # An axis of length 1, whatever its name, is read like a single channel.
    axes = "".join(
        "C" if n == 1 and a not in "YX" else a for a, n in zip(axes, series.shape, strict=True)
    )
    if "T" in axes or len(axes.replace("S", "").replace("C", "")) > 3:
        raise InputError(f"{path}: a stack with axes {series.axes}; save one file per frame")
    return axes, series.shape


def size_text(shape: tuple[int, ...]) -> str:
    return "×".join(map(str, shape))


def image_shape(path: Path) -> tuple[int, ...]:
    """`([z,] y, x)`, from the header alone where the format allows it."""
    if path.suffix.lower() not in TIFF_SUFFIXES:
        return read_image(path).shape
    with _decoding(path), tifffile.TiffFile(path) as tiff:
        axes, shape = _checked_axes(path, tiff)
    return tuple(size for axis, size in zip(axes, shape, strict=True) if axis not in "SC")


def read_image(path: Path) -> np.ndarray:
    with _decoding(path):
        if path.suffix.lower() in TIFF_SUFFIXES:
            with tifffile.TiffFile(path) as tiff:
                axes, image = _checked_axes(path, tiff)[0], tiff.asarray(maxworkers=1)
        else:
            from PIL import Image

            with Image.open(path) as png:
                # A palette of greys holds the values; one of colours only shows the indices.
                palette = np.reshape(png.getpalette() or [0, 0, 1], (-1, 3))
                image = np.asarray(png if np.ptp(palette, axis=1).any() else png.convert("L"))
            axes = "YXS"[: image.ndim]
    for axis in reversed([i for i, name in enumerate(axes) if name in "SC"]):
        channels = np.moveaxis(image, axis, 0)
        if axes[axis] == "S" and len(channels) in (2, 4) and np.ptp(channels[-1]) == 0:
            channels = channels[:-1]  # an alpha channel
        if (channels != channels[0]).any():
            raise InputError(f"{path}: has {len(channels)} channels; save the cells' one as grey")
        image = channels[0]
    return image


def read_frame(path: Path) -> np.ndarray:
    frame = read_image(path)
    if frame.dtype.kind == "f" and not np.isfinite(frame).all():
        raise InputError(f"{path}: holds NaN or infinite values")
    return frame


def read_mask(path: Path) -> np.ndarray:
    return as_mask(read_image(path), str(path))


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
