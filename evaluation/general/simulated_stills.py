"""Writes the simulated sets of the general weights' pool, as folders of images and masks.

python -m evaluation.general.simulated_stills STILLS FOLDER [COUNT [SEED]]

The spread cells are pictures of real outlines, and the collages are of real nuclei, both from the
training sets in STILLS.
"""

import math
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import tifffile
from scipy import ndimage
from skimage.measure import label

from ctc.regions import Regions, diameter
from ctc.simulation.clutter import debris
from ctc.simulation.microscope import Microscope, Specimen
from ctc.simulation.movie import POPULATIONS, specimen_of
from ctc.simulation.population import Culture, grain, log_uniform
from evaluation.general.heaps import heap, warp

# How often each kind is seen through each microscope.
MORE_HEAPS = 3.25  # they have the largest share of the training
IMAGING = {
    "rods": {"phase": 5, "fluorescence": 2, "bright-field": 2, "membrane": 0.6, "dic": 0.4},
    "yeast": {"phase": 3, "bright-field": 4, "fluorescence": 1.5, "membrane": 0.5, "dic": 1},
    "sheet": {"membrane": 3.5, "fluorescence": 4.5, "phase": 1, "bright-field": 1, "dic": 0.5},
    "nuclei": {"fluorescence": 1},
    "spread": {"fluorescence": 4, "phase": 2.5, "bright-field": 2.5, "dic": 1, "membrane": 0.5},
}
HEAPS = ["heap", "collage"]
OUTLINES = ["phase-fibroblasts", "bright-3t3", "bright-macrophages", "cytoplasm-mixed"]
CELLS_ACROSS = 9


def grown(rng: np.random.Generator, kind: str) -> Iterator[Specimen]:
    """A few stages of one culture."""
    if kind == "rods":
        kind, size = rng.choice(["rods", "channels"], p=[0.8, 0.2]), log_uniform(rng, 4.5, 26)
        side = round(2.2 * CELLS_ACROSS * size)
        cells = rng.choice([1, 2, 4, 8]) if kind == "rods" else rng.integers(3, 9)
        doublings = math.log2(90 / cells) if kind == "rods" else 5
    else:
        size = log_uniform(rng, 13, 64)
        side = round(CELLS_ACROSS * size)
        cover = {"yeast": (0.02, 0.08), "sheet": (0.15, 1.8), "nuclei": (0.06, 0.75)}[kind]
        cells = round(min(rng.uniform(*cover), 1.25) * CELLS_ACROSS**2)
        doublings = 5 if kind == "yeast" else 0.5
    if kind in ("rods", "yeast") and side < 300 and rng.random() < 0.5:
        side *= 2  # whole colonies, which must not pass for cells
    population = POPULATIONS[kind](rng, Culture((side, side), int(cells), size, 0.05, cycle=6))
    if kind == "nuclei":
        population.stretch = 1 + rng.uniform(0, rng.uniform(0.1, 0.7), cells)
        population.size = rng.lognormal(0, rng.uniform(0.05, 0.25), cells)
    stages = np.round(6 * doublings * np.array([0.6, 0.85, 1] if doublings > 1 else [0.3, 1]))
    for step in range(1, int(stages[-1]) + 1):
        population.step()
        if step in stages:
            specimen = specimen_of(population, kind)
            roughness = {"sheet": 0.09, "nuclei": 0.07, "yeast": 0.015}.get(kind, 0)
            yield replace(specimen, mask=warped(rng, specimen.mask, size, roughness))


def warped(rng: np.random.Generator, mask: np.ndarray, size: float, roughness: float) -> np.ndarray:
    if not roughness:
        return mask
    places = warp(rng, mask.shape, size, roughness)
    return ndimage.map_coordinates(mask, places, order=0, mode="nearest")


