"""From frames, or from masks, to a result."""

from pathlib import Path

from ctc.calibration import Calibration
from ctc.cores import using_threads
from ctc.errors import InputError
from ctc.frames.channels import Channel
from ctc.frames.masks import open_cells
from ctc.frames.movie import Movie, Source
from ctc.frames.opening import open_movie, positions
from ctc.frames.positions import Position
from ctc.paths import absolute
from ctc.pipeline import stages
from ctc.pipeline.destination import Destination
from ctc.pipeline.plan import UserChoices, plan_record
from ctc.results.names import TRACK_TABLE
from ctc.results.result import Result


def run(
    frames: Source,
    output: Path | str | None = None,
    *,
    model: Path | str | None = None,
    device: str | None = None,
    repair: bool = True,
    overwrite: bool = False,
    channel: Channel = None,
    axes: str | None = None,
    position: Position = None,
    names: str | None = None,
    pixel_size: float | None = None,
    interval: float | None = None,
    threads: int | None = None,
    **settings: object,
) -> Result:
    """Segments and tracks a folder of frames, a file or an array `(t, [z,] y, x)`.

    `X/01` goes to `X/01_RES`, and an array nowhere unless there is an `output`. A challenge
    dataset's folder name picks its recipe and field of interest. `pixel_size` is in µm and
    `interval` in minutes. `settings` override keys of the recipe's `[segment]` and `[track]`.
    """
    movie = open_movie(_anchored(frames), channel, axes, position, names)
    if movie.path and (movie.path / TRACK_TABLE).is_file():
        raise InputError(f"{movie.path}: is a result, not a movie")
    choices = UserChoices(
        model, repair, channel, axes, names, Calibration(pixel_size, interval), settings
    )
    record = plan_record("run", movie, movie, choices)
    destination = Destination(output, movie, movie)
    with using_threads(threads), destination.claim(), stages.mask_spool() as spool:
        if overwrite or not (result := destination.finished_result(record)):
            segmenter = stages.fitted_segmenter(movie, record, device)
            cells = stages.segmented_cells(segmenter, movie, record)
            tracking = stages.track_cells(cells, spool, record)
            stages.judge_result(tracking, movie, record, segmenter)
            result = destination.store(spool, tracking, record)
    return destination.with_edits(result)


def link(
    masks: Source,
    output: Path | str | None = None,
    *,
    images: Source | None = None,
    model: Path | str | None = None,
    repair: bool = False,
    overwrite: bool = False,
    channel: Channel = None,
    axes: str | None = None,
    position: Position = None,
    names: str | None = None,
    pixel_size: float | None = None,
    interval: float | None = None,
    threads: int | None = None,
    **settings: object,
) -> Result:
    """Tracks masks from any segmenter. Without `repair`, regions are only renumbered.

    `images` are the frames that the masks were made from: they make divisions surer.
    """
    if channel is not None and images is None:
        raise InputError("--channel picks a channel of --images; masks have only one")
    if images is None:
        labels, frames = open_cells(_anchored(masks), axes, position, names), None
    else:
        labels, frames = _masks_and_images(masks, images, channel, axes, position, names)
    choices = UserChoices(
        model, repair, channel, axes, names, Calibration(pixel_size, interval), settings
    )
    record = plan_record("link", labels, frames, choices)
    destination = Destination(output, labels, frames)
    with using_threads(threads), destination.claim(), stages.mask_spool() as spool:
        if overwrite or not (result := destination.finished_result(record)):
            cells = stages.labelled_cells(labels, frames, record)
            tracking = stages.track_cells(cells, spool, record)
            stages.judge_result(tracking, labels, record)
            result = destination.store(spool, tracking, record)
    return destination.with_edits(result)


def _masks_and_images(
    masks: Source,
    images: Source,
    channel: Channel,
    axes: str | None,
    position: Position,
    names: str | None,
) -> tuple[Movie, Movie]:
    """`names` are the images'. Their position has the name of the masks', or else its number."""
    of_masks = positions(masks, labels=True)
    labels = open_cells(_anchored(masks), axes, position if of_masks else None)
    if labels.position:
        is_named_alike = labels.position in positions(images, names)
        position = labels.position if is_named_alike else of_masks.index(labels.position) + 1
    frames = open_movie(_anchored(images), channel, axes, position, names)
    frames.check_matches(labels)
    return labels, frames


def _anchored(source: Source) -> Source:
    return absolute(source) if isinstance(source, Path | str) else source
