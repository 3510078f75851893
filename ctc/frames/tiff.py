"""The image in a TIFF file, checked from its header and read in parts."""

import math
import threading
from pathlib import Path

import numpy as np
import tifffile

from ctc.errors import InputError

MAX_PIXELS = 2**30  # per frame


def size_text(shape: tuple[int, ...]) -> str:
    return "×".join(map(str, shape))


class TiffImage:
    """`axes` are tifffile's letters, without those of length 1. Q and I are planes of no kind."""

    def __init__(self, path: Path, file: tifffile.TiffFile) -> None:
        self.path, self.file, self._lock = path, file, threading.Lock()
        if not file.pages:
            raise InputError(f"{path}: not a readable image (the file is cut off or empty)")
        self.check_size(file.pages.first.shape)
        self.series = series = self._only_series()
        kept = [
            (a, n) for a, n in zip(series.axes, series.shape, strict=True) if n > 1 or a in "YX"
        ]
        self.axes, self.shape = "".join(a for a, _ in kept), tuple(n for _, n in kept)
        if self.axes == "SYX" and series.kind == "shaped":
            self.axes = "QYX"  # how tifffile saves three or four planes unless told otherwise
        if self._is_cut_off():
            raise InputError(f"{path}: not a readable image (the file is cut off)")

    def check_size(self, shape: tuple[int, ...]) -> None:
        if math.prod(shape) > MAX_PIXELS:
            raise InputError(f"{self.path}: {size_text(shape)} is over the limit of 2^30 pixels")

    def _only_series(self) -> tifffile.TiffPageSeries:
        """Smaller ones are thumbnails. OME-TIFF also lists the positions that other files hold."""
        own = [s for s in self.file.series if not s.is_multifile or self._has_page_here(s)]
        alike = [series for series in own if series.keyframe.shape == own[0].keyframe.shape]
        if len(alike) > 1:
            raise InputError(f"{self.path}: holds {len(alike)} images; save each as its own file")
        return own[0]

    def _has_page_here(self, series: tifffile.TiffPageSeries) -> bool:
        return any(page is not None and page.parent is self.file for page in series)

    def _is_cut_off(self) -> bool:
        series, size = self.series, self.file.filehandle.size
        planes = series.size // series.keyframe.size
        if planes < (self.file.imagej_metadata or {}).get("images", 0):
            return True
        if series.dataoffset is not None:
            return series.dataoffset + series.nbytes > size
        if len(series) < planes or any(page is None for page in series):
            return True
        last = self.file.pages[-1]
        return max(np.add(last.dataoffsets, last.databytecounts)) > size

    def lists_lost_pages(self) -> bool:
        """Whether the last page that can be found points to another."""
        handle = self.file.filehandle
        handle.seek(self.file.pages.next_page_offset or handle.size)
        return any(handle.read(self.file.tiff.offsetsize))

    def read(self, chosen: dict[int, int]) -> np.ndarray:
        """The part at the `chosen` index of some axes. Only its planes are decoded."""
        series, where = self.series, tuple(chosen.get(i, np.s_[:]) for i in range(len(self.shape)))
        if series.dataoffset is not None:  # ImageJ lists only the first plane of a large file
            kind = series.dtype.newbyteorder(self.file.byteorder)
            whole = np.memmap(self.path, kind, "r", series.dataoffset, self.shape)
            return np.array(whole[where], series.dtype)
        outer = next(n for n in range(len(where)) if math.prod(self.shape[:n]) == len(series))
        pages = np.arange(len(series)).reshape(self.shape[:outer])[where[:outer]]
        with self._lock:
            planes = self.file.asarray(np.ravel(pages).tolist(), series=series, maxworkers=1)
        return planes.reshape(np.shape(pages) + self.shape[outer:])[..., *where[outer:]]
