"""A frame with its outlines, trails, clock and scale bar, as a picture."""

import colorsys
import math

import numpy as np
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont

from ctc.export.camera import Camera, plane_of
from ctc.regions import Regions
from ctc.results.cell_table import predecessors
from ctc.results.result import Result

SMALLEST, LARGEST = 720, 1920  # the longer side of a picture
TRAIL = 15  # frames


class Overlay:
    """A volume is seen from above. Without images, the outlines are on black."""

    def __init__(self, result: Result) -> None:
        self.result, self.masks, table = result, result.open_masks(), result.track_table
        self.camera = result.images and Camera(result.images)
        height, width = self.masks.shape[-2:]
        zoom = np.clip(longer := max(height, width), SMALLEST, LARGEST) / longer
        # Even, as video needs.
        self.size = max(2, round(width * zoom / 2) * 2), max(2, round(height * zoom / 2) * 2)
        self.zoom = np.divide(self.size, (width, height))
        self.places = (table[["x", "y"]].to_numpy() + 0.5) * self.zoom
        self.previous, self.cells = predecessors(table, result.lineage), table.cell.to_numpy()
        self.first_rows = np.searchsorted(table.frame, np.arange(len(self.masks) + 1))
        self.minutes = result.calibration.minutes(len(self.masks))
        self.font = ImageFont.truetype(font_manager.findfont("DejaVu Sans"), max(self.size) // 36)

    def __call__(self, t: int) -> Image.Image:
        rows = np.arange(*self.first_rows[t : t + 2])
        colours = np.array([(0, 0, 0), *map(_colour, self.cells[rows])], np.uint8)
        picture = self._outlined(t, colours)
        pen, trails = ImageDraw.Draw(picture), [rows]
        for _ in range(TRAIL):
            trails.append(
                np.where(self.previous[trails[-1]] < 0, trails[-1], self.previous[trails[-1]])
            )
        points = self.places[np.transpose(trails)].reshape(len(rows), 2 * len(trails))
        for trail, colour in zip(points.tolist(), colours[1:].tolist(), strict=True):
            pen.line(trail, tuple(colour))
        self._annotate(pen, t)
        return picture

    def _outlined(self, t: int, colours: np.ndarray) -> Image.Image:
        pixels = np.zeros((*self.size[::-1], 3), np.uint8)
        if self.camera and self.result.images:
            grey = self.camera.picture(plane_of(self.result.images[t]), self.size)
            pixels = np.array(grey.convert("RGB"))
        cells = Regions.of(self.masks[t])
        ranks = plane_of(cells.ranks())
        ranks = np.asarray(Image.fromarray(ranks).resize(self.size, Image.Resampling.NEAREST))
        around = np.pad(ranks, 2, "edge")
        sides = around[:-4, 2:-2], around[4:, 2:-2], around[2:-2, :-4], around[2:-2, 4:]
        outline = (ranks > 0) & np.any([side != ranks for side in sides], axis=0)
        pixels[outline] = colours[ranks[outline]]
        return Image.fromarray(pixels)

    def _annotate(self, pen: ImageDraw.ImageDraw, t: int) -> None:
        (width, height), margin = self.size, self.font.size // 2

        def write(place: tuple[float, float], text: str, anchor: str) -> None:
            pen.text(place, text, "white", self.font, anchor, stroke_width=2, stroke_fill="black")

        write((margin, margin), self._clock(t), "la")
        pixel_size = self.result.calibration.pixel_size
        unit = (pixel_size or 1) / self.zoom[0]  # of one of the picture's pixels
        length = _round_down(width / 5 * unit)
        right, bottom = width - margin, height - margin
        pen.rectangle((right - length / unit, bottom - 6, right, bottom), "white", "black")
        write((right, bottom - 10), f"{length:g} {'µm' if pixel_size else 'px'}", "rd")

    def _clock(self, t: int) -> str:
        if self.minutes is None:
            return f"frame {t}"
        if self.minutes[-1] < 60:
            return "{} min {:02} s".format(*divmod(round(60 * self.minutes[t]), 60))
        return "{} h {:02} min".format(*divmod(round(self.minutes[t]), 60))


def _colour(cell: int) -> tuple[int, ...]:
    """Successive cells are a golden angle apart."""
    return tuple(
        round(255 * c) for c in colorsys.hls_to_rgb(cell * 137.508 % 360 / 360, 0.62, 0.85)
    )


def _round_down(value: float) -> float:
    power = 10.0 ** math.floor(math.log10(value))
    return max(step * power for step in (1, 2, 5) if step * power <= value * 1.001)
