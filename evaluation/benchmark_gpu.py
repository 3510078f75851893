"""Holds a device's scores against the CPU's, and measures its frames a second.

python -m evaluation.benchmark_gpu [Fluo-N2DL-HeLa/02] [DEVICE]

Without a sequence, a movie of HeLa's size is simulated.
"""

import argparse
import tempfile
import time
from pathlib import Path

import ctc
from ctc.frames.opening import open_movie
from ctc.results.truth import write_sequence
from ctc.segment.device import pick_device
from ctc.table import Table
from evaluation.speed.clips import clip

MEASURES = ["SEG", "DET", "TRA", "OP_CTB"]
LONG = 10  # times the sequence's length


def main(sequence: Path | None, device: str) -> None:
    pick_device(device)  # so that a missing card is reported before any work
    with tempfile.TemporaryDirectory() as scratch:
        if sequence is None:
            sequence = Path(scratch, "simulated", "01")
            write_sequence(ctc.simulate(20, (700, 1100), 200), sequence)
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
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("sequence", nargs="?", type=Path)
    parser.add_argument("device", nargs="?", default="cuda")
    main(**vars(parser.parse_args()))
