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
from ctc.frames.positions import Position, position_index, position_names
from ctc.frames.stored import check_size, decoding, index_of

THUMBNAIL = 1 / 4  # at most, of the image's sides
SHORT_TEXT = 10_000  # characters; OME metadata can run to megabytes
COUNTED_KINDS = ("imagej", "ome", "shaped")  # their metadata says how many planes there are

Series = tifffile.TiffPageSeries
Page = tifffile.TiffPage | tifffile.TiffFrame


class TiffImage:
    """Axes of length 1 are left out. `whole` is for a movie, which may span several files."""

    def __init__(self, path: Path, whole: bool = False, position: Position = None) -> None:
        self.path, self.name, self._lock = path, str(path), threading.Lock()
        with decoding(path):
            self.file = self._open(path)
            if whole and (companion := ome.metadata_file(path, self.file.ome_metadata)):
                self.file = self._open_with(companion)
            images = self._images("T" if whole else "Q")
            self.positions = position_names([series.name for series in images])
            if self.positions and not whole:
                raise InputError(
                    f"{path}: holds {len(images)} images, not a frame; give that file as the input"
                )
            self._index = position_index(self.name, self.positions, position)
            self.series = images[self._index]
            self.lacks_planes = whole and self._has_planes_never_taken()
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
        xml, plane = self.file.ome_metadata or "", self.series.keyframe.shape
        alike = [s for s in self._images("T")[: self._index] if s.keyframe.shape == plane]
        return ome.pixels_of(xml, self.path, plane, len(alike))

    @property
    def files(self) -> tuple[Path, ...]:
        if not self.series.is_multifile:
            return (self.path,)
        return tuple(sorted({_path_of(page) for page in self.series if page}))

    def channel_names(self) -> list[str]:
        if self.ome_pixels is not None:
            return ome.channel_names(self.ome_pixels)
        return _labelled_channels(self.file.imagej_metadata or {})

    def has(self, chosen: dict[int, int]) -> bool:
        if not self.lacks_planes:
            return True
        pages, _ = self._pages(index_of(chosen, len(self.shape)))
        return all(self.series[number] is not None for number in np.ravel(pages).tolist())

    def read(self, chosen: dict[int, int]) -> np.ndarray:
        index = index_of(chosen, len(self.shape))
        with decoding(self.path):
            return self._mapped(index) if self._is_one_block else self._decoded(index)

    @property
    def has_small_header(self) -> bool:
        return len(self.series) == 1 and len(self.series.keyframe.description) < SHORT_TEXT

    def rest(self) -> None:
        """Closes a file that has a small header. Each reading then opens it for the while."""
        self.file.filehandle.close()

    @property
    def _is_one_block(self) -> bool:
        if self.lacks_planes or self.series.is_multifile:
            return False
        return self.series.dataoffset is not None

    def _mapped(self, index: tuple[int | slice, ...]) -> np.ndarray:
        """Needs no page headers: ImageJ writes only the first in a large file."""
        stored_type = self.series.dtype.newbyteorder(self.series.keyframe.parent.byteorder)
        whole = np.memmap(self.path, stored_type, "r", self.series.dataoffset or 0, self.shape)
        return np.array(whole[index], self.series.dtype)

    def _pages(self, index: tuple[int | slice, ...]) -> tuple[np.ndarray, int]:
        """The first axes count pages and the rest lie within a page. Also gives how many count."""
        count = len(self.series)
        split = next(n for n in range(len(self.shape)) if math.prod(self.shape[:n]) == count)
        return np.arange(count).reshape(self.shape[:split])[index[:split]], split

    def _decoded(self, index: tuple[int | slice, ...]) -> np.ndarray:
        pages, split = self._pages(index)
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

    def _images(self, appended_as: str) -> list[Series]:
        """Pictures of one size that were appended one by one are one image, with a new axis."""
        own = [series for series in self.file.series if self._has_page_here(series)]
        if not own:
            raise InputError(f"{self.path}: its OME metadata does not list it; was it renamed?")
        full_size = [series for series in own if not series.keyframe.is_reduced] or own
        widest = max(full_size, key=lambda series: series.keyframe.imagewidth)
        images = [series for series in full_size if not _is_thumbnail(series, widest)]
        first, forms = images[0], {(series.shape, series.dtype) for series in images}
        if len(images) == 1 or len(forms) > 1 or first.kind == "ome" or len(first) > 1:
            return images
        pages, shape = [series.keyframe for series in images], (len(images), *first.shape)
        return [Series(pages, shape, first.dtype, appended_as + first.axes, kind="appended")]

    def _has_page_here(self, series: Series) -> bool:
        """OME metadata also lists the positions that other files hold."""
        if series.kind != "ome":
            return True
        return any(self.path.samefile(path) for path in {_path_of(p) for p in series if p})

    def _has_planes_never_taken(self) -> bool:
        """Unlike those of a file that is lost."""
        if self.series.kind != "ome" or None not in [*self.series] or self.ome_pixels is None:
            return False
        return all(self.path.with_name(name).is_file() for name in ome.file_names(self.ome_pixels))

    def _is_cut_off(self) -> bool:
        series, file = self.series, self.series.keyframe.parent
        planes = series.size // series.keyframe.size
        if planes < (file.imagej_metadata or {}).get("images", 0):
            return True
        if self._is_one_block:
            return (series.dataoffset or 0) + series.nbytes > file.filehandle.size
        if len(series) < planes or (None in [*series] and not self.lacks_planes):
            return True
        last = file.pages[-1]
        return max(np.add(last.dataoffsets, last.databytecounts)) > file.filehandle.size

    def _lists_lost_pages(self) -> bool:
        """Whether the last page that can be found points to another."""
        if self.series.kind in COUNTED_KINDS and not self.lacks_planes:
            return False
        handle = self.file.filehandle
        handle.seek(self.file.pages.next_page_offset or handle.size)
        return any(handle.read(self.file.tiff.offsetsize))


@contextmanager
def _opened(page: Page | None) -> Iterator[None]:
    """A file may be at rest, and tifffile keeps the other files of an OME-TIFF closed."""
    if page is None or not page.parent.filehandle.closed:
        yield
        return
    page.parent.filehandle.open()
    with closing(page.parent.filehandle):
        yield


def _labelled_channels(facts: dict) -> list[str]:
    """From ImageJ's slice labels, if each channel has its own in every frame."""
    count, labels = facts.get("channels", 1), np.atleast_1d(facts.get("Labels", [])).tolist()
    names = [label.partition("\n")[0].strip() for label in labels]
    # ImageJ may name only the first frame's planes.
    is_steady = all(name in ("", names[i % count]) for i, name in enumerate(names))
    return names[:count] if count > 1 and is_steady and all(names[:count]) else []


def _path_of(page: Page) -> Path:
    return Path(page.parent.filehandle.path)


def _is_thumbnail(series: Series, other: Series) -> bool:
    """One that is not marked as such: a single plane, and a small copy of the other's outline."""
    small, large = series.keyframe, other.keyframe
    scale = small.imagewidth / large.imagewidth
    same_outline = abs(small.imagelength - scale * large.imagelength) <= 1
    return series.size == small.size and scale <= THUMBNAIL and same_outline
