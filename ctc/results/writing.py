"""Writes a result folder, and refuses to write where that would lose something."""

import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

import numpy as np
import tifffile

from ctc.atomic import claim_output
from ctc.errors import InputError
from ctc.frames.spool import Spool
from ctc.lineage import Lineage
from ctc.parallel import stream_map
from ctc.progress import log, progress
from ctc.regions import Regions
from ctc.results.detection_table import write_detections
from ctc.results.names import DETECTIONS, TRACK_TABLE, mask_name, result_files
from ctc.results.record import Record, write_record
from ctc.results.swap import complete_swap, new_result
from ctc.tracked_cells import Tracking

MAX_16_BIT_LABEL = 2**16 - 1


@contextmanager
def claim_result(output: Path, inputs: Iterable[Path]) -> Iterator[None]:
    """Entered before the long work: checks that `output` can take a result, and claims it."""
    for source in map(Path.resolve, inputs):
        if source in (output.resolve(), *map(Path.resolve, result_files(output))):
            raise InputError(f"{output}: is the input folder; write the result somewhere else")
    existing = next(folder for folder in (output, *output.absolute().parents) if folder.exists())
    if not existing.is_dir():
        raise InputError(f"{existing}: is a file, not a folder")
    if not os.access(existing, os.W_OK):
        raise InputError(f"{existing}: is not writable; choose another output folder with -o")
    complete_swap(output)
    with claim_output(output):
        yield


class Masks(Protocol):
    def __len__(self) -> int: ...
    def __getitem__(self, frame: int, /) -> Regions: ...


def track_labels(masks: Masks, tracking: Tracking) -> Iterator[tuple[Regions, np.ndarray]]:
    """Each frame's regions, and their tracks' labels in the type that the masks get."""
    kind = np.uint16 if tracking.label.max(initial=0) <= MAX_16_BIT_LABEL else np.uint32
    for frame, labels in enumerate(tracking.labels_by_frame(len(masks))):
        yield masks[frame], labels.astype(kind)


def write_result(
    output: Path, masks: Spool, tracking: Tracking, digits: int, record: Record
) -> None:
    """`output` has been claimed."""
    if len(tracking.lineage) > MAX_16_BIT_LABEL:
        log.warning(
            f"{output}: {len(tracking.lineage):,} tracks need 32-bit masks, which the challenge "
            "does not take"
        )
    with new_result(output) as folder:
        write_cells(folder, masks, tracking, digits)
        write_record(folder, record)


def write_cells(folder: Path, masks: Masks, tracking: Tracking, digits: int) -> None:
    """The masks' numbers are at least `digits` wide."""
    digits = max(3, digits, len(str(len(masks) - 1)))

    def write(numbered: tuple[int, tuple[Regions, np.ndarray]]) -> None:
        frame, (regions, labels) = numbered
        write_image(folder / mask_name(frame, digits), regions.paint(labels))

    frames = enumerate(track_labels(masks, tracking))
    written = stream_map(write, frames, math.prod(masks[0].shape))
    list(progress(written, "writing", len(masks)))
    write_tracks(folder / TRACK_TABLE, tracking.lineage)
    write_detections(folder / DETECTIONS, tracking)


def write_image(path: Path, image: np.ndarray) -> None:
    """A page per slice. PackBits is the one compression that every TIFF reader must know."""
    tifffile.imwrite(path, image, photometric="minisblack", compression="packbits", maxworkers=1)


def write_tracks(path: Path, lineage: Lineage) -> None:
    path.write_bytes("".join(" ".join(map(str, track)) + "\n" for track in lineage).encode())
