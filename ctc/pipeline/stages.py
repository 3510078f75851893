"""Segmenting and tracking, as a record says. Each notes what it estimates in `record.found`."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ctc.atomic import errors_name
from ctc.candidates import Candidates
from ctc.datasets import in_field
from ctc.frames.movie import Movie
from ctc.frames.spool import Spool
from ctc.parallel import stream_map
from ctc.pipeline.judgement import BLANK_MASKS, NO_CELLS, judge
from ctc.pipeline.kept_pixels import KeptPixels
from ctc.progress import log, progress
from ctc.regions import Regions
from ctc.results.record import Record
from ctc.track.costs import load_costs
from ctc.track.m2track import observe, select, track
from ctc.track.plausibility import lineage_signs
from ctc.tracked_cells import Tracking

if TYPE_CHECKING:
    from ctc.segment.segmenter import Segmenter

Cells = Iterable[tuple[Regions, np.ndarray | None]]  # each frame's cells, with its image if known


@contextmanager
def mask_spool() -> Iterator[Spool]:
    """Its file has no name, so a full disk is reported by the folder that it is in."""
    with errors_name(Path(tempfile.gettempdir())), Spool() as masks:
        yield masks


def fitted_segmenter(movie: Movie, record: Record, device: str | None) -> Segmenter:
    from ctc.segment.segmenter import Segmenter  # slow to import, and `link` needs no network

    segmenter = Segmenter(record.recipe, device, len(movie), movie.pixels)
    if segmenter.settings.resize is None:
        record.found["resize"] = factor = segmenter.fit_scale(movie)
        log.info(f"resize {factor:g}, from the size of the cells found")
    return segmenter


def segmented_cells(segmenter: Segmenter, movie: Movie, record: Record) -> Cells:
    found: Cells
    if "select" in record.recipe.track.repairs and len(movie) > 1:
        found = _segmented_and_selected(segmenter, movie, record)
    else:
        found = progress(segmenter(movie), "segmenting", len(movie))
    return ((cells.select(in_field(cells, record.border)), frame) for cells, frame in found)


def labelled_cells(labels: Movie, images: Movie | None, record: Record) -> Cells:
    def read(t: int) -> Regions:
        return Regions.of(labels[t])

    given = progress(stream_map(read, range(len(labels)), labels.pixels), "reading", len(labels))
    if "select" in record.recipe.track.repairs:
        return _selected(
            ((cells, Candidates.none(cells)) for cells in given), _frames_of(images), record
        )
    return zip(given, _frames_of(images), strict=False)


def _segmented_and_selected(segmenter: Segmenter, movie: Movie, record: Record) -> Cells:
    with closing(KeptPixels(movie)) as pixels:
        segmented = progress(segmenter.with_candidates(movie), "segmenting", len(movie))
        yield from _selected(pixels.keeping(segmented), pixels.frames(), record)


def _selected(
    offered: Iterable[tuple[Regions, Candidates]],
    frames: Iterable[np.ndarray | None],
    record: Record,
) -> Cells:
    """The `frames` are read only once all has been `offered`."""
    with mask_spool() as spool:
        chosen = select(offered, spool, record.recipe.track)
        yield from zip(chosen, frames, strict=False)


def _frames_of(images: Movie | None) -> Iterator[np.ndarray | None]:
    if images is None:
        return repeat(None)
    return stream_map(images.__getitem__, range(len(images)), images.pixels)


def track_cells(cells: Cells, masks: Spool, record: Record) -> Tracking:
    """Leaves the cells' masks, repaired if the recipe says so, in `masks`."""
    settings = record.recipe.track
    if record.command == "run" and "select" in settings.repairs:
        # The choice drops the doubtful false cells, and `remove` gains nothing after it.
        repairs = tuple(repair for repair in settings.repairs if repair != "remove")
        settings = settings.model_copy(update={"repairs": repairs})
    costs = load_costs(settings)
    scene = observe(cells, masks, settings)
    record.found |= asdict(scene.motion) | {"drift": scene.motion.drift.round(2).tolist()}
    # A frame in which DMNet finds nothing is blank, and no place to fill cells in.
    keep_empty = record.command == "run"
    return track(scene, masks, costs, settings, record.border, keep_empty)


def judge_result(
    tracking: Tracking, movie: Movie, record: Record, segmenter: Segmenter | None = None
) -> None:
    """Without a `segmenter` the masks were given, and only their lineage is judged."""
    if not len(tracking.frame):
        record.found |= (NO_CELLS if segmenter else BLANK_MASKS).as_found()
        return
    signs: dict[str, float] = {}
    if segmenter:
        from ctc.segment.steadiness import outline_signs

        signs |= outline_signs(segmenter, movie, tracking)
    if len(movie) > 1:
        cell_size = record.found["diameter"]
        signs |= lineage_signs(tracking, len(movie), movie.shape, cell_size, record.border)
    record.found |= judge(signs).as_found()
