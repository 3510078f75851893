"""Fine-tunes on the gold outlines of five frames of 01, and scores another sequence.

python -m evaluation.five_frames DATASET/02 MODEL MINUTES

Nothing else is given: no silver outlines, no markers, no lineage and no recipe for the dataset.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

import ctc
from ctc.frames.files import outline_files
from ctc.table import Table

MEASURES = ["SEG", "DET", "OP_CSB", "OP_CTB"]


def main(sequence: Path, model: str, minutes: float) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        mine, rows = Path(scratch, "mine"), []
        shutil.copytree(sequence.with_name("01"), mine / "01")
        (mine / "01_GT" / "SEG").mkdir(parents=True)
        gold = outline_files(sequence.with_name("01_GT") / "SEG")
        for index in np.linspace(0, len(gold) - 1, 5).round().astype(int):
            shutil.copy(gold[index][2], mine / "01_GT" / "SEG")
        tuned = ctc.train_model(mine, Path(scratch, "tuned"), model=model, minutes=minutes)
        for name, own in ("as it is", model), ("after five frames", tuned):
            result = ctc.run(sequence, Path(scratch, name), model=own).folder
            rows.append([name, *map(ctc.score(result, f"{sequence}_GT").get, MEASURES)])
    print(Table(["model", *MEASURES], rows).markdown())


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], float(sys.argv[3]))
