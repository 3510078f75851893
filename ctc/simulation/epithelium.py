"""A tissue that renews itself: cells keep their outlines, and yield only to their neighbours."""

import numpy as np
from scipy import fft, ndimage

from ctc.regions import Regions
from ctc.simulation.population import Canvas, Culture, Population, grain

MARGIN = 1.5  # diameters of tissue around the frame
AROUND = np.argwhere(np.hypot(*np.ogrid[-2:3, -2:3]) < 2.3) - 2  # the pixels that smooth one
PUSHES = 3  # in a frame


class Epithelium(Population):
    """Each cell wants an area, and the sheet flows as a liquid would to give it that.

    A cell either grows and is cut in two, or shrinks and leaves the layer.
    """

    def __init__(self, rng: np.random.Generator, culture: Culture) -> None:
        super().__init__(rng, culture)
        self.margin = round(MARGIN * culture.diameter)
        self.canvas = Canvas(tuple(side + 2 * self.margin for side in culture.shape))
        self.growth, self.shrinking = rng.uniform(1.3, 2), rng.uniform(0.55, 1.1)  # in a life
        self.at_birth, self.inequality = rng.uniform(0.95, 1.3), rng.uniform(0.03, 0.2)
        self.restlessness, self.tension = rng.uniform(0.02, 0.14), int(rng.integers(2, 6))
        self.roundness = rng.uniform(4, 16)
        self.leaving_share = rng.uniform(0.35, 0.55) if culture.death else 0

        mask = self.canvas.mask
        count = round(mask.size / (np.pi / 4 * culture.diameter**2))
        mask.flat[rng.choice(mask.size, count, replace=False)] = 1 + np.arange(count)
        self._fill_holes()
        self.last_seen, self.phase = np.full(count, -1), rng.uniform(0, 1, count)
        self.pace, self.leaves = self._destinies(count)
        self.wanted = rng.lognormal(0, 0.15, count) * self._swelling() ** self.phase
        for _ in range(3):
            self._settle()

    def step(self, lapse: float = 1) -> None:
        rng, areas = self.rng, self._areas()
        ageing = self.pace * lapse / self.culture.cycle
        self.phase += ageing
        self.wanted *= self._swelling() ** ageing * rng.lognormal(0, self.restlessness, len(areas))
        self.wanted = self.wanted**0.9 * np.median(self.wanted[areas > 0]) ** 0.1  # size control
        ended = (self.phase >= 1) & (areas > 0)
        self.wanted[ended & self.leaves] = 0
        self._divide(np.flatnonzero(ended & ~self.leaves & (areas > 20)))
        self._move(self._current() * lapse)
        self._settle()

    def draw(self) -> np.ndarray:
        return self.canvas.mask[self.margin : -self.margin, self.margin : -self.margin].copy()

    def _destinies(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        return self.rng.lognormal(0, 0.45, count), self.rng.random(count) < self.leaving_share

    def _swelling(self) -> np.ndarray:
        return np.where(self.leaves, self.shrinking, self.growth)

    def _areas(self) -> np.ndarray:
        return np.bincount(self.canvas.mask.ravel(), minlength=len(self.phase) + 1)[1:]

    def _divide(self, mothers: np.ndarray) -> None:
        """Roughly across the long axis."""
        rng, mask, sisters = self.rng, self.canvas.mask, self.add_copies(mothers)
        position, owner = (cells := Regions.of(mask)).pixels()
        shares = np.clip(rng.normal(0.5, self.inequality / 2, len(mothers)), 0.25, 0.75)
        for mother, sister, share in zip(mothers, sisters, shares, strict=True):
            own = position[cells.labels[owner] == mother + 1]
            places = np.column_stack(np.unravel_index(own, mask.shape))
            along = places @ (np.linalg.eigh(np.cov(places.T))[1][:, -1] + rng.normal(0, 0.5, 2))
            mask.flat[own[along < np.quantile(along, share)]] = sister + 1
        born = np.append(mothers, sisters)
        self.wanted[born] *= self.at_birth * np.append(1 - shares, shares)
        self.phase[born] = 0
        self.pace[born], self.leaves[born] = self._destinies(len(born))

    def _current(self) -> np.ndarray:
        """Eddies, which change no area."""
        culture, shape = self.culture, self.canvas.mask.shape
        width = culture.diameter * self.rng.uniform(1, 3)
        stream = ndimage.gaussian_filter(grain(self.rng, shape, width), 3)
        along_y, along_x = np.gradient(stream)
        return np.array([along_x, -along_y]) * width * culture.speed * culture.diameter

    def _settle(self) -> None:
        """Darcy's law: the flow is the gradient of a pressure, whose sources are the cells."""
        shape = self.canvas.mask.shape
        waves = sum((np.pi * k / n) ** 2 for k, n in zip(np.indices(shape), shape, strict=True))
        for _ in range(PUSHES):
            areas = self._areas()
            self.wanted *= areas.sum() / self.wanted[areas > 0].sum()
            swelling = np.clip(np.log((self.wanted + 1) / (areas + 1)), -1.2, 0.4)
            sources = fft.dctn(swelling[self.canvas.mask - 1])
            sources[0, 0] = 0
            self._move(np.array(np.gradient(fft.idctn(-sources / (waves + 1e-9)))))
        self.canvas.mask[self.wanted[self.canvas.mask - 1] == 0] = 0
        self._fill_holes()
        for _ in range(self.tension):
            self._smooth()

    def _move(self, flow: np.ndarray) -> None:
        places = np.indices(flow.shape[1:]) - flow
        self.canvas.mask = ndimage.map_coordinates(
            self.canvas.mask, places, order=0, mode="nearest"
        )

    def _fill_holes(self) -> None:
        mask = self.canvas.mask
        self.canvas.mask = mask[*ndimage.distance_transform_edt(mask == 0, None, False, True)]

    def _smooth(self) -> None:
        """A pixel on an outline goes to a cell that surrounds it, and whose centre is near."""
        cells = Regions.of(mask := self.canvas.mask)
        y, x = np.nonzero(ndimage.morphological_gradient(mask, 3))
        around = np.pad(mask, 2, "edge")[y + 2 + AROUND[:, :1], x + 2 + AROUND[:, 1:]]
        rivals = np.array([mask[y, x], around.min(axis=0), around.max(axis=0)])
        votes = (rivals[:, None] == around).sum(axis=1)
        rows = np.searchsorted(cells.labels, rivals)
        offsets = cells.centres[rows] - np.column_stack([y, x])
        votes = votes - self.roundness * (offsets**2).sum(axis=2) / (cells.areas[rows] / np.pi)
        mask[y, x] = np.take_along_axis(rivals, votes.argmax(axis=0)[None], axis=0)[0]
