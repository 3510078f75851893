"""Reads a result folder, ours or anyone's."""

import csv
from pathlib import Path

import numpy as np

from ctc.calibration import Calibration
from ctc.datasets import known_calibration
from ctc.errors import InputError
from ctc.frames.channels import Channel
from ctc.frames.files import image_files
from ctc.frames.movie import Source, open_masks, open_movie
from ctc.nodes import Nodes, nodes_of
from ctc.parallel import stream_map
from ctc.paths import absolute
from ctc.progress import log, progress
from ctc.regions import Regions
from ctc.results.folders import check_is_result, frames_beside, sequence_of
from ctc.results.record import DETECTIONS, Record, read_record
from ctc.results.result import Result
from ctc.results.tracks import RESULT_TABLE, read_tracks
from ctc.rules import lineage_faults, refuse
from ctc.tracking import Tracking

MOVED = 0.05  # pixels: a cell whose centre is further from the recorded one was redrawn


def load(
    result: Path | str,
    images: Source | None = None,
    *,
    channel: Channel = None,
    axes: str | None = None,
    pixel_size: float | None = None,
    interval: float | None = None,
) -> Result:
    """Reads a result folder. What is not given comes from its record, where it has one."""
    folder, given = absolute(result), Calibration(pixel_size, interval)
    check_is_result(folder)
    record, masks = read_record(folder), open_masks(folder)
    if not (table := folder / RESULT_TABLE).is_file():
        raise InputError(f"{table}: is missing; masks alone are tracked by `ctc link`")
    lineage, faults = read_tracks(table)
    refuse(faults)

    def measure(t: int) -> tuple[np.ndarray, np.ndarray]:
        regions = Regions.of(masks[t])
        return regions.labels, regions.centres

    measured = stream_map(measure, range(len(masks)), masks.pixels)
    labels, centres = zip(*progress(measured, "reading", len(masks)), strict=True)
    nodes, centre = nodes_of(enumerate(labels)), np.concatenate(centres)
    names = [str(path) for path in masks.files]
    refuse([*lineage_faults(lineage, nodes, [*range(len(masks))], str(table), names.__getitem__)])
    original, confidence, repaired = _recorded(folder / DETECTIONS, nodes, centre)
    tracking = Tracking(lineage, nodes.frame, nodes.label, original, centre, confidence, repaired)

    if images is None:
        images = _images_of(folder, record)
    if record and isinstance(images, Path | str) and Path(images).name == _name(record):
        channel, axes = record.channel if channel is None else channel, axes or record.axes
    movie = None if images is None else open_movie(images, channel, axes)
    calibration = given | (record.calibration if record else Calibration())
    if movie:
        movie.check_matches(masks)
        calibration |= movie.calibration
    calibration |= known_calibration(sequence_of(folder))
    log.info(f"{folder}: images {movie.name if movie else 'unknown (--images)'}; {calibration}")
    return Result(folder, tracking, lambda: masks, movie, calibration)


def _name(record: Record) -> str | None:
    return record.images.name if record.images else None


def _images_of(folder: Path, record: Record | None) -> Path | None:
    """The recorded ones, which may have moved along with the result. Otherwise `X/01`."""
    if record:
        places = [record.images, folder.with_name(record.images.name)] if record.images else []
        return next((place for place in places if place.exists()), None)
    beside = frames_beside(folder)
    return None if beside and image_files(beside, "mask") else beside


def _recorded(path: Path, nodes: Nodes, centre: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each cell's original label, confidence and repair, unless it has been edited since."""
    values = np.tile([0.0, np.nan, 0.0], (len(nodes), 1))
    if path.is_file():
        axes = ["z", "y", "x"][-centre.shape[1] :]
        rows = _columns(path, ["frame", "label", "original_label", "confidence", "repaired", *axes])
        node = nodes.find(*np.nan_to_num(rows[:, :2]).astype(np.int64).T)
        rows, node = rows[node >= 0], node[node >= 0]
        same = np.abs(rows[:, 5:] - centre[node]).max(axis=1) < MOVED
        values[node[same]] = rows[same, 2:5]
    return np.nan_to_num(values[:, 0]).astype(np.int64), values[:, 1], values[:, 2] > 0


def _columns(path: Path, names: list[str]) -> np.ndarray:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = (row for row in csv.DictReader(file) if any(row.values()))
            return np.fromiter(
                (float(row[name] or "nan") for row in rows for name in names), float
            ).reshape(-1, len(names))
    except (KeyError, ValueError, csv.Error) as error:
        raise InputError(
            f"{path}: is no longer a comma-separated table of {', '.join(names)}; restore it, or "
            "delete it to go on without those facts"
        ) from error
