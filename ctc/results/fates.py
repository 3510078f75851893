"""How each cell's life in the movie ends."""

import numpy as np
import pandas as pd

from ctc.regions import diameter, edge_distance


def fates(
    table: pd.DataFrame, previous: np.ndarray, frames: int, shape: tuple[int, ...], border: int
) -> np.ndarray:
    """For each row, its cell's: `divided`, `movie ended`, `left` the field, or died or was `lost`.

    A cell has left if it was last seen within its own diameter and step of the field's edge.
    """
    last = np.flatnonzero(~table.cell.duplicated(keep="last"))
    cells, place = table.iloc[last], table[["y", "x"]].to_numpy()
    pixels = cells["area" if len(shape) == 2 else "volume"].to_numpy()
    reach = diameter(pixels, len(shape)) + cells.speed.fillna(0).to_numpy()
    margin = edge_distance(place[last], shape)
    ends = {
        "divided": np.isin(last, previous),
        "movie ended": cells.frame.to_numpy() == frames - 1,
        "left": margin - border < reach,
    }
    fate = pd.Series(np.select([*ends.values()], [*ends], "lost"), cells.cell.to_numpy(), object)
    return fate.loc[table.cell].to_numpy()
