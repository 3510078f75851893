"""Times `ctc link` on simulated masks, up to 1.6 million detections.

python -m evaluation.speed.growth
"""

import tempfile
from pathlib import Path

import numpy as np

import ctc
from ctc.results.writing import write_image
from ctc.table import Table
from evaluation.speed.timing import CTC, timed

SIZES = [(50, 1), (500, 1), (50, 4), (500, 4)]  # frames, and copies of the field along each side


def main() -> None:
    movie = ctc.simulate(
        500, (256, 256), 150, diameter=10, speed=0.05, cycle=700, noise=0, texture=0
    )
    rows = []
    for frames, side in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            copy = np.kron(np.arange(side**2).reshape(side, side), np.ones((256, 256), int))
            for t, mask in enumerate(movie.masks[:frames]):
                tiled = np.tile(mask, (side, side))
                labels = np.where(tiled, tiled + copy * len(movie.lineage), 0)
                write_image(Path(scratch, f"mask{t:03}.tif"), labels.astype(np.uint32))
            seconds, megabytes = timed(*CTC, "link", scratch, "-o", Path(scratch, "result"))
        cells = side**2 * sum(len(np.unique(mask)) - 1 for mask in movie.masks[:frames])
        rows.append(
            [frames, f"{cells:,}", f"{seconds:.1f}", f"{1e6 * seconds / cells:.0f}", megabytes]
        )
    print(Table(["frames", "detections", "s", "µs each", "MB"], rows).markdown())


if __name__ == "__main__":
    main()
