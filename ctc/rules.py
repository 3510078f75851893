"""The format's rules for a track table, and for its agreement with the masks."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from ctc.errors import InputError
from ctc.keys import pack_keys
from ctc.lineage import Lineage
from ctc.nodes import Nodes, nodes_of
from ctc.regions import ranges


def check_lineage(
    lineage: Lineage, labels: Mapping[int, np.ndarray], table: str, mask: Callable[[int], str]
) -> None:
    """Refuses a lineage that breaks a rule, or that disagrees with each frame's sorted `labels`.

    `table` and `mask(frame)` name the files, for the message.
    """
    refuse([*lineage_faults(lineage, nodes_of(labels.items()), [*labels], table, mask)])


def lineage_faults(
    lineage: Lineage, nodes: Nodes, frames: list[int], table: str, mask: Callable[[int], str]
) -> Iterator[str]:
    """Every breach. `nodes` are the cells in the masks of `frames`."""
    yield from _table_faults(lineage, max(frames, default=0), table)
    yield from _mask_faults(lineage, nodes, frames, mask)


def _table_faults(lineage: Lineage, last: int, table: str) -> Iterator[str]:
    tracks = {track.label: track for track in lineage}
    for label, count in Counter(track.label for track in lineage).items():
        if count > 1:
            yield f"{table}: label {label} has {count} lines"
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


def _mask_faults(
    lineage: Lineage, nodes: Nodes, frames: list[int], mask: Callable[[int], str]
) -> Iterator[str]:
    listed = _listed_keys(lineage, np.array(frames, np.int64))
    if np.array_equal(listed, nodes.keys):
        return
    absent = Nodes(np.setdiff1d(listed, nodes.keys))
    for frame, label in zip(absent.frame.tolist(), absent.label.tolist(), strict=True):
        yield f"{mask(frame)}: frame {frame} lacks label {label}, which the track table puts there"
    stray, known = Nodes(np.setdiff1d(nodes.keys, listed)), {track.label for track in lineage}
    for frame, label in zip(stray.frame.tolist(), stray.label.tolist(), strict=True):
        why = "outside its track's frames" if label in known else "which the track table lacks"
        yield f"{mask(frame)}: frame {frame} has label {label}, {why}"


def _listed_keys(lineage: Lineage, frames: np.ndarray) -> np.ndarray:
    """The sorted keys of the nodes that the tracks put in those frames."""
    labels, begins, ends, _ = lineage.table().T
    first = np.asarray(np.searchsorted(frames, begins))
    stop = np.searchsorted(frames, ends, side="right")
    track, index = ranges(first, np.maximum(first, stop))
    return np.sort(pack_keys(frames[index], labels[track]))


def refuse(faults: list[str], shown: int = 20) -> None:
    """Raises with the first few faults, if there are any."""
    lines = faults[:shown]
    if len(faults) > shown:
        lines.append(f"and {len(faults) - shown} more; `ctc validate` lists all of a result's")
    if lines:
        raise InputError("\n".join(lines))
