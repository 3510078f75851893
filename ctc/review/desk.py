"""A review as the page sees it: cells are rows of a table, which has a revision."""

import secrets
from collections.abc import Callable
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from ctc.errors import InputError
from ctc.frames.spool import Spool
from ctc.results.corrections.edit import Edit, edit_of
from ctc.results.corrections.outlines import innermost
from ctc.results.corrections.session import Session
from ctc.results.result import Result
from ctc.review.contents import contents
from ctc.review.page import check_fits_a_page
from ctc.review.pictures import Photographer


class Desk:
    def __init__(self, folder: Path, read: Callable[[], Result]) -> None:
        self.folder, self._read, self._spool = folder, read, Spool()
        self._open()

    def close(self) -> None:
        with self._spool:
            self.save()

    def catch_up(self) -> None:
        """With what another run, review or `ctc correct` has written."""
        if self.session.is_stale:
            with self._spool:
                self._open()

    def save(self) -> None:
        self.catch_up()
        self.session.save()

    def facts(self) -> dict[str, object]:
        session = self.session
        steps = [[*step] for _, step in groupby(session.edits, lambda edit: edit.step)]
        return contents(self.result, self.table, self.ended()) | {
            "revision": self.revision,
            "checked": sorted(session.state.checked),
            "canRedo": bool(session.undone),
            "steps": [self._described(step) for step in steps],
        }

    def ended(self) -> np.ndarray:
        """The rows that a person has confirmed as ends."""
        ends = [rule.source for rule in self.session.state.rules if rule.edit.action == "end"]
        return np.flatnonzero(np.isin(self.numbers, ends))

    def picture(self, frame: int, z: int | None) -> str:
        cells, images = self.session.state[frame], self.result.images
        own = self.numbers[self.table.frame.to_numpy() == frame]
        ranks = cells.paint((np.argsort(own) + 1).astype(np.uint32))
        return self._photographer.line(images[frame] if images else None, ranks, z)

    def do(self, edits: list[dict[str, Any]]) -> None:
        """One step. In an edit, `row` and `to_row` may stand for a pixel in those cells."""
        self.session.do([[edit_of(self._with_pixels(each), self.session.ndim) for each in edits]])
        self.refresh()

    def refresh(self) -> None:
        state = self.session.state
        tracking, numbers = state.tracking()
        self.numbers = numbers[np.lexsort((tracking.label, tracking.frame))]
        self.result = replace(self.session.result, tracking=tracking)
        self.table = self.result.table_with({"size": state.cells["area"][self.numbers]})
        self.revision = secrets.token_hex(4)

    def _open(self) -> None:
        check_fits_a_page(result := self._read())
        self.session = Session(self.folder, result, spool := Spool())
        self._spool, self._photographer = spool, Photographer(result.images)
        self.refresh()

    def _with_pixels(self, edit: dict[str, Any]) -> dict[str, Any]:
        for prefix in ("", "to_"):
            if (row := edit.get(f"{prefix}row")) is not None:
                if not (isinstance(row, int) and 0 <= row < len(self.numbers)):
                    raise InputError(f"there is no row {row}")
                pixel = innermost(self.session.state.region(self.numbers[row]))
                place = zip(("x", "y", "z"), pixel[::-1], strict=False)
                edit = edit | {prefix + axis: at for axis, at in place}
                edit[f"{prefix}frame"] = self.table.frame[row]
        return edit

    def _described(self, step: list[Edit]) -> dict[str, object]:
        frame, pixel = step[0].to or step[0].at
        problems = [self.session.problems[edit] for edit in step if edit in self.session.problems]
        return {
            "step": step[0].step,
            "text": "; ".join(map(str, step)),
            "problem": "; ".join(problems),
            "place": {"frame": frame, **dict(zip("xyz", pixel[::-1], strict=False))},
        }
