"""Edits the cells of one frame."""

import numpy as np
import skimage  # loads its parts when they are first used
from scipy import ndimage

from ctc.challenge.datasets import in_field
from ctc.regions import MAX_LABEL, Regions, hosts

MIN_SHARE = 0.3  # of a cell that must be left to it after an edit


class Canvas:
    def __init__(self, regions: Regions) -> None:
        self.regions = regions
        self.changed: set[int] = set()

    def merge(self, piece: int, label: int) -> None:
        labels = self.regions.labels
        self.regions = Regions.of(self.regions.paint(np.where(labels == piece, label, labels)))
        self.changed.add(label)

    def claim(self, ghost: Regions, fill: bool, split: bool, border: int) -> int:
        """Adds a cell where `ghost` expects it, and gives its label, or 0 if there is no room.

        On background the ghost is drawn as it is. Inside another cell it splits that cell.
        """
        mask = self.regions.paint(self.regions.labels)
        label = max(int(self.regions.labels.max(initial=0)), MAX_LABEL) + 1  # no input has it
        host = hosts(ghost, self.regions)[0][0]
        expected = np.zeros(mask.shape, bool)
        expected.ravel()[ghost.pixels()[0]] = True
        changed = {label}
        if host < 0 and fill:
            mask[expected & (mask == 0)] = label
        elif host >= 0 and split:
            changed.add(self.regions.labels[host])
            _split(mask, self.regions.labels[host], expected, label)
        edited = Regions.of(mask)
        parts = np.isin(edited.labels, list(changed))
        roomy = (edited.areas >= MIN_SHARE * ghost.areas[0]) & in_field(edited, border)
        if roomy[parts].sum() < len(changed):
            return 0
        self.regions = edited
        self.changed |= changed
        return label


def _split(mask: np.ndarray, host: int, expected: np.ndarray, label: int) -> None:
    """A watershed, seeded with the cores of the expected cell and of the rest of its host."""
    box = ndimage.find_objects((mask == host).view(np.uint8))[0]
    whole = mask[box] == host
    seeds = np.zeros(whole.shape, np.int32)
    for seed, part in enumerate((whole & expected[box], whole & ~expected[box]), 1):
        depth = _depth(part)
        seeds[depth > 0.5 * depth.max()] = seed
    mask[box][skimage.segmentation.watershed(-_depth(whole), seeds, mask=whole) == 1] = label


def _depth(inside: np.ndarray) -> np.ndarray:
    return ndimage.distance_transform_edt(np.pad(inside, 1))[(slice(1, -1),) * inside.ndim]
