"""Writes the simulated share of the shipped weights' training pool.

python -m evaluation.simulated_training_set FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import tifffile

from ctc.simulation.movie import simulate


def main(dataset: Path) -> None:
    """Unrelated stills as sequence 01: sparse to crowded, sharp to soft, clean to noisy."""
    rng = np.random.default_rng(1)
    frames, masks = dataset / "01", dataset / "01_ST" / "SEG"
    for folder in (frames, masks):
        folder.mkdir(parents=True)
    for t in range(150):
        diameter = float(np.exp(rng.uniform(np.log(12), np.log(55))))
        movie = simulate(
            frames=5,
            shape=(320, 320),
            cells=max(2, round(rng.uniform(0.15, 0.7) ** 2 * (320 / diameter) ** 2)),
            diameter=diameter,
            noise=rng.choice([0, 0.02, 0.05, 0.1, 0.2]),
            texture=rng.choice([0, 0, 0.1, 0.2, 0.3]),
            blur=rng.choice([0, 0.03, 0.05, 0.08, 0.14]) * diameter,
            seed=1000 + t,
        )
        tifffile.imwrite(frames / f"t{t:03}.tif", movie.frames[-1])
        tifffile.imwrite(masks / f"man_seg{t:03}.tif", movie.masks[-1].astype(np.uint16))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
