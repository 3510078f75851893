"""Writes a simulated movie and its truth as a sequence of a dataset."""

from pathlib import Path

import numpy as np

from ctc.results.track_table import TRUTH_TABLE
from ctc.results.writing import write_image, write_tracks
from ctc.simulation.movie import Simulation


def write_sequence(movie: Simulation, sequence: Path) -> None:
    """`X/01`, with `X/01_GT/SEG` and `X/01_GT/TRA`."""
    seg, tra = (Path(f"{sequence}_GT", part) for part in ("SEG", "TRA"))
    for folder in (sequence, seg, tra):
        folder.mkdir(parents=True, exist_ok=True)
    digits = max(3, len(str(len(movie.frames) - 1)))
    for t, (frame, mask) in enumerate(zip(movie.frames, movie.masks, strict=True)):
        write_image(sequence / f"t{t:0{digits}}.tif", frame)
        write_image(seg / f"man_seg{t:0{digits}}.tif", mask.astype(np.uint16))
        write_image(tra / f"man_track{t:0{digits}}.tif", mask.astype(np.uint16))
    write_tracks(tra / TRUTH_TABLE, movie.lineage)
