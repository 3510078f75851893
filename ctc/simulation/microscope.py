"""Pictures of a 2D mask, through a microscope whose settings are drawn from a wide range."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import fft, ndimage

from ctc.simulation.anatomy import Anatomy, granules
from ctc.simulation.population import grain, log_uniform

Imaging = Literal["fluorescence", "membrane", "phase", "bright-field", "dic"]


@dataclass(frozen=True)
class Specimen:
    mask: np.ndarray
    brightness: np.ndarray  # of each label from 1
    kind: str
    diameter: float
    walls: np.ndarray | None = None
    debris: np.ndarray | None = None


class Microscope:
    """Gives light without noise, in which the cells' contrast is about 1."""

    def __init__(self, imaging: Imaging, texture: float, seed: int) -> None:
        self.imaging, self.texture, self.seed = imaging, texture, seed

    def __call__(self, rng: np.random.Generator, specimen: Specimen) -> np.ndarray:
        """`rng` gives what changes from frame to frame. The `knobs` are the same in each."""
        knobs = np.random.default_rng(self.seed)
        anatomy = Anatomy.of(rng, specimen.mask, knobs.uniform(0.35, 0.75))
        if self.imaging in ("fluorescence", "membrane"):
            light = self._glow(rng, knobs, specimen, anatomy)
            light += stray_light(knobs, light, specimen.diameter)
            return light if specimen.debris is None else light + 1.5 * specimen.debris
        delay = self._delay(rng, knobs, specimen, anatomy)
        optics = {"phase": _phase_contrast, "bright-field": _bright_field, "dic": _dic}
        light = optics[self.imaging](knobs, delay, specimen.diameter)
        light -= np.median(light)
        if not specimen.mask.any():
            return light
        near = (specimen.mask > 0) | (anatomy.to_outline < 2)
        return light / (1.5 * np.abs(light[near]).mean() + 1e-6)

    def glow(self, rng: np.random.Generator, specimen: Specimen) -> np.ndarray:
        """The cells' own fluorescence, with nothing around them."""
        knobs = np.random.default_rng(self.seed)
        anatomy = Anatomy.of(rng, specimen.mask, knobs.uniform(0.35, 0.75))
        return self._glow(rng, knobs, specimen, anatomy)

    def _glow(
        self,
        rng: np.random.Generator,
        knobs: np.random.Generator,
        specimen: Specimen,
        cell: Anatomy,
    ) -> np.ndarray:
        shape, size, kind = specimen.mask.shape, specimen.diameter, specimen.kind
        gains = np.append(0, specimen.brightness ** knobs.uniform(0.3, 1.8)).astype(np.float32)
        light = cell.dome ** knobs.uniform(0.05, 0.7) * np.exp(self._mottle(rng, knobs, specimen))
        spots = granules(rng, shape, max(0.6, size * knobs.uniform(0.02, 0.07)))
        light *= np.maximum(1 + self.texture * knobs.uniform(-4, 9) * spots, 0.1)
        patchy = np.exp(knobs.uniform(0.1, 0.7) * grain(rng, shape, 0.15 * size))
        if kind == "nuclei":
            light *= 1 + knobs.choice([0, 0, 0.4, 1]) * cell.membrane(0.07 * size)
        elif kind not in ("rods", "channels"):
            light *= 1 + knobs.choice([-0.9, -0.7, -0.4, -0.2, 0, 0.25]) * cell.nucleus
            light *= 1 - knobs.uniform(0, 0.4) * (1 - cell.depth)
            cortex = cell.membrane(size * knobs.uniform(0.03, 0.1)) * patchy
            light += knobs.choice([0, 0, 0.4, 1]) * cortex
        light *= gains[specimen.mask]
        if self.imaging == "membrane":
            line = cell.membrane(max(0.5, size * knobs.uniform(0.01, 0.06)))
            light = knobs.uniform(0, 0.5) * light + 1.5 * line * patchy
        return light

    def _delay(
        self,
        rng: np.random.Generator,
        knobs: np.random.Generator,
        specimen: Specimen,
        cell: Anatomy,
    ) -> np.ndarray:
        """How far the light falls behind, where a typical cell's middle is 1."""
        shape, size, kind = specimen.mask.shape, specimen.diameter, specimen.kind
        spots = granules(rng, shape, max(0.6, size * knobs.uniform(0.015, 0.04)))
        grainy = self._mottle(rng, knobs, specimen) + self.texture * knobs.uniform(0, 8) * spots
        if kind in ("rods", "channels"):
            delay = cell.dome ** knobs.uniform(0.4, 1) * (1 + 0.15 * grainy)
        elif kind == "yeast":
            wall = knobs.uniform(0, 0.25) * cell.membrane(max(0.5, 0.025 * size))
            vacuole = knobs.uniform(0, 0.3) * cell.nucleus
            delay = cell.dome ** knobs.uniform(0.4, 1) * (1 + 0.25 * grainy - vacuole) + wall
            delay *= knobs.uniform(1, 2.5)  # thick enough to glare
        else:
            flat = cell.inside * knobs.uniform(0.15, 0.5) + 0.6 * cell.depth
            delay = flat + knobs.choice([0, 0, 0.5, 1]) * (cell.dome - flat)
            delay *= 1 + 0.5 * grainy * (1 - 0.6 * cell.nucleus)
            delay += knobs.uniform(-0.2, 0.15) * cell.nucleus
        delay *= np.append(1, specimen.brightness**0.3).astype(np.float32)[specimen.mask]
        delay += knobs.uniform(0, 0.025) * grain(knobs, shape, size * knobs.uniform(0.04, 0.3))
        if specimen.walls is not None:
            walls = ndimage.gaussian_filter(specimen.walls.astype(np.float32), 0.08 * size)
            delay += knobs.uniform(0.1, 0.9) * walls
        return delay if specimen.debris is None else delay + specimen.debris

    def _mottle(
        self, rng: np.random.Generator, knobs: np.random.Generator, specimen: Specimen
    ) -> np.ndarray:
        widths = specimen.diameter * knobs.uniform([0.015, 0.06], [0.05, 0.2])
        fine, coarse = (grain(rng, specimen.mask.shape, max(0.6, width)) for width in widths)
        share = knobs.uniform(0.2, 0.9)
        return self.texture * (share**0.5 * fine + (1 - share) ** 0.5 * coarse)


