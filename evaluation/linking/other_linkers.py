"""Runs another linker from mask files to a result.

python -m evaluation.linking.other_linkers LINKER MASKS RESULT

LINKER is laptrack, laptrack-overlaps, laptrack-our-io or btrack.

Files are read and measured as those linkers' manuals do it, with tifffile and scikit-image.
`laptrack-our-io` lends LapTrack this package's threaded reader and writer instead.
"""

import sys
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
import tifffile

from ctc.lineage import lineage_of_links
from ctc.parallel import stream_map
from ctc.regions import Regions, diameter, overlaps
from ctc.results.writing import write_image, write_tracks

Cell = tuple[int, int]  # frame, index


def laptrack_links(centres: list[np.ndarray], size: float) -> list[tuple[Cell, Cell]]:
    """With splitting and no gap closing; both cut-offs are one cell diameter."""
    from laptrack import LapTrack

    tracker = LapTrack(cutoff=size**2, splitting_cutoff=size**2, gap_closing_cutoff=False)
    return [(min(edge), max(edge)) for edge in tracker.predict(centres).edges]


def laptrack_overlap_links(masks: list[np.ndarray]) -> list[tuple[Cell, Cell]]:
    """The costs are 1 - IoU for a link, and 1 - the daughter's covered share for a division."""
    from laptrack import LapTrack

    regions = [Regions.of(mask) for mask in masks]
    iou, covered = {}, {}
    for t, (before, after) in enumerate(pairwise(regions)):
        for i, j, shared in zip(*overlaps(before, after), strict=True):
            iou[t, i, j] = shared / (before.areas[i] + after.areas[j] - shared)
            covered[t, i, j] = shared / after.areas[j]

    def cost(shares: dict) -> Callable:
        def between(one: np.ndarray, other: np.ndarray) -> float:
            (t, i), (_, j) = sorted([one.tolist(), other.tolist()])
            return 1 - shares.get((t, i, j), 0)

        return between

    tracker = LapTrack(
        **{"metric": cost(iou), "cutoff": 0.9, "gap_closing_cutoff": False},
        **{"splitting_metric": cost(covered), "splitting_cutoff": 0.9},
    )
    cells = [np.array([(t, i) for i in range(len(own))]) for t, own in enumerate(regions)]
    return [(min(edge), max(edge)) for edge in tracker.predict(cells).edges]


def btrack_links(centres: list[np.ndarray], size: float) -> list[tuple[Cell, Cell]]:
    """With the values of btrack's example for cells, on centres scaled to cells 25 px wide."""
    from btrack import BayesianTracker, config, constants, models

    push = 15 * np.array([[0.5, 0.5, 0.5, 1, 1, 1]])
    motion = models.MotionModel(
        **{"measurements": 3, "states": 6, "accuracy": 7.5, "prob_not_assign": 0.1, "max_lost": 5},
        **{"A": np.eye(6) + np.eye(6, k=3), "H": np.eye(3, 6), "R": 5 * np.eye(3), "G": push},
        P=150 * np.diag([0.1, 0.1, 0.1, 1, 1, 1]),
    )
    hypotheses = models.HypothesisModel(
        hypotheses=["P_FP", "P_init", "P_term", "P_link", "P_branch", "P_dead"],
        **{"lambda_time": 5, "lambda_dist": 3, "lambda_link": 10, "lambda_branch": 50},
        **{"theta_dist": 20, "theta_time": 5, "dist_thresh": 40, "time_thresh": 2, "eta": 1e-10},
        **{"apop_thresh": 5, "segmentation_miss_rate": 0.1, "apoptosis_rate": 0.001, "relax": True},
    )
    cells = [(t, i) for t, own in enumerate(centres) for i in range(len(own))]
    y, x = np.concatenate(centres).T * 25 / size
    with BayesianTracker(verbose=False) as tracker:
        tracker.configure(config.TrackerConfig(motion_model=motion, hypothesis_model=hypotheses))
        tracker.update_method = constants.BayesianUpdates.APPROXIMATE
        tracker.max_search_radius = 50
        tracker.append({"t": np.array(cells)[:, 0], "y": y, "x": x})
        tracker.volume = ((x.min(), x.max()), (y.min(), y.max()))
        tracker.track()
        tracker.optimize(options={"tm_lim": 60_000})
        seen = {track.ID: [cells[i] for i in track.refs if i >= 0] for track in tracker.tracks}
        parents = {track.ID: track.parent for track in tracker.tracks if track.parent != track.ID}
    links = [pair for own in seen.values() for pair in pairwise(own)]
    return links + [(seen[up][-1], seen[key][0]) for key, up in parents.items() if up in seen]


class UsualMask:
    """The part of `Regions` that is needed here, by scikit-image."""

    def __init__(self, mask: np.ndarray) -> None:
        from skimage.measure import regionprops_table

        self.mask, table = mask, regionprops_table(mask, properties=["label", "area", "centroid"])
        self.labels, self.areas = table["label"], table["area"]
        self.centres = np.column_stack([table["centroid-0"], table["centroid-1"]])

    def paint(self, values: np.ndarray) -> np.ndarray:
        lookup = np.zeros(self.labels.max() + 1, values.dtype)
        lookup[self.labels] = values
        return lookup[self.mask]


def main(linker: str, folder: Path, result: Path) -> None:
    each, measure = (stream_map, Regions.of) if linker.endswith("our-io") else (map, UsualMask)
    masks = list(each(lambda path: measure(tifffile.imread(path)), sorted(folder.glob("*.tif"))))
    size = float(diameter(np.median(np.concatenate([mask.areas for mask in masks]))))
    counts = [len(mask.labels) for mask in masks]
    first = np.cumsum([0, *counts])
    previous = np.full(first[-1], -1)
    if linker == "laptrack-overlaps":
        links = laptrack_overlap_links([mask.mask for mask in masks])
    else:
        by_centres = btrack_links if linker == "btrack" else laptrack_links
        links = by_centres([mask.centres for mask in masks], size)
    for (t0, i0), (t1, i1) in links:
        previous[first[t1] + i1] = first[t0] + i0
    lineage, label = lineage_of_links(np.repeat(np.arange(len(masks)), counts), previous)

    def write(t: int) -> None:
        labels = label[first[t] : first[t + 1]].astype(np.uint16)
        write_image(result / f"mask{t:03}.tif", masks[t].paint(labels))

    result.mkdir(parents=True, exist_ok=True)
    list(each(write, range(len(masks))))
    write_tracks(result / "res_track.txt", lineage)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
