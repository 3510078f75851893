"""Scores the general model on stills, each run as a movie of one frame.

python -m evaluation.general.unseen FOLDER... [--train MINUTES] [--model MODEL]

F1 is at an IoU of 0.5, over all the cells of a folder. With --train, a throwaway model learns from
every other image of each folder that has four or more, and is scored on the rest.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import tifffile

import ctc
from ctc.evaluate.instances import CellCounts
from ctc.table import Table
from evaluation.general.runs import Still, stills_in


def f1(stills: list[Still], model: Path | None, true_scale: bool = False) -> float:
    runs = (s.run(model=model, resize=s.true_resize if true_scale else None) for s in stills)
    return sum((counts for counts, _ in runs), CellCounts()).f1


def as_it_is(folders: list[Path], model: Path | None) -> Table:
    sets = {folder.name: [*stills_in(folder)] for folder in folders}
    rows = [[name, f1(own, model), f1(own, model, true_scale=True)] for name, own in sets.items()]
    means = np.mean([row[1:] for row in rows], axis=0).tolist()
    return Table(["F1", "no option", "given the true scale"], [*rows, ["mean", *means]])


def after_training(folders: list[Path], model: Path | None, minutes: float) -> Table:
    rows = []
    for folder in folders:
        if len(stills := [*stills_in(folder)]) < 4:
            continue
        with tempfile.TemporaryDirectory() as scratch:
            (mine := Path(scratch, folder.name)).mkdir()
            for number, still in enumerate(stills[::2]):
                tifffile.imwrite(mine / f"{number}.tif", still.image)
                tifffile.imwrite(mine / f"{number}_masks.tif", still.mask)
            tuned = ctc.train_model(mine, Path(scratch, "model"), model=model, minutes=minutes)
            rows.append([folder.name, f1(stills[1::2], model), f1(stills[1::2], tuned)])
    return Table(["F1 on the other half", "before", "after"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--train", type=float)
    parser.add_argument("--model", type=Path)
    given = parser.parse_args()
    if given.train:
        print(after_training(given.folders, given.model, given.train).markdown())
    else:
        print(as_it_is(given.folders, given.model).markdown())
