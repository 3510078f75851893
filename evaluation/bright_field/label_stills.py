"""Writes the stills as two datasets, with outlines that a model draws around the gold markers.

python -m evaluation.bright_field.label_stills STILLS MODEL PARENT SEQUENCE...

The outlines are model-labelled, and so are the few cells that the gold polygons lack.
"""

import sys
from pathlib import Path

import numpy as np
from scipy import ndimage
from skimage.segmentation import watershed

from ctc.recipe import SegmentSettings, find_recipe, read_recipe
from ctc.regions import Regions, overlaps
from ctc.results.writing import write_image
from ctc.segment.normalise import z_score
from ctc.segment.predict import Predictor, load_network
from ctc.segment.watershed import split_cells
from evaluation.bright_field.stills import STILLS, Still

SMALLEST = 170  # pixels: less is a cell's tail
EDGE = 0.8  # a logit above 0, since a model of simulated wells draws wider than the gold outlines
NEIGHBOUR = 45  # pixels: an unmarked find this near a marked HSC is part of its colony


def outlines(still: Still, folder: Path, model: Path) -> np.ndarray:
    recipe, seeds = read_recipe(find_recipe(model)), still.markers(folder).astype(np.int32)
    marker, mask = Predictor(load_network(recipe, None))(z_score(still.image(folder)), 1, views=8)
    found = split_cells(marker, mask, SegmentSettings(min_area=SMALLEST))
    unmarked = np.delete(found.centres, overlaps(found, Regions.of(seeds)).first, axis=0)
    to_marked = ndimage.distance_transform_edt(seeds == 0)
    near = [(y, x) for y, x in unmarked.astype(int) if to_marked[y, x] < NEIGHBOUR]
    for y, x in near * (still.cells == "HSC"):
        seeds[y - 2 : y + 3, x - 2 : x + 3] = seeds.max() + 1
    inside = ndimage.binary_fill_holes(mask > EDGE) if still.cells == "MuSC" else mask > EDGE
    return watershed(-mask - marker, seeds, mask=inside | (seeds > 0)).astype(np.uint16)


def main(folder: Path, model: Path, parent: Path, sequences: list[str]) -> None:
    for still in STILLS:
        if still.sequence in sequences:
            sequence = parent / f"BF-C2DL-{still.cells}" / still.sequence
            for path, image in (
                (sequence / f"t{still.frame:04}.tif", still.image(folder)),
                (
                    Path(f"{sequence}_ST/SEG/man_seg{still.frame:04}.tif"),
                    outlines(still, folder, model),
                ),
            ):
                path.parent.mkdir(parents=True, exist_ok=True)
                write_image(path, image)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]), sys.argv[4:])
