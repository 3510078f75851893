"""Repairs gaps: a cell that was there before and after was there in between.

It is expected on the straight line between its two sightings. On background its mask is filled
in. Inside another detection, the two were merged, and that detection is split.
"""

from collections import defaultdict

import numpy as np
import scipy  # loads its parts when they are first used
import skimage  # loads its parts when they are first used

from ctc.datasets import field_of_interest
from ctc.regions import Regions
from ctc.track.draft import Draft

MIN_SHARE = 0.3  # of the expected area, that each cell must be left with


def close_gaps(draft: Draft, fill: bool, split: bool, border: int, keep_empty: bool) -> None:
    children = draft.children()
    brief = {cell for cells in draft.brief_tracks() for cell in cells}
    field = np.zeros(draft.masks[0].shape, bool)
    field[field_of_interest(border)] = True

    for frame, gaps in sorted(_gaps_by_frame(draft).items()):
        if keep_empty and not draft.masks[frame]:
            continue
        canvas = draft.canvas(frame)
        for start, end in gaps:
            mask = _expected_mask(draft, start, end, frame, divides=children[start] > 1)
            expected, _ = mask.pixels()
            if not len(expected):
                continue
            parts = _parts(canvas, expected, brief, fill, split)
            large_enough = all(len(part) >= MIN_SHARE * len(expected) for part in parts)
            if parts and large_enough and all(field.ravel()[part].any() for part in parts):
                canvas.ravel()[parts[0]] = draft.spare + 1
                draft.insert(frame, before=end)
        draft.commit(frame, canvas)


def _gaps_by_frame(draft: Draft) -> dict[int, list[tuple[int, int]]]:
    """The two ends of each link that skips the frame."""
    gaps = defaultdict(list)
    linked = draft.kept & (draft.previous >= 0)
    for end in np.flatnonzero(linked & (draft.frame - draft.frame[draft.previous] > 1)).tolist():
        start = draft.previous[end]
        for frame in range(draft.frame[start] + 1, draft.frame[end]):
            gaps[frame].append((start, end))
    return gaps


def _expected_mask(draft: Draft, start: int, end: int, frame: int, divides: bool) -> Regions:
    """The nearer sighting's mask, moved to where the cell should be.

    After a division, use the daughter's mask; the mother's is too large.
    """
    elapsed = (frame - draft.frame[start]) / (draft.frame[end] - draft.frame[start])
    move = (draft.scene.position[end] - draft.scene.position[start]) / draft.scene.voxel
    if elapsed <= 0.5 and not divides:
        return draft.region(start, frame).moved(elapsed * move[None])
    return draft.region(end, frame).moved((elapsed - 1) * move[None])


def _parts(
    canvas: np.ndarray, expected: np.ndarray, brief: set[int], fill: bool, split: bool
) -> list[np.ndarray]:
    """The pixels that the missing cell gets, then those left to a detection that hid it.

    There are none where the repair that it would take is not wanted.
    """
    beneath = canvas.ravel()[expected]
    values, counts = np.unique(beneath, return_counts=True)
    host, covered = values[counts.argmax()], counts.max()
    if host == 0 or 2 * covered <= len(expected):
        return [expected[beneath == 0]] if fill else []
    if not split:
        return []
    host_pixels = np.flatnonzero(canvas == host)
    # A brief track that is mostly the expected cell is that cell, not one that hides it.
    if host - 1 in brief and 3 * covered > 2 * len(host_pixels):
        return [host_pixels]
    return _split(host_pixels, expected, canvas.shape)


def _split(host: np.ndarray, expected: np.ndarray, shape: tuple[int, ...]) -> list[np.ndarray]:
    """The host's pixels in two, by a watershed from the cores of the expected cell and the rest."""
    # Coordinates in a box that leaves one pixel of background around the host.
    in_box = tuple(axis - axis.min() + 1 for axis in np.unravel_index(host, shape))

    def depth(inside: np.ndarray | bool) -> np.ndarray:
        box = np.zeros([axis.max() + 2 for axis in in_box], bool)
        box[in_box] = inside
        return scipy.ndimage.distance_transform_edt(box)

    def core(inside: np.ndarray) -> np.ndarray:
        distance = depth(inside)
        return distance > distance.max() / 2

    whole, claimed = depth(True), np.isin(host, expected)
    seeds = 1 * core(claimed) + 2 * core(~claimed)
    won = skimage.segmentation.watershed(-whole, seeds, mask=whole > 0)[in_box] == 1
    return [host[won], host[~won]]
