"""Times `ctc evaluate` against py-ctcmetrics, and against only decoding the files.

python -m evaluation.speed.scoring DATASET/02_RES...
"""

import sys
from pathlib import Path

from ctc.results.folders import find_truth
from ctc.table import Table
from evaluation.speed.timing import CTC, timed

OFFICIAL = [sys.executable, "-m", "ctc_metrics.scripts.evaluate", "-n", 2, "--bc", 3]
MEASURES = ["--seg", "--det", "--tra", "--lnk", "--ct", "--tf", "--cca"]
DECODE = """
import pathlib, sys, tifffile
for folder in sys.argv[1:]:
    for path in pathlib.Path(folder).rglob("*.tif"):
        tifffile.imread(path, maxworkers=1)
"""


def main(results: list[Path]) -> None:
    rows = []
    for result in results:
        truth = find_truth(result)
        ours = timed(*CTC, "evaluate", result, repeats=5)
        theirs = timed(*OFFICIAL, *MEASURES, "--res", result, "--gt", truth, repeats=2)
        floor = timed(sys.executable, "-c", DECODE, result, truth, repeats=5)
        times = [f"{cost.seconds:.2f} s" for cost in (ours, theirs, floor)]
        ratio = f"{theirs.seconds / ours.seconds:.1f}×"
        rows.append([result.parent.name, *times, ratio, f"{ours.megabytes} MB"])
    header = ["result", "ctc evaluate", "py-ctcmetrics", "decoding", "speed-up", "our memory"]
    print(Table(header, rows).markdown())


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
