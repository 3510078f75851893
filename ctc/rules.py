"""The format's rules for a track table, and for its agreement with the masks."""

from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np

from ctc.errors import InputError
from ctc.lineage import Lineage
from ctc.nodes import Nodes, node_keys
from ctc.regions import ranges


def lineage_faults(
    lineage: Lineage, nodes: Nodes, frames: list[int], table: str, mask: Callable[[int], str]
) -> Iterator[str]:
    """`nodes` are the cells in the masks of `frames`. `table` and `mask(frame)` name the files."""
    tracks = {track.label: track for track in lineage}
    for label, count in Counter(track.label for track in lineage).items():
        if count > 1:
            yield f"{table}: label {label} has {count} lines"
    last = max(frames, default=0)
    for label, begin, end, parent in lineage:
        track = f"{table}: label {label}"
        if label <= 0:
            yield f"{track} cannot be a track: labels start at 1"
        if end < begin:
            yield f"{track} ends in frame {end}, before it begins in frame {begin}"
        if begin < 0 or end > last:
            yield f"{track} spans frames {begin} to {end}, but the masks span 0 to {last}"
        if parent and parent not in tracks:
            yield f"{track} has the unknown parent {parent}"
        elif parent and tracks[parent].end >= begin:
            yield (
                f"{track} begins in frame {begin}, but its parent {parent} lasts until frame "
                f"{tracks[parent].end}"
            )

    labels, begins, ends, _ = lineage.table().T
    known = np.array(frames, np.int64)
    low, high = known.searchsorted(begins), known.searchsorted(ends, side="right")
    row, index = ranges(np.asarray(low), np.maximum(low, high))
    listed = np.sort(node_keys(known[index], labels[row]))
    if np.array_equal(listed, nodes.keys):
        return
    absent, stray = Nodes(np.setdiff1d(listed, nodes.keys)), Nodes(np.setdiff1d(nodes.keys, listed))
    for frame, label in zip(absent.frame.tolist(), absent.label.tolist(), strict=True):
        yield f"{mask(frame)}: frame {frame} lacks label {label}, which the track table puts there"
    for frame, label in zip(stray.frame.tolist(), stray.label.tolist(), strict=True):
        why = "outside its track's frames" if label in tracks else "which the track table lacks"
        yield f"{mask(frame)}: frame {frame} has label {label}, {why}"


def refuse(faults: list[str], shown: int = 20) -> None:
    if faults:
        more = [f"and {len(faults) - shown} more; `ctc validate` lists all of a result's"]
        raise InputError("\n".join(faults[:shown] + more * (len(faults) > shown)))
