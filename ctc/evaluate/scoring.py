"""Scores one sequence, in one pass over its frames."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ctc.errors import InputError
from ctc.evaluate import sources
from ctc.evaluate.matching import FrameMatch, Matching, match_frame
from ctc.evaluate.measures import Measures, measure
from ctc.evaluate.mistakes import Mistake, list_mistakes, origins_of
from ctc.evaluate.sources import Image, OutlineArrays, Source
from ctc.frames.movie import Frames
from ctc.frames.stored import size_text
from ctc.lineage import Lineage
from ctc.nodes import Nodes
from ctc.parallel import stream_map
from ctc.progress import progress
from ctc.regions import Regions, jaccard_indices
from ctc.results.folders import find_truth
from ctc.rules import lineage_faults, refuse


class Scores(dict[str, float | None]):
    """The measures by name, with None for what is undefined. `errors` is filled on request."""

    def __init__(self, measures: Measures, errors: Iterable[Mistake] = ()) -> None:
        super().__init__(measures)
        self.errors = list(errors)
        self.origins: dict[Mistake, list[float]] = {}  # the centre where an edge's error starts


def score(
    result: Path | str, truth: Path | str | None = None, *, tolerance: int = 1, errors: bool = False
) -> Scores:
    """Scores a result folder. `X/01_RES` finds `X/01_GT`. BIO takes BC(`tolerance`)."""
    own = sources.result_folder(Path(result))
    true = sources.truth_folder(find_truth(Path(result), Path(truth) if truth else None))
    return _score(own, true, tolerance, errors)


def score_arrays(
    masks: Frames,
    lineage: Lineage | None = None,
    *,
    true_masks: Frames | None = None,
    true_lineage: Lineage | None = None,
    outlines: Frames | OutlineArrays | None = None,
    tolerance: int = 1,
    errors: bool = False,
) -> Scores:
    """Scores masks in memory against `true_masks` (TRA's markers) and `outlines` (SEG's).

    `outlines` has every frame, or maps the annotated frames or `(frame, slice)` pairs to images.
    """
    true = sources.arrays("truth", true_masks, true_lineage, outlines)
    return _score(sources.arrays("result", masks, lineage), true, tolerance, errors)


class _Comparison(NamedTuple):
    jaccard: list[np.ndarray]
    match: FrameMatch | None = None
    centres: tuple[np.ndarray, np.ndarray] | None = None


def _score(result: Source, truth: Source, tolerance: int, errors: bool) -> Scores:
    frames = sorted(truth.masks.keys() | truth.outlines.keys())
    if not frames:
        raise InputError(f"{truth.name}: has no annotated frame")
    refuse([f"{result.name}: no mask for frame {t}" for t in frames if t not in result.masks])
    if truth.lineage is not None and truth.masks and len(result.masks) != len(truth.masks):
        raise InputError(
            f"{result.name}: has {len(result.masks)} frames, "
            f"but {truth.name} has {len(truth.masks)}"
        )
    if truth.lineage is not None and max(truth.masks, default=-1) >= len(truth.masks):
        absent = next(t for t in range(len(truth.masks)) if t not in truth.masks)
        raise InputError(f"{truth.name}: no markers for frame {absent}")
    compare = partial(_compare, result, truth, errors)
    compared = list(progress(stream_map(compare, frames), "scoring", len(frames)))

    matches = [each.match for each in compared if each.match]
    matching, lineages = Matching.of(matches) if matches else None, None
    if matching and truth.lineage is not None and result.lineage is not None:
        lineages = truth.lineage, result.lineage
        refuse(_faults(truth, matching.truth) + _faults(result, matching.result))
    jaccard = np.concatenate([[], *(part for each in compared for part in each.jaccard)])
    measures, marks = measure(jaccard, matching, lineages, tolerance)
    if not (errors and matching):
        return Scores(measures)
    centres = zip(*(each.centres for each in compared if each.centres), strict=True)
    true_centres, own_centres = map(np.concatenate, centres)
    scores = Scores(measures, list_mistakes(marks, matching, true_centres, own_centres))
    scores.origins = origins_of(scores.errors, matching, true_centres, own_centres)
    return scores


def _faults(source: Source, nodes: Nodes) -> list[str]:
    lineage, masks = source.lineage or Lineage(), source.masks
    return list(lineage_faults(lineage, nodes, [*masks], source.table, lambda t: masks[t].name))


def _compare(result: Source, truth: Source, with_centres: bool, t: int) -> _Comparison:
    mask, name = result.masks[t].read(), result.masks[t].name
    if mask.ndim not in (2, 3):
        raise InputError(f"{name}: has {mask.ndim} axes; masks are (t, [z,] y, x)")
    own = Regions.of(mask)

    def regions_of(image: Image, shape: tuple[int, ...]) -> Regions:
        if (true := image.read()).shape != shape:
            raise InputError(
                f"{name}: is {size_text(shape)}, but {image.name} is {size_text(true.shape)}"
            )
        return Regions.of(true)

    jaccard = []
    for z, image in truth.outlines.get(t, []):
        slices = mask.reshape(-1, *mask.shape[-2:])
        if z is not None and z >= len(slices):
            raise InputError(f"{image.name}: {name} has no slice {z}")
        part = own if z is None else Regions.of(slices[z])
        jaccard.append(jaccard_indices(regions_of(image, part.shape), part))
    if t not in truth.masks:
        return _Comparison(jaccard)
    markers = regions_of(truth.masks[t], mask.shape)
    centres = (markers.centres, own.centres) if with_centres else None
    return _Comparison(jaccard, match_frame(t, markers, own), centres)
