"""Facts about the challenge's datasets."""

from pathlib import Path

import numpy as np

from ctc.calibration import Calibration
from ctc.paths import absolute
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
    "Fluo-C2DL-Huh7": 50,
    "Fluo-N2DH-SIM+": 0,
}

# The paper's resize factors and patch sizes, where they are not 1 and 256.
PAPER_RESIZE = {
    "BF-C2DL-HSC": 0.75,
    "BF-C2DL-MuSC": 0.75,
    "Fluo-C2DL-MSC": 0.35,
    "PhC-C2DL-PSC": 3,
    "Fluo-C3DH-H157": 0.35,
    "Fluo-C3DL-MDA231": 2,
    "Fluo-N3DH-CE": 0.5,
    "Fluo-N3DH-CHO": 0.6,
}
NOT_IN_THE_PAPER = ("Fluo-C2DL-Huh7", "Fluo-N2DH-SIM+")
PAPER_PATCH = {"BF-C2DL-HSC": 512, "BF-C2DL-MuSC": 512}

# µm a pixel and minutes a frame. What differs between a dataset's sequences is left out.
_CALIBRATIONS = {
    "BF-C2DL-HSC": (0.645, 5),
    "BF-C2DL-MuSC": (0.645, 5),
    "DIC-C2DH-HeLa": (0.19, 10),
    "Fluo-N2DH-GOWT1": (0.24, 5),
    "Fluo-N2DL-HeLa": (0.645, 30),
    "PhC-C2DH-U373": (0.65, 15),
    "PhC-C2DL-PSC": (1.6, 10),
    "Fluo-N2DH-SIM+": (0.125, 29),
    "Fluo-C3DH-H157": (0.126, None),
    "Fluo-C3DL-MDA231": (1.242, 80),
    "Fluo-N3DH-CE": (0.09, None),
    "Fluo-N3DH-CHO": (0.202, 9.5),
}


def known_calibration(sequence: Path | None) -> Calibration:
    return Calibration(*_CALIBRATIONS.get(dataset_of(sequence) if sequence else "", (None, None)))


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
