"""Fits the verdict's weights, or tests the verdict on runs that it was not fitted on.

python -m evaluation.general.verdict fit STILLS/train CHALLENGE_DATA SIMULATED
python -m evaluation.general.verdict test STILLS/unseen CHALLENGE_DATA

`fit` prints the numbers of `ctc/pipeline/judgement.py`, from held-out training stills, sequences 01
and simulation. `test` takes the unseen stills and sequences 02. Each still is run as it is, spoilt,
and with a model that was made for other cells.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.optimize import lsq_linear, minimize
from scipy.special import expit

import ctc
from ctc.pipeline.judgement import LINEAGE_SIGNS, OUTLINE_SIGNS
from ctc.table import Table
from ctc.verdict import LEVELS, Verdict
from evaluation.general import runs

BAD_F1, GOOD_F1 = 0.5, 0.9


def still_runs(stills: list[runs.Still]) -> Iterator[tuple[runs.Still, float, Verdict]]:
    rng = np.random.default_rng(0)
    for still in stills:
        for each in (still, runs.spoilt(still, rng), runs.with_another_model(still, rng)):
            counts, verdict = each.run()
            yield each, counts.f1, verdict


def challenge_stills(data: Path, sequence: str, count: int) -> list[runs.Still]:
    return [
        s for name in runs.SPECIALISED for s in runs.silver_stills(data / name / sequence, count)
    ]


def movie_runs(seed: int, count: int) -> Iterator[tuple[float, Verdict]]:
    """The share of wrong and missing links, in simulated movies from slow to far too fast."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        movie, masks = runs.masks_to_link(rng)
        result = ctc.link(masks, repair=True)
        truth = {"true_masks": movie.masks, "true_lineage": movie.lineage}
        scores = ctc.score_arrays(result.masks, result.lineage, **truth)
        links = len(result.tracking.frame) * (len(masks) - 1) / len(masks)
        yield min((scores["ED"] + scores["EA"]) / links, 1), result.verdict


def fit(stills: Path, data: Path, simulated: Path) -> None:
    folders = [*sorted(stills.iterdir()), *sorted(simulated.iterdir())]
    chosen = [still for folder in folders for still in runs.held_out_stills(folder, 6)]
    found = [*still_runs(chosen + challenge_stills(data, "01", 2))]
    f1, signs = _columns([(f1, verdict) for _, f1, verdict in found], OUTLINE_SIGNS)
    worthy = np.clip((f1 - BAD_F1) / (GOOD_F1 - BAD_F1), 0, 1)

    def cross_entropy(numbers: np.ndarray) -> float:
        logits = numbers[0] - signs @ numbers[1:]
        return np.sum(np.logaddexp(0, logits) - worthy * logits)

    start = np.ones(signs.shape[1] + 1)
    bias, *weights = minimize(cross_entropy, start, bounds=[(0, None)] * len(start)).x
    print(
        f"{len(f1)} runs: bias {bias:.2f},",
        *map("{} {:.2f},".format, OUTLINE_SIGNS, weights, strict=True),
    )
    trust = expit(bias - signs @ weights)
    print(
        "trust in 90, 95, 100% of bad runs is under",
        np.quantile(trust[f1 < BAD_F1], [0.9, 0.95, 1]),
    )
    print("in 90, 95, 100% of good runs over", np.quantile(trust[f1 > GOOD_F1], [0.1, 0.05, 0]))
    errors, signs = _columns([*movie_runs(0, 150)], LINEAGE_SIGNS)
    weights = lsq_linear(signs, errors, bounds=(0, 4)).x  # no event spoils more links than that
    print(*map("{} {:.2f},".format, LINEAGE_SIGNS, weights, strict=True))


def _columns(found: list[tuple[float, Verdict]], names: dict) -> tuple[np.ndarray, np.ndarray]:
    """A run that found no cell has no signs."""
    rows = np.array([[truth, *map(v.signs.get, names)] for truth, v in found if v.signs])
    return rows[:, 0], rows[:, 1:]


def test(stills: Path, data: Path) -> None:
    chosen = [still for folder in sorted(stills.iterdir()) for still in runs.stills_in(folder)]
    counts: Counter = Counter()
    for still, f1, verdict in still_runs(chosen + challenge_stills(data, "02", 3)):
        band = "F1 under 0.5" if f1 < BAD_F1 else "F1 over 0.9" if f1 > GOOD_F1 else "F1 between"
        kind = "spoilt" if still.spoilt else "another model" if still.options else "as it is"
        counts[band, kind, verdict.level] += 1
    for errors, verdict in movie_runs(1, 100):
        band = "under 5%" if errors < 0.05 else "over 40%" if errors > 0.4 else "between"
        counts[f"link errors {band}", "simulated masks", verdict.level] += 1
    groups = sorted({key[:2] for key in counts})
    rows = [[*group, *(counts[*group, level] for level in LEVELS)] for group in groups]
    print(Table(["runs with", "of", *LEVELS], rows).markdown())


if __name__ == "__main__":
    {"fit": fit, "test": test}[sys.argv[1]](*map(Path, sys.argv[2:]))
