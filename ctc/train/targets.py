"""Turns incomplete annotation into what each stream is taught, and where it is taught nothing."""

from typing import NamedTuple

import numpy as np
import torch
from scipy import ndimage
from skimage.segmentation import find_boundaries, watershed
from torch import Tensor

from ctc.datasets import field_of_interest
from ctc.regions import Regions, diameter, hosts, overlaps, renumber
from ctc.train.annotations import Annotation

CORE = 0.4  # a marker is the part of its cell that is deeper than this share of the deepest point
MIDDLE = 1 / 6  # of a diameter: within this of the middle, the inward vectors shorten
SEAM = 0.6  # the mask target between touching cells: still foreground, but a line for the watershed
RIM = 0.15  # the background that is certain around an outline, in cell diameters
PENALTY_REACH = 20  # in the network's pixels
CAREFUL_WEIGHT = 3
OPEN_WEIGHT = 0.1  # of background that may hold unlabelled cells; see `sparing_cells`


class Targets(NamedTuple):
    marker: np.ndarray
    mask: np.ndarray
    penalty: np.ndarray
    weight: np.ndarray
    size: np.ndarray  # the nearest cell's diameter, as a power of two
    inward_x: np.ndarray
    inward_y: np.ndarray


class Patch(NamedTuple):
    """Z-scores and their `Targets`. Here `size` counts from the diameter that the network knows."""

    z: Tensor
    marker: Tensor
    mask: Tensor
    penalty: Tensor
    weight: Tensor
    size: Tensor
    inward_x: Tensor
    inward_y: Tensor

    @classmethod
    def of_zeros(cls, *shape: int) -> Patch:
        return cls(*torch.zeros(len(cls._fields), *shape))


def merged_cells(annotation: Annotation) -> np.ndarray:
    """Gold outlines over silver ones. A silver cell that holds several markers is split."""
    gold, silver, markers = annotation
    silver_cells = Regions.of(silver)
    cell, _, pixels = overlaps(silver_cells, Regions.of(gold))
    redrawn = silver_cells.labels[cell[pixels > 0.3 * silver_cells.areas[cell]]]
    free = (silver > 0) & (gold == 0) & ~np.isin(silver, redrawn)
    cells = np.where(free, silver + gold.max(), gold)
    if markers is None:
        return renumber(cells)
    marked, outlined = Regions.of(markers), Regions.of(cells)
    host = hosts(marked, outlined)[0]
    crowded = np.bincount(host[host >= 0], minlength=len(outlined)) > 1
    boxes, offset = ndimage.find_objects(cells), cells.max()
    for index in np.flatnonzero(crowded & (outlined.labels > gold.max())):
        box = boxes[outlined.labels[index] - 1]
        inside = cells[box] == outlined.labels[index]
        seeds = markers[box] * np.isin(markers[box], marked.labels[host == index])
        cells[box][inside] = offset + watershed(~inside, seeds, mask=inside)[inside]
    return renumber(cells)


def targets_of(cells: np.ndarray, annotation: Annotation, resize: float, border: int) -> Targets:
    """`cells` comes from `merged_cells`. Cells in the `border` need not be annotated at all."""
    foreground = cells > 0
    edges = find_boundaries(cells, mode="inner")
    to_edge, nearest = ndimage.distance_transform_edt(~edges, return_indices=True)
    diameters = diameter(np.bincount(cells.ravel()))
    typical, nearest_cell = float(np.median(diameters[1:])), cells[tuple(nearest)]
    near = foreground | (to_edge <= max(RIM * typical, 2))

    known = np.zeros(cells.shape, bool)
    complete = annotation.markers is not None or annotation.every.any()
    known[field_of_interest(border)] = complete
    known |= near
    bare = _markers_without_outline(annotation.markers, foreground)
    if bare.any():
        # The missing cell could be anywhere that is nearer to its marker than to an outline.
        known &= foreground | (ndimage.distance_transform_edt(~bare) > to_edge + RIM * typical)

    # Without silver to fill in around them, gold cells are all there is and need no emphasis.
    gold = near & (annotation.some[tuple(nearest)] > 0) & annotation.every.any()
    touching = find_boundaries(cells, mode="outer") & foreground
    unknown_weight = 0 if complete else OPEN_WEIGHT
    inward_y, inward_x = _inward(cells, cores := _cores(cells), diameters)
    return Targets(
        marker=cores | bare,
        mask=np.where(touching, SEAM, foreground | bare),
        penalty=1 - np.minimum(to_edge * resize / PENALTY_REACH, 1),
        weight=np.where(known | bare, np.where(gold, CAREFUL_WEIGHT, 1), unknown_weight),
        size=np.log2(np.maximum(diameters, 1))[nearest_cell],
        inward_x=inward_x,
        inward_y=inward_y,
    )


def _markers_without_outline(markers: np.ndarray | None, foreground: np.ndarray) -> np.ndarray:
    if markers is None:
        return np.zeros_like(foreground)
    marked = Regions.of(markers)
    marker, _, pixels = overlaps(marked, Regions.of(foreground))
    return marked.paint(np.bincount(marker, pixels, len(marked)) < 0.3 * marked.areas) & ~foreground


def _cores(cells: np.ndarray) -> np.ndarray:
    """One connected core per cell: a second would teach the watershed to split it."""
    cores = np.zeros(cells.shape, bool)
    for label, box in enumerate(ndimage.find_objects(cells), 1):
        depth = ndimage.distance_transform_edt(np.pad(cells[box] == label, 1))[1:-1, 1:-1]
        parts = ndimage.label(depth > max(CORE * depth.max(), min(1, depth.max() - 0.1)))[0]
        cores[box] |= parts == np.bincount(parts.ravel())[1:].argmax() + 1
    return cores


def _inward(cells: np.ndarray, cores: np.ndarray, diameters: np.ndarray) -> np.ndarray:
    """`(2, y, x)`. A cell's middle is the pixel of its core nearest to the core's centre."""
    regions, middles = Regions.of(cells * cores), np.zeros((len(diameters), 2))
    position, owner = regions.pixels()
    places = np.column_stack(np.unravel_index(position, cells.shape))
    nearest_last = np.argsort(-np.linalg.norm(places - regions.centres[owner], axis=1))
    middles[regions.labels[owner[nearest_last]]] = places[nearest_last]
    inward, inside = np.zeros((2, *cells.shape), np.float32), cells > 0
    offsets = middles[cells[inside]] - np.argwhere(inside)
    lengths = np.maximum(np.linalg.norm(offsets, axis=1), MIDDLE * diameters[cells[inside]])
    inward[:, inside] = offsets.T / lengths
    return inward
