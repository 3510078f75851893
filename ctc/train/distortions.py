"""Changes of light, focus and noise, so that a model holds on other microscopes."""

import math

import numpy as np
import torch
import torch.nn.functional as F
from scipy import ndimage
from torch import Tensor

from ctc.segment.normalise import PEAK
from ctc.simulation.clutter import annotations
from ctc.simulation.population import log_uniform
from ctc.train.targets import Patch


def smooth_field(rng: np.random.Generator, channels: int, size: int, knots: int) -> Tensor:
    """`(channels, size, size)` of about unit spread, with `knots` independent values a side."""
    values = torch.from_numpy(rng.standard_normal((1, channels, knots, knots), np.float32))
    return F.interpolate(values, size, mode="bicubic", align_corners=True)[0]


def distort_intensity(rng: np.random.Generator, z: Tensor, cells: Tensor) -> Tensor:
    """The added noise can be as strong as the contrast of the `cells`."""
    if rng.random() < 0.3:  # dim cells beside bright ones
        z = z * torch.exp(0.5 * smooth_field(rng, 1, len(z), knots=4)[0] - 0.2)
    if rng.random() < 0.2 and cells.any() and z[cells].median() > 8:
        z = _fade_some(rng, z, cells.numpy())
    contrast = float(z[cells].abs().median()) if cells.any() else 3.0
    if rng.random() < 0.15:
        z = z + _thick_sample(rng, z, contrast)
    if rng.random() < 0.3:
        unit = max(contrast, 1)
        z = z.sign() * unit * (z.abs() / unit) ** log_uniform(rng, 0.75, 1.35)
    if rng.random() < 0.15:
        z = torch.from_numpy(ndimage.gaussian_filter(z.numpy(), rng.uniform(0.5, 1.5)))
    # Cells that glow can be made out in far more noise than those that show only by their edges.
    is_drowned = cells.any() and z[cells].median() > 3 and rng.random() < 0.15
    if is_drowned or rng.random() < 0.3:
        strength = contrast * log_uniform(rng, 0.45 if is_drowned else 0.04, 1.3)
        # A noisier frame would also have been divided by a larger spread.
        z = (z + strength * _noise(rng, len(z))) / math.hypot(1, strength)
    if rng.random() < 0.05:
        z = -z
    elif rng.random() < 0.2:
        z = z - _dust(rng, len(z)) * min(contrast / 2, 4)
    return _uneven_light(rng, z * math.exp(rng.normal(0, 0.45))).clamp(-PEAK, PEAK)


def blank_patch(rng: np.random.Generator, size: int) -> Patch:
    """Nothing but noise, with targets that say so."""
    noise = _noise(rng, size)
    if rng.random() < 0.3:  # a camera whose offset clips the dark pixels
        noise = (noise - rng.uniform(0, 1.5)).clamp(min=0) * 2
    z = _uneven_light(rng, noise * rng.uniform(0, 1.6))
    return Patch.of_zeros(size, size)._replace(z=z, weight=torch.ones(size, size))


def burn_in(rng: np.random.Generator, patch: Patch) -> Patch:
    """Text or a scale bar. It is background, and nothing is taught of the cells that it hides."""
    ink = annotations(rng, tuple(patch.z.shape), height=log_uniform(rng, 7, 70))
    ink = ndimage.gaussian_filter(ink, rng.uniform(0, 1.2))
    white = max(float(patch.z.max()), 2) * rng.uniform(0.9, 3)
    black = min(float(patch.z.min()), -2) * rng.uniform(1, 3)
    colour = float(np.clip(white if rng.random() < 0.8 else black, -PEAK, PEAK))
    near = torch.from_numpy(ndimage.maximum_filter(ink > 0.1, 5))
    weight = torch.where(near, (patch.mask == 0).float(), patch.weight)
    z = patch.z + torch.from_numpy(ink) * (colour - patch.z)
    return patch._replace(z=z, weight=weight)


def _fade_some(rng: np.random.Generator, z: Tensor, cells: np.ndarray) -> Tensor:
    """Fluorescent cells that express little, each with its own halo."""
    clumps, count = ndimage.label(cells)
    nearest = ndimage.distance_transform_edt(~cells, return_distances=False, return_indices=True)
    gains = np.where(rng.random(count + 1) < 0.5, np.exp(rng.uniform(-2.5, 0, count + 1)), 1)
    gain = ndimage.uniform_filter(gains.astype(np.float32)[clumps[tuple(nearest)]], 3)
    lost_noise = rng.uniform(0, 0.8) * torch.from_numpy(1 - gain) * _noise(rng, len(z))
    return z * torch.from_numpy(gain) + lost_noise


def _thick_sample(rng: np.random.Generator, z: Tensor, contrast: float) -> Tensor:
    """Cells above and below the focus, and the mottled ground between them."""
    ghosts = ndimage.gaussian_filter(z.numpy()[::-1].T, rng.uniform(5, 10))
    mottle = smooth_field(rng, 1, len(z), knots=len(z) // int(rng.integers(6, 30)))[0]
    ground = contrast * rng.uniform(0, 0.12) * mottle
    return rng.uniform(0.1, 0.5) * torch.from_numpy(ghosts - np.median(ghosts)) + ground


def _dust(rng: np.random.Generator, size: int) -> Tensor:
    """The soft shadow of a speck in the light path, which is no dark cell."""
    y, x = (torch.arange(size) - rng.uniform(0, size) for _ in "yx")
    distance = torch.hypot(y[:, None], x) / rng.uniform(6, 22)
    return rng.uniform(0.3, 1) * torch.sigmoid(rng.uniform(3, 8) * (1 - distance))


def _noise(rng: np.random.Generator, size: int) -> Tensor:
    noise = rng.standard_normal((size, size), np.float32)
    if rng.random() < 0.4:  # as it looks in an enlarged frame
        noise = ndimage.gaussian_filter(noise, rng.uniform(0.4, 1.2))
    return torch.from_numpy(noise / noise.std() ** rng.uniform(0.3, 1))


def _uneven_light(rng: np.random.Generator, z: Tensor) -> Tensor:
    if rng.random() < 0.5:
        return z
    return z + log_uniform(rng, 0.1, 1.5) * smooth_field(rng, 1, len(z), knots=2)[0]
