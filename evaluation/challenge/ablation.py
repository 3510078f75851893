"""What the marker stream, the distance penalty and each level of tracking contribute.

python -m evaluation.challenge.ablation DATASET/02 [EPOCHS]

The penalty acts in training, so with EPOCHS two networks are trained on 01, from ImageNet's
weights and on the same patches.
"""

import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np

import ctc
from ctc.table import Table
from ctc.track.level2 import Links

MEASURES = ["SEG", "DET", "TRA", "OP_CTB", "BIO"]


def level_1_alone(scene, tracklets, costs, find_false) -> Links:
    none = np.full(len(scene.cells), -1)
    return Links(tracklets.previous, tracklets.probability, none, none * np.nan, none > 0)


def without_penalty():
    from ctc.train.losses import mask_loss

    return patch("ctc.train.losses.mask_loss", lambda *given: mask_loss(*given[:3], 0 * given[3]))


def main(sequence: Path, epochs: int | None) -> None:
    rows = []

    def add(name: str, result) -> Path:
        rows.append([name, *map(ctc.score(result.folder, f"{sequence}_GT").get, MEASURES)])
        return result.folder

    with tempfile.TemporaryDirectory() as scratch:
        out = (Path(scratch, sequence.parent.name, str(n)) for n in range(99))  # picks the recipe
        masks = add("both levels, no repairs", ctc.run(sequence, next(out), repair=False))
        add("and with repairs", ctc.link(masks, next(out), images=sequence, repair=True))
        add("and with DMNet's candidates, as it ships", ctc.run(sequence, next(out)))
        with patch("ctc.track.m2track.link_tracklets", level_1_alone):
            add("level 1 alone", ctc.link(masks, next(out), images=sequence))
        with patch("ctc.track.level1.SURE", 2):
            add("level 2 decides every link", ctc.link(masks, next(out), images=sequence))
        # Where every pixel is a marker, each blob of the mask is one cell.
        add("no marker stream", ctc.run(sequence, next(out), repair=False, marker_threshold=1e-30))
        trainings = {"with": nullcontext, "without": without_penalty} if epochs else {}
        for name, change in trainings.items():
            short = {"sequences": ["01"], "only": "network", "start": "imagenet", "epochs": epochs}
            with change():
                model = ctc.train_model(sequence.parent, next(out), **short)
            result = ctc.run(sequence, next(out), model=model, repair=False)
            add(f"{epochs} epochs, {name} the distance penalty", result)
    print(Table([sequence.parent.name, *MEASURES], rows).markdown())


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else None)
