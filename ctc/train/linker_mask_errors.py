"""Gives good masks the errors of a real segmenter, so that the linker learns to see past them."""

from itertools import count
from typing import NamedTuple

import numpy as np

from ctc.lineage import Lineage
from ctc.regions import Regions, diameter, overlaps
from ctc.simulation.population import Canvas

DURATIONS = [1, 1, 2, 3, 3, 4]  # frames


class _Error(NamedTuple):
    kind: str
    last_frame: int
    label: int
    other: int  # the label that it merges into, or that its piece takes
    share: float  # of its rows, where it is split


def with_errors(masks: list[Regions], rate: float, rng: np.random.Generator) -> list[Regions]:
    """Starts an error in about `rate` of the cells. The masks must be labelled by track."""
    spoiled: list[Regions] = []
    errors: list[_Error] = []
    unused_labels = count(max(regions.labels.max(initial=0) for regions in masks) + 1)
    for t, regions in enumerate(masks):
        for index in np.flatnonzero(rng.random(len(regions)) < rate).tolist():
            # A cell with no neighbour cannot merge, so merging is tried more often.
            kind = str(rng.choice(["miss", "split", "merge"], p=[0.25, 0.2, 0.55]))
            other = _neighbour(regions, index, rng) if kind == "merge" else next(unused_labels)
            last_frame = t + int(rng.choice(DURATIONS)) - 1
            share = rng.uniform(0.2, 0.8)
            errors.append(_Error(kind, last_frame, regions.labels[index], other, share))
        errors = [error for error in errors if error.last_frame >= t]
        spoiled.append(_spoil(regions, errors))
    return spoiled


def _spoil(regions: Regions, errors: list[_Error]) -> Regions:
    run_labels = regions.labels[regions.owner]
    for error in errors:
        runs = np.flatnonzero(run_labels == error.label)
        if error.kind == "miss":
            run_labels[runs] = 0
        elif error.kind == "merge" and error.other in regions.labels:
            run_labels[runs] = error.other
        elif error.kind == "split":
            run_labels[runs[: round(error.share * len(runs))]] = error.other
    kept = run_labels > 0
    labels, owner = np.unique(run_labels[kept], return_inverse=True)
    return Regions(regions.shape, labels, owner, regions.start[kept], regions.stop[kept])


def _neighbour(regions: Regions, index: int, rng: np.random.Generator) -> int:
    """The label of a cell that nearly touches this one, or 0."""
    cell = regions.select(np.arange(len(regions)) == index)
    for offset in rng.integers(-4, 5, (6, 1, len(regions.shape))):
        touched = overlaps(cell.moved(offset), regions).second
        if (touched != index).any():
            return int(regions.labels[touched[touched != index][0]])
    return 0


def merged_where_they_touch(masks: list[Regions], rng: np.random.Generator) -> list[Regions]:
    """Half of the pairs that come to touch are one blob until they part, or for a few frames."""
    ages: dict[tuple[int, int], int] = {}
    spoiled = [masks[0]]
    for regions in masks[1:]:
        pairs = {(label, _neighbour(regions, i, rng)) for i, label in enumerate(regions.labels)}
        touching = sorted({(min(pair), max(pair)) for pair in pairs if min(pair)})
        ages = {pair: ages.get(pair, rng.choice([0, max(DURATIONS)])) + 1 for pair in touching}
        merging = [pair for pair, age in ages.items() if age < max(DURATIONS)]
        spoiled.append(_spoil(regions, [_Error("merge", 0, *pair, 0) for pair in merging]))
    return spoiled


def as_discs(masks: list[Regions], diameter: float) -> list[Regions]:
    """Marks of one size in place of outlines, as a detector of spots or a person makes them."""
    marked = []
    for regions in masks:
        canvas = Canvas(regions.shape)
        for label, centre in zip(regions.labels, regions.centres, strict=True):
            _paint_disc(canvas, centre, diameter / 2, label)
        marked.append(Regions.of(canvas.mask))
    # Where one hides another, the lineage would lack a cell.
    return marked if [*map(len, marked)] == [*map(len, masks)] else masks


def with_fragments(
    masks: list[Regions], lineage: Lineage, rng: np.random.Generator
) -> list[Regions]:
    """Cells that end without daughters fall into pieces, which linger for a few frames."""
    canvases = [Canvas(regions.shape) for regions in masks]
    parents, unused_labels = {track.parent for track in lineage}, count(len(lineage) + 1)
    for label, _, end, _ in lineage:
        cell = masks[end].select(masks[end].labels == label)
        centre, size = cell.centres[0], float(diameter(cell.areas[0]))
        mid_field = (centre > size).all() and (centre + size < cell.shape).all()
        for _ in range(rng.integers(2, 6) if label not in parents and mid_field else 0):
            place, piece = centre + rng.normal(0, 0.3 * size, 2), next(unused_labels)
            radius = size * rng.uniform(0.1, 0.27)
            for canvas in canvases[end + 1 :][: rng.integers(1, 7)]:
                _paint_disc(canvas, place, radius, piece)
                place, radius = (
                    place + rng.normal(0, 0.05 * size, 2),
                    radius * rng.uniform(0.8, 1.03),
                )
    return _behind(masks, canvases)


def partly_dark(masks: list[Regions], rng: np.random.Generator) -> list[Regions]:
    """A few frames lose the cells on one side, as when a shutter sticks."""
    first, edge = rng.integers(len(masks)), rng.uniform(0.2, 0.8) * masks[0].shape[-1]
    dark = range(first, first + rng.integers(1, 4))
    return [m.select(m.centres[:, -1] < edge) if t in dark else m for t, m in enumerate(masks)]


def with_specks(masks: list[Regions], rng: np.random.Generator) -> list[Regions]:
    """Dirt, of which some stays in place."""
    shape, count = masks[0].shape, int(rng.integers(3, 30))
    places, radii = rng.uniform(0, shape, (count, 2)), rng.uniform(0.8, rng.uniform(1, 3.5), count)
    first_label, staying = max(m.labels.max(initial=0) for m in masks) + 1, rng.random()
    canvases = [Canvas(shape) for _ in masks]
    for canvas in canvases:
        moves = rng.random(count) > staying
        places[moves] = rng.uniform(0, shape, (moves.sum(), 2))
        for label, (place, radius) in enumerate(zip(places, radii, strict=True), first_label):
            _paint_disc(canvas, place, radius, label)
    return _behind(masks, canvases)


def _behind(masks: list[Regions], canvases: list[Canvas]) -> list[Regions]:
    whole = (regions.paint(regions.labels) for regions in masks)
    return [Regions.of(np.where(m > 0, m, c.mask)) for m, c in zip(whole, canvases, strict=True)]


def _paint_disc(canvas: Canvas, centre: np.ndarray, radius: float, label: int) -> None:
    box, offsets = canvas.around(centre, radius)
    canvas.paint(box, np.hypot(*offsets) / radius, label)
