"""The time and memory of each export, on 40,000 detections and on ten times as many.

python -m evaluation.speed.exports

The movies have two channels of 512×512 pixels, and 1,000 cells in each of 40 or 400 frames.
"""

import tempfile
from pathlib import Path

import numpy as np
import tifffile

from ctc.lineage import Lineage
from ctc.results.writing import write_image, write_tracks
from ctc.table import Table
from evaluation.speed.timing import CTC, timed

CELLS, LIFE = 1000, 20
EXPORTS = ["a.csv", "b.csv --per cell", "c.csv --per movie", "a.geff", "a.xml", "a.mp4", "a.png"]
EXPORTS += ["a.svg --colour-by ch2_net", "a.pdf --figure charts"]


def write_movie(folder: Path, frames: int) -> None:
    """Cells on a grid. Every so often each second one divides, and takes its neighbour's place."""
    rng, (y, x) = np.random.default_rng(0), np.indices((512, 512))
    place = (y // 16 * 32 + x // 16 + 1) * (np.hypot(y % 16 - 8, x % 16 - 8) < 5)
    place[place > CELLS] = 0
    (result := folder / "result").mkdir(parents=True)
    for t in range(frames):
        write_image(
            result / f"mask{t:03}.tif", np.uint16((place + t // LIFE * CELLS) * (place > 0))
        )
    tracks = [
        (
            age * CELLS + n + 1,
            age * LIFE,
            age * LIFE + LIFE - 1,
            age and (age - 1) * CELLS + n // 2 * 2 + 1,
        )
        for age in range(frames // LIFE)
        for n in range(CELLS)
    ]
    write_tracks(result / "res_track.txt", Lineage(tracks))
    planes = (np.uint16(rng.normal(100 + 99 * (place > 0), 5)) for _ in range(2 * frames))
    shape = {"shape": (frames, 2, 512, 512), "dtype": np.uint16}
    tifffile.imwrite(folder / "movie.tif", planes, imagej=True, metadata={"axes": "TCYX"}, **shape)


def main() -> None:
    costs = []
    with tempfile.TemporaryDirectory() as scratch:
        for frames in (40, 400):
            write_movie(folder := Path(scratch, str(frames)), frames)
            command = [*CTC, "export", folder / "result", "--images", folder / "movie.tif"]
            command += ["--channel", 1, "--pixel-size", 0.5, "--interval", 10, "-o"]
            words = map(str.split, EXPORTS)
            costs.append([timed(*command, folder / name, *more) for name, *more in words])
    rows = [
        [name[1:], f"{few:.1f}", f"{many:.1f}", f"{many / few:.1f}×", megabytes]
        for name, (few, _), (many, megabytes) in zip(EXPORTS, *costs, strict=True)
    ]
    print(Table(["export", "s for 40,000", "s for 400,000", "ratio", "MB"], rows).markdown())


if __name__ == "__main__":
    main()
