"""Facts about the challenge's datasets."""

import os
from pathlib import Path

import numpy as np

from ctc.regions import Regions

# The field of interest is the frame less this many pixels on each side, in x and y.
BORDERS = {
    "BF-C2DL-HSC": 25,
    "BF-C2DL-MuSC": 25,
    "DIC-C2DH-HeLa": 50,
    "Fluo-C2DL-MSC": 50,
    "Fluo-N2DH-GOWT1": 50,
    "Fluo-N2DL-HeLa": 25,
    "PhC-C2DH-U373": 50,
    "PhC-C2DL-PSC": 25,
    "Fluo-C3DH-A549": 0,
    "Fluo-C3DH-H157": 50,
    "Fluo-C3DL-MDA231": 25,
    "Fluo-N3DH-CE": 50,
    "Fluo-N3DH-CHO": 50,
}


def absolute(path: Path | str) -> Path:
    """Links are not followed: a sequence linked into a dataset folder belongs to that folder."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def dataset_of(sequence: Path) -> str:
    return absolute(sequence).parent.name


def field_of_interest(border: int) -> tuple:
    return np.s_[..., border : -border or None, border : -border or None]


def in_field(regions: Regions, border: int) -> np.ndarray:
    """Whether each region has a pixel in the field of interest."""
    height, width = regions.shape[-2:]
    y, x = regions.corners.T[-2:]
    left = np.maximum(x, border)
    right = np.minimum(x + regions.stop - regions.start, width - border)
    return regions.total((y >= border) & (y < height - border) & (left < right)) > 0
