"""How many errors a reviewer removes, who goes down the queue and answers from the truth.

python -m evaluation.linking.review RESULT TRUTH [RESULT TRUTH ...]

The reviewer makes the edits that the page makes, on a copy. For each item they settle only where
its cells come from, or for an end where it leads. Every link that they settle counts as looked at.
Errors are the wrong and the missing links whose two ends each match exactly one cell.
"""

import shutil
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

import ctc
from ctc.evaluate.aogm import edge_errors
from ctc.evaluate.matching import FrameMatch, Matching, match_frame
from ctc.evaluate.sources import truth_folder
from ctc.keys import take_or
from ctc.regions import Regions
from ctc.review.contents import typical_size
from ctc.review.desk import Desk
from ctc.review.queue import queue
from ctc.table import Table
from evaluation.linking.confidence import CONFIDENCE_HEADER, right_by_confidence

SHARES = [0.0025, 0.005, 0.01, 0.015, 0.02, 0.03]


class Reviewer:
    """Knows the cells by their numbers, as they edit no mask."""

    def __init__(self, desk: Desk, truth: Path) -> None:
        self.desk, self.truth, state = desk, truth_folder(truth), desk.session.state
        markers = (Regions.of(image.read()) for image in self.truth.masks.values())
        self.matches = [match_frame(t, true, state[t]) for t, true in enumerate(markers)]
        matching = Matching.of(self.matches)
        partner = matching.sole_partner  # the result's nodes are in the order of their numbers
        self.is_known = np.isin(np.arange(len(state.cells)), partner)
        self.true_source = np.full(len(state.cells), -1)
        sources = take_or(partner, matching.truth.previous(self.truth.lineage), -1)
        self.true_source[partner[partner >= 0]] = sources[partner >= 0]

    def errors(self) -> int:
        label = np.zeros(len(self.is_known) + 1, int)
        label[self.desk.numbers + 1] = self.desk.table.label
        matching = Matching.of(
            [
                FrameMatch(t, true, np.sort(label[own]), label[met])
                for t, true, own, met in self.matches
            ]
        )
        marks = edge_errors(matching, self.truth.lineage, self.desk.result.lineage)
        is_matched = matching.sole_partner >= 0
        missing = is_matched[marks["EA"].nodes] & is_matched[marks["EA"].origins]
        return len(marks["ED"].nodes) + int(missing.sum())

    def calibration(self) -> list[str]:
        """Of the links between matched cells."""
        cells = self.desk.numbers
        source = self.desk.session.state.cells["previous"][cells]
        judged = self.is_known[cells] & take_or(self.is_known, source, False)
        is_right = source == self.true_source[cells]
        return right_by_confidence(is_right[judged], self.desk.table.confidence.to_numpy()[judged])

    def answer(self, item) -> list[dict]:
        numbers, rows = self.desk.numbers, np.argsort(self.desk.numbers)

        def origin(cell: int) -> dict:
            source = self.true_source[cell]
            if not self.is_known[cell]:  # the truth has no word on it, so it stays as it is
                source = self.desk.session.state.cells["previous"][cell]
            if source < 0:
                return {"action": "new", "row": int(rows[cell])}
            return {"action": "link", "row": int(rows[source]), "to_row": int(rows[cell])}

        def followed(cell: int) -> list[int]:
            """A daughter that is no cell yet is followed for a few frames, to where it is one."""
            path, children = [cell], self.desk.session.state.children
            while not self.is_known[path[-1]] and len(path) < 4 and len(children(path[-1])) == 1:
                path += children(path[-1])
            return path

        if item.kind != "end":
            own = (numbers[row] for row in (item.row, item.sister) if row >= 0)
            return [
                origin(c)
                for first in own
                for c in (followed(first) if item.sister >= 0 else [first])
            ]
        heirs = np.flatnonzero(self.true_source == numbers[item.row])
        return [*map(origin, heirs)] or [{"action": "end", "row": int(item.row)}]


def review(result: Path, truth: Path) -> tuple[list, list]:
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(result, Path(scratch, "result"))
        desk = Desk(copy, partial(ctc.load, copy))
        reviewer, size = Reviewer(desk, truth), typical_size(desk.table)
        links = int((desk.session.state.cells["previous"] >= 0).sum())
        calibration = [result.parent.name, *reviewer.calibration()]
        before, looked, removed, seconds = reviewer.errors(), 0, [], []
        for share in SHARES:
            while looked + 8 <= share * links:
                start, lives = time.perf_counter(), desk.result.cells_of(desk.table)
                if (items := queue(desk.result, desk.table, lives, size, desk.ended())).empty:
                    break
                desk.do(edits := reviewer.answer(items.iloc[0]))
                looked += len(edits)
                seconds.append(time.perf_counter() - start)
            removed.append(f"{1 - reviewer.errors() / before:.0%}")
    slowest = f"{np.quantile(seconds, 0.99):.2f}"
    return [result.parent.name, links, before, *removed, slowest], calibration


if __name__ == "__main__":
    paths = [*map(Path, sys.argv[1:])]
    header = ["dataset", "links", "errors", *(f"{100 * s:g}%" for s in SHARES), "s an edit"]
    mended, calibrations = zip(*map(review, paths[::2], paths[1::2], strict=True), strict=True)
    print(Table(header, [*mended]).markdown(), end="\n\n")
    print(Table(CONFIDENCE_HEADER, [*calibrations]).markdown())
