"""py-ctcmetrics' scores under this package's names, and a comparison on real results.

python -m evaluation.challenge.oracle RESULT...
"""

import contextlib
import io
import sys
import warnings
from pathlib import Path

from ctc_metrics import evaluate_sequence

import ctc
from ctc.results.folders import find_results, find_truth

MEASURES = ["Valid", "SEG", "DET", "TRA", "LNK", "CT", "TF", "BC", "CCA"]


def oracle_scores(result: Path, truth: Path) -> dict[str, float | None]:
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Empty frame")
        found = evaluate_sequence(str(result), str(truth), list(MEASURES), threads=1)
    if not found["Valid"]:
        raise ValueError(f"py-ctcmetrics calls {result} invalid")
    found = {name.removeprefix("AOGM_"): value for name, value in found.items()}
    bio = found["BIO(1)"]
    return found | {"BIO": bio, "OP_CLB": (found["LNK"] + bio) / 2}


def main(folders: list[str]) -> None:
    for result in [result for folder in folders for result in find_results(Path(folder))]:
        ours, theirs = ctc.score(result), oracle_scores(result, find_truth(result))
        gaps = {
            name: 0 if value == theirs[name] else abs(value - theirs[name])
            for name, value in ours.items()
        }
        print(f"{result}: valid; {len(gaps)} measures differ by at most {max(gaps.values()):.1e}")


if __name__ == "__main__":
    main(sys.argv[1:])
