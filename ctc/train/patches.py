"""Draws rotated, flipped and scaled patches from pooled sets."""

import math
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ctc.recipe import TrainSettings
from ctc.segment.predict import STRIDE
from ctc.segment.streams import KNOWN_DIAMETER
from ctc.simulation.population import log_uniform
from ctc.train.crowding import crowded
from ctc.train.distortions import blank_patch, burn_in, distort_intensity, smooth_field
from ctc.train.examples import TARGET_STEPS, TARGET_ZEROS, Example
from ctc.train.targets import Patch

# The shares of the patches that are centred near each kind of place.
PLACES = {"careful_cells": 0.3, "hard_cells": 0.25, "cells": 0.2, "clutter": 0.2, "anywhere": 0.05}
CROWDED_SHARE = 0.15
BLANK_SHARE = 0.015
BURNT_IN_SHARE = 0.12
PADDED_SHARE = 0.25
OFF_SCALE_SHARE = 0.2
OFF_SCALE_OCTAVES = 0.6, 3.2
WIDENING, WIDEST = 2.5, 384


class Batch(NamedTuple):
    patches: Tensor  # (n, 8, y, x), in the order of `Patch`
    on_scale: Tensor  # (n,): whether its cells are of a size that markers are taught at


@dataclass(frozen=True)
class Patches:
    """Each set gets its share of the patches, however many frames it has."""

    sets: list[list[Example]]
    shares: list[float]
    settings: TrainSettings
    teaches_size: bool = False  # by showing cells far too small and far too large as well
    own_sizes: tuple[int, ...] = ()  # of each set's patches, as in the paper

    @property
    def size(self) -> int:
        return self.settings.patch or 128

    def widened(self) -> Patches:
        """Fewer and wider ones, to finish on.

        HRNet's coarse branches see a small patch's edge from everywhere in it. A network that
        knows only those draws other outlines in a whole frame.
        """
        wide = STRIDE * math.floor(WIDENING * self.size / STRIDE)
        size = max(self.size, min(wide, WIDEST))
        count = math.ceil(1.4 * self.settings.batch * (self.size / size) ** 2)
        settings = {"patch": size, "batch": min(count, self.settings.batch)}
        return replace(self, settings=self.settings.model_copy(update=settings), own_sizes=())

    def _of_one_size(self, rng: np.random.Generator) -> Patches:
        size = int(rng.choice(self.own_sizes, p=np.divide(self.shares, sum(self.shares))))
        alike = [own == size for own in self.own_sizes]
        sets, shares = [*compress(self.sets, alike)], [*compress(self.shares, alike)]
        return Patches(sets, shares, self.settings.model_copy(update={"patch": size}))

    def batch(self, rng: np.random.Generator) -> Batch:
        if self.own_sizes:
            return self._of_one_size(rng).batch(rng)
        count = self.settings.batch
        evenly_spaced = (rng.random() + np.arange(count)) / count
        turns = np.searchsorted(np.cumsum(self.shares), evenly_spaced * sum(self.shares))
        on_scale = rng.random(count) >= OFF_SCALE_SHARE * self.teaches_size
        patches = [
            self._patch(rng, self.sets[t], on) for t, on in zip(turns, on_scale, strict=True)
        ]
        return Batch(torch.stack([torch.stack(p) for p in patches]), torch.from_numpy(on_scale))

    def z_scores(self, count: int) -> Tensor:
        """A fixed sample, `(count, y, x)`."""
        sample = replace(self, settings=self.settings.model_copy(update={"batch": count}))
        return sample.batch(np.random.default_rng(0)).patches[:, 0]

    def _patch(self, rng: np.random.Generator, examples: list[Example], on_scale: bool) -> Patch:
        distort = self.settings.distort
        if rng.random() < distort * BLANK_SHARE:
            return blank_patch(rng, self.size)
        patch = self._cut(rng, examples, on_scale)
        if distort and on_scale and rng.random() < CROWDED_SHARE:
            patch = crowded(patch, self._cut(rng, examples, on_scale))
        if rng.random() < distort:
            patch = patch._replace(z=distort_intensity(rng, patch.z, cells=patch.mask > 0.5))
        return burn_in(rng, patch) if rng.random() < distort * BURNT_IN_SHARE else patch

    def _cut(self, rng: np.random.Generator, examples: list[Example], on_scale: bool) -> Patch:
        example, centre = _place(rng, examples)
        if on_scale:
            factor = log_uniform(rng, self.settings.min_scale, self.settings.max_scale)
        else:
            factor = 2 ** (rng.choice([-1, 1]) * rng.uniform(*OFF_SCALE_OCTAVES))
        factor *= example.factor
        pixels, level = example.level(factor)
        centre = centre * level + rng.uniform(-0.3, 0.3, 2) * self.size * level / factor
        offsets = self._offsets(rng) * float(level / factor)
        # A run mirrors a frame at its edges, and takes a padded border for zeros.
        padding = "zeros" if on_scale and rng.random() < PADDED_SHARE else "reflection"
        patch = _sampled(pixels, np.clip(centre, 0, pixels.shape), offsets, padding)
        return patch._replace(size=patch.size + math.log2(factor / KNOWN_DIAMETER))

    def _offsets(self, rng: np.random.Generator) -> Tensor:
        """`(y, x, 2)`: where each pixel comes from, as x and y from the patch's centre."""
        steps = torch.arange(self.size) - (self.size - 1) / 2
        grid = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), dim=-1)
        if self.settings.distort and rng.random() < 0.4:
            stretch = log_uniform(rng, 0.85, 1.18)
            grid = grid * torch.tensor([stretch, 1 / stretch])
            grid = grid + 3 * smooth_field(rng, 2, self.size, knots=5).permute(1, 2, 0)
        # A quarter are not rotated between pixels, as no frame is at inference.
        quarter_turns = rng.uniform(0, 4) if rng.random() < 0.75 else rng.integers(4)
        cos, sin = math.cos(quarter_turns * math.pi / 2), math.sin(quarter_turns * math.pi / 2)
        flip = float(rng.choice([-1, 1]))
        return grid @ torch.tensor([[cos * flip, sin * flip], [-sin, cos]])


