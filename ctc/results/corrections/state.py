"""The cells and their links after some edits."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ctc.errors import InputError
from ctc.keys import take_or
from ctc.lineage import Lineage, lineage_of_links
from ctc.regions import Regions
from ctc.results.corrections.edit import Edit, Place
from ctc.results.corrections.original import FROM_TRACKING, Original
from ctc.results.writing import MAX_16_BIT_LABEL
from ctc.tracked_cells import BY_SOLVER, CHANGED, Tracking

NONE = -1  # in place of a detection's number


class Rule(NamedTuple):
    """What an edit holds to. `new` has no source, and `end` no target."""

    edit: Edit
    source: int
    target: int


@dataclass
class State:
    """Detections keep their numbers, and new ones are added at the end."""

    original: Original
    cells: np.ndarray
    redrawn: dict[int, Regions] = field(default_factory=dict)  # masks, by frame
    rules: list[Rule] = field(default_factory=list)
    checked: set[int] = field(default_factory=set)  # frames

    def copy(self) -> State:
        return State(
            self.original, self.cells.copy(), {**self.redrawn}, [*self.rules], {*self.checked}
        )

    def __len__(self) -> int:
        return len(self.original.masks)

    def __getitem__(self, frame: int) -> Regions:
        """The frame's mask, labelled with the detections' numbers plus 1."""
        return self.redrawn[frame] if frame in self.redrawn else self.original.masks[frame]

    def check_is_within(self, place: Place) -> None:
        limits = len(self), *self.original.shape
        if not all(0 <= at < n for at, n in zip((place.frame, *place.pixel), limits, strict=False)):
            raise InputError(f"{place} is outside the movie")

    def cell_or_none(self, place: Place) -> int:
        self.check_is_within(place)
        mask = self[place.frame]
        position = np.ravel_multi_index(place.pixel, mask.shape)
        runs = np.flatnonzero((mask.start <= position) & (position < mask.stop))
        return int(mask.labels[mask.owner[runs[0]]]) - 1 if len(runs) else NONE

    def cell_at(self, place: Place) -> int:
        if (cell := self.cell_or_none(place)) == NONE:
            raise InputError(f"there is no cell at {place}")
        return cell

    def region(self, cell: int) -> Regions:
        mask = self[int(self.cells["frame"][cell])]
        return mask.select(mask.labels == cell + 1)

    def children(self, cell: int) -> list[int]:
        return np.flatnonzero(self.cells["previous"] == cell).tolist()

    def follow(self, target: int, source: int, mark: int = BY_SOLVER) -> None:
        """What was known of the old link no longer holds."""
        cell = self.cells[target]
        cell["previous"], cell["link_edit"] = source, mark
        cell["confidence"] = np.nan if mark == BY_SOLVER else 1
        cell["alternative"], cell["alternative_probability"] = NONE, np.nan

    def redraw(self, frame: int, canvas: np.ndarray) -> tuple[list[int], list[int]]:
        """Takes a mask whose labels beyond the last are new cells, without holes between them.

        Gives the detections that may now follow another, and those that another may follow.
        """
        before, mask = self[frame], Regions.of(canvas)
        numbers = mask.labels - 1
        new = np.zeros((numbers >= len(self.cells)).sum(), self.cells.dtype)
        new["frame"], new["kept"], new["previous"], new["alternative"] = frame, True, NONE, NONE
        new["confidence"] = new["alternative_probability"] = np.nan
        self.cells = cells = np.append(self.cells, new)
        moved = np.abs(cells["centre"][numbers] - mask.centres).max(axis=1, initial=0) > 1e-6
        changed = numbers[moved | (cells["area"][numbers] != mask.areas)]
        cells["area"][numbers], cells["centre"][numbers] = mask.areas, mask.centres
        cells["mask_edit"][changed] = CHANGED
        self.redrawn[frame] = mask

        gone = np.setdiff1d(before.labels - 1, numbers)
        touched = np.append(changed, gone)
        heirs = np.flatnonzero(np.isin(cells["previous"], touched))
        sources = np.setdiff1d(np.append(changed, cells["previous"][touched]), [NONE])
        for orphan in np.flatnonzero(np.isin(cells["previous"], gone)).tolist():
            self.follow(orphan, NONE)
        cells["kept"][gone], cells["previous"][gone] = False, NONE
        return [*changed, *heirs], sources.tolist()

    def tracking(self) -> tuple[Tracking, np.ndarray]:
        """Also gives each entry's number."""
        numbers = np.flatnonzero(self.cells["kept"])
        numbers = numbers[np.argsort(self.cells["frame"][numbers], kind="stable")]
        entry_of = np.full(len(self.cells), NONE)
        entry_of[numbers] = np.arange(len(numbers))
        columns = {name: self.cells[name][numbers] for name in FROM_TRACKING}
        previous = take_or(entry_of, self.cells["previous"][numbers], NONE)
        alternative = take_or(entry_of, columns["alternative"], NONE)
        columns["alternative_probability"][(columns["alternative"] >= 0) & (alternative < 0)] = (
            np.nan
        )
        columns["confidence"][previous < 0] = np.nan
        lineage, label = lineage_of_links(columns["frame"], previous)
        names = self._track_labels(columns["label"][np.unique(label, return_index=True)[1]])
        tracks = lineage.table()
        tracks[:, [0, 3]] = names[tracks[:, [0, 3]]]
        tracking = Tracking(Lineage(sorted(tracks.tolist())), **columns)
        return replace(tracking, label=names[label], alternative=alternative), numbers

    def _track_labels(self, former: np.ndarray) -> np.ndarray:
        """For 0 and each track: the former label of its first detection, if that is still free."""
        names, first = np.zeros(len(former), int), np.unique(former, return_index=True)[1]
        names[first] = former[first]
        fresh = np.flatnonzero(names == 0)
        names[fresh] = self.original.cells["label"].max(initial=0) + 1 + np.arange(len(fresh))
        if names.max(initial=0) > MAX_16_BIT_LABEL:
            return np.arange(len(names) + 1)
        return np.append(0, names)
