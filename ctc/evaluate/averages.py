"""Scores many sequences, and averages them by dataset."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ctc.datasets import dataset_of
from ctc.errors import InputError
from ctc.evaluate.measures import mean_of_defined
from ctc.evaluate.scoring import Scores, score
from ctc.paths import absolute
from ctc.results.folders import find_results, find_truth
from ctc.results.names import RESULT_SUFFIX, sequence_of

MEAN = "mean"


class Row(NamedTuple):
    dataset: str
    sequence: str  # or "mean"
    scores: Scores


def score_datasets(
    folders: Iterable[Path | str],
    truth: Path | str | None = None,
    *,
    tolerance: int = 1,
    errors: bool = False,
) -> list[Row]:
    """Scores results, dataset folders or folders of datasets.

    A dataset with several sequences ends with a row of their means, over those that define each.
    """
    results = dict.fromkeys(absolute(r) for folder in folders for r in find_results(Path(folder)))
    truths = {result: find_truth(result, Path(truth) if truth else None) for result in results}
    groups = defaultdict(list)
    for result in results:
        # Different kinds of entry are not averaged together.
        suffix = RESULT_SUFFIX.search(result.name)
        groups[result.parent, suffix[0].replace("_RES", "") if suffix else ""].append(result)
    rows = []
    for (_, variant), group in groups.items():
        numbered = [r for r in group if sequence_of(r).name.isdigit()]
        if len({truths[result] for result in numbered}) < len(numbered):
            raise InputError(f"{truth}: is one sequence's truth; name the dataset folder above it")
        dataset = dataset_of(group[0]) + variant
        scores = [score(r, truths[r], tolerance=tolerance, errors=errors) for r in group]
        for result, each in zip(group, scores, strict=True):
            rows.append(Row(dataset, sequence_of(result).name, each))
        if len(group) > 1:
            means = {name: mean_of_defined(each[name] for each in scores) for name in scores[0]}
            rows.append(Row(dataset, MEAN, Scores(means)))
    return rows
