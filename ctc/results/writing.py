"""Writes a result folder, and refuses to write where that would lose something."""

import math
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import tifffile

from ctc.atomic import staged
from ctc.errors import InputError
from ctc.frames.spool import Spool
from ctc.lineage import Lineage
from ctc.parallel import stream_map
from ctc.paths import absolute
from ctc.progress import progress
from ctc.results.record import DETECTIONS, RECORD, REPORT, Record, write_record
from ctc.results.tracks import RESULT_TABLE
from ctc.tracking import Tracking

MAX_TRACKS = 2**16 - 1


def mask_files(folder: Path) -> list[Path]:
    return sorted(
        path for path in folder.glob("mask*.tif") if re.fullmatch(r"mask[0-9]+", path.stem)
    )


def result_files(folder: Path) -> list[Path]:
    """The files of a result, the track table first. Any other file is not ours to delete."""
    tables = [folder / name for name in (RESULT_TABLE, RECORD, DETECTIONS, REPORT)]
    return [path for path in tables + mask_files(folder) if path.is_file()]


def default_output(source: Path) -> Path:
    """`name_RES`, beside the folder `name` or the stack `name.tif`."""
    source = absolute(source)
    name = source.name if source.is_dir() else re.sub(r"(?i)(\.ome)?\.tiff?$", "", source.name)
    return source.with_name(f"{name}_RES")


def check_output(output: Path, inputs: Iterable[Path]) -> None:
    """Called before the long work."""
    for source in map(Path.resolve, inputs):
        if source in (output.resolve(), *map(Path.resolve, result_files(output))):
            raise InputError(f"{output}: is the input folder; write the result somewhere else")
    existing = next(folder for folder in (output, *output.absolute().parents) if folder.exists())
    if not existing.is_dir():
        raise InputError(f"{existing}: is a file, not a folder")
    if not os.access(existing, os.W_OK):
        raise InputError(f"{existing}: is not writable; choose another output folder with -o")


def painted(masks: Spool, tracking: Tracking) -> Iterator[np.ndarray]:
    """Each frame's mask, labelled by track."""
    kind = np.uint16 if len(tracking.lineage) <= MAX_TRACKS else np.uint32
    for regions, labels in zip(masks, tracking.labels_by_frame(len(masks)), strict=True):
        yield regions.paint(labels.astype(kind))


def write_result(
    output: Path, masks: Spool, tracking: Tracking, digits: int, record: Record
) -> None:
    fits = len(tracking.lineage) <= MAX_TRACKS
    target = output if fits else _unused(output.absolute().with_name(f"{output.name}_32bit"))
    digits = max(3, digits, len(str(len(masks) - 1)))
    with staged(target, result_files) as folder:

        def write(job: tuple[int, np.ndarray]) -> None:
            write_image(folder / f"mask{job[0]:0{digits}}.tif", job[1])

        written = stream_map(write, enumerate(painted(masks, tracking)), math.prod(masks[0].shape))
        list(progress(written, "writing", len(masks)))
        write_tracks(folder / RESULT_TABLE, tracking.lineage)
        write_record(folder, tracking, record)
    if not fits:
        raise InputError(
            f"{output}: {len(tracking.lineage):,} tracks do not fit the challenge's 16-bit masks; "
            f"the lineage is kept, with 32-bit masks, in {target}"
        )


def write_image(path: Path, image: np.ndarray) -> None:
    """A page per slice. PackBits is the one compression that every TIFF reader must know."""
    tifffile.imwrite(path, image, photometric="minisblack", compression="packbits", maxworkers=1)


def write_tracks(path: Path, lineage: Lineage) -> None:
    path.write_bytes("".join(" ".join(map(str, track)) + "\n" for track in lineage).encode())


def _unused(folder: Path) -> Path:
    return _unused(folder.with_name(f"{folder.name}_")) if folder.exists() else folder
