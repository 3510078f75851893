"""Lets the links repair the masks: a cell that was there before and after was there in between."""

from collections import defaultdict
from collections.abc import Collection

import numpy as np

from ctc.frames.spool import Spool
from ctc.lineage import lineage_of_links
from ctc.regions import MAX_LABEL, Regions, hosts
from ctc.track.detections import AREA
from ctc.track.level2 import Links
from ctc.track.pairs import Scene
from ctc.track.redraw import Canvas
from ctc.tracking import Tracking

BRIEF = 3  # frames: a piece that lasts longer is taken for a cell
MAX_WHOLE = 1.7  # typical cells: anything larger may be two that were briefly told apart


class Repair:
    """Detections keep their numbers throughout: removed ones are marked, added ones appended."""

    def __init__(self, scene: Scene, masks: Spool, links: Links, border: int) -> None:
        self.scene, self.masks, self.border = scene, masks, border
        self.frame, self.label = scene.cells.frame, scene.cells.label
        self.previous, self.confidence = links.previous.copy(), links.confidence.copy()
        self.centre = scene.cells.centre / scene.voxel
        self.kept, self.repaired = np.ones(len(self.frame), bool), np.zeros(len(self.frame), bool)
        self.false = links.false

    def apply(self, repairs: Collection[str]) -> None:
        if "rejoin" in repairs:
            self._rejoin_pieces()
        self.kept &= ~self.false
        for frame in np.unique(self.frame[self.false]).tolist():
            regions, cells = self.masks[frame], self.scene.cells.of_frame(frame)
            self.masks[frame] = regions.select(
                np.isin(regions.labels, self.label[cells[self.kept[cells]]])
            )
        if "fill" in repairs or "split" in repairs:
            self._close_gaps("fill" in repairs, "split" in repairs)

    def tracking(self) -> Tracking:
        original = np.where(self.label > MAX_LABEL, 0, self.label)
        rows = np.flatnonzero(self.kept)
        rows = rows[np.lexsort((self.label[rows], self.frame[rows]))]
        renumbered = np.full(len(self.frame) + 1, -1)
        renumbered[rows] = np.arange(len(rows))
        lineage, label = lineage_of_links(self.frame[rows], renumbered[self.previous[rows]])
        columns = (original, self.centre, self.confidence, self.repaired)
        return Tracking(lineage, self.frame[rows], label, *(column[rows] for column in columns))

    def _region(self, cell: int, frame: int) -> Regions:
        """The cell's mask, where the stage would have carried it by `frame`."""
        regions, drift = self.masks[self.frame[cell]], self.scene.motion.drift
        stage = (drift[frame] - drift[self.frame[cell]]) / self.scene.voxel
        return regions.select(regions.labels == self.label[cell]).moved(stage[None])

    def _cell(self, frame: int, label: int) -> int:
        cells = self.scene.cells.of_frame(frame)
        return int(cells[np.searchsorted(self.label[cells], label)])

    def _host(self, cell: int, frame: int) -> int:
        """The detection in `frame` that covers most of where the cell is, or -1."""
        there = self.masks[frame]
        host = hosts(self._region(cell, frame), there)[0][0]
        return self._cell(frame, there.labels[host]) if host >= 0 else -1

    def _rejoin_pieces(self) -> None:
        """A brief track that comes out of a cell, and goes back into it, is a piece of it."""
        children = np.bincount(self.previous[self.previous >= 0], minlength=len(self.frame))
        for end in np.flatnonzero(
            self.kept & (children == 0) & (self.frame < len(self.masks) - 1)
        ).tolist():
            pieces = [end]
            while (
                len(pieces) <= BRIEF
                and (up := self.previous[pieces[-1]]) >= 0
                and children[up] == 1
            ):
                pieces.append(up)
            first = self.frame[pieces[-1]]
            if len(pieces) > BRIEF or first == 0:
                continue
            whole = [self._host(end, self.frame[end] + 1)]
            while whole[-1] >= 0 and self.frame[whole[-1]] >= first:
                whole.append(self.previous[whole[-1]])
            if whole[-1] < 0 or whole[-1] != self._host(pieces[-1], first - 1):
                continue
            if self.scene.look[whole[-1], AREA] > np.log(MAX_WHOLE):
                continue
            rest = {self.frame[cell]: cell for cell in whole}
            if all(self.frame[piece] in rest for piece in pieces):
                for piece in pieces:
                    self._merge(piece, rest[self.frame[piece]])

    def _merge(self, piece: int, cell: int) -> None:
        canvas = Canvas(self.masks[self.frame[cell]])
        canvas.merge(self.label[piece], self.label[cell])
        self.kept[piece] = False
        self._commit(self.frame[cell], canvas)

    def _close_gaps(self, fill: bool, split: bool) -> None:
        """Draws each skipped cell on the straight line between its two sightings."""
        lapse = self.frame - self.frame[self.previous]
        ends = np.flatnonzero(self.kept & (self.previous >= 0) & (lapse > 1)).tolist()
        children = np.bincount(
            self.previous[self.kept & (self.previous >= 0)], minlength=len(lapse)
        )
        skipped = defaultdict(list)
        for end in ends:
            start = self.previous[end]
            for frame in range(self.frame[start] + 1, self.frame[end]):
                skipped[frame].append((start, end))
        for frame, gaps in sorted(skipped.items()):
            canvas, added = Canvas(self.masks[frame]), []
            for start, end in gaps:
                share = (frame - self.frame[start]) / (self.frame[end] - self.frame[start])
                step = (self.scene.position[end] - self.scene.position[start]) / self.scene.voxel
                if share <= 0.5 and children[start] == 1:
                    ghost = self._region(start, frame).moved(share * step[None])
                else:
                    ghost = self._region(end, frame).moved((share - 1) * step[None])
                label = canvas.claim(ghost, fill, split, self.border)
                if label:
                    added.append((label, end))
            if added:
                self._append(frame, *map(np.array, zip(*added, strict=True)))
                self._commit(frame, canvas)

    def _append(self, frame: int, labels: np.ndarray, ends: np.ndarray) -> None:
        """Puts a new detection into the link that leads to each of `ends`."""
        new = len(self.frame) + np.arange(len(ends))
        self.frame = np.append(self.frame, np.full(len(ends), frame))
        self.label = np.append(self.label, labels)
        for name in ("previous", "confidence", "centre", "kept", "repaired"):
            column = getattr(self, name)
            setattr(self, name, np.concatenate([column, column[ends]]))
        self.previous[ends] = new

    def _commit(self, frame: int, canvas: Canvas) -> None:
        regions = self.masks[frame] = canvas.regions
        cells = np.flatnonzero(self.kept & (self.frame == frame))
        cells = cells[np.argsort(self.label[cells])]
        self.centre[cells] = regions.centres
        self.repaired[cells] |= np.isin(regions.labels, list(canvas.changed))
