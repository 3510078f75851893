"""Rebuilds the paper's Tables 1, 2 and 3 from the published figures."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from ctc.errors import InputError
from ctc.evaluate.averages import score_datasets
from ctc.evaluate.measures import Measures, mean_of_defined, overall
from ctc.shipped import PUBLISHED
from ctc.table import Cell, Table

OURS = "DMNet"
CAVEAT = (
    "Published figures (March 2021) come from the challenge's hidden test videos. Local ones come "
    "from your own sequences, so the two do not compare and local rows have no rank."
)


@dataclass(frozen=True)
class Entry:
    score: float | None
    rank: int
    entries: int


Published = dict[tuple[str, str], dict[str, Entry]]  # by method and measure, then by dataset
Local = dict[str, dict[str, Measures]]  # by the row's name, then by dataset


def leaderboard(results: Iterable[Path | str] = (), truth: Path | str | None = None) -> list[Table]:
    """The three tables. Local `results` are scored, and set below the published rows."""
    published = _published()
    datasets = list(published[OURS, "SEG"])
    local = _local(results, truth, datasets)
    return [
        _comparison("Table 1: segmentation", "OP_CSB", published, local, datasets),
        _comparison("Table 2: tracking", "OP_CTB", published, local, datasets),
        _details(published, local, datasets),
    ]


def _published() -> Published:
    """DMNet's OP scores are computed. The paper gives no parts for the other methods'."""
    published: Published = {}
    with (PUBLISHED / "ctc6.csv").open(encoding="utf-8", newline="") as file:
        for method, measure, dataset, score, rank, entries in list(csv.reader(file))[1:]:
            entry = Entry(float(score) if score else None, int(rank), int(entries))
            published.setdefault((method, measure), {})[dataset] = entry
    for measure in ("OP_CSB", "OP_CTB"):
        for dataset, entry in published[OURS, measure].items():
            parts = {name: published[OURS, name][dataset].score for name in ("SEG", "DET", "TRA")}
            published[OURS, measure][dataset] = replace(entry, score=overall(parts)[measure])
    return published


def _local(results: Iterable[Path | str], truth: Path | str | None, datasets: list[str]) -> Local:
    rows, local = score_datasets(results, truth), Local()
    for row in rows:
        dataset = next((name for name in datasets if row.dataset.startswith(name)), None)
        if dataset:
            name = f"local {row.sequence}{row.dataset.removeprefix(dataset)}"
            local.setdefault(name, {})[dataset] = row.scores
    if rows and not local:
        raise InputError(f"{rows[0].dataset}: not a dataset of the paper: {', '.join(datasets)}")
    return dict(sorted(local.items()))


def _comparison(
    title: str, measure: str, published: Published, local: Local, datasets: list[str]
) -> Table:
    own = {method: entries for (method, name), entries in published.items() if name == measure}
    # The averages are over the datasets that every method of the table entered.
    common = [name for name in datasets if all(name in entries for entries in own.values())]
    spans = [datasets] if common == datasets else [datasets, common]
    rows: list[list[Cell]] = []
    for method in dict.fromkeys(method for method, _ in published):
        entries = own.get(method, {})
        scores, ranks = _cells(entries, datasets)
        average = mean_of_defined(entries[name].score for name in common if entries)
        sums = [
            sum(entries[name].rank for name in span) if entries.keys() >= set(span) else None
            for span in spans
        ]
        rows.append([method, *scores, _printed(average and round(average, 3)), *[""] * len(spans)])
        rows.append([f"{method} rank", *ranks, "", *sums])
    for name, cells in _local_cells(local, measure, datasets):
        rows.append([name, *cells, *[""] * (1 + len(spans))])
    header = ["method", *datasets, f"Avg ({len(common)})", *(f"Rank sum ({len(s)})" for s in spans)]
    return Table(header, rows, f"{title}, {measure}", CAVEAT if local else "")


def _details(published: Published, local: Local, datasets: list[str]) -> Table:
    rows: list[list[Cell]] = []
    for measure in ("OP_CTB", "OP_CSB", "DET", "SEG", "TRA"):
        scores, ranks = _cells(published[OURS, measure], datasets)
        rows += [[measure, *scores], [f"{measure} rank", *ranks]]
        rows += [[f"{measure} {n}", *cells] for n, cells in _local_cells(local, measure, datasets)]
    title = "Table 3: DMNet and M2Track by measure"
    return Table(["measure", *datasets], rows, title, CAVEAT if local else "")


def _cells(entries: dict[str, Entry], datasets: list[str]) -> tuple[list[Cell], list[Cell]]:
    found = [entries.get(name) for name in datasets]
    scores: list[Cell] = [_printed(entry.score) if entry else None for entry in found]
    return scores, [f"{entry.rank} of {entry.entries}" if entry else None for entry in found]


def _local_cells(local: Local, measure: str, datasets: list[str]) -> list[tuple[str, list[Cell]]]:
    return [(name, [row.get(d, {}).get(measure) for d in datasets]) for name, row in local.items()]


def _printed(score: float | None) -> str | None:
    """Three decimals, as in the paper, and a fourth where a mean of two falls between."""
    return None if score is None else f"{score:.4f}".removesuffix("0")
