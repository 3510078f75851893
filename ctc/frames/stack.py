"""A whole movie in one TIFF file."""

import weakref
from pathlib import Path

import tifffile

from ctc.errors import InputError
from ctc.frames.channels import Channel
from ctc.frames.files import TIFF_SUFFIXES
from ctc.frames.images import Planes, decoding
from ctc.frames.tiff import TiffImage, size_text

MAX_FRAMES = 1_000_000


def open_stack(path: Path, channel: Channel, axes: str | None) -> Planes:
    """The file's metadata says what its planes are, unless `axes` does."""
    if path.suffix.lower() not in TIFF_SUFFIXES:
        raise InputError(f"{path}: a movie is a TIFF stack, or a folder of TIFF or PNG frames")
    with decoding(path):
        file = tifffile.TiffFile(path, is_mmstack=False)  # Micro-Manager's are OME, by position
        try:
            image = TiffImage(path, file)
            if image.series.kind not in ("imagej", "ome", "shaped") and image.lists_lost_pages():
                raise InputError(f"{path}: not a readable image (the file is cut off)")
            planes = Planes(image, _given(image, axes) if axes else _stated(image), channel)
            if planes.count > MAX_FRAMES:
                raise InputError(f"{path}: is over the limit of {MAX_FRAMES:,} frames")
        except BaseException:
            file.close()
            raise
    weakref.finalize(planes, file.close)
    return planes


def _stated(image: TiffImage) -> str:
    """Slices without time are unclear too: ImageJ calls the planes of any plain stack slices."""
    axes = image.axes
    if set(axes) <= set("TZCSYX") and ("T" in axes or "Z" not in axes):
        return axes
    unnamed = [axis for axis in axes if axis not in "TCSYX"]
    guess = axes.replace(unnamed[0], "Z" if "T" in axes else "T", 1).removesuffix("S")
    guess = "".join(axis if axis in "TZCSYX" else "Z" for axis in guess)
    raise InputError(
        f"{image.path}: does not say which planes of its {size_text(image.shape)} are frames; "
        f"name each axis (T time, Z slice, C channel), as in --axes {guess}"
    )


def _given(image: TiffImage, axes: str) -> str:
    axes = axes.strip().upper()
    if len(axes) < len(image.axes) and image.axes.endswith("S"):
        axes += "S"
    letters = set(axes)
    if not (len(letters) == len(axes) == len(image.axes) and {*"YX"} <= letters <= {*"TZCSYX"}):
        raise InputError(
            f"{image.path}: --axes {axes} does not fit its {size_text(image.shape)}; give one "
            "letter for each number, from T, Z, C, Y and X"
        )
    return axes
