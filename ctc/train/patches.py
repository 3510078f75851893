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

# The shares of the patches that are centred near each kind of place.
SHARES = {"gold_cells": 0.3, "hard_cells": 0.25, "cells": 0.2, "clutter": 0.2, "anywhere": 0.05}
CROWDED_SHARE = 0.15
BLANK_SHARE = 0.015
WIDEST = 384


class Patches:
    """Each dataset gets an equal share, however many frames it has."""

    def __init__(self, datasets: list[list[Example]], settings: TrainSettings) -> None:
        self.datasets, self.settings = datasets, settings
        self.gold_counts = [np.array([len(e.gold_cells) for e in each]) for each in datasets]
        self.size = settings.patch or 128
        steps = torch.arange(self.size) - (self.size - 1) / 2
        self.grid = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), dim=-1)

    def widened(self) -> "Patches":
        """Fewer and wider ones, to finish on.

        HRNet's coarse branches see a small patch's edge from everywhere in it. A network that
        knows only those draws other outlines in a whole frame.
        """
        size = max(self.size, min(self.size * 5 // 64 * 32, WIDEST))
        count = math.ceil(1.4 * self.settings.batch * (self.size / size) ** 2)
        wide = {"patch": size, "batch": min(count, self.settings.batch)}
        return Patches(self.datasets, self.settings.model_copy(update=wide))

    def batch(self, rng: np.random.Generator) -> Tensor:
        """`(n, 5, y, x)`: the z-scores, then the targets."""
        turns = rng.integers(len(self.datasets)) + np.arange(self.settings.batch)
        return torch.stack([self._patch(rng, turn % len(self.datasets)) for turn in turns])

    def _patch(self, rng: np.random.Generator, dataset: int) -> Tensor:
        if rng.random() < self.settings.distort * BLANK_SHARE:
            return blank_patch(rng, self.size)
        patch = self._cut(rng, *self._place(rng, dataset))
        if self.settings.distort and rng.random() < CROWDED_SHARE:
            patch = crowded(patch, self._cut(rng, *self._place(rng, dataset)))
        if rng.random() < self.settings.distort:
            patch[0] = distort_intensity(rng, patch[0], cells=patch[2] > 0.5)
        return patch

    def _place(self, rng: np.random.Generator, dataset: int) -> tuple[Example, np.ndarray]:
        examples, gold = self.datasets[dataset], self.gold_counts[dataset]
        kind = rng.choice([*SHARES], p=[*SHARES.values()])
        if kind == "gold_cells" and not gold.any():
            kind = rng.choice(["cells", "clutter"])
        example = examples[
            rng.choice(len(gold), p=gold / gold.sum() if kind == "gold_cells" else None)
        ]
        if kind == "anywhere":
            return example, rng.uniform(0, example.z.shape[1:])
        jitter = rng.uniform(-0.3, 0.3, 2) * self.size / example.zoom
        return example, np.clip(rng.choice(getattr(example, kind)) + jitter, 0, example.z.shape[1:])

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
            grid = grid + 3 * smooth_field(rng, 2, self.size, knots=5).permute(1, 2, 0)
        grid = grid @ torch.tensor([[cos * flip, sin * flip], [-sin, cos]]) / zoom

        reach = float(grid.abs().max()) + 2
        low = np.maximum(centre - reach, 0).astype(int)
        window = np.s_[:, low[0] : int(centre[0] + reach), low[1] : int(centre[1] + reach)]
        source = torch.cat([example.z[window].float(), example.targets[window] / TARGET_STEPS])
        origin = torch.tensor((centre - low)[::-1].copy(), dtype=torch.float32)
        grid = (grid + origin) / torch.tensor(source.shape[:0:-1]) * 2 - 1
        return F.grid_sample(source[None], grid[None], align_corners=False)[0]
