"""Reads the files of a result folder, ours or anyone's."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from ctc.calibration import Calibration
from ctc.datasets import known_calibration
from ctc.errors import InputError
from ctc.frames.channels import Channel
from ctc.frames.movie import Movie, Source
from ctc.frames.opening import open_masks, open_movie, positions
from ctc.nodes import nodes_of
from ctc.parallel import stream_map
from ctc.progress import log, progress
from ctc.regions import Regions
from ctc.results.detection_table import read_detections
from ctc.results.folders import check_is_result, frames_beside, mask_images
from ctc.results.names import DETECTIONS, TRACK_TABLE, sequence_of
from ctc.results.record import Record, digest, read_record
from ctc.results.recorded_facts import Facts, unedited_facts
from ctc.results.result import Result
from ctc.results.track_table import read_tracks
from ctc.rules import check_lineage, refuse
from ctc.tracked_cells import Tracking


def read_result(
    folder: Path,
    images: Source | None = None,
    channel: Channel = None,
    axes: str | None = None,
    pixel_size: float | None = None,
    interval: float | None = None,
    announce: bool = True,
) -> Result:
    """What is not given comes from its record, where it has one."""
    calibration = Calibration(pixel_size, interval)
    check_is_result(folder)
    record, masks = read_record(folder), open_masks(folder)
    tracking = _read_tracking(folder, masks, record)

    if images is not None:
        movie: Movie | None = _open_images(images, record, channel, axes)
    elif record:
        movie = _recorded_images(folder, record, channel, axes)
    else:
        movie = _images_beside(folder, channel, axes)
    if record:
        calibration |= _recorded_calibration(record, movie)
    if movie:
        movie.check_matches(masks)
        calibration |= movie.calibration
    calibration |= known_calibration(sequence_of(folder))
    if announce:
        log.info(f"{folder}: images {movie.name if movie else 'unknown (--images)'}; {calibration}")
    verdict, border = (record.verdict, record.border) if record else (None, 0)
    return Result(folder, tracking, lambda: masks, movie, calibration, verdict, border)


def _read_tracking(folder: Path, masks: Movie, record: Record | None) -> Tracking:
    if not (table := folder / TRACK_TABLE).is_file():
        raise InputError(f"{table}: is missing; masks alone are tracked by `ctc link`")
    lineage, faults = read_tracks(table)
    refuse(faults)

    def measure(t: int) -> tuple[np.ndarray, np.ndarray]:
        regions = Regions.of(masks[t])
        return regions.labels, regions.centres

    measured = stream_map(measure, range(len(masks)), masks.pixels)
    labels, centres = zip(*progress(measured, "reading", len(masks)), strict=True)
    check_lineage(lineage, dict(enumerate(labels)), str(table), lambda t: str(masks.files[t]))
    nodes, centre = nodes_of(enumerate(labels)), np.concatenate(centres)
    facts = Facts.unknown(len(nodes))
    if (folder / DETECTIONS).is_file():
        recorded = read_detections(folder / DETECTIONS, centre.shape[1])
        facts = unedited_facts(recorded, nodes, centre, lineage, record)
    return Tracking(lineage, nodes.frame, nodes.label, centre=centre, **facts._asdict())


def _open_images(
    images: Source, record: Record | None, channel: Channel, axes: str | None
) -> Movie:
    """The recorded channel and axes apply to a movie of the recorded name."""
    name = Path(images).name if isinstance(images, Path | str) else None
    if record and record.images and record.images.name == name:
        channel = record.channel if channel is None else channel
        return open_movie(images, channel, axes or record.axes, record.position, record.names)
    is_one = not (record and record.position and positions(images))
    return open_movie(images, channel, axes, None if is_one or not record else record.position)


def _recorded_images(
    folder: Path, record: Record, channel: Channel, axes: str | None
) -> Movie | None:
    """The movie that was tracked: where it was, or beside the result if the two have moved."""
    if record.images is None:
        return None
    places = dict.fromkeys(
        [
            record.images,
            (folder.parent if record.position else folder).with_name(record.images.name),
        ]
    )
    faults = []
    for place in filter(Path.exists, places):
        try:
            movie = _open_images(place, record, channel, axes)
        except InputError as error:
            faults.append(str(error))
            continue
        if digest(movie.files) == record.images_digest:
            return movie
        faults.append(f"{place}: has changed since {folder.name} was made from it")
    if faults:
        raise InputError(f"{faults[0]}; name the movie to use, even this one, with --images")
    return None


def _images_beside(folder: Path, channel: Channel, axes: str | None) -> Movie | None:
    beside = frames_beside(folder)
    return open_movie(beside, channel, axes) if beside and not mask_images(beside) else None


def _recorded_calibration(record: Record, movie: Movie | None) -> Calibration:
    """Of unevenly spaced frames, version 1 kept only the typical step."""
    recorded = record.calibration
    if record.version == 1 and movie and movie.calibration.times and recorded.interval:
        own = movie.calibration
        if math.isclose(recorded.interval, own.interval or 0, rel_tol=1e-4):
            return replace(recorded, times=own.times)
    return recorded
