"""Runs the shipped weights on sequences, and prints their scores and costs.

python -m evaluation.challenge.scores DATASET/02...

Each result is written beside its sequence, in place of an earlier one.
"""

import sys
from pathlib import Path

import ctc
from ctc.frames.opening import open_movie
from ctc.results.record import read_record
from ctc.table import Table
from evaluation.speed.timing import CTC, timed

MEASURES = ["SEG", "DET", "TRA", "OP_CSB", "OP_CTB", "BIO"]


def main(sequences: list[Path]) -> None:
    rows = []
    for sequence in sequences:
        seconds, megabytes = timed(*CTC, "run", sequence, "--overwrite")
        scores = ctc.score(f"{sequence}_RES")
        verdict = read_record(Path(f"{sequence}_RES")).verdict.level
        cost = [f"{seconds:.0f}", f"{seconds / len(open_movie(sequence)):.2f}", megabytes]
        rows.append([sequence.parent.name, *map(scores.get, MEASURES), verdict, *cost])
    print(Table(["dataset", *MEASURES, "verdict", "s", "s a frame", "MB"], rows).markdown())


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
