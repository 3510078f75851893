"""Runs the general model, with no recipe, on frames that are resized or drowned in noise.

python -m evaluation.general.robustness DATASET/02...

Up to six frames with gold outlines are segmented. The noise is Gaussian, and its standard
deviation is the cells' median difference from the background.
"""

import sys
from pathlib import Path

import numpy as np
from skimage.transform import rescale

import ctc
from ctc.datasets import BORDERS, in_field
from ctc.frames.files import outline_files
from ctc.frames.images import read_mask
from ctc.frames.opening import open_movie
from ctc.recipe import find_recipe, read_recipe
from ctc.segment.segmenter import Segmenter
from ctc.table import Table

CHANGES = {"as it is": (1, 0), "half size": (0.5, 0), "double size": (2, 0), "noise": (1, 1)}


def trial(sequence: Path, size: float, noise: float) -> str:
    gold = outline_files(Path(f"{sequence}_GT", "SEG"))
    gold, movie = gold[:: -(-len(gold) // 6)], open_movie(sequence)
    frames = np.array([rescale(movie[t].astype(np.float32), size) for t, _, _ in gold])
    outlines, markers = (
        np.array([rescale(read_mask(path), size, order=0) for path in paths])
        for paths in (
            [path for _, _, path in gold],
            [Path(f"{sequence}_GT", "TRA", f"man_track{t:03}.tif") for t, _, _ in gold],
        )
    )
    contrast = np.median(np.abs(frames[outlines > 0] - np.median(frames)))
    frames += noise * contrast * np.random.default_rng(0).standard_normal(frames.shape, np.float32)
    segmenter = Segmenter(read_recipe(find_recipe()))
    factor, border = segmenter.fit_scale(frames), round(size * BORDERS[sequence.parent.name])
    found = (cells.select(in_field(cells, border)) for cells, _ in segmenter(frames))
    masks = [cells.paint(cells.labels) for cells in found]
    scores = ctc.score_arrays(masks, true_masks=markers, outlines=outlines)
    return f"{scores['OP_CSB']:.3f} ({factor:g})"


def main(sequences: list[Path]) -> None:
    rows = [[s.parent.name, *(trial(s, *change) for change in CHANGES.values())] for s in sequences]
    means = np.mean([[float(cell.split()[0]) for cell in row[1:]] for row in rows], axis=0)
    rows.append(["mean", *(f"{mean:.3f}" for mean in means)])
    print(Table(["OP_CSB (resize found)", *CHANGES], rows).markdown())


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
