"""Writes a result folder, and refuses to write where that would lose something."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import tifffile

from ctc.challenge.datasets import absolute
from ctc.errors import InputError
from ctc.frames.spool import Spool
from ctc.frames.tracks import RESULT_TABLE
from ctc.lineage import Lineage
from ctc.parallel import stream_map
from ctc.progress import progress
from ctc.regions import Regions
from ctc.tracking import Tracking
from ctc.write.atomic import staged
from ctc.write.record import DETECTIONS, RECORD, write_record

MAX_TRACKS = 2**16 - 1


def result_files(folder: Path) -> list[Path]:
    """The files of a result, the track table first. Any other file is not ours to delete."""
    tables = [folder / name for name in (RESULT_TABLE, RECORD, DETECTIONS)]
    masks = [path for path in folder.glob("mask*.tif") if re.fullmatch(r"mask[0-9]+", path.stem)]
    return [path for path in tables + sorted(masks) if path.is_file()]


def default_output(source: Path) -> Path:
    return Path(f"{absolute(source)}_RES")


def output_folders(inputs: list[Path], output: Path | None) -> list[Path]:
    """For several inputs `output` is the parent. Namesakes keep the folders they differ in."""
    defaults = [default_output(source) for source in inputs]
    if output is None or len(inputs) == 1:
        return [output] if output else defaults
    if len({folder.name for folder in defaults}) == len(defaults):
        return [output / folder.name for folder in defaults]
    shared = os.path.commonpath([folder.parent for folder in defaults])
    return [output / folder.relative_to(shared) for folder in defaults]


def check_output(output: Path, inputs: Iterable[Path], overwrite: bool) -> None:
    """Called before the long work."""
    if any(output.resolve() == folder.resolve() for folder in inputs):
        raise InputError(f"{output}: is the input folder; write the result somewhere else")
    existing = next(folder for folder in (output, *output.absolute().parents) if folder.exists())
    if not existing.is_dir():
        raise InputError(f"{existing}: is a file, not a folder")
    if not os.access(existing, os.W_OK):
        raise InputError(f"{existing}: is not writable; choose another output folder with -o")
    if not overwrite and result_files(output):
        raise InputError(f"{output}: holds an earlier result; replace it with --overwrite")


def write_result(
    output: Path, masks: Spool, tracking: Tracking, digits: int, facts: dict[str, object]
) -> None:
    fits = len(tracking.lineage) <= MAX_TRACKS
    target = output if fits else _unused(output.absolute().with_name(f"{output.name}_32bit"))
    digits = max(3, digits, len(str(len(masks) - 1)))
    with staged(target, result_files) as folder:

        def write(job: tuple[int, tuple[Regions, np.ndarray]]) -> None:
            frame, (regions, labels) = job
            mask = regions.paint(labels.astype(np.uint16 if fits else np.uint32))
            write_image(folder / f"mask{frame:0{digits}}.tif", mask)

        jobs = enumerate(zip(masks, tracking.labels_by_frame(len(masks)), strict=True))
        list(progress(stream_map(write, jobs), "writing", len(masks)))
        write_tracks(folder / RESULT_TABLE, tracking.lineage)
        write_record(folder, tracking, facts)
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
