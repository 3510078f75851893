"""From frames, or from masks, to a result."""

from pathlib import Path

import numpy as np

from ctc.calibration import Calibration
from ctc.errors import InputError
from ctc.frames.channels import Channel
from ctc.frames.movie import Source, open_masks, open_movie
from ctc.parallel import stream_map
from ctc.paths import absolute
from ctc.pipeline.job import Given, Job
from ctc.regions import Regions
from ctc.results.result import Result
from ctc.results.tracks import RESULT_TABLE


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
    pixel_size: float | None = None,
    interval: float | None = None,
    **settings: object,
) -> Result:
    """Segments and tracks a folder of frames, a TIFF stack or an array `(t, [z,] y, x)`.

    `X/01` goes to `X/01_RES`, and an array nowhere unless there is an `output`. A challenge
    dataset's folder name picks its recipe and field of interest. `pixel_size` is in µm and
    `interval` in minutes. `settings` override keys of the recipe's `[segment]` and `[track]`.
    """
    movie = open_movie(_anchored(frames), channel, axes)
    if movie.path and (movie.path / RESULT_TABLE).is_file():
        raise InputError(f"{movie.path}: is a result, not a movie")
    given = Given(model, repair, channel, axes, Calibration(pixel_size, interval), settings)
    job = Job.of("run", movie, movie, output, given)
    return job.earlier(overwrite) or job.finish(job.segmented(device), "segmenting")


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
    pixel_size: float | None = None,
    interval: float | None = None,
    **settings: object,
) -> Result:
    """Tracks masks from any segmenter. Without `repair`, regions are only renumbered.

    `images` are the frames that the masks were made from: they make divisions surer.
    """
    movie = open_masks(_anchored(masks), axes and axes.upper().replace("C", ""))
    frames = None if images is None else open_movie(_anchored(images), channel, axes)
    if frames:
        frames.check_matches(movie)

    def read(t: int) -> tuple[Regions, np.ndarray | None]:
        return Regions.of(movie[t]), frames[t] if frames else None

    given = Given(model, repair, channel, axes, Calibration(pixel_size, interval), settings)
    job = Job.of("link", movie, frames, output, given)
    cells = stream_map(read, range(len(movie)), movie.pixels)
    return job.earlier(overwrite) or job.finish(cells, "reading")


def _anchored(source: Source) -> Source:
    return absolute(source) if isinstance(source, Path | str) else source
