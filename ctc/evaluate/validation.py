"""Checks a result folder against the challenge's format, and gathers every breach."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ctc.errors import InputError
from ctc.frames.files import numbers_in
from ctc.frames.images import as_mask, read_image
from ctc.frames.opening import open_movie
from ctc.frames.stored import size_text
from ctc.nodes import nodes_of
from ctc.parallel import stream_map
from ctc.progress import progress
from ctc.regions import Regions
from ctc.results.folders import find_results, frames_beside, mask_images
from ctc.results.names import CHALLENGE_MASK_NAME, TRACK_TABLE
from ctc.results.record import read_record
from ctc.results.track_table import read_tracks
from ctc.rules import lineage_faults


class _Inspection(NamedTuple):
    faults: list[str]
    shape: tuple[int, ...] | None = None
    labels: np.ndarray | None = None


def validate(result: Path | str, images: Path | str | None = None) -> list[str]:
    """Every breach of the format, so a valid result gives an empty list.

    The masks are also held to the number and size of the `images`: for `X/01_RES`, `X/01`.
    """
    return [fault for folder in find_results(Path(result)) for fault in _faults(folder, images)]


def _faults(folder: Path, images: Path | str | None) -> list[str]:
    masks, faults = _mask_files(folder)
    inspections = progress(stream_map(_inspect, masks.values()), "validating", len(masks))
    found = dict(zip(masks, inspections, strict=True))
    faults += [fault for inspection in found.values() for fault in inspection.faults]

    images = images or frames_beside(folder)
    count, shape = max(masks, default=0) + 1, None
    if images:
        record = read_record(folder)
        movie = open_movie(images, record.channel, record.axes) if record else open_movie(images)
        count, shape = len(movie), movie.shape
    faults += _frame_faults(folder, masks, count)
    shapes = {t: inspection.shape for t, inspection in found.items() if inspection.shape}
    for t, own in shapes.items():
        shape = shape or Counter(shapes.values()).most_common(1)[0][0]
        if own != shape:
            faults.append(f"{masks[t]}: frame {t} is {size_text(own)}, not {size_text(shape)}")

    table = folder / TRACK_TABLE
    if not table.is_file():
        return [*faults, f"{table}: is missing"]
    lineage, unreadable = read_tracks(table)
    if unreadable and not lineage:  # every label of every mask would be listed as well
        return faults + unreadable
    labels = {t: each.labels for t, each in found.items() if each.labels is not None}
    nodes, name = nodes_of(labels.items()), lambda t: str(masks[t])
    return [*faults, *unreadable, *lineage_faults(lineage, nodes, [*labels], str(table), name)]


def _mask_files(folder: Path) -> tuple[dict[int, Path], list[str]]:
    by_frame, faults = defaultdict(list), []
    for path in mask_images(folder):
        if not CHALLENGE_MASK_NAME.fullmatch(path.name):
            faults.append(f"{path}: expected a name like mask007.tif")
        if len(numbers := numbers_in(path)) == 1 and len(numbers[0]) <= 9:
            by_frame[int(numbers[0])].append(path)
    masks = {t: paths[0] for t, paths in sorted(by_frame.items())}
    widths = Counter(len(path.stem) for path in masks.values())
    for t, path in masks.items():
        faults += [f"{other}: frame {t} is also in {path.name}" for other in by_frame[t][1:]]
        if len(path.stem) != widths.most_common(1)[0][0]:
            faults.append(f"{path}: frame {t} is not padded to the width of the other names")
    return masks, faults


def _inspect(path: Path) -> _Inspection:
    try:
        image = read_image(path)
        labels = Regions.of(as_mask(image, str(path))).labels
    except InputError as error:
        return _Inspection([str(error)])
    wrong_type = f"{path}: is {image.dtype}, not uint16; the challenge takes only 16-bit masks"
    return _Inspection([] if image.dtype == np.uint16 else [wrong_type], image.shape, labels)


def _frame_faults(folder: Path, masks: dict[int, Path], count: int) -> Iterator[str]:
    expected = 0
    for t in [*(t for t in masks if t < count), count]:
        if t > expected:
            span = f"frame {expected}" if t == expected + 1 else f"frames {expected} to {t - 1}"
            yield f"{folder}: no mask for {span}"
        expected = t + 1
    for t, path in masks.items():
        if t >= count:
            yield f"{path}: frame {t} is beyond the sequence's {count} frames"
