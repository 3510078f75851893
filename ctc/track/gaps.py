"""Repairs gaps: a cell that was there before and after was there in between.

It is expected on the straight line between its two sightings. On background its mask is filled
in. Inside another detection, the two were merged, and that detection is split.
"""

from collections import defaultdict

import numpy as np
import skimage  # loads its parts when they are first used
from scipy import ndimage

from ctc.datasets import field_of_interest
from ctc.regions import Regions
from ctc.track.draft import Draft

MIN_SHARE = 0.3  # of the expected area, that each cell must be left with


def close_gaps(draft: Draft, fill: bool, split: bool, border: int, keep_empty: bool) -> None:
    children, skipped = draft.children(), defaultdict(list)
    bridges = draft.kept & (draft.previous >= 0) & (draft.frame - draft.frame[draft.previous] > 1)
    for end in np.flatnonzero(bridges).tolist():
        start = draft.previous[end]
        for frame in range(draft.frame[start] + 1, draft.frame[end]):
            skipped[frame].append((start, end))
    brief = {cell for cells in draft.brief_tracks() for cell in cells}
    field = np.zeros(draft.masks[0].shape, bool)
    field[field_of_interest(border)] = True

    for frame, gaps in sorted(skipped.items()):
        if keep_empty and not draft.masks[frame]:
            continue
        canvas = draft.canvas(frame)
        for start, end in gaps:
            ghost = _ghost(draft, start, end, frame, divides=children[start] > 1)
            if not len(expected := ghost.pixels()[0]):
                continue
            values, counts = np.unique(canvas.ravel()[expected], return_counts=True)
            host = values[counts.argmax()] if 2 * counts.max() > len(expected) else 0
            if not (split if host else fill):
                continue
            pixels = (
                np.flatnonzero(canvas == host) if host else expected[canvas.ravel()[expected] == 0]
            )
            # A brief track that is mostly the expected cell is that cell, not one that hides it.
            whole = not host or (host - 1 in brief and 3 * counts.max() > 2 * len(pixels))
            parts = [pixels] if whole else _split(pixels, expected, canvas.shape)
            if all(len(p) >= MIN_SHARE * len(expected) and field.ravel()[p].any() for p in parts):
                canvas.ravel()[parts[0]] = draft.spare + 1
                draft.insert(frame, before=end)
        draft.commit(frame, canvas)


def _ghost(draft: Draft, start: int, end: int, frame: int, divides: bool) -> Regions:
    """The nearer sighting's mask, moved to where the cell should be. A mother is no daughter's."""
    share = (frame - draft.frame[start]) / (draft.frame[end] - draft.frame[start])
    step = (draft.scene.position[end] - draft.scene.position[start]) / draft.scene.voxel
    cell, part = (start, share) if share <= 0.5 and not divides else (end, share - 1)
    return draft.region(cell, frame).moved(part * step[None])


def _split(host: np.ndarray, expected: np.ndarray, shape: tuple[int, ...]) -> list[np.ndarray]:
    """The host's pixels in two, by a watershed from the cores of the expected cell and the rest."""
    where = tuple(axis - axis.min() + 1 for axis in np.unravel_index(host, shape))

    def depth(inside: np.ndarray | bool) -> np.ndarray:
        box = np.zeros([axis.max() + 2 for axis in where], bool)
        box[where] = inside
        return ndimage.distance_transform_edt(box)

    whole, claimed = depth(True), np.isin(host, expected)
    seeds = sum(n * (d > d.max() / 2) for n, d in enumerate([depth(claimed), depth(~claimed)], 1))
    won = skimage.segmentation.watershed(-whole, seeds, mask=whole > 0)[where] == 1
    return [host[won], host[~won]]
