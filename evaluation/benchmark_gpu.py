"""Holds a device's scores against the CPU's, and measures its frames a second.

python -m evaluation.benchmark_gpu Fluo-N2DL-HeLa/02 [DEVICE]
"""

import sys
import tempfile
import time
from pathlib import Path

import ctc
from ctc.frames.opening import open_movie
from ctc.table import Table
from evaluation.clips import clip

MEASURES = ["SEG", "DET", "TRA", "OP_CTB"]
LONG = 10  # times the sequence's length


def main(sequence: Path, device: str = "cuda") -> None:
    with tempfile.TemporaryDirectory() as scratch:
        scores = {}
        for each in ("cpu", device):  # which also starts the device
            result = ctc.run(sequence, Path(scratch, each), device=each, overwrite=True).folder
            scores[each] = ctc.score(result, f"{sequence}_GT")
        frames = LONG * len(open_movie(sequence))
        long = clip(sequence, frames, Path(scratch))
        start = time.perf_counter()
        ctc.run(long, device=device)
        rate = frames / (time.perf_counter() - start)
    rows = [[name, *map(own.get, MEASURES)] for name, own in scores.items()]
    print(Table(["device", *MEASURES], rows).markdown())
    print(
        f"largest difference {max(abs(scores['cpu'][m] - scores[device][m]) for m in MEASURES):.4f}"
    )
    print(f"{rate:.1f} frames a second on {device}, from reading {frames} frames to the last file")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
