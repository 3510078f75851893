"""The image in a TIFF file, checked from its header and read in parts."""

import math
import threading
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
import tifffile

from ctc.errors import InputError
from ctc.frames import ome
from ctc.frames.stored import check_size, decoding, index_of, size_text

THUMBNAIL = 1 / 4  # at most, of the image's sides
COUNTED_KINDS = ("imagej", "ome", "shaped")  # their metadata says how many planes there are

Series = tifffile.TiffPageSeries
Page = tifffile.TiffPage | tifffile.TiffFrame


class TiffImage:
    """Axes of length 1 are left out. `whole` is for a movie, which may span several files."""

    def __init__(self, path: Path, whole: bool = False) -> None:
        self.path, self.name, self._lock = path, str(path), threading.Lock()
        with decoding(path):
            self.file = self._open(path)
            if whole and (companion := ome.metadata_file(path, self.file.ome_metadata)):
                self.file = self._open_with(companion)
            self.series = self._only_series()
            if self._is_cut_off() or (whole and self._lists_lost_pages()):
                raise InputError(f"{path}: not a readable image (the file is cut off)")
        sizes = zip(self.series.axes, self.series.shape, strict=True)
        kept = [(axis, size) for axis, size in sizes if size > 1 or axis in "YX"]
        self.axes = "".join(axis for axis, _ in kept)
        self.shape = tuple(size for _, size in kept)
        if self.axes.lstrip("Q") == "SYX" and self.series.kind == "shaped":
            # How tifffile saves three or four planes unless told otherwise.
            self.axes = self.axes.replace("S", "Q")

    @cached_property
    def ome_pixels(self) -> Element | None:
        if self.series.kind != "ome":
            return None
        return ome.pixels_of(self.file.ome_metadata or "", self.path, self.series.keyframe.shape)

    @property
    def files(self) -> tuple[Path, ...]:
        if not self.series.is_multifile:
            return (self.path,)
        return tuple(sorted({_path_of(page) for page in self.series if page}))

    def channel_names(self) -> list[str]:
        return [] if self.ome_pixels is None else ome.channel_names(self.ome_pixels)

    def read(self, chosen: dict[int, int]) -> np.ndarray:
        index = index_of(chosen, len(self.shape))
        with decoding(self.path):
            return self._mapped(index) if self._is_one_block else self._decoded(index)

    @property
    def _is_one_block(self) -> bool:
        return not self.series.is_multifile and self.series.dataoffset is not None

    def _mapped(self, index: tuple[int | slice, ...]) -> np.ndarray:
        """Needs no page headers: ImageJ writes only the first in a large file."""
        stored_type = self.series.dtype.newbyteorder(self.series.keyframe.parent.byteorder)
        whole = np.memmap(self.path, stored_type, "r", self.series.dataoffset or 0, self.shape)
        return np.array(whole[index], self.series.dtype)

    def _decoded(self, index: tuple[int | slice, ...]) -> np.ndarray:
        """The first axes count pages and the rest lie within a page. Only those asked are read."""
        count = len(self.series)
        split = next(n for n in range(len(self.shape)) if math.prod(self.shape[:n]) == count)
        pages = np.arange(count).reshape(self.shape[:split])[index[:split]]
        numbers = np.ravel(pages).tolist()
        with self._lock, _opened(self.series[numbers[0]]):
            planes = self.file.asarray(numbers, series=self.series, maxworkers=1)
        return planes.reshape(np.shape(pages) + self.shape[split:])[..., *index[split:]]

    def _open(self, path: Path, xml: str | None = None) -> tifffile.TiffFile:
        # Micro-Manager's stacks are read as OME, which keeps their positions apart.
        file = tifffile.TiffFile(path, omexml=xml, is_mmstack=False)
        weakref.finalize(self, file.close)
        if not file.pages:
            raise InputError(f"{path}: not a readable image (the file is cut off or empty)")
        check_size(str(path), (file.pages.first.imagelength, file.pages.first.imagewidth))
        return file

    def _open_with(self, companion: Path) -> tifffile.TiffFile:
        if not companion.is_file():
            raise InputError(
                f"{self.path}: is one part of an image that {companion.name} describes, which is "
                "missing; put it back, or give the folder if each file is a frame"
            )
        if companion.suffix.lower() in (".ome", ".xml"):
            return self._open(self.path, companion.read_text(encoding="utf-8-sig"))
        return self._open(companion)

    def _only_series(self) -> Series:
        own = [series for series in self.file.series if self._has_page_here(series)]
        if not own:
            raise InputError(f"{self.path}: its OME metadata does not list it; was it renamed?")
        full_size = [series for series in own if not series.keyframe.is_reduced] or own
        images = [
            series
            for series in full_size
            if not any(_is_thumbnail(series, other) for other in full_size)
        ]
        if len(images) > 1:
            sizes = ", ".join(dict.fromkeys(size_text(series.shape) for series in images))
            raise InputError(
                f"{self.path}: holds {len(images)} images ({sizes}); save each as its own file"
            )
        return images[0]

    def _has_page_here(self, series: Series) -> bool:
        """OME metadata also lists the positions that other files hold."""
        if series.kind != "ome":
            return True
        return any(self.path.samefile(path) for path in {_path_of(p) for p in series if p})

    def _is_cut_off(self) -> bool:
        series, file = self.series, self.series.keyframe.parent
        planes = series.size // series.keyframe.size
        if planes < (file.imagej_metadata or {}).get("images", 0):
            return True
        if self._is_one_block:
            return (series.dataoffset or 0) + series.nbytes > file.filehandle.size
        if len(series) < planes or any(page is None for page in series):
            return True
        last = file.pages[-1]
        return max(np.add(last.dataoffsets, last.databytecounts)) > file.filehandle.size

    def _lists_lost_pages(self) -> bool:
        """Whether the last page that can be found points to another."""
        if self.series.kind in COUNTED_KINDS:
            return False
        handle = self.file.filehandle
        handle.seek(self.file.pages.next_page_offset or handle.size)
        return any(handle.read(self.file.tiff.offsetsize))


@contextmanager
def _opened(page: Page | None) -> Iterator[None]:
    """tifffile keeps the other files of an OME-TIFF closed."""
    if page is None or not page.parent.filehandle.closed:
        yield
        return
    page.parent.filehandle.open()
    with closing(page.parent.filehandle):
        yield


def _path_of(page: Page) -> Path:
    return Path(page.parent.filehandle.path)


def _is_thumbnail(series: Series, other: Series) -> bool:
    """One that is not marked as such: a single plane, and a small copy of the other's outline."""
    small, large = series.keyframe, other.keyframe
    scale = small.imagewidth / large.imagewidth
    same_outline = abs(small.imagelength - scale * large.imagelength) <= 1
    return series.size == small.size and scale <= THUMBNAIL and same_outline
