"""Ellipsoids that wander, push each other, double in size and split along their long axis."""

import numpy as np
from scipy.spatial import KDTree

from ctc.simulation.population import Canvas, Culture, Population, unit


class Nuclei(Population):
    def __init__(self, rng: np.random.Generator, culture: Culture) -> None:
        super().__init__(rng, culture)
        self.position = self._places()
        self.velocity = rng.normal(0, culture.speed * culture.diameter, self.position.shape)
        self.axis = unit(rng.normal(size=self.position.shape))
        self.stretch = rng.uniform(1, 1.35, culture.cells)
        self.size = rng.uniform(0.88, 1.12, culture.cells)
        self.brightness = rng.lognormal(0, 0.3, culture.cells)
        self.phase = rng.uniform(0, 1, culture.cells)  # 0 at birth and 1 at division
        self.dying = np.zeros(culture.cells, bool)
        self.push_apart(10)

    def _places(self) -> np.ndarray:
        shape = self.culture.shape
        return self.rng.uniform(0.1, 0.9, (self.culture.cells, len(shape))) * shape

    @property
    def radius(self) -> np.ndarray:
        growth = ((1 + self.phase) / 1.5) ** (1 / len(self.culture.shape))
        return self.size * self.culture.diameter / 2 * growth

    def step(self) -> None:
        self.wander()
        self.grow()
        self.push_apart(3)
        # Cells do not wander far out of view, so the density stays as it was asked for.
        margin = self.culture.diameter
        self.position = np.clip(self.position, -margin, np.add(self.culture.shape, margin))

    def wander(self) -> None:
        kick = self.rng.normal(0, self.culture.speed * self.culture.diameter, self.position.shape)
        self.velocity = 0.8 * self.velocity + 0.6 * kick
        self.position += self.velocity
        self.axis = unit(self.axis + self.rng.normal(0, 0.06, self.axis.shape))

    def grow(self) -> None:
        if self.culture.death:
            self._die()
        self.phase += self.rng.uniform(0.5, 1.5, len(self.phase)) / self.culture.cycle * ~self.dying
        mothers = np.flatnonzero(self.phase >= 1)
        self.phase[mothers] = 0
        offset = self.axis[mothers] * (1.2 * self.radius[mothers])[:, None]
        sisters = self.add_copies(mothers)
        self.position[mothers] += offset
        self.position[sisters] -= offset
        if self.culture.tripolar and len(self.culture.shape) == 2:
            in_three = self.rng.random(len(mothers)) < self.culture.tripolar
            self._add_thirds(mothers[in_three], sisters[in_three], offset[in_three])

    def _add_thirds(self, first: np.ndarray, second: np.ndarray, offset: np.ndarray) -> None:
        """The three lie in a triangle around where their mother was."""
        thirds, across = self.add_copies(first), offset[:, ::-1] * [0.55, -0.55]
        self.position[thirds] += 2 * across - offset
        self.position[[first, second]] -= across
        self.size[[first, second, thirds]] *= np.sqrt(2 / 3)

    def _die(self) -> None:
        """A dying cell goes at once, or shrinks for a few frames first."""
        self.dying |= self.rng.random(len(self.dying)) < self.culture.death
        self.size[self.dying] *= self.rng.uniform(0.78, 1.02, self.dying.sum())
        self.keep(np.flatnonzero(~self.dying | (self.rng.random(len(self.dying)) < 0.55)))

    def push_apart(self, rounds: int) -> None:
        radius = self.radius
        reach = max(1.5 * self.culture.diameter, 2 * radius.max(initial=0))
        for _ in range(rounds):
            a, b = KDTree(self.position).query_pairs(reach, output_type="ndarray").T
            apart = self.position[a] - self.position[b]
            overlap = np.maximum(0.97 * (radius[a] + radius[b]) - np.linalg.norm(apart, axis=1), 0)
            push = unit(apart) * overlap[:, None] / 2
            np.add.at(self.position, a, push)
            np.add.at(self.position, b, -push)

    def draw(self) -> np.ndarray:
        return self.draw_with(self.radius)

    def draw_with(self, radii: np.ndarray) -> np.ndarray:
        canvas = Canvas(self.culture.shape)
        for row in np.flatnonzero(radii).tolist():
            centre, axis = self.position[row], self.axis[row]
            radius, stretch = radii[row], self.stretch[row]
            box, offsets = canvas.around(centre, radius * stretch)
            offsets = [offset / radius for offset in offsets]
            along = sum(offset * a for offset, a in zip(offsets, axis, strict=True)) ** 2
            across = sum(offset**2 for offset in offsets) - along
            distance = along / stretch**2 + across * stretch ** (2 / (len(centre) - 1))
            canvas.paint(box, distance, row + 1)
        return canvas.mask
