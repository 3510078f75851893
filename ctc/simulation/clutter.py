"""What is in a picture and is no cell: debris, burnt-in text and scale bars."""

from functools import cache
from pathlib import Path
from string import ascii_letters, digits

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ctc.simulation.population import grain, log_uniform

FONTS = ["Sans", "Sans-Bold", "SansMono", "SansMono-Bold", "Serif"]


def debris(rng: np.random.Generator, shape: tuple[int, ...], diameter: float) -> np.ndarray:
    """Crumbs and fibres, much smaller or thinner than a cell, from 0 to about 1."""
    picture = Image.new("F", (shape[1], shape[0]))
    pen, room = ImageDraw.Draw(picture), np.prod(shape) / diameter**2
    for _ in range(rng.poisson(room * log_uniform(rng, 0.02, 0.5))):
        corners = rng.normal(0, diameter * log_uniform(rng, 0.02, 0.09), (5, 2))
        corners += rng.uniform(0, shape[::-1])
        pen.polygon(corners.ravel().tolist(), fill=rng.uniform(0.15, 1))
    for _ in range(rng.poisson(0.7)):
        heading = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(0, 0.15, rng.integers(8, 40)))
        steps = 0.2 * diameter * np.column_stack([np.cos(heading), np.sin(heading)])
        path = rng.uniform(0, shape[::-1]) + np.cumsum(steps, axis=0)
        pen.line(path.ravel().tolist(), rng.uniform(0.15, 0.7), max(1, round(0.05 * diameter)))
    return np.asarray(picture) * np.exp(0.3 * grain(rng, shape, max(0.7, 0.04 * diameter)))


def annotations(rng: np.random.Generator, shape: tuple[int, ...], height: float) -> np.ndarray:
    """The ink, from 0 to 1, of a clock, a label or a scale bar with letters that high."""
    picture = Image.new("L", (shape[1], shape[0]))
    pen = ImageDraw.Draw(picture)
    pen.fontmode = rng.choice(["1", "L"])  # jagged or smooth
    x, y = rng.uniform(-0.1, 0.7, 2) * shape[::-1]
    if has_bar := rng.random() < 0.6:
        length, thickness = height * rng.uniform(1.5, 7), height * log_uniform(rng, 0.12, 0.9)
        pen.rectangle((x, y, x + length, y + thickness), fill=255)
        y += thickness + 0.2 * height
    if not has_bar or rng.random() < 0.7:
        a, b, c = rng.integers(0, 60, 3)
        texts = [f"{a:02}:{b:02}", f"{a:02}:{b:02}:{c:02}", f"{10 * a} µm", f"t = {a}.{b} min"]
        texts += [f"{a}h {b:02}m", f"GFP B{c}", f"{100 * a:04}", f"Day {c} DMSO"]
        texts += ["".join(rng.choice([*ascii_letters, *digits], 7)) for _ in range(3)]
        pen.text((x, y), rng.choice(texts), 255, _font(rng.choice(FONTS), round(height)))
    return np.asarray(picture, np.float32) / 255


@cache
def _font(name: str, height: int) -> ImageFont.FreeTypeFont:
    import matplotlib

    return ImageFont.truetype(
        Path(matplotlib.get_data_path(), "fonts", "ttf", f"DejaVu{name}.ttf"), height
    )
