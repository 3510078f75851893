"""What each kind of edit does. An edit that cannot be made raises `InputError`."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ctc.errors import InputError
from ctc.frames.images import read_mask
from ctc.frames.movie import Movie
from ctc.keys import take_or
from ctc.regions import Regions, hosts, jaccard_indices
from ctc.results.corrections import outlines
from ctc.results.corrections.edit import Edit, Place
from ctc.results.corrections.relink import relink
from ctc.results.corrections.state import NONE, Rule, State
from ctc.tracked_cells import CHANGED, CONFIRMED

Canvases = Iterator[tuple[int, np.ndarray]]  # frames with their new masks


@dataclass(frozen=True)
class Editor:
    """Changes `state` in place, and may leave it half changed when it refuses."""

    state: State
    images: Movie | None
    folder: Path

    def apply(self, edit: Edit) -> None:
        self.state.check_is_within(edit.at)
        if edit.action in ("link", "unlink", "new", "end"):
            relink(self.state, *self._impose(edit))
        else:
            self._redraw([*getattr(self, f"_{edit.action}")(edit)])

    def _impose(self, edit: Edit) -> tuple[list[int], list[int]]:
        """Gives the cells that it displaces, and those that it frees."""
        state, rule = self.state, self._rule(edit)
        for earlier in state.rules:
            if _contradict(rule, earlier) or _contradict(earlier, rule):
                raise InputError(f"it contradicts the earlier {earlier.edit}; take that back first")
        state.rules.append(rule)
        _, source, target = rule
        if edit.action in ("unlink", "end"):
            cut = [child for child in state.children(source) if target in (child, NONE)]
            for child in cut:
                state.follow(child, NONE)
            return cut, [source] if cut else []
        present = state.cells["previous"][target]
        as_tracked = target < len(state.original.cells) and (
            state.original.cells["previous"][target] == source
        )
        state.follow(target, source, CONFIRMED if as_tracked else CHANGED)
        if present == source:
            return [], []
        return [] if source == NONE else state.children(source), [present]

    def _rule(self, edit: Edit) -> Rule:
        cell = self.state.cell_at(edit.at)
        if edit.to is None:
            return Rule(edit, NONE, cell) if edit.action == "new" else Rule(edit, cell, NONE)
        if edit.to.frame <= edit.at.frame:
            raise InputError("a link leads to a later frame")
        return Rule(edit, cell, self.state.cell_at(edit.to))

    def _redraw(self, canvases: list[tuple[int, np.ndarray]]) -> None:
        """The rules in those frames are imposed again, as their pixels may be of other cells."""
        state, frames = self.state, {frame for frame, _ in canvases}
        loose = [state.redraw(frame, canvas) for frame, canvas in canvases]
        again = [
            r.edit
            for r in state.rules
            if {r.edit.at.frame, (r.edit.to or r.edit.at).frame} & frames
        ]
        state.rules = [rule for rule in state.rules if rule.edit not in again]
        for edit in again:
            if NONE not in (state.cell_or_none(place) for place in (edit.at, edit.to) if place):
                loose.append(self._impose(edit))
            elif edit.action == "link":
                raise InputError(f"it removes a cell of the earlier {edit}; take that back first")
        displaced, freed = ([c for part in side for c in part] for side in zip(*loose, strict=True))
        relink(state, displaced, freed)

    def _canvas(self, frame: int) -> np.ndarray:
        mask = self.state[frame]
        return mask.paint(mask.labels.astype(np.int32))

    @property
    def _new_label(self) -> int:
        return len(self.state.cells) + 1

    def _without(self, cells: list[int]) -> Canvases:
        for cell in cells:
            canvas = self._canvas(frame := int(self.state.cells["frame"][cell]))
            yield frame, canvas * (canvas != cell + 1)

    def _delete(self, edit: Edit) -> Canvases:
        return self._without([self.state.cell_at(edit.at)])

    def _delete_track(self, edit: Edit) -> Canvases:
        """From its birth to its division, across gaps."""
        state, life = self.state, [self.state.cell_at(edit.at)]
        while (earlier := state.cells["previous"][life[0]]) != NONE:
            if len(state.children(earlier)) > 1:
                break
            life.insert(0, earlier)
        while len(later := state.children(life[-1])) == 1:
            life += later
        return self._without(life)

    def _two_cells(self, edit: Edit) -> tuple[int, int, Place]:
        if edit.to is None or edit.to.frame != edit.at.frame:
            raise InputError(f"both places of a {edit.action} are in one frame")
        return self.state.cell_at(edit.at), self.state.cell_at(edit.to), edit.to

    def _merge(self, edit: Edit) -> Canvases:
        one, other, _ = self._two_cells(edit)
        if one == other:
            raise InputError("the two are already one cell")
        canvas = self._canvas(edit.at.frame)
        yield edit.at.frame, np.where(canvas == other + 1, one + 1, canvas)

    def _split(self, edit: Edit) -> Canvases:
        one, other, to = self._two_cells(edit)
        if one != other or to == edit.at:
            raise InputError("a split needs two different places in one cell")
        canvas, voxel = self._canvas(to.frame), self.state.original.voxel
        part = outlines.split_off(self.state.region(one), edit.at.pixel, to.pixel, voxel)
        canvas[part] = self._new_label
        yield to.frame, canvas

    def _add(self, edit: Edit) -> Canvases:
        (frame, click), original = edit.at, self.state.original
        if self.state.cell_or_none(edit.at) != NONE:
            raise InputError(f"there is already a cell at {edit.at}")
        canvas, image = self._canvas(frame), self.images[frame] if self.images else None
        pixels = outlines.around_a_click(click, canvas, image, original.cell_size, original.voxel)
        canvas[pixels] = self._new_label
        yield frame, canvas

    def _draw(self, edit: Edit) -> Canvases:
        """It replaces the cells that it mostly covers, and takes its pixels from the others."""
        (frame, plane), before = edit.at, self.state[edit.at.frame]
        drawn = np.zeros(before.shape, bool)
        drawn[*plane, *outlines.within(edit.corners(), before.shape)] = True
        if not drawn.any():
            raise InputError("the outline holds no pixel of the frame")
        is_covered = hosts(before, Regions.of(drawn))[0] >= 0
        canvas = before.paint(np.where(is_covered, 0, before.labels).astype(np.int32))
        canvas[drawn] = before.labels[is_covered][0] if is_covered.any() else self._new_label
        yield frame, canvas

    def _check(self, edit: Edit) -> Canvases:
        """The frame gets the mask that was checked, whatever a later run has found there."""
        state, frame, path = self.state, edit.at.frame, self.folder / Path(edit.outline).name
        if (
            not path.is_file()
            or (checked := Regions.of(read_mask(path))).shape != state[frame].shape
        ):
            raise InputError(f"its mask {path.name} is missing, or is of another size")
        is_same = jaccard_indices(checked, state[frame]) > 0.5
        labels = take_or(state[frame].labels, hosts(checked, state[frame])[0], 0)
        labels[~is_same] = self._new_label + np.arange((~is_same).sum())
        marks = state.cells["mask_edit"]
        marks[labels[is_same] - 1] = np.maximum(marks[labels[is_same] - 1], CONFIRMED)
        state.checked.add(frame)
        yield frame, checked.paint(labels.astype(np.int32))


def _contradict(rule: Rule, other: Rule) -> bool:
    if rule.edit.action != "link":
        return False
    if other.edit.action in ("link", "new"):
        return other.target == rule.target and other.source != rule.source
    return other.source == rule.source and other.target in (rule.target, NONE)
