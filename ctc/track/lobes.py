"""Repairs long splits: a piece that clings to a cell for its whole life is part of that cell."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ctc.keys import take_or
from ctc.lineage import lineage_of_links
from ctc.regions import overlaps
from ctc.track.detections import AREA
from ctc.track.draft import BRIEF, Draft

MAX_WHOLE = 1.45  # typical cells
MAX_TURNING = 0.3  # how far the piece strays from its place on the cell, against their distance
MAX_GROWTH = 1.6  # of the piece against the cell: a bud grows more
NEAR = 0.7  # of `Scene.gap`


def rejoin_lobes(draft: Draft) -> None:
    merges = defaultdict(list)
    for pieces, wholes in _clinging(draft):
        if all(_touch(draft, *pair) for pair in zip(pieces, wholes, strict=True)):
            for piece, whole in zip(pieces, wholes, strict=True):
                merges[draft.frame[piece]].append((piece, whole))
    for frame, pairs in merges.items():
        canvas = draft.canvas(frame)
        for piece, whole in pairs:
            canvas[canvas == piece + 1] = whole + 1
        draft.commit(frame, canvas)


def _clinging(draft: Draft) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The detections of a track without relatives, and those of the larger one beside it.

    In a colony or a tissue every cell clings, so the two must have no other close neighbour.
    """
    scene, count = draft.scene, len(draft.scene.cells)
    lineage, label = lineage_of_links(draft.frame[:count], draft.previous[:count])
    each, (nearest, second) = np.arange(count), scene.neighbours.T[:2]
    area = np.exp(scene.look[:, AREA])
    is_alone = (second < 0) | (scene.gap(each, second) > NEAR)
    clings = (nearest >= 0) & (scene.gap(each, nearest) < NEAR) & is_alone & is_alone[nearest]
    clings &= draft.kept[each] & take_or(draft.kept, nearest, False)
    parents, rows = {track.parent for track in lineage}, np.argsort(label, kind="stable")
    for track, pieces in zip(
        lineage, np.split(rows, np.bincount(label).cumsum()[1:-1]), strict=False
    ):
        wholes = nearest[pieces]
        if track.parent or track.label in parents or len(pieces) <= BRIEF:
            continue
        if not clings[pieces].all() or len(np.unique(label[wholes])) > 1:
            continue
        offset, share = scene.position[pieces] - scene.position[wholes], area[pieces] / area[wholes]
        turning = np.linalg.norm(offset.std(axis=0)) / np.linalg.norm(offset, axis=1).mean()
        early, late = (half.mean() for half in np.array_split(share, 2))
        is_small = np.log(share).mean() < 0 and np.median(area[pieces] + area[wholes]) < MAX_WHOLE
        if is_small and turning < MAX_TURNING and late < MAX_GROWTH * early:
            yield pieces, wholes


def _touch(draft: Draft, one: int, other: int) -> bool:
    first, second = (draft.region(cell, draft.frame[cell]) for cell in (one, other))
    steps = np.eye(len(first.shape))[:, None]
    return any(len(overlaps(first.moved(step), second).first) for step in (*steps, *-steps))
