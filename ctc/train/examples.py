"""Annotated frames, prepared once and kept on disk, so that a pool need not fit the memory."""

import hashlib
import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import ndimage

from ctc.atomic import write_file
from ctc.regions import Regions
from ctc.segment.resize import resize, scaled
from ctc.train.survey import Surveyed
from ctc.train.targets import CAREFUL_WEIGHT, SEAM, Targets, merged_cells, targets_of

VERSION = 2
# Spreads each of the `Targets` over a byte.
TARGET_STEPS = np.array([255, 255, 255, 255 / CAREFUL_WEIGHT, 24, 127, 127], np.float32)
TARGET_ZEROS = np.array([0, 0, 0, 0, 0, 127, 127], np.float32)
PIXEL = np.dtype([("z", np.float16), ("targets", np.uint8, len(TARGET_STEPS))])
# The sizes at which a frame is stored, against the network's. Enlarging is done patch by patch.
LEVELS = (3, 1, 1 / 2.8, 1 / 8)


@dataclass(frozen=True)
class Example:
    stem: Path
    factor: float  # resizes the frame for the network
    places: dict[str, np.ndarray]  # `(n, 2)` of each kind that patches are centred on

    def level(self, factor: float) -> tuple[np.ndarray, float]:
        """The stored copy that is nearest to the frame resized by `factor`, and its own factor."""
        levels = _levels(self.factor)
        index = np.abs(np.log(levels / factor)).argmin()
        return np.load(f"{self.stem}-{index}.npy", mmap_mode="r"), float(levels[index])


def example_of(source: Surveyed, factor: float, border: int, cache: Path) -> Example:
    key = repr((VERSION, source.digest, source.frame.columns, factor, border))
    stem = cache / hashlib.sha256(key.encode()).hexdigest()[:24]
    if not stem.with_suffix(".npz").exists():
        _store(source, factor, border, stem)
    with np.load(stem.with_suffix(".npz")) as places:
        return Example(stem, factor, dict(places))


def _levels(factor: float) -> np.ndarray:
    return np.unique(np.minimum(np.multiply(LEVELS, factor), 1))


def _store(source: Surveyed, factor: float, border: int, stem: Path) -> None:
    """The places are written last, and so mark a whole example."""
    sample = source.frame.read()
    cells = merged_cells(sample.annotation)
    targets = targets_of(cells, sample.annotation, factor, border)
    layers = np.stack([sample.z, *targets], dtype=np.float32)
    for index, level in enumerate(_levels(factor)):
        z, *stored = (resize(layer, scaled(cells.shape, level)) for layer in layers)
        pixels = np.empty(z.shape, PIXEL)
        pixels["z"] = z
        pixels["targets"] = (np.stack(stored, axis=-1) * TARGET_STEPS + TARGET_ZEROS + 0.5).clip(
            0, 255
        )
        np.save(file := io.BytesIO(), pixels)
        write_file(Path(f"{stem}-{index}.npy"), file.getvalue())
    outlined, rng = Regions.of(cells), np.random.default_rng(0)
    np.savez(
        file := io.BytesIO(),
        cells=outlined.centres,
        careful_cells=Regions.of(sample.annotation.some).centres,
        hard_cells=outlined.centres[_hard(outlined, sample.z, targets)],
        clutter=_clutter(rng, layers, min(factor, 1) / 2),
        anywhere=rng.uniform(0, cells.shape, (200, 2)),
    )
    write_file(stem.with_suffix(".npz"), file.getvalue())


def _clutter(rng: np.random.Generator, layers: np.ndarray, shrink: float) -> np.ndarray:
    """Places in the background, mostly at rims and debris."""
    z, mask, weight = (resize(layers[i], scaled(layers.shape, shrink)) for i in (0, 2, 4))
    edges = ndimage.gaussian_gradient_magnitude(np.arcsinh(z / 2), 0.8)
    background = ndimage.minimum_filter((mask == 0) & (weight > 0), 7)
    chance = (edges * background).ravel().astype(float) ** 2 + 1e-9
    places = rng.choice(z.size, 200, p=chance / chance.sum())
    return np.column_stack(np.unravel_index(places, z.shape)) / shrink


def _hard(cells: Regions, z: np.ndarray, targets: Targets) -> np.ndarray:
    """The cells that touch another, and the frame's faintest and smallest."""
    strength = cells.moments(z)[1]
    return (
        (cells.moments(targets.mask == SEAM)[0] > 0)
        | (strength <= np.quantile(strength, 0.08))
        | (cells.areas <= np.quantile(cells.areas, 0.05))
    )
