"""Drops what pixel noise alone explains.

A network that finds very dim cells also finds one in every few megapixels of pure noise.
"""

import numpy as np

from ctc.regions import Regions, diameter

# In standard errors. Such finds are the best of a million places, and noise has long tails.
MIN_CONTRAST, MIN_TEXTURE = 6.5, 15


def beyond_chance(cells: Regions, z: np.ndarray) -> Regions:
    """A cell differs from the background in its mean or, as in DIC, in its variance."""
    if not cells or z.shape[-1] < 2:
        return cells
    noise = float(np.square(np.diff(z[..., ::4, :])).mean()) / 2
    mean, power = cells.moments(z)
    kept = (power - noise) * np.sqrt(cells.areas / 2) > MIN_TEXTURE * noise
    kept |= mean**2 * cells.areas > MIN_CONTRAST**2 * noise
    # Under uneven light a cell can be as bright as the frame's median, but not as its own side.
    faint, mean = cells.select(~kept), mean[~kept]
    aside = np.outer(diameter(faint.areas, z.ndim), np.eye(z.ndim)[-1])
    contrast = np.max([(mean - faint.moved(way).moments(z)[0]) ** 2 for way in (aside, -aside)], 0)
    kept[~kept] = contrast / 2 * faint.areas > MIN_CONTRAST**2 * noise
    return cells.select(kept)
