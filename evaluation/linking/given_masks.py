"""Links a sequence's given masks, with their labels shuffled, with M2Track and with other linkers.

python -m evaluation.linking.given_masks [--every 2] [--others laptrack btrack] DATASET/02...
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np

import ctc
from ctc.evaluate.sources import truth_folder
from ctc.frames.images import read_mask
from ctc.frames.opening import open_movie
from ctc.keys import take_or
from ctc.lineage import lineage_of_links
from ctc.nodes import nodes_of
from ctc.regions import Regions
from ctc.results.writing import write_image, write_tracks
from ctc.table import Table
from evaluation.speed.timing import CTC, timed

MEASURES = ["LNK", "BIO", "CT", "TF", "BC(1)", "CCA", "ED", "EA", "EC"]


def prepare(sequence: Path, every: int, scratch: Path) -> None:
    """Writes every nth frame's image, shuffled mask and truth into `scratch`."""
    given = next(f for part in ("_ERR_SEG", "_ST/SEG") if (f := Path(f"{sequence}{part}")).is_dir())
    frames, masks = open_movie(sequence).files[::every], open_movie(given).files[::every]
    truth = truth_folder(Path(f"{sequence}_GT"))
    markers = [Regions.of(image.read()) for image in truth.masks.values()]
    nodes = nodes_of((t, regions.labels) for t, regions in enumerate(markers))
    previous, kept = nodes.previous(truth.lineage), nodes.frame % every == 0
    while (dropped := ~take_or(kept, previous, True)).any():  # link past the dropped frames
        previous[dropped] = previous[previous[dropped]]
    new_number, frame = np.cumsum(kept) - 1, nodes.frame[kept] // every
    lineage, label = lineage_of_links(frame, take_or(new_number, previous[kept], -1))
    if every == 1:  # the truth has a few relabelled tracks that rebuilding it would join
        lineage, label = truth.lineage, nodes.label

    rng = np.random.default_rng(0)
    for part in ("frames", "masks", "truth/TRA"):
        (scratch / part).mkdir(parents=True)
    write_tracks(scratch / "truth/TRA/man_track.txt", lineage)
    for t, (image, mask, true) in enumerate(zip(frames, masks, markers[::every], strict=True)):
        (scratch / f"frames/t{t:03}.tif").symlink_to(image.absolute())
        cells = Regions.of(read_mask(mask))
        shuffled = cells.paint((1 + rng.permutation(len(cells))).astype(np.uint16))
        write_image(scratch / f"masks/mask{t:03}.tif", shuffled)
        relabelled = true.paint(label[frame == t].astype(np.uint16))
        write_image(scratch / f"truth/TRA/man_track{t:03}.tif", relabelled)


def doubtful_share(result: Path, errors: list) -> str | None:
    """How many of the wrong links (ED and EC) are among the least confident 2%."""
    if not (table := result / "ctc_detections.csv").exists():
        return None
    rows = np.genfromtxt(table, delimiter=",", names=True)
    rows = np.sort(rows[~np.isnan(rows["confidence"])], order="confidence")
    doubtful = set(rows[: len(rows) // 50][["frame", "label"]].tolist())
    wrong = [(error.frame, error.label) for error in errors if error.kind in ("ED", "EC")]
    return f"{sum(link in doubtful for link in wrong)} of {len(wrong)}"


def compare(sequence: Path, every: int, others: list[str], scratch: Path) -> list[list]:
    prepare(sequence, every, scratch)
    masks, link = scratch / "masks", [*CTC, "link", scratch / "masks"]
    recipe = ["--model", sequence.parent.name]
    commands = {
        "M2Track, recipe and images": [*link, *recipe, "--images", scratch / "frames", "-o"],
        "M2Track": [*link, "-o"],
        "M2Track, IoU": [*link, "--costs", "iou", "-o"],
    } | {
        name: [sys.executable, "-m", "evaluation.linking.other_linkers", name, masks]
        for name in others
    }
    rows = []
    for name, command in commands.items():
        seconds = timed(*command, scratch / name).seconds
        scores = ctc.score(scratch / name, scratch / "truth", errors=True)
        doubtful = doubtful_share(scratch / name, scores.errors)
        rows.append(
            [sequence.parent.name, name, *map(scores.get, MEASURES), doubtful, f"{seconds:.1f}"]
        )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sequences", nargs="+", type=Path)
    parser.add_argument("--every", type=int, default=1, help="keep every nth frame")
    parser.add_argument("--others", nargs="*", default=["laptrack"])
    arguments, rows = parser.parse_args(), []
    for sequence in arguments.sequences:
        with tempfile.TemporaryDirectory() as scratch:
            rows += compare(sequence, arguments.every, arguments.others, Path(scratch))
    print(Table(["dataset", "linker", *MEASURES, "wrong in doubtful 2%", "s"], rows).markdown())


if __name__ == "__main__":
    main()