def _place(rng: np.random.Generator, examples: list[Example]) -> tuple[Example, np.ndarray]:
    kind = rng.choice([*PLACES], p=[*PLACES.values()])
    example = examples[rng.integers(len(examples))]
    if kind == "careful_cells":
        counts = np.array([len(each.places[kind]) for each in examples])
        if counts.any():
            example = examples[rng.choice(len(counts), p=counts / counts.sum())]
        else:
            kind = "cells"
    return example, rng.choice(example.places[kind])


def _sampled(pixels: np.ndarray, centre: np.ndarray, offsets: Tensor, padding: str) -> Patch:
    """With zeros, what lies beyond the frame is background to look at, with no weight."""
    reach = float(offsets.abs().max()) + 2
    low = np.maximum(centre - reach, 0).astype(int)
    window = pixels[low[0] : int(centre[0] + reach), low[1] : int(centre[1] + reach)]
    layers = np.dstack([window["z"], (window["targets"] - TARGET_ZEROS) / TARGET_STEPS])
    source = torch.from_numpy(layers).permute(2, 0, 1)
    origin = torch.tensor((centre - low)[::-1].copy(), dtype=torch.float32)
    grid = (offsets + origin) / torch.tensor(window.shape[::-1]) * 2 - 1
    patch = Patch(*F.grid_sample(source[None], grid[None], "bilinear", padding, False)[0])
    return _with_turned_vectors(patch, offsets, is_mirrored=(grid + 1) // 2 % 2 > 0)


def _with_turned_vectors(patch: Patch, offsets: Tensor, is_mirrored: Tensor) -> Patch:
    """From the frame's axes to the patch's."""
    inward = torch.stack([patch.inward_x, patch.inward_y], dim=-1)
    inward = torch.where(is_mirrored, -inward, inward)
    axes = torch.stack([offsets[:, -1] - offsets[:, 0], offsets[-1] - offsets[0]]).mean(dim=1)
    x, y = (inward @ F.normalize(axes).T).unbind(-1)
    return patch._replace(inward_x=x, inward_y=y)
