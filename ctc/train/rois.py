"""Reads ImageJ's regions of interest as label images."""

from collections import defaultdict
from pathlib import Path

import numpy as np
from roifile import ROI_TYPE, ImagejRoi, roiread
from skimage.draw import polygon

from ctc.errors import InputError
from ctc.progress import log

ROI_SUFFIXES = {".zip", ".roi"}
AREAS = {ROI_TYPE.POLYGON, ROI_TYPE.RECT, ROI_TYPE.OVAL, ROI_TYPE.FREEHAND, ROI_TYPE.TRACED}


def rois_by_frame(path: Path, frames: int, shape: tuple[int, ...]) -> dict[int, list[ImagejRoi]]:
    if len(shape) == 3:
        raise InputError(f"{path}: ROIs cannot outline a volume; save them as a label stack")
    try:
        found = roiread(path)
    except Exception as error:  # a damaged archive fails in many ways
        raise InputError(f"{path}: not a readable set of ImageJ ROIs ({error})") from error
    rois = found if isinstance(found, list) else [found]
    areas = [roi for roi in rois if roi.roitype in AREAS]
    if lines := len(rois) - len(areas):
        log.warning(f"{path}: left out {lines} of its ROIs, as lines and points outline nothing")
    by_frame = defaultdict(list)
    for roi in areas:
        if roi.top >= shape[0] or roi.left >= shape[1] or min(roi.bottom, roi.right) < 0:
            raise InputError(f"{path}: ROI {roi.name} lies outside the image; is it another's?")
        by_frame[_frame_of(roi, frames, path)].append(roi)
    return dict(sorted(by_frame.items()))


def _frame_of(roi: ImagejRoi, frames: int, path: Path) -> int:
    """ImageJ counts from 1, and has a position for plain stacks and three for hyperstacks."""
    if frames == 1:
        return 0
    number = roi.t_position or roi.position or roi.z_position
    if not 1 <= number <= frames:
        raise InputError(
            f"{path}: ROI {roi.name} belongs to none of the {frames} frames; draw it on the movie"
        )
    return number - 1


def painted_rois(rois: list[ImagejRoi], shape: tuple[int, ...]) -> np.ndarray:
    """A pixel is inside if its centre is. Where ROIs overlap, the later one has it."""
    mask = np.zeros(shape, np.int32)
    for label, roi in enumerate(rois, 1):
        corners = (ring.T - 0.5 for ring in roi.coordinates(multi=True))
        rings = [polygon(y, x, shape) for x, y in corners]
        pixels = np.concatenate([np.ravel_multi_index(ring, shape) for ring in rings])
        pixels, times = np.unique(pixels, return_counts=True)
        mask.ravel()[pixels[times % 2 == 1]] = label  # a ring inside another is a hole
    return mask