def stray_light(knobs: np.random.Generator, light: np.ndarray, size: float) -> np.ndarray:
    """The cells' own haze, others that are out of focus, and the glow of tissue between them."""
    haze = ndimage.gaussian_filter(light, size * knobs.uniform(0.15, 0.5), truncate=3)
    stray = knobs.uniform(0, 0.7) * haze + knobs.choice([0, 0, 0.3, 0.6]) * haze[::-1, ::-1]
    fine, middle, coarse = (grain(knobs, light.shape, size * width) for width in (0.06, 0.3, 1.5))
    tissue = np.exp(0.15 * fine + 0.4 * coarse - knobs.uniform(-0.4, 0.7) * np.abs(middle))
    return stray + knobs.choice([0, 0, 0.05, 0.15, 0.35]) * tissue


def _phase_contrast(knobs: np.random.Generator, delay: np.ndarray, size: float) -> np.ndarray:
    """Zernike's: the ring dims and shifts the light that only coarse detail has bent."""
    wave = np.exp(1j * log_uniform(knobs, 0.3, 2.6) * delay).astype(np.complex64)
    near, far = (
        ndimage.gaussian_filter(wave, size * log_uniform(knobs, *widths), truncate=3)
        for widths in ((0.08, 0.4), (0.3, 1))
    )
    direct = near + knobs.uniform(0, 1) * (far - near)
    return np.abs(wave - direct - 1j * knobs.uniform(0.3, 0.9) * direct) ** 2


def _bright_field(knobs: np.random.Generator, delay: np.ndarray, size: float) -> np.ndarray:
    """A clear cell shows only out of focus, above it or below."""
    wave = np.exp((1j * knobs.uniform(0.5, 2.5) - knobs.uniform(0, 0.1)) * delay)
    defocus = knobs.choice([-1, 1]) * max(0.8, size * log_uniform(knobs, 0.012, 0.1)) ** 2
    margin = int(size) + 8
    wave = np.pad(wave.astype(np.complex64), margin, mode="symmetric")
    down, across = (2 * np.pi * fft.fftfreq(side) for side in wave.shape)
    wave = fft.ifft2(fft.fft2(wave) * np.exp(-0.5j * defocus * (down[:, None] ** 2 + across**2)))
    light = np.abs(wave[margin:-margin, margin:-margin]).astype(np.float32) ** 2
    return ndimage.gaussian_filter(light, 0.45 * abs(defocus) ** 0.5)  # a wide condenser


def _dic(knobs: np.random.Generator, delay: np.ndarray, size: float) -> np.ndarray:
    angle = knobs.uniform(0, 2 * np.pi)
    down, across = np.gradient(ndimage.gaussian_filter(delay, max(0.5, 0.015 * size)))
    return np.tanh(0.1 * size * (np.cos(angle) * down + np.sin(angle) * across))
