"""DET of single frames, for callers that have cells and markers but no movie."""

from collections.abc import Iterable

from ctc.evaluate import aogm
from ctc.evaluate.matching import Matching, match_frame
from ctc.regions import Regions


def detection_accuracy(frames: Iterable[tuple[Regions, Regions, bool]]) -> float | None:
    """DET over frames given as `(true markers, found cells, complete)`; None without a marker.

    In a frame whose annotation is not `complete`, a cell that matches no marker is not an error.
    """
    matches = []
    for frame, (markers, cells, complete) in enumerate(frames):
        match = match_frame(frame, markers, cells)
        matches.append(match if complete else match.without_unmatched_cells())
    if not matches:
        return None
    matching = Matching.of(matches)
    return aogm.accuracy(aogm.node_errors(matching), nodes=len(matching.truth))
