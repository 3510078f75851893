"""How the time and the memory of `ctc run` grow with a movie's length and a frame's size.

python -m evaluation.speed.size Fluo-N2DL-HeLa/02
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import tifffile

from ctc.frames.opening import open_movie
from ctc.table import Table
from evaluation.speed.clips import clip
from evaluation.speed.timing import CTC, timed

SIDE = 10_000


def write_mosaic(sequence: Path, folder: Path) -> None:
    movie = open_movie(sequence)
    folder.mkdir()
    for t in range(2):
        frame = movie[len(movie) - 2 + t]
        mosaic = np.pad(frame, [(0, SIDE - side) for side in frame.shape], mode="symmetric")
        tifffile.imwrite(folder / f"t{t:03}.tif", mosaic)


def main(sequence: Path) -> None:
    count, rows = len(open_movie(sequence)), []
    with tempfile.TemporaryDirectory() as scratch:
        write_mosaic(sequence, mosaic := Path(scratch, "mosaic"))
        for movie in (*(clip(sequence, n, Path(scratch)) for n in (count, 10 * count)), mosaic):
            seconds, megabytes = timed(*CTC, "run", movie, "--device", "cpu")
            rows.append([open_movie(movie).extent, f"{seconds:.1f}", megabytes])
    print(Table(["movie", "s", "MB"], rows).markdown())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
