"""Signs of whether the network knows a movie's cells: outlines that it knows do not waver."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.special import logit

from ctc.frames.movie import Frames
from ctc.parallel import stream_map
from ctc.recipe import SegmentSettings
from ctc.regions import jaccard_indices
from ctc.segment.predict import Predictor
from ctc.segment.resize import resize, scaled
from ctc.segment.scale import window_around
from ctc.segment.segmenter import Segmenter, cells_in, early_middle_late, plane_of
from ctc.segment.streams import MASK
from ctc.tracked_cells import Tracking

WINDOW = 448  # the side of the part of a frame that is tried, in the network's pixels
OTHER_VIEWS = [(1, 0.75), (2, 1.3)]  # quarter turns and a zoom; each is also mirrored
SHARP = 0.55  # a sharp edge keeps at most this much of its slope when it is smoothed
FEWEST = 6  # cells: fewer are no more suspect


class _Tally(NamedTuple):
    cells: int
    compared: int  # the cells of each view, against those of the other
    kept: int
    kept_iou: float
    mask_area: int
    cell_area: float
    slope: float  # of the picture, summed along the outlines
    smoothed_slope: float


def outline_signs(segmenter: Segmenter, frames: Frames, cells: Tracking) -> dict[str, float]:
    """From the most crowded part of three frames. Each sign is from 0, the best, to 1.

    changed: the share of the cells that are gone, split or merged in another view.
    wavering: how far the outlines of the others move, as 1 - IoU.
    unclaimed: the share of the mask that is in no cell.
    blurred: how little smoothing flattens the picture along the outlines.
    few: 1 / √cells. Clumps that pass for cells are few, and a few agree by chance.
    """
    factor, settings = segmenter.settings.resize or 1, segmenter.settings
    min_area = settings.min_area and round(settings.min_area * factor**2)
    settings = settings.model_copy(update={"resize": 1, "min_area": min_area})

    def tally(t: int) -> _Tally:
        z, places, side = plane_of(frames[t]), cells.centre[cells.frame == t, -2:], WINDOW / factor
        neighbours = KDTree(places).query_ball_point(places, side / 2, np.inf, return_length=True)
        part = z[window_around(places[neighbours.argmax()].astype(int), side, z.shape)]
        return _tally(resize(part, scaled(part.shape, factor)), segmenter.predictor, settings)

    occupied = np.unique(cells.frame)
    sampled = occupied[early_middle_late(len(occupied))].tolist()
    total = _Tally(*np.sum([*stream_map(tally, sampled, frames[0].size)], axis=0).tolist())
    return {
        "changed": 1 - total.kept / max(total.compared, 1),
        "wavering": 1 - total.kept_iou / total.kept if total.kept else 0.5,
        "unclaimed": 1 - total.cell_area / max(total.mask_area, 1),
        "blurred": min(max(total.smoothed_slope / (total.slope or 1) - SHARP, 0), 1),
        "few": max(total.cells, FEWEST) ** -0.5,
    }


def _tally(z: np.ndarray, predictor: Predictor, settings: SegmentSettings) -> _Tally:
    logits = predictor(z, 1)
    cells, ious = cells_in(logits, z, settings), []
    for turns, zoom in OTHER_VIEWS:
        view = predictor(np.ascontiguousarray(np.rot90(z, turns)[::-1]), zoom)
        others = cells_in(np.rot90(view[:, ::-1], -turns, axes=(1, 2)), z, settings)
        ious += [jaccard_indices(cells, others), jaccard_indices(others, cells)]
    iou = np.concatenate(ious)
    inside = cells.paint(np.ones(len(cells), bool))
    outline = inside & ~ndimage.binary_erosion(inside, border_value=1)
    return _Tally(
        cells=len(cells),
        compared=len(iou),
        kept=int((iou > 0.5).sum()),
        kept_iou=iou[iou > 0.5].sum(),
        mask_area=int((logits[MASK] > logit(settings.mask_threshold)).sum()),
        cell_area=cells.areas.sum(),
        slope=ndimage.gaussian_gradient_magnitude(z, 1)[outline].sum(),
        smoothed_slope=ndimage.gaussian_gradient_magnitude(z, 3)[outline].sum(),
    )
