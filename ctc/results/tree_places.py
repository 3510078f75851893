"""Lays lineage trees out, for the page and for print."""

from collections import defaultdict

import pandas as pd


def tree_places(lives: pd.DataFrame) -> pd.Series:
    """Each leaf gets a line, and a mother the middle of her daughters'. Large trees come first."""
    daughters = defaultdict(list)
    rank = lives.assign(
        members=lives.groupby("lineage").lineage.transform("size"),
        length=lives.last_frame - lives.first_frame,
    ).sort_values(["members", "length"], ascending=False, kind="stable")
    for cell, parent in zip(rank.cell, rank.parent, strict=True):
        daughters[parent].append(cell)
    places, line = {}, 0.0
    for founder in daughters[0]:
        order, stack = [], [founder]
        while stack:
            order.append(cell := stack.pop())
            stack += reversed(daughters[cell])
        for leaf in (cell for cell in order if not daughters[cell]):
            places[leaf], line = line, line + 1
        for mother in (cell for cell in reversed(order) if daughters[cell]):
            places[mother] = (places[daughters[mother][0]] + places[daughters[mother][-1]]) / 2
        line += 1 if len(order) > 1 else 0.4
    return lives.cell.map(places).astype(float)
