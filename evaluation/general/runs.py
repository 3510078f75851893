"""Short runs whose truth is known, for fitting the verdict and for testing it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import tifffile
from scipy import ndimage

import ctc
from ctc.datasets import BORDERS, in_field
from ctc.evaluate.instances import CellCounts
from ctc.frames.files import numbered_files
from ctc.frames.images import read_frame, read_mask
from ctc.regions import Regions
from ctc.segment.scale import resize_for, typical_diameter
from ctc.simulation.movie import Simulation
from ctc.simulation.population import log_uniform
from ctc.train.linker_mask_errors import with_errors
from ctc.verdict import Verdict

SPECIALISED = [
    "Fluo-N2DL-HeLa",
    "Fluo-N2DH-GOWT1",
    "DIC-C2DH-HeLa",
    "PhC-C2DH-U373",
    "PhC-C2DL-PSC",
]


@dataclass(frozen=True)
class Still:
    name: str
    image: np.ndarray
    mask: np.ndarray
    border: int = 0
    options: dict = field(default_factory=dict)
    spoilt: str = ""

    @property
    def true_resize(self) -> float:
        return resize_for(typical_diameter(Regions.of(self.mask).areas))

    def run(self, **options: object) -> tuple[CellCounts, Verdict]:
        result = ctc.run(self.image[None], **options | self.options)
        cells = (Regions.of(mask) for mask in (self.mask, result.masks[0]))
        counts = CellCounts.of(*(each.select(in_field(each, self.border)) for each in cells))
        return counts, result.verdict


def stills_in(folder: Path, chosen: slice = slice(None)) -> Iterator[Still]:
    images = [path for path in sorted(folder.glob("*.tif")) if not path.stem.endswith("_masks")]
    for path in images[chosen]:
        mask = tifffile.imread(path.with_stem(f"{path.stem}_masks"))
        yield Still(folder.name, tifffile.imread(path), mask)


def held_out_stills(folder: Path, most: int) -> list[Still]:
    """Those that training holds out. Of a few images it holds out only strips, so all of those."""
    count = len([*folder.glob("*_masks.tif")])
    period = 1 if count <= 5 else 5 if count <= 50 else 10
    thinning = -(-(count // period) // most)
    return [*stills_in(folder, slice(period - 1, None, period * thinning))]


def silver_stills(sequence: Path, count: int) -> Iterator[Still]:
    frames, masks = numbered_files(sequence), numbered_files(Path(f"{sequence}_ST", "SEG"))
    name = sequence.parent.name
    for t in np.linspace(9, len(masks) - 1, count).astype(int):
        yield Still(name, read_frame(frames[t]), read_mask(masks[t]), BORDERS[name])


def spoilt(still: Still, rng: np.random.Generator) -> Still:
    """Drowned in noise, out of focus, or run at a wrong scale."""
    image, kind = still.image.astype(np.float32), rng.choice(["noise", "blur", "scale"])
    size = typical_diameter(Regions.of(still.mask).areas)
    if kind == "scale":
        factor = still.true_resize * 2 ** rng.choice([-2.5, -2, -1.5, -1])
        return replace(still, options={"resize": max(float(factor), 0.05)}, spoilt=kind)
    contrast = np.abs(image[still.mask > 0] - np.median(image)).mean()
    if kind == "blur":
        image = ndimage.gaussian_filter(image, size * rng.uniform(0.08, 0.35))
    strength = size * rng.uniform(0.03, 0.25) if kind == "noise" else 0.05
    image += strength * contrast * rng.standard_normal(image.shape, np.float32)
    return replace(still, image=image, spoilt=kind)


def with_another_model(still: Still, rng: np.random.Generator) -> Still:
    """Unspoilt, but run with a model that was made for other cells."""
    model = rng.choice([name for name in SPECIALISED if name != still.name])
    return replace(still, options={"model": str(model), "views": 1, "resize": still.true_resize})


def masks_to_link(rng: np.random.Generator) -> tuple[Simulation, list[np.ndarray]]:
    """A movie of nuclei, and its masks with a segmenter's errors."""
    speed, seed = log_uniform(rng, 0.03, 2), int(rng.integers(2**31))
    cells, cycle = int(rng.integers(8, 50)), rng.choice([20, 60])
    movie = ctc.simulate(16, (200, 200), cells, diameter=12, speed=speed, cycle=cycle, seed=seed)
    rate = rng.choice([0, log_uniform(rng, 0.005, 0.3)])
    faulty = with_errors([Regions.of(mask) for mask in movie.masks], rate, rng)
    return movie, [each.paint(each.labels) for each in faulty]
