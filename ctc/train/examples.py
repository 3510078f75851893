"""Annotated frames, prepared once and held compactly for the length of a training run."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from ctc.regions import Regions
from ctc.segment.normalise import z_score
from ctc.segment.resize import resize, scaled
from ctc.train.annotations import AnnotatedFrame
from ctc.train.targets import GOLD_WEIGHT, SEAM, merged_cells, targets_of

# Spreads each target over a byte.
TARGET_STEPS = torch.tensor([255.0, 255.0, 255.0, 255 / GOLD_WEIGHT]).view(4, 1, 1)


@dataclass(frozen=True)
class Example:
    z: Tensor  # (1, y, x)
    targets: Tensor  # (4, y, x), in the order of `Targets`, times `TARGET_STEPS`
    zoom: float  # what is left of the resize factor: enlarging is done patch by patch
    cells: np.ndarray  # (n, 2) centres
    gold_cells: np.ndarray
    hard_cells: np.ndarray
    clutter: np.ndarray  # places in the background, mostly at rims and debris


def example_of(source: AnnotatedFrame, factor: float, border: int) -> Example | None:
    """None if the frame has no outlined cell."""
    frame, plane, annotation = source.read()
    cells = merged_cells(annotation)
    if not cells.any():
        return None
    z = z_score(frame) if plane is None else z_score(frame)[plane]
    layers = np.stack([z, *targets_of(cells, annotation, factor, border)], dtype=np.float32)
    shrink, outlined = min(factor, 1), Regions.of(cells)
    stored = torch.from_numpy(np.stack([resize(each, scaled(z.shape, shrink)) for each in layers]))
    return Example(
        z=stored[:1].half(),
        targets=(stored[1:] * TARGET_STEPS).round().byte(),
        zoom=factor / shrink,
        cells=outlined.centres * shrink,
        gold_cells=Regions.of(annotation.gold).centres * shrink,
        hard_cells=outlined.centres[_hard(outlined, z, seams=np.isclose(layers[2], SEAM))] * shrink,
        clutter=_clutter(stored[0].numpy(), (stored[2] == 0).numpy() & (stored[4] > 0).numpy()),
    )


def _clutter(z: np.ndarray, background: np.ndarray) -> np.ndarray:
    edges = ndimage.gaussian_gradient_magnitude(np.arcsinh(z / 2), 1.5)
    chance = (edges * ndimage.minimum_filter(background, 15)).ravel().astype(float) ** 2 + 1e-9
    places = np.random.default_rng(0).choice(z.size, 200, p=chance / chance.sum())
    return np.column_stack(np.unravel_index(places, z.shape))


def _hard(cells: Regions, z: np.ndarray, seams: np.ndarray) -> np.ndarray:
    """The cells that touch another, and the frame's faintest and smallest."""
    strength = cells.moments(z)[1]
    return (
        (cells.moments(seams.astype(np.float32))[0] > 0)
        | (strength <= np.quantile(strength, 0.08))
        | (cells.areas <= np.quantile(cells.areas, 0.05))
    )
