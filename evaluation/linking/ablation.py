"""What each kind of the linker's evidence is worth, on the truth's own masks.

python -m evaluation.linking.ablation Epidermis/01_GT Migration/01_GT

The features of a kind are given no weight, as if each were at its mean. Nothing is fitted again.
"""

import re
import sys
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import numpy as np

import ctc
from ctc.keys import pack_keys
from ctc.nodes import Nodes, nodes_of
from ctc.table import Table
from ctc.track.costs import LearnedCosts, read_linker
from ctc.track.linker_file import feature_names
from evaluation.linking.lineages import errors_and_f1, lineages

KINDS = {
    "the movie's habits": r"surprise|spread$|evidence|like_|context\.(\w+ing(_now)?|size_of_\w+)$",
    "the neighbours' motion": "neighbours|miss|expected_move|spreading",
    "the daughters' cover of their mother": r"^(context.(growth|mis)|area_balance|off_centre)",
}


def without(pattern: str, owners: tuple[str, ...]) -> LearnedCosts:
    costs = read_linker(None)
    for owner in owners:
        is_used = [not re.search(pattern, name) for name in feature_names()[owner]]
        costs.arrays[f"{owner}.0.weight"] = costs.arrays[f"{owner}.0.weight"] * np.float32(is_used)
    return costs


def main(folders: list[Path]) -> None:
    linkers = {"as it ships": read_linker(None)}
    for name, pattern in KINDS.items():
        owners = ("division",) if "daughters" in name else ("step", "link", "division")
        linkers[f"without {name}"] = without(pattern, owners)
    real = [(name, *movies[0]) for name, movies in islice(lineages(folders), len(folders))]
    rows = [[name] for name in linkers]
    for _, masks, lineage in real:
        nodes = nodes_of((t, cells.labels) for t, cells in enumerate(masks))
        images = [cells.paint(cells.labels.astype(np.uint32)) for cells in masks]
        for row, costs in zip(rows, linkers.values(), strict=True):
            with patch("ctc.pipeline.stages.load_costs", lambda _, costs=costs: costs):
                tracking = ctc.link(images).tracking
            # Its entries are in the order of the given labels, and so of the true nodes.
            order = np.argsort(keys := pack_keys(tracking.frame, tracking.label))
            found = np.empty(len(order), int)
            found[order] = np.append(order, -1)[Nodes(keys[order]).previous(tracking.lineage)]
            row.append("{} / {:.3f}".format(*errors_and_f1([(nodes.previous(lineage), found)])))
    print(Table(["errors / division F1", *(name for name, *_ in real)], rows).markdown())


if __name__ == "__main__":
    main([*map(Path, sys.argv[1:])])
