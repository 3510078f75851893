"""Reads one image file as a frame or as a mask."""

from pathlib import Path

import numpy as np

from ctc.errors import InputError
from ctc.frames.axes import Reading, frame_axes
from ctc.frames.planes import Planes
from ctc.frames.positions import Position
from ctc.frames.stored import Stored, decoding
from ctc.frames.tiff import TiffImage
from ctc.regions import MAX_LABEL

TIFF_SUFFIXES = {".tif", ".tiff", ".btf", ".tf8", ".tf2"}
IMAGE_SUFFIXES = TIFF_SUFFIXES | {".png"}
KEPT_HEADERS = 1000  # of some 20 kB each


def open_image(path: Path, whole: bool = False, position: Position = None) -> Stored:
    """Reads the header. With `whole`, an OME-TIFF's companion file is followed."""
    if path.suffix.lower() not in IMAGE_SUFFIXES:
        raise InputError(
            f"{path}: a movie is a TIFF, ND2, CZI or LIF file, an OME-Zarr, or a folder of "
            "TIFF or PNG frames"
        )
    if path.suffix.lower() in TIFF_SUFFIXES:
        return TiffImage(path, whole, position)
    from ctc.frames.png import PngImage  # Pillow is slow to import

    return PngImage(path)


def open_frame(path: Path, reading: Reading) -> Planes:
    image = open_image(path)
    return Planes(image, frame_axes(image, reading), reading)


class FrameFiles:
    """Remembers headers, since parsing one takes as long as decoding a mask."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._known: dict[tuple[Path, int, int, int], Planes] = {}

    def open(self, path: Path) -> Planes:
        with decoding(path):
            facts = path.stat()
        version = path, facts.st_ino, facts.st_size, facts.st_ctime_ns  # an edit replaces masks
        if frame := self._known.get(version):
            return frame
        frame = open_frame(path, self._reading)
        image, has_room = frame.image, len(self._known) < KEPT_HEADERS
        if has_room and isinstance(image, TiffImage) and image.has_small_header:
            image.rest()
            self._known[version] = frame
        return frame


def read_frame(path: Path) -> np.ndarray:
    return as_frame(open_frame(path, Reading()).read(), str(path))


def read_image(path: Path) -> np.ndarray:
    """A mask in the type that it is stored in, which may not hold labels."""
    return open_frame(path, Reading(labels=True)).read()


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
