"""Writes a simulated sequence of the length and size of BF-C2DL-HSC's, with its truth.

python -m evaluation.bright_field.long_movie BF-C2DL-HSC/01
"""

import sys
from pathlib import Path

import numpy as np

from ctc.results.track_table import TRUTH_TABLE
from ctc.results.writing import write_image, write_tracks
from ctc.simulation.movie import simulate
from evaluation.bright_field import microwells

FRAMES, SIZE, COLONY = 1764, 1010, 300


def main(sequence: Path) -> None:
    rng = np.random.default_rng(7)
    movie = simulate(
        FRAMES, (COLONY,) * 2, 3, diameter=21, speed=0.04, cycle=330, noise=0, texture=0, blur=0
    )
    well, window = (
        microwells.empty_well(rng, SIZE, 430),
        np.s_[350 : 350 + COLONY, 130 : 130 + COLONY],
    )
    folders = [sequence, Path(f"{sequence}_GT", "TRA"), Path(f"{sequence}_GT", "SEG")]
    for folder in folders:
        folder.mkdir(parents=True)
    for t, colony in enumerate(movie.masks):
        light, mask = well.copy(), np.zeros(well.shape, np.uint16)
        # The same seed, so that the focus does not change from frame to frame.
        flat = np.zeros(len(movie.lineage) + 1, bool)
        light[window] += microwells.cells(np.random.default_rng(7), colony, flat)
        mask[window] = colony
        write_image(folders[0] / f"t{t:04}.tif", microwells.photograph(rng, light))
        write_image(folders[1] / f"man_track{t:04}.tif", mask)
        if t % 50 == 0:
            write_image(folders[2] / f"man_seg{t:04}.tif", mask)
    write_tracks(folders[1] / TRUTH_TABLE, movie.lineage)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
