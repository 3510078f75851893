"""Masks from any segmenter, as one label for each cell.

Labels stay as they are, even where one is in pieces. In binary masks each connected piece becomes
a cell. A movie is judged as a whole, since one frame with one cell looks the same either way.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ctc.errors import InputError
from ctc.frames.images import as_mask
from ctc.frames.movie import Movie, Source
from ctc.frames.opening import open_masks
from ctc.frames.positions import Position
from ctc.progress import log
from ctc.regions import Regions

WHITES = (255, 65535)  # no segmenter gives its only cell such a label
MAX_CLASSES = 4  # a frame with more values than this holds labels
MAX_FRAGMENTS = 3  # a value in more large pieces than this is a class, not one cell
LARGE = 0.1  # of a value's largest piece
ADVICE = "save the masks with 0 for the background, and one value or a label each for the cells"


def open_cells(
    source: Source, axes: str | None = None, position: Position = None, names: str | None = None
) -> Movie:
    """For masks that are yet to be tracked. A result or a truth is read by `open_masks`."""
    masks = open_masks(source, axes, position, names)
    background = _binary_background(masks, masks.name)
    if background is None:
        return masks
    log.info(f"{masks.name}: the masks are binary, so each connected piece is taken as a cell")
    return replace(masks, read=lambda t: _label_pieces(masks[t] != background))


def as_cells(mask: np.ndarray, name: str) -> np.ndarray:
    """The same for one image on its own."""
    mask = as_mask(mask, name)
    background = _binary_background([mask], name)
    return mask if background is None else _label_pieces(mask != background)


@dataclass(frozen=True)
class _Layout:
    """How the pixels of one value lie in a frame."""

    pieces: int
    large_pieces: int
    surrounds: bool  # whether its largest piece reaches all four sides, as a background does

    @classmethod
    def of(cls, pixels: np.ndarray) -> _Layout:
        pieces = _label_pieces(pixels)
        regions = Regions.of(pieces)
        largest = regions.labels[regions.areas.argmax()]
        sides = pieces[..., 0, :], pieces[..., -1, :], pieces[..., 0], pieces[..., -1]
        return cls(
            pieces=len(regions),
            large_pieces=int((regions.areas >= LARGE * regions.areas.max()).sum()),
            surrounds=all(largest in side for side in sides),
        )


_Layouts = dict[int, _Layout]  # a frame's, by value


def _binary_background(masks: Iterable[np.ndarray], name: str) -> int | None:
    """The background's value if the masks are binary, and None if they hold labels."""
    frames: list[_Layouts] = []
    for mask in masks:
        values = _values(mask)
        if len(values) > MAX_CLASSES:
            _check_background_is_zero(mask, values[0], name)
            return None
        if len(values) > 1:
            frames.append({value: _Layout.of(mask == value) for value in values})
            if _shows_labels(frames[-1]):
                return None
    if not frames:
        return None
    if unclear := [frame for frame in frames if len(frame) > 2]:
        raise InputError(
            f"{name}: the values {', '.join(map(str, unclear[0]))} look like classes of pixels, "
            f"not a label for each cell; {ADVICE}"
        )
    background = _background(frames, name)
    return None if background == 0 and _is_one_cell(frames) else background


def _values(mask: np.ndarray) -> list[int]:
    labels = Regions.of(mask).labels.tolist()
    return labels if mask.all() else [0, *labels]


def _check_background_is_zero(mask: np.ndarray, lowest: int, name: str) -> None:
    if lowest != 0 and _Layout.of(mask == lowest).surrounds:
        raise InputError(f"{name}: label {lowest} looks like the background; {ADVICE}")


def _shows_labels(frame: _Layouts) -> bool:
    """Whether there are several values, each of which could be one cell."""
    cells = [layout for value, layout in frame.items() if value != 0]
    return len(cells) > 1 and all(
        cell.large_pieces <= MAX_FRAGMENTS and not cell.surrounds for cell in cells
    )


def _background(frames: list[_Layouts], name: str) -> int:
    """Of frames with two values each. Without a 0, it is the value that surrounds the other."""
    if all(0 in frame for frame in frames):
        if all(map(_looks_inverted, frames)):
            raise InputError(f"{name}: the masks look inverted, with 0 for the cells; {ADVICE}")
        return 0
    around = {value for frame in frames for value, layout in frame.items() if layout.surrounds}
    if len(around) != 1:
        raise InputError(f"{name}: cannot tell which value is the background; {ADVICE}")
    return around.pop()


def _looks_inverted(frame: _Layouts) -> bool:
    zero, other = frame[0], frame[max(frame)]
    return other.surrounds and not zero.surrounds and zero.pieces >= other.pieces


def _is_one_cell(frames: list[_Layouts]) -> bool:
    """A lone label may break up for a frame, but pieces that stay apart are cells."""
    if any(max(frame) in WHITES for frame in frames):
        return False
    pieces = [frame[max(frame)].pieces for frame in frames]
    broken = [count > 1 for count in pieces]
    stays_apart = broken[-1] or any(now and then for now, then in pairwise(broken))
    return not stays_apart and max(pieces) <= MAX_FRAGMENTS


def _label_pieces(pixels: np.ndarray) -> np.ndarray:
    pieces = Regions.of_pieces(pixels)
    return pieces.paint(pieces.labels.astype(np.uint32))
