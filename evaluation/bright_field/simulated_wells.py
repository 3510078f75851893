"""Writes simulated microwells to train on, with cells of the shapes of 01's gold outlines.

python -m evaluation.bright_field.simulated_wells STILLS PARENT

The two datasets are HSC-wells and MuSC-wells.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
from skimage.draw import polygon
from skimage.segmentation import clear_border

from ctc.results.writing import write_image
from ctc.simulation.movie import simulate
from evaluation.bright_field import microwells
from evaluation.bright_field.stills import polygons

SIZE, WELLS = 448, 150


def scattered(rng: np.random.Generator, shapes: list[np.ndarray], mask: np.ndarray) -> None:
    """Adds shapes where they fit, half of them next to the one before."""
    centre = np.zeros(2)
    for _ in range(rng.integers(10, 50)):
        shape, angle = shapes[rng.integers(len(shapes))], rng.uniform(0, 2 * np.pi)
        turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        centre = centre + rng.normal(0, 18, 2) if rng.random() < 0.5 else rng.uniform(0, SIZE, 2)
        pixels = polygon(*((shape - shape.mean(axis=0)) @ turn + centre).T, mask.shape)
        if len(pixels[0]) > 100 and (mask[pixels] > 0).mean() < 0.1:
            mask[pixels] = np.where(mask[pixels], mask[pixels], mask.max() + 1)


def main(stills: Path, parent: Path) -> None:
    rng = np.random.default_rng(0)
    shapes = {
        cells: [
            shape
            for key, found in polygons(stills, cells).items()
            if key[:2] == ("01", "SEG")
            for shape in found
        ]
        for cells in ("HSC", "MuSC")
    }
    for cells, folder in product(shapes, ("01", "01_ST/SEG")):
        (parent / f"{cells}-wells" / folder).mkdir(parents=True)
    for t in range(WELLS):
        cells, mask = ("HSC", "MuSC")[t % 2], np.zeros((SIZE, SIZE), np.uint16)
        if t % 4 == 0:  # a packed colony
            side, diameter = int(rng.integers(90, 220)), rng.uniform(16, 22)
            count = round(rng.uniform(0.5, 1.05) * (side / diameter) ** 2)
            colony = simulate(3, (side, side), count, diameter=diameter, seed=t).masks[-1]
            top, left = rng.integers(0, SIZE - side, 2)
            mask[top : top + side, left : left + side] = clear_border(colony)
        scattered(rng, shapes[cells], mask)
        flat = (np.bincount(mask.ravel()) > rng.uniform(500, 900)) & (cells == "MuSC")
        light = microwells.empty_well(rng, SIZE, rng.uniform(150, 240))
        light = light * np.where(mask, 0.5, 1) + microwells.cells(rng, mask, flat)
        write_image(
            parent / f"{cells}-wells/01/t{t // 2:03}.tif",
            microwells.photograph(rng, light, rng.uniform(90, 140)),
        )
        write_image(parent / f"{cells}-wells/01_ST/SEG/man_seg{t // 2:03}.tif", mask)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
