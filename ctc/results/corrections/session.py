"""A result that is being corrected: its edits in order, kept on disk as each is made."""

import hashlib
import zlib
from collections import deque
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

import numpy as np

from ctc.atomic import claim_output, new_file, write_file
from ctc.errors import InputError
from ctc.frames.spool import Spool
from ctc.results.corrections.actions import Editor
from ctc.results.corrections.edit import Edit, edits_text, read_edits
from ctc.results.corrections.original import Original, stored_digests
from ctc.results.corrections.state import State
from ctc.results.names import CHECKED_PREFIX, EDITS, RECORD, TRACK_TABLE, mask_files
from ctc.results.record import digest
from ctc.results.result import Result
from ctc.results.swap import new_result
from ctc.results.writing import write_cells, write_image

QUICK_UNDO_BYTES = 100_000_000  # of recent states; beyond them, the edits are applied again


class Refusal(InputError):
    def __init__(self, edit: Edit, reason: object) -> None:
        super().__init__(f"{edit}: {reason}")
        self.edit = edit


class Session:
    """The table of edits is what counts. The result follows it at each `save`."""

    def __init__(self, folder: Path, result: Result, spool: Spool) -> None:
        self.folder, self.result, self._seen = folder, result, self._stamp(folder)
        # If its files were changed by hand since, the result as it is becomes the original.
        is_as_saved = (stored := stored_digests(folder)) and stored["result"] == _digest(folder)
        original = (
            Original.stored(folder, result, spool) if is_as_saved else Original.of(result, spool)
        )
        self.original, self.ndim = original, len(original.shape)
        self.edits = stored_edits(folder, self.ndim)
        self.undone: list[list[Edit]] = []
        self._recent: deque[State] = deque(
            maxlen=QUICK_UNDO_BYTES // (original.cells.nbytes + 10**5)
        )
        self._replay()

    @property
    def is_stale(self) -> bool:
        """Whether another program has written to the result since."""
        return self._stamp(self.folder) != self._seen

    def do(self, steps: Iterable[list[Edit]]) -> None:
        """Makes all of them, or refuses and makes none."""
        self._append(steps)
        self.undone.clear()

    def undo(self) -> None:
        if not self.edits:
            raise InputError("there is nothing to undo")
        step = [edit for edit in self.edits if edit.step == self.edits[-1].step]
        self.take_back(step[0].step)
        self.undone.append(step)

    def redo(self) -> None:
        if not self.undone:
            raise InputError("there is nothing to redo")
        self._append([self.undone[-1]])
        self.undone.pop()

    def take_back(self, step: int) -> None:
        was_last = bool(self.edits) and step == self.edits[-1].step
        self._keep([edit for edit in self.edits if edit.step != step])
        if was_last and self._recent:
            self.state = self._recent.pop()
        else:
            self._replay()

    def save(self) -> None:
        if self.edits:
            self._keep(self.edits)  # with the problems as they now are
        if not is_behind(self.folder):
            return
        folder, (tracking, _) = self.folder, self.state.tracking()
        with claim_output(folder):
            self._check_is_fresh()
            with new_result(folder) as new:
                write_cells(new, self.state, tracking, self.result.open_masks().digits)
                if (folder / RECORD).is_file():
                    (new / RECORD).write_bytes((folder / RECORD).read_bytes())
                if self.edits:
                    self.original.write(new, edits=_edits_digest(folder), result=_digest(new))
            self._seen = self._stamp(folder)

    def _append(self, steps: Iterable[list[Edit]]) -> None:
        state, edits, passed = self.state, [*self.edits], deque[State](maxlen=self._recent.maxlen)
        for number, step in enumerate(steps, max((e.step for e in edits), default=0) + 1):
            passed.append(state)
            for edit in step:
                edits.append(self._with_its_mask(edit, state)._replace(step=number))
                try:
                    state = self._after(state, edits[-1])
                except InputError as error:
                    raise Refusal(edit, error) from error
        self._keep(edits)
        self.state = state
        self._recent.extend(passed)

    def _after(self, state: State, edit: Edit) -> State:
        Editor(state := state.copy(), self.result.images, self.folder).apply(edit)
        return state

    def _replay(self) -> None:
        self.state, self.problems = State(self.original, self.original.cells), dict[Edit, str]()
        self._recent.clear()
        for _, step in groupby(self.edits, lambda edit: edit.step):
            self._recent.append(self.state)
            for edit in step:
                try:
                    self.state = self._after(self.state, edit)
                except InputError as error:
                    self.problems[edit] = str(error)

    def _with_its_mask(self, edit: Edit, state: State) -> Edit:
        """A frame that is checked is stored, so that no later run can change what was seen."""
        if edit.action != "check" or edit.outline:
            return edit
        state.check_is_within(edit.at)
        cells = state[edit.at.frame]
        mask = cells.paint(np.arange(1, len(cells) + 1).astype(np.min_scalar_type(len(cells))))
        name = f"{CHECKED_PREFIX}{edit.at.frame:03}_{zlib.crc32(mask.tobytes()):08x}.tif"
        with new_file(self.folder / name, overwrite=True) as path:
            write_image(path, mask)
        return edit._replace(outline=name)

    def _keep(self, edits: list[Edit]) -> None:
        with claim_output(self.folder):
            self._check_is_fresh()
            if edits:
                text = edits_text(edits, self.problems, self.ndim)
                write_file(self.folder / EDITS, text.encode())
            else:
                (self.folder / EDITS).unlink(missing_ok=True)
            self.edits, self._seen = edits, self._stamp(self.folder)
        self.problems = {edit: self.problems[edit] for edit in edits if edit in self.problems}

    def _check_is_fresh(self) -> None:
        if self.is_stale:
            raise InputError(f"{self.folder}: another program has just changed it; try again")

    @staticmethod
    def _stamp(folder: Path) -> tuple[str, int]:
        table = folder / TRACK_TABLE
        return _edits_digest(folder), table.stat().st_mtime_ns if table.is_file() else 0


def stored_edits(folder: Path, ndim: int) -> list[Edit]:
    """Steps are numbered afresh, as a person may have added rows."""
    if not (folder / EDITS).is_file():
        return []
    rows = read_edits(folder / EDITS, ndim).items()
    steps = groupby(rows, lambda row: row[1].step or -row[0])
    return [edit._replace(step=n) for n, (_, step) in enumerate(steps, 1) for _, edit in step]


def is_behind(folder: Path) -> bool:
    """Whether the masks and the lineage are yet to follow the table of edits."""
    return _edits_digest(folder) != stored_digests(folder).get("edits", "")


def _edits_digest(folder: Path) -> str:
    path = folder / EDITS
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ""


def _digest(folder: Path) -> str:
    return digest([folder / TRACK_TABLE, *mask_files(folder)])
