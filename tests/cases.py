"""Small movies drawn by hand, shared by all tests."""

import numpy as np
import tifffile
from scipy import ndimage

import ctc
from ctc.lineage import Lineage


def discs(shape, cells, radius=8):
    """A mask from `(y, x)` or `(y, x, radius)` tuples, labelled in order. Earlier ones win."""
    mask = np.zeros(shape, np.uint16)
    y, x = np.ogrid[: shape[0], : shape[1]]
    for label, (cy, cx, *own) in enumerate(cells, 1):
        mask[((y - cy) ** 2 + (x - cx) ** 2 <= (own or [radius])[0] ** 2) & (mask == 0)] = label
    return mask


def photo(mask, noise=0.04, seed=0):
    """Fluorescence from 0 to 1."""
    grain = np.random.default_rng(seed).normal(0, noise, mask.shape)
    return np.clip(0.2 + 0.5 * (ndimage.gaussian_filter(1.0 * (mask > 0), 1) + grain), 0, 1)


def save(folder, images, name="mask{:03}.tif", first=0, **options):
    folder.mkdir(parents=True, exist_ok=True)
    for t, image in enumerate(images, first):
        tifffile.imwrite(folder / name.format(t), image, **{"photometric": "minisblack"} | options)
    return folder


def load(folder):
    return np.array([tifffile.imread(path) for path in sorted(folder.glob("mask*.tif"))])


def lineage(*rows):
    return Lineage(rows)


def save_table(path, tracks):
    path.write_text("".join(" ".join(map(str, track)) + "\n" for track in tracks))


def save_result(folder, masks, tracks):
    save(folder, np.asarray(masks, np.uint16))
    save_table(folder / "res_track.txt", tracks)
    return folder


def save_truth(folder, masks, tracks):
    save(folder / "SEG", np.asarray(masks, np.uint16), "man_seg{:03}.tif")
    save(folder / "TRA", np.asarray(masks, np.uint16), "man_track{:03}.tif")
    save_table(folder / "TRA" / "man_track.txt", tracks)
    return folder


def strip(*frames):
    """A movie with one row of cells: each string has a digit per cell, or a dot for none."""
    rows = np.array([[int(c.replace(".", "0")) for c in frame] for frame in frames], np.uint16)
    return np.kron(rows[:, None], np.ones((1, 6, 6), np.uint16))


def shuffled(masks, seed=0):
    """The same regions under new labels in every frame."""
    rng = np.random.default_rng(seed)
    top = int(np.max(masks))
    return np.array([np.r_[0, 1 + rng.permutation(top)][mask] for mask in masks], np.uint16)


def linked(folder, masks, **options):
    """Links the masks, checks the format, and gives the result's masks and tracking."""
    result = ctc.link(save(folder / "masks", masks), folder / "result", overwrite=True, **options)
    assert ctc.validate(result.folder) == []
    return load(result.folder), result.tracking


def identities(tracks):
    return {label: each.cell for label, each in tracks.ancestry.items()}


FAMILY = [(1, 0, 1, 0), (2, 3, 3, 1), (3, 4, 5, 2), (4, 4, 5, 2), (5, 0, 0, 0)]


def save_family(folder, ndim=2):
    """A cell that skips frame 2 and then divides, beside one that is seen once."""
    masks = strip("1....5", ".1....", "......", "...2..", "..3.4.", ".3...4")
    if ndim == 3:
        masks = np.pad(np.stack([masks] * 2, axis=1), [(0, 0), (3, 0), (0, 0), (0, 0)])
    save(folder / "01", 10 * masks + 100, "t{:03}.tif")
    return save_result(folder / "01_RES", masks, FAMILY)
