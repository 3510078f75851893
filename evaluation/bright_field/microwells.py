"""Draws cells, a well's rim and debris as a bright-field microscope shows them.

Every function gives a change of brightness, as a share of the background's.
"""

import numpy as np
from scipy import ndimage
from skimage.segmentation import find_boundaries


def grain(rng: np.random.Generator, shape: tuple[int, ...], size: float) -> np.ndarray:
    """Smooth noise of unit spread."""
    step = max(1, int(size // 2))
    coarse = rng.standard_normal([side // step + 2 for side in shape], np.float32)
    field = ndimage.gaussian_filter(coarse, size / step, mode="wrap")
    field = ndimage.zoom(field / field.std(), step, order=1) if step > 1 else field / field.std()
    return field[tuple(map(slice, shape))]


def bump(distance: np.ndarray, width: np.ndarray | float) -> np.ndarray:
    return np.exp(-np.square(distance / width))


def cells(rng: np.random.Generator, mask: np.ndarray, flat: np.ndarray) -> np.ndarray:
    """A round cell is a lens: a dark ring around a bright middle. A `flat` one is faint."""
    inside = mask > 0
    edge = find_boundaries(mask, mode="inner")
    depth = ndimage.distance_transform_edt(~edge).astype(np.float32)
    depth = ndimage.gaussian_filter(np.where(inside, depth + 0.5, 0.5 - depth), 0.6)
    own = ndimage.grey_dilation(mask, 7)
    own = np.where(inside, mask, own)

    def each(low: float, high: float) -> np.ndarray:
        return rng.uniform(low, high, len(flat)).astype(np.float32)[own]

    thickness = ndimage.gaussian_filter(ndimage.maximum_filter(depth, 11), 2)
    strength = np.clip((thickness - 1.5) / 5.5, 0.2, 1)
    strength *= np.where(flat[own], each(0.25, 0.8), 1) * np.exp(0.2 * grain(rng, mask.shape, 4))
    ring = np.minimum(rng.uniform(1.2, 2.8) * each(0.85, 1.15), 0.5 * np.maximum(thickness, 1))
    width = rng.uniform(1.4, 2.6) * each(0.85, 1.15)
    middle = np.clip((depth - ring - 0.7 * width) / 2.5, 0, 1)
    light = -rng.uniform(0.35, 0.7) * each(0.8, 1.15) * bump(depth - ring, width)
    light += rng.uniform(0.1, 0.55) * each(0, 1.3) * middle
    light += rng.uniform(0, 0.14) * bump(depth + 2, 1.8)
    light += each(0.03, 0.16) * grain(rng, mask.shape, rng.uniform(1, 2)) * np.clip(depth, 0, 1)
    return light * strength


def empty_well(rng: np.random.Generator, size: int, radius: float) -> np.ndarray:
    """The rim, bubbles beside it, uneven light, scratches and debris."""
    y, x = np.ogrid[:size, :size]
    light = rng.uniform(0.01, 0.1) * grain(rng, (size, size), 120)
    light += rng.uniform(0, 0.012) * grain(rng, (size, size), 4)
    light += _rim(rng, np.hypot(y - size / 2, x - size / 2) - radius)
    for _ in range(rng.integers(4)):
        angle, own = rng.uniform(0, 2 * np.pi), rng.uniform(30, 160)
        cy, cx = size / 2 + (radius + 0.8 * own) * np.array([np.sin(angle), np.cos(angle)])
        light += 0.7 * _rim(rng, np.hypot(y - cy, x - cx) - own)
    creases = bump(grain(rng, (size, size), 25), 0.04) * (grain(rng, (size, size), 40) > 1)
    light += rng.uniform(-0.12, 0.06) * creases
    for _ in range(rng.integers(5, 25)):
        angle = rng.uniform(0, 2 * np.pi)
        reach = radius if rng.random() < 0.5 else rng.uniform(0, 1.3 * radius)
        centre = size / 2 + reach * np.array([np.sin(angle), np.cos(angle)])
        top, left = np.clip(centre - 48, 0, size - 96).astype(int)
        light[top : top + 96, left : left + 96] += _debris(rng)
    return light


def photograph(rng: np.random.Generator, light: np.ndarray, level: float = 115) -> np.ndarray:
    noise = rng.uniform(0.4, 1.6) * rng.standard_normal(light.shape, np.float32)
    return np.clip(level * np.maximum(1 + light, 0.12) + noise, 0, 255).astype(np.uint8)


def _rim(rng: np.random.Generator, distance: np.ndarray) -> np.ndarray:
    distance = distance + rng.uniform(0, 4) * grain(rng, distance.shape, 30)
    distance += rng.uniform(0, 0.9) * grain(rng, distance.shape, 3)
    side, width = rng.choice([-1, 1]), rng.uniform(1.2, 3)
    lines = rng.uniform(0.1, 0.4) * bump(distance - side * width, width)
    lines -= rng.uniform(0.1, 0.45) * bump(distance + side * width, width)
    shade = -rng.uniform(0, 0.2) * bump(distance + rng.uniform(4, 14), rng.uniform(4, 12))
    return lines * np.exp(0.4 * grain(rng, distance.shape, rng.uniform(4, 30))) + shade


def _debris(rng: np.random.Generator) -> np.ndarray:
    """A dark crumb, a speck that is too small for a cell, or the blurred shadow of dust."""
    y, x = np.mgrid[-48:48, -48:48]
    kind = rng.choice(["crumb", "speck", "dust"], p=[0.4, 0.45, 0.15])
    if kind == "speck":
        distance = np.hypot(y, x) / rng.uniform(1.5, 3.8)
        return rng.uniform(0.3, 1) * (0.4 * bump(distance, 0.6) - 0.45 * bump(distance - 1, 0.5))
    if kind == "dust":
        return -rng.uniform(0.03, 0.2) * bump(np.hypot(y, x), rng.uniform(3, 18))
    angle, across = rng.uniform(0, np.pi), rng.uniform(4, 13)
    along = (x * np.cos(angle) + y * np.sin(angle)) / rng.uniform(1, 2.8)
    depth = across - np.hypot(along, y * np.cos(angle) - x * np.sin(angle))
    depth += rng.uniform(0.5, 2) * grain(rng, y.shape, 3)
    dark = -rng.uniform(0.45, 0.85) + rng.uniform(0.05, 0.25) * grain(rng, y.shape, 1.2)
    return dark * np.clip(depth / 2, 0, 1) + rng.uniform(0, 0.15) * bump(depth + 2.5, 2)
