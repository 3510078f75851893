"""Candidates that keep two cells apart for as long as they lie in one blob."""

from collections.abc import Iterable, Iterator

import numpy as np
import scipy  # loads its parts when they are first used

from ctc.candidates import KEPT_APART, Candidates
from ctc.regions import Regions, hosts
from ctc.track.draft import BRIEF

AREA_CHANGE = 1.2  # at most, from the cells to their blob
TWO_CELLS = 1.7  # typical areas: a smaller blob may well be one cell
LEAST_SHARE = 0.2  # of the blob, that each of two cells has
LONG_APART = 20  # frames, for which the first frame's cells are taken to have been there


def with_cells_kept_apart(
    frames: Iterable[tuple[Regions, Candidates]], stage_steps: np.ndarray
) -> Iterator[tuple[Regions, Candidates]]:
    """`stage_steps` is how far the stage has moved since the frame before, in pixels."""
    before = None  # labelled with the number of frames for which each was seen on its own
    for (cells, candidates), step in zip(frames, stage_steps, strict=True):
        if before is None:
            before = cells.labelled(np.full(len(cells), LONG_APART))
            yield cells, candidates
            continue
        before = before.moved(np.tile(step, (len(before), 1)))
        host, ages = hosts(before, cells)[0], np.ones(len(cells), int)
        np.maximum.at(ages, host[host >= 0], before.labels[host >= 0] + 1)
        splits = dict(_splits(before, cells, host))
        offers = [_offer(cells.labels[blob], parts, before) for blob, parts in splits.items()]
        yield cells, Candidates.joined([candidates, *offers])
        whole = ~np.isin(np.arange(len(cells)), [*splits])
        before = sum(splits.values(), cells.labelled(ages).select(whole))


def _splits(before: Regions, cells: Regions, host: np.ndarray) -> Iterator[tuple[int, Regions]]:
    lasting_guests = np.bincount(host + 1, before.labels > BRIEF, len(cells) + 1)[1:]
    guests_area = np.bincount(host + 1, before.areas, len(cells) + 1)[1:]
    fits = (guests_area < AREA_CHANGE * cells.areas) & (cells.areas < AREA_CHANGE * guests_area)
    for index in np.flatnonzero((lasting_guests > 1) & fits):
        blob = cells.select(np.arange(len(cells)) == index)
        parts = _shared_out(blob, before.select(host == index))
        is_even = parts.areas.min() * len(parts) / 2 > LEAST_SHARE * blob.areas[0]
        if len(parts) > 1 and is_even and parts.labels.min() > BRIEF:
            yield int(index), parts


def _offer(blob: int, parts: Regions, others: Regions) -> Candidates:
    """It is doubtful if the blob is small, or if the parts were only briefly seen apart."""
    shortfall = max(TWO_CELLS - parts.areas.sum() / np.median(others.areas), 0)
    margin = shortfall + 4 / parts.labels.min() ** 1.5
    return Candidates.of(KEPT_APART, parts.labelled(0 * parts.labels), np.array([[blob]]), margin)


def _shared_out(blob: Regions, guests: Regions) -> Regions:
    """The guests move as one to where the blob is, and each pixel goes to the nearest."""
    move = blob.centres[0] - np.average(guests.centres, axis=0, weights=guests.areas)
    guests = guests.moved(np.tile(move, (len(guests), 1))).in_order()
    low, high = (blob + guests).bounds()
    shape = tuple(high - low)
    seeds = guests.placed(-low, shape).paint(1 + np.arange(len(guests), dtype=np.int32))
    nearest = scipy.ndimage.distance_transform_edt(seeds == 0, None, False, True)
    inside = blob.placed(-low, shape).paint(np.ones(1, bool))
    parts = Regions.of(seeds[*nearest] * inside).placed(low, blob.shape)
    return parts.labelled(guests.labels[parts.labels - 1])
