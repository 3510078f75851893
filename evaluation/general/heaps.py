"""Thick samples: cells that lie partly over each other, at several depths of focus."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tifffile
from scipy import ndimage

from ctc.regions import Regions, diameter
from ctc.simulation.microscope import Microscope, Specimen, stray_light
from ctc.simulation.population import Canvas, Culture, grain, log_uniform
from ctc.simulation.sheet import Sheet

CELLS_ACROSS = 8
DEPTHS = 3
CUT_FROM = {"nuclei-bowl": 0.65, "nuclei-large": 0.2, "nuclei-u2os": 0.15}
LEAST_SEEN = 0.35  # a cell that shows less of itself gets no outline

Layer = tuple[np.ndarray, np.ndarray]  # light and mask


def clumps(rng: np.random.Generator, size: float) -> Sheet:
    side = round(CELLS_ACROSS * size)
    cells = round(rng.uniform(0.2, 1.15) * CELLS_ACROSS**2)
    sheet = Sheet(rng, Culture((side, side), cells, size, speed=0, cycle=1))
    sheet.spread = rng.uniform(0.95, 1.25)
    sheet.stretch = 1 + rng.uniform(0, 1, cells) ** 2 * rng.uniform(0.1, 0.8)
    sheet.size = rng.lognormal(0, rng.uniform(0.05, 0.3), cells)
    sheet.position += rng.normal(0, size * rng.uniform(0, 0.5), sheet.position.shape)
    sheet.push_apart(12)
    return sheet


def warp(rng: np.random.Generator, shape: tuple, size: float, roughness: float) -> np.ndarray:
    """Where each pixel comes from."""
    places = np.indices(shape, np.float32)
    for width, reach in (0.4, 1.5), (0.1, 0.3):
        reach *= size * rng.uniform(0, roughness)
        places += [reach * grain(rng, shape, width * size) for _ in "yx"]
    return places


def drawn_layers(rng: np.random.Generator, sheet: Sheet) -> Iterator[Layer]:
    """Cells at one depth flatten each other, and those at different depths overlap."""
    size, shape = sheet.culture.diameter, sheet.culture.shape
    kind = rng.choice(["nuclei", "sheet"])
    imaging = "membrane" if kind == "sheet" and rng.random() < 0.3 else "fluorescence"
    microscope = Microscope(imaging, rng.uniform(0.05, 0.35), int(rng.integers(2**31)))
    places = warp(rng, shape, size, roughness=0.08 if kind == "nuclei" else 0.15)
    depths = rng.integers(DEPTHS, size=len(sheet.size))
    for depth in range(DEPTHS):
        mask = sheet.draw_with(np.where(depths == depth, sheet.spread * sheet.radius, 0))
        mask = ndimage.map_coordinates(mask, places, order=0, mode="nearest")
        yield microscope.glow(rng, Specimen(mask, sheet.brightness, kind, size)), mask


def cut_outs(rng: np.random.Generator, stills: Path) -> list[Layer]:
    """The glowing nuclei of one real still that lie alone, without its background."""
    folder = stills / rng.choice([*CUT_FROM], p=[*CUT_FROM.values()])
    paths = sorted(folder.glob("*_masks.tif"))
    del paths[9::10]  # training holds these out
    path = rng.choice(paths)
    if not (mask := tifffile.imread(path)).any():
        return []
    light = tifffile.imread(path.with_stem(path.stem.removesuffix("_masks"))).astype(np.float32)
    size = diameter(np.median(Regions.of(mask).areas))
    light -= np.median(light[mask == 0])
    contrast, margin, found = np.median(light[mask > 0]), round(0.15 * size) + 1, []
    if size < 20 or contrast < 3 * light[mask == 0].std():
        return []
    for label, box in enumerate(ndimage.find_objects(mask), 1):
        box = tuple(slice(part.start - margin, part.stop + margin) for part in box)
        if not all(p.start >= 0 and p.stop <= end for p, end in zip(box, mask.shape, strict=True)):
            continue
        own = mask[box] == label
        halo = np.clip(1.5 - 1.5 * ndimage.distance_transform_edt(~own) / margin, 0, 1)
        if own.sum() > 0.3 * size**2 and not mask[box][(halo > 0) & ~own].any():
            found.append((light[box] * halo / contrast, own))
    return found


def pasted_layers(rng: np.random.Generator, sheet: Sheet, stills: Path) -> Iterator[Layer]:
    """Real nuclei, each at a depth of its own."""
    while len(nuclei := cut_outs(rng, stills)) < 4:
        pass
    shape, spread = sheet.culture.shape, rng.uniform(0.1, 0.5)
    for label, (centre, radius) in enumerate(zip(sheet.position, sheet.radius, strict=True), 1):
        source, own = nuclei[rng.integers(len(nuclei))]
        box, (y, x) = Canvas(shape).around(centre, 2.2 * radius)
        step = diameter(own.sum()) / (2 * sheet.spread * radius)
        turned = (y + 1j * x) * step * np.exp(1j * rng.uniform(0, 2 * np.pi))
        places = [turned.real + own.shape[0] / 2, turned.imag + own.shape[1] / 2]
        light, mask = np.zeros(shape, np.float32), np.zeros(shape, np.uint32)
        light[box] = rng.lognormal(0, spread) * ndimage.map_coordinates(source, places, order=1)
        mask[box] = label * (ndimage.map_coordinates(own, places, float, order=1) > 0.5)
        yield light, mask


def heap(rng: np.random.Generator, stills: Path | None) -> tuple[np.ndarray, Specimen]:
    """Light without noise, and the outlines that a person would draw in it."""
    sheet = clumps(rng, size := log_uniform(rng, 20, 42))
    layers = pasted_layers(rng, sheet, stills) if stills else drawn_layers(rng, sheet)
    opacity, defocus = rng.uniform(0.2, 0.9), size * rng.uniform(0.01, 0.04 if stills else 0.08)
    light, mask = np.zeros(sheet.culture.shape, np.float32), np.zeros(sheet.culture.shape, int)
    areas = np.zeros(len(sheet.size) + 1)
    for own_light, own_mask in layers:
        blur = defocus * rng.random() ** 2
        own_light = ndimage.gaussian_filter(own_light, blur)
        cover = ndimage.gaussian_filter((own_mask > 0).astype(np.float32), blur)
        # What lies behind shows through, the more so the brighter it is.
        light += own_light - opacity * cover * np.minimum(light, own_light)
        mask = np.where(own_mask > 0, own_mask, mask)
        areas += np.bincount(own_mask.ravel(), minlength=len(areas))
    mask *= (np.bincount(mask.ravel(), minlength=len(areas)) > LEAST_SEEN * areas)[mask]
    return light + stray_light(rng, light, size), Specimen(mask, sheet.brightness, "sheet", size)
