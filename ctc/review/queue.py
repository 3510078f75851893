"""What a person should look at, with the likeliest errors first."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from ctc.keys import pack_keys, take_or
from ctc.nodes import Nodes
from ctc.regions import edge_distance
from ctc.results.cell_table import predecessors
from ctc.results.result import Result
from ctc.track.plausibility import SHORTEST_CYCLE
from ctc.tracked_cells import BY_SOLVER, CHANGED, CONFIRMED, EDIT_MARKS

WORTH_A_LOOK = 0.01  # the least chance of an error
# The least chance of an error, by the kind of item.
SOLVED_AGAIN, HASTY, AFTER_A_GAP = 0.2, 0.1, 0.3
DIVISION = 0.012  # however sure its links are, the masks may part a frame early
FROM_NOWHERE, ENDS = 0.1, 0.07
HASTY_SHARE = 0.25  # of the median cycle
NEW, NO_ALTERNATIVE = -1, -2
REACH = 2.5  # cell sizes, within which a neighbour is offered as the alternative


def queue(
    result: Result, table: pd.DataFrame, lives: pd.DataFrame, size: float, ended: np.ndarray
) -> pd.DataFrame:
    """`row`, `source` and `sister` are rows of the table, or -1. `ended` are confirmed ends.

    The `alternative` is what `row` would follow otherwise, or for an end what would follow it.
    """
    previous, frame = predecessors(table, result.lineage), table.frame.to_numpy()
    children = np.bincount(previous[previous >= 0], minlength=len(table))
    is_born = take_or(children, previous, 0) > 1
    mark = table.link_edit.to_numpy()
    is_open = (mark != EDIT_MARKS[CONFIRMED]) & (mark != EDIT_MARKS[CHANGED])
    place, masks = table[["y", "x"]].to_numpy(), result.open_masks()
    is_inner = edge_distance(place, masks.shape) > result.border + size

    chance = (1 - table.confidence).fillna(0).to_numpy()
    chance = np.maximum(chance, DIVISION * is_born)
    is_hasty = is_born & _of_hasty_divisions(table, lives)
    chance = np.maximum(chance, SOLVED_AGAIN * (mark == EDIT_MARKS[BY_SOLVER]))
    chance = np.maximum(chance, HASTY * is_hasty)
    chance = np.maximum(chance, AFTER_A_GAP * (frame - frame[previous] > 1))
    recorded = table.alternative_probability.fillna(0).to_numpy()
    chance = np.where(previous >= 0, chance, np.maximum(recorded, FROM_NOWHERE * is_inner))
    kind = np.select([previous < 0, is_hasty, is_born], ["nowhere", "cycle", "division"], "link")
    starts = pd.DataFrame({"kind": kind, "row": table.index, "source": previous, "chance": chance})
    starts = starts[is_open & (frame > 0) & (chance >= WORTH_A_LOOK)]
    starts = starts.sort_values("chance", ascending=False, kind="stable")
    starts = starts[(starts.source < 0) | ~starts.source.duplicated()]  # a division is one item

    is_end = (children == 0) & is_inner & (frame < len(masks) - 1)
    is_end[ended] = False
    rows = np.flatnonzero(is_end)
    ends = pd.DataFrame({"kind": "end", "row": rows, "source": -1, "chance": ENDS})
    items = pd.concat([starts, ends]).sort_values("chance", ascending=False, kind="stable")
    items["sister"] = _sisters(previous, items.row.to_numpy())
    items["alternative"] = _alternatives(table, items, size)
    return items.reset_index(drop=True)


def _of_hasty_divisions(table: pd.DataFrame, lives: pd.DataFrame) -> np.ndarray:
    """Either end of a cycle that is too short may be the wrong one."""
    shortest = np.fmax(SHORTEST_CYCLE, HASTY_SHARE * lives.cycle_frames.median())
    hasty = lives[lives.cycle_frames < shortest]
    return table.parent.isin([*hasty.cell, *hasty.parent]).to_numpy()


def _sisters(previous: np.ndarray, rows: np.ndarray) -> np.ndarray:
    linked = np.flatnonzero(previous >= 0)
    first, last = np.full((2, len(previous) + 1), -1)
    last[previous[linked]], first[previous[linked[::-1]]] = linked, linked[::-1]
    sister = np.where(first[previous[rows]] == rows, last[previous[rows]], first[previous[rows]])
    return np.where(sister == rows, -1, sister)


def _alternatives(table: pd.DataFrame, items: pd.DataFrame, size: float) -> np.ndarray:
    """The tracker's own, or else the nearest other cell of the neighbouring frame."""
    own, place = table.iloc[items.row], table.filter(["z", "y", "x"]).to_numpy()
    rows, source, is_end = (
        items.row.to_numpy(),
        items.source.to_numpy(),
        (items.kind == "end").to_numpy(),
    )
    # Frames lie so far apart on one more axis that no search reaches from one to another.
    frame, apart = table.frame.to_numpy(), 2 * REACH * size
    tree = KDTree(np.column_stack([frame * apart, place]), balanced_tree=False)
    sought = np.column_stack([(frame[rows] + np.where(is_end, 1, -1)) * apart, place[rows]])
    one, other = tree.query(sought, 2, distance_upper_bound=REACH * size)[1].T
    nearest = np.where(one == source, other, one)
    nearest = np.where(nearest < len(table), nearest, np.where(source < 0, NO_ALTERNATIVE, NEW))
    names = own[["alternative_frame", "alternative_label"]].fillna(0).to_numpy(np.int64).T
    recorded = Nodes(pack_keys(frame, table.label.to_numpy())).find(*names)
    is_recorded = own.alternative_probability.notna().to_numpy() & ~is_end & (recorded != source)
    return np.where(is_recorded, recorded, nearest)
