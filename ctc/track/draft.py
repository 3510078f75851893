"""The linked detections and their masks, while repairs edit them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ctc.frames.spool import Spool
from ctc.keys import find_keys, take_or
from ctc.lineage import lineage_of_links
from ctc.regions import MAX_LABEL, Regions
from ctc.track.level2 import Links
from ctc.track.scene import Scene
from ctc.tracked_cells import Tracking

BRIEF = 3  # frames: what lasts longer is taken for a cell


class Draft:
    """Detections keep their numbers. After the scene's comes a spare for each skipped frame."""

    def __init__(self, scene: Scene, masks: Spool, links: Links) -> None:
        cells, self.scene, self.masks = scene.cells, scene, masks
        linked = links.previous >= 0
        skipped_frames = (cells.frame[linked] - cells.frame[links.previous[linked]] - 1).sum()

        def with_spares(column: np.ndarray, value: float = 0) -> np.ndarray:
            spares = np.full((skipped_frames, *column.shape[1:]), value, column.dtype)
            return np.concatenate([column, spares])

        self.frame, self.label = with_spares(cells.frame), with_spares(cells.label)
        self.centre = with_spares(cells.centre / scene.voxel)
        self.previous = with_spares(links.previous, -1)
        self.confidence = with_spares(links.confidence)
        self.alternative = with_spares(links.alternative, -1)
        self.alternative_probability = with_spares(links.alternative_probability, np.nan)
        self.kept = with_spares(np.ones(len(cells), bool))
        self.repaired = self.label > MAX_LABEL  # chosen among candidates
        self._added: dict[int, list[int]] = defaultdict(list)
        self.spare = len(cells)  # the number that the next inserted detection gets

    def cells_in(self, frame: int) -> np.ndarray:
        """In the order of the frame's regions."""
        cells = np.append(self.scene.cells.of_frame(frame), self._added[frame]).astype(int)
        return cells[self.kept[cells]]

    def children(self) -> np.ndarray:
        """How many detections follow each."""
        linked = self.kept & (self.previous >= 0)
        return np.bincount(self.previous[linked], minlength=len(self.kept))

    def brief_tracks(self) -> Iterator[list[int]]:
        """The detections, last first, of each short track that leads nowhere within the movie."""
        children = self.children()
        dead_ends = self.kept & (children == 0) & (self.frame < len(self.masks) - 1)
        for end in np.flatnonzero(dead_ends).tolist():
            cells = [end]
            while len(cells) <= BRIEF:
                earlier = self.previous[cells[-1]]
                if earlier < 0 or children[earlier] > 1:
                    break
                cells.append(earlier)
            if len(cells) <= BRIEF:
                yield cells

    def region(self, cell: int, frame: int) -> Regions:
        """The cell's mask, where the stage would have carried it by `frame`."""
        regions, drift = self.masks[self.frame[cell]], self.scene.motion.drift
        stage = (drift[frame] - drift[self.frame[cell]]) / self.scene.voxel
        return regions.select(regions.labels == self.label[cell]).moved(stage[None])

    def canvas(self, frame: int) -> np.ndarray:
        """The frame's mask to draw on. A pixel holds its detection's number plus 1."""
        return self.masks[frame].paint(self.cells_in(frame).astype(np.int32) + 1)

    def insert(self, frame: int, before: int) -> None:
        """Puts the spare detection into the link that leads to `before`."""
        new, self.spare = self.spare, self.spare + 1
        self.frame[new], self.kept[new] = frame, True
        self.label[new] = MAX_LABEL + 1 + new  # sorts after every label that a mask can hold
        self.previous[new], self.confidence[new] = self.previous[before], self.confidence[before]
        self.previous[before] = new
        self._added[frame].append(new)

    def commit(self, frame: int, canvas: np.ndarray) -> None:
        """Takes the canvas as the frame's mask. Detections that are not on it are dropped."""
        before, regions = self.masks[frame], Regions.of(canvas)
        cells = regions.labels - 1
        self.kept[self.cells_in(frame)] = False
        self.kept[cells] = True
        area_before = take_or(before.areas, find_keys(before.labels, self.label[cells]), 0)
        self.repaired[cells] |= regions.areas != area_before
        self.centre[cells] = regions.centres
        self.masks[frame] = replace(regions, labels=self.label[cells])

    def remove(self, cells: np.ndarray) -> None:
        for frame in np.unique(self.frame[cells]).tolist():
            self.masks[frame] = self.masks[frame].select(~np.isin(self.cells_in(frame), cells))
        self.kept[cells] = False

    def tracking(self) -> Tracking:
        rows = np.flatnonzero(self.kept)
        rows = rows[np.argsort(self.frame[rows], kind="stable")]
        row_of = np.full(len(self.frame), -1)
        row_of[rows] = np.arange(len(rows))
        previous = take_or(row_of, self.previous[rows], -1)
        alternative = take_or(row_of, self.alternative[rows], -1)
        was_erased = (self.alternative[rows] >= 0) & (alternative < 0)
        lineage, label = lineage_of_links(self.frame[rows], previous)
        return Tracking(
            lineage=lineage,
            frame=self.frame[rows],
            label=label,
            original_label=np.where(self.label > MAX_LABEL, 0, self.label)[rows],
            centre=self.centre[rows],
            confidence=np.where(previous >= 0, self.confidence[rows], np.nan),
            repaired=self.repaired[rows],
            link_edit=np.zeros(len(rows), np.int8),
            mask_edit=np.zeros(len(rows), np.int8),
            alternative=alternative,
            alternative_probability=np.where(
                was_erased, np.nan, self.alternative_probability[rows]
            ),
        )