def spread(rng: np.random.Generator, stills: Path) -> Iterator[Specimen]:
    files = sorted((stills / rng.choice(OUTLINES)).glob("*_masks.tif"))
    mask = tifffile.imread(files[rng.integers(len(files))])
    cells, size = Regions.of(mask), log_uniform(rng, 16, 60)
    zoom, side = size / diameter(np.median(cells.areas)), round(CELLS_ACROSS * size)
    reach = np.minimum(side / zoom, mask.shape)
    corner = np.clip(rng.choice(cells.centres) - reach / 2, 0, mask.shape - reach)
    mask = ndimage.affine_transform(
        mask, [1 / zoom] * 2, corner, tuple((reach * zoom).astype(int)), order=0
    )
    mask = ndimage.median_filter(mask, 3)
    yield Specimen(mask, rng.lognormal(0, 0.3, mask.max()), "spread", size)


def picture(rng: np.random.Generator, specimen: Specimen, imaging: str) -> np.ndarray:
    size, shape = specimen.diameter, specimen.mask.shape
    if rng.random() < 0.4:
        specimen = replace(specimen, debris=debris(rng, shape, size))
    microscope = Microscope(imaging, rng.uniform(0.03, 0.33), int(rng.integers(2**31)))
    return photographed(rng, microscope(rng, specimen), specimen, imaging)


def photographed(
    rng: np.random.Generator, light: np.ndarray, specimen: Specimen, imaging: str
) -> np.ndarray:
    size, shape = specimen.diameter, specimen.mask.shape
    softest = 0.2 if specimen.kind in ("rods", "channels") else 0.07
    blur = max(size * log_uniform(rng, softest / 5, softest), rng.uniform(0.4, 0.9))
    light = ndimage.gaussian_filter(light, blur)
    light *= np.exp(rng.uniform(0, 0.3) * grain(rng, shape, 4 * size))
    light += rng.uniform(0, 0.2) * grain(rng, shape, 5 * size)
    # Large cells can be made out in more noise, and whole glowing ones more easily than outlines.
    noisiest = size / (25 if specimen.kind == "nuclei" else 100)
    noise = log_uniform(rng, noisiest / rng.choice([4, 15, 40]), noisiest) * min(2 * light.std(), 1)
    if imaging in ("fluorescence", "membrane"):
        dark = rng.uniform(0.05, 1)
        noise = noise * np.sqrt(dark + (1 - dark) * np.maximum(light, 0))  # photon noise
    light += noise * rng.standard_normal(shape)
    low, high = np.quantile(light, [rng.choice([0, 0, 0.02]), rng.choice([1, 1, 0.99])])
    return np.round(rng.choice([255, 4095]) * np.clip((light - low) / (high - low), 0, 1))


def visible_cells(mask: np.ndarray, size: float) -> np.ndarray:
    """Slivers at the frame's edge are left out, as a person would."""
    pieces = label(mask, connectivity=1)
    return np.where(np.bincount(pieces.ravel())[pieces] > 0.03 * size**2, pieces, 0)


def stills_of(rng: np.random.Generator, kind: str, stills: Path) -> Iterator[tuple]:
    while kind in HEAPS:
        light, specimen = heap(rng, stills if kind == "collage" else None)
        picture_of_heap = photographed(rng, light, specimen, "fluorescence")
        yield picture_of_heap, visible_cells(specimen.mask, specimen.diameter)
    names, shares = [*IMAGING[kind]], np.array([*IMAGING[kind].values()])
    while True:
        for specimen in spread(rng, stills) if kind == "spread" else grown(rng, kind):
            if (mask := visible_cells(specimen.mask, specimen.diameter)).any():
                yield picture(rng, specimen, rng.choice(names, p=shares / shares.sum())), mask


def write_sets(stills: Path, parent: Path, count: int = 400, seed: int = 0) -> None:
    for index, kind in enumerate([*IMAGING, *HEAPS]):
        (folder := parent / f"simulated-{kind}").mkdir(parents=True)
        rng = np.random.default_rng([seed, index])
        own_count = round(count * MORE_HEAPS) if kind == "heap" else count
        for number, pair in enumerate(islice(stills_of(rng, kind, stills), own_count)):
            for image, suffix in zip(pair, ("", "_masks"), strict=True):
                tifffile.imwrite(folder / f"{number:04}{suffix}.tif", image.astype(np.uint16))


if __name__ == "__main__":
    write_sets(*map(Path, sys.argv[1:3]), *map(int, sys.argv[3:]))
