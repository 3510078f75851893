"""Repairs over-splitting: a brief track that comes out of a cell and goes back is part of it."""

import numpy as np

from ctc.regions import hosts
from ctc.track.detections import AREA
from ctc.track.draft import Draft

MAX_WHOLE = 1.7  # typical cells: anything larger may be two that were briefly told apart


def rejoin_pieces(draft: Draft) -> None:
    for pieces in draft.brief_tracks():
        rest = _rest_of(draft, pieces)
        if all(draft.frame[piece] in rest for piece in pieces):
            for piece in pieces:
                frame = draft.frame[piece]
                canvas = draft.canvas(frame)
                canvas[canvas == piece + 1] = rest[frame] + 1
                draft.commit(frame, canvas)


def _rest_of(draft: Draft, pieces: list[int]) -> dict[int, int]:
    """By frame, the track that covers the pieces both just before and just after, if one does."""
    first, last = draft.frame[pieces[-1]], draft.frame[pieces[0]]
    before = _host(draft, pieces[-1], first - 1) if first else -1
    if before < 0 or draft.scene.look[before, AREA] > np.log(MAX_WHOLE):
        return {}
    track = [_host(draft, pieces[0], last + 1)]  # followed back to before the pieces
    while track[-1] >= 0 and draft.frame[track[-1]] >= first:
        track.append(draft.previous[track[-1]])
    return {draft.frame[cell]: cell for cell in track} if track[-1] == before else {}


def _host(draft: Draft, cell: int, frame: int) -> int:
    """The detection in `frame` that covers most of where the cell is, or -1."""
    (host,), _ = hosts(draft.region(cell, frame), draft.masks[frame])
    return int(draft.cells_in(frame)[host]) if host >= 0 else -1
