"""Counts what a model finds in the stills of the sequences 02.

python -m evaluation.bright_field.detection STILLS MODEL

Some cells have no gold polygon, so a find without one may be a cell all the same.
"""

import sys
from pathlib import Path

import numpy as np

from ctc.recipe import find_recipe, read_recipe
from ctc.regions import Regions, hosts
from ctc.segment.segmenter import Segmenter
from ctc.table import Table
from evaluation.bright_field.stills import STILLS


def main(folder: Path, model: Path) -> None:
    rows = []
    for still in (still for still in STILLS if still.sequence == "02"):
        recipe = read_recipe(find_recipe(model, f"BF-C2DL-{still.cells}"))
        ((cells, _),) = Segmenter(recipe)([still.image(folder)])
        host = hosts(Regions.of(still.markers(folder)), cells)[0]
        held = np.bincount(host[host >= 0], minlength=len(cells))
        counts = (
            len(host),
            (held == 1).sum(),
            held[held > 1].sum(),
            (host < 0).sum(),
            (held == 0).sum(),
        )
        rows.append([f"{still.cells} 02, frame {still.frame}", *map(str, counts)])
    header = ["still", "gold markers", "found alone", "merged", "missed", "finds without a marker"]
    print(Table(header, rows).markdown())


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
