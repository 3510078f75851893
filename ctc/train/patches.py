"""Draws rotated, flipped and scaled patches from pooled datasets."""

import math

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ctc.recipe import TrainSettings
from ctc.train.crowding import crowded
from ctc.train.distortions import blank_patch, distort_intensity, log_uniform, smooth_field
from ctc.train.examples import TARGET_STEPS, Example

# The shares of the patches that are centred near a gold cell, a hard cell and any cell. The rest
# fall anywhere, which teaches debris and empty background.
GOLD_SHARE, HARD_SHARE, CELL_SHARE = 0.3, 0.3, 0.22
CROWDED_SHARE = 0.15
BLANK_SHARE = 0.015


class Patches:
    """Each dataset gets an equal share, however many frames it has."""

    def __init__(self, datasets: list[list[Example]], settings: TrainSettings) -> None:
        self.datasets, self.settings = datasets, settings
        self.gold_counts = [np.array([len(e.gold_cells) for e in each]) for each in datasets]
        steps = torch.arange(settings.patch) - (settings.patch - 1) / 2
        self.grid = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), dim=-1)

    def batch(self, rng: np.random.Generator) -> Tensor:
        """`(n, 5, y, x)`: the z-scores, then the targets."""
        turns = rng.integers(len(self.datasets)) + np.arange(self.settings.batch)
        return torch.stack([self._patch(rng, turn % len(self.datasets)) for turn in turns])

    def _patch(self, rng: np.random.Generator, dataset: int) -> Tensor:
        if self.settings.distort and rng.random() < BLANK_SHARE:
            return blank_patch(rng, self.settings.patch)
        patch = self._cut(rng, *self._place(rng, dataset))
        if self.settings.distort:
            if rng.random() < CROWDED_SHARE:
                patch = crowded(patch, self._cut(rng, *self._place(rng, dataset)))
            patch[0] = distort_intensity(rng, patch[0], cells=patch[2] > 0.5)
        return patch

    def _place(self, rng: np.random.Generator, dataset: int) -> tuple[Example, np.ndarray]:
        examples, gold = self.datasets[dataset], self.gold_counts[dataset]
        example, kind = examples[rng.integers(len(examples))], rng.random()
        if kind > GOLD_SHARE + HARD_SHARE + CELL_SHARE:
            return example, rng.uniform(0, example.z.shape[1:])
        cells = example.cells if kind > GOLD_SHARE + HARD_SHARE else example.hard_cells
        if kind < GOLD_SHARE and gold.any():
            example = examples[rng.choice(len(examples), p=gold / gold.sum())]
            cells = example.gold_cells
        jitter = rng.uniform(-0.3, 0.3, 2) * self.settings.patch / example.zoom
        return example, np.clip(rng.choice(cells) + jitter, 0, example.z.shape[1:])

    def _cut(self, rng: np.random.Generator, example: Example, centre: np.ndarray) -> Tensor:
        """Beyond the frame a patch is 0: background to look at, with no weight."""
        settings = self.settings
        # A quarter are not rotated between pixels, as no frame is at inference.
        angle = (
            rng.uniform(0, 2 * math.pi) if rng.random() < 0.75 else rng.integers(4) * math.pi / 2
        )
        cos, sin, flip = math.cos(angle), math.sin(angle), float(rng.choice([-1, 1]))
        zoom = example.zoom * log_uniform(rng, settings.min_scale, settings.max_scale)
        grid = self.grid
        if settings.distort and rng.random() < 0.4:
            grid = grid + 3 * smooth_field(rng, 2, settings.patch, knots=5).permute(1, 2, 0)
        grid = grid @ torch.tensor([[cos * flip, sin * flip], [-sin, cos]]) / zoom

        reach = float(grid.abs().max()) + 2
        low = np.maximum(centre - reach, 0).astype(int)
        window = np.s_[:, low[0] : int(centre[0] + reach), low[1] : int(centre[1] + reach)]
        source = torch.cat([example.z[window].float(), example.targets[window] / TARGET_STEPS])
        origin = torch.tensor((centre - low)[::-1].copy(), dtype=torch.float32)
        grid = (grid + origin) / torch.tensor(source.shape[:0:-1]) * 2 - 1
        return F.grid_sample(source[None], grid[None], align_corners=False)[0]
