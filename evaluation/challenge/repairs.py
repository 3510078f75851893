"""Shows what each repair gains on DMNet's own masks.

python -m evaluation.challenge.repairs DATASET/02...
"""

import sys
import tempfile
from pathlib import Path

import ctc
from ctc.recipe import TrackSettings
from ctc.table import Table

EVERY = TrackSettings().repairs
CHOICES = {"none": (), **{name: (name,) for name in EVERY}, "all": EVERY}


def main(sequences: list[Path]) -> None:
    rows = []
    for sequence in sequences:
        with tempfile.TemporaryDirectory() as scratch:
            dataset = Path(scratch, sequence.parent.name)  # the name picks the recipe
            masks = ctc.run(sequence, dataset / "masks", repair=False).folder
            row = [dataset.name]
            for name, repairs in CHOICES.items():
                ctc.link(masks, dataset / name, images=sequence, repair=True, repairs=repairs)
                scores = ctc.score(dataset / name, f"{sequence}_GT")
                row.append(f"{scores['AOGM']:.0f} / {scores['BIO']:.3f}")
            rows.append(row)
    print(Table(["AOGM / BIO", *CHOICES], rows).markdown())


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
