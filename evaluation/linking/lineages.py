"""Links the truth's own masks of other lineages, with their labels shuffled and no option.

python -m evaluation.linking.lineages Epidermis/01_GT Migration/01_GT [--others laptrack ...]

Simulated rods and yeast are added. A division is exact if it has the true mother and daughters.
"""

import argparse
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import ctc
from ctc.evaluate.matching import Matching, match_frame
from ctc.evaluate.sources import truth_folder
from ctc.keys import take_or
from ctc.lineage import Lineage
from ctc.regions import Regions
from ctc.results.writing import write_image
from ctc.table import Table
from evaluation.linking.confidence import CONFIDENCE_HEADER, right_by_confidence
from evaluation.speed.timing import CTC, timed

FAST = 6.1  # frames a cycle: growth of 12% a frame
SIMULATED = {
    "channels": {"frames": 60, "shape": (260, 160), "cells": 5, "diameter": 9, "cycle": FAST},
    "rods": {"frames": 42, "shape": (420, 420), "cells": 2, "diameter": 8, "cycle": FAST},
    "yeast": {"frames": 50, "shape": (300, 300), "cells": 4, "diameter": 24, "cycle": 10},
}
SEEDS = range(1000, 1006)

Movie = tuple[list[Regions], Lineage]


def lineages(folders: list[Path]) -> Iterator[tuple[str, list[Movie]]]:
    for folder in folders:
        truth = truth_folder(folder)
        masks = [Regions.of(image.read()) for image in truth.masks.values()]
        yield folder.parent.name, [(masks, truth.lineage)]
    for kind, options in SIMULATED.items():
        movies = (ctc.simulate(kind=kind, seed=s, texture=0, noise=0, **options) for s in SEEDS)
        yield f"simulated {kind}", [([*map(Regions.of, m.masks)], m.lineage) for m in movies]


def divisions(previous: np.ndarray) -> set[tuple[int, ...]]:
    children = defaultdict(list)
    for child in np.flatnonzero(previous >= 0):
        children[previous[child]].append(child)
    return {(mother, *own) for mother, own in children.items() if len(own) > 1}


def errors_and_f1(links: list[tuple[np.ndarray, np.ndarray]]) -> tuple[int, float]:
    """From each movie's true and found predecessors: wrong + missing links, and divisions' F1."""
    true, found = map(np.concatenate, zip(*links, strict=True))
    both = [(divisions(true), divisions(found)) for true, found in links]
    f1 = 2 * sum(len(a & b) for a, b in both) / sum(len(a) + len(b) for a, b in both)
    return int(((true != found) * (1 * (true >= 0) + (found >= 0))).sum()), f1


def links_of(command: list, movie: Movie) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each true cell: the one that it follows, the one it was linked to, and how surely."""
    (masks, lineage), rng = movie, np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        (given := Path(scratch, "masks")).mkdir()
        for t, cells in enumerate(masks):
            labels = 1 + rng.permutation(len(cells)).astype(np.uint16)
            write_image(given / f"mask{t:03}.tif", cells.paint(labels))
        timed(*(word.format(masks=given) for word in map(str, command)), Path(scratch, "result"))
        result = ctc.load(Path(scratch, "result"))
        found = map(Regions.of, result.open_masks())
        matching = Matching.of([*map(match_frame, range(len(masks)), masks, found, strict=True)])
    own, true_cell = matching.partner, np.argsort(matching.partner)
    linked_to = take_or(true_cell, matching.result.previous(result.lineage)[own], -1)
    return matching.truth.previous(lineage), linked_to, result.tracking.confidence[own]


def main(folders: list[Path], others: list[str]) -> None:
    commands = {
        "M2Track": [*CTC, "link", "{masks}", "-o"],
        "M2Track, IoU": [*CTC, "link", "{masks}", "--costs", "iou", "-o"],
    } | {
        name: [sys.executable, "-m", "evaluation.linking.other_linkers", name, "{masks}"]
        for name in others
    }
    rows, calibration = [], []
    for name, movies in lineages(folders):
        for linker in commands if len(movies) == 1 else ["M2Track"]:
            links = [links_of(commands[linker], movie) for movie in movies]
            true, found, confidence = map(np.concatenate, zip(*links, strict=True))
            errors, f1 = errors_and_f1([each[:2] for each in links])
            rows.append([name, linker, int((true >= 0).sum()), int(errors), f1])
            if linker == "M2Track":
                calibration.append([name, *right_by_confidence(true == found, confidence)])
    header = ["lineage", "linker", "links", "wrong + missing", "F1 of exact divisions"]
    print(Table(header, rows).markdown(), end="\n\n")
    print(Table(CONFIDENCE_HEADER, calibration).markdown())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--others", nargs="*", default=[])
    main(**vars(parser.parse_args()))
