"""Budding yeast: a bud grows on its mother, and stays smaller than her."""

import numpy as np

from ctc.simulation.nuclei import Nuclei
from ctc.simulation.population import Culture, unit

NEW_BUD = 0.25  # of a grown cell's diameter


class Yeast(Nuclei):
    """`size` grows toward `grown`. Only a cell that is nearly there has buds."""

    def __init__(self, rng: np.random.Generator, culture: Culture) -> None:
        super().__init__(rng, culture)
        self.grown = rng.lognormal(0, 0.1, culture.cells)
        self.size = self.grown.copy()
        self.stretch = rng.uniform(1, 1.2, culture.cells)

    @property
    def radius(self) -> np.ndarray:
        return self.size * self.culture.diameter / 2

    def step(self) -> None:
        rate = 1 / self.culture.cycle
        self.size += (self.grown - self.size) * (1 - np.exp(-2 * rate))
        # Yeast does not crawl: it only trembles, and is pushed.
        tremble = 0.1 * self.culture.speed * self.culture.diameter
        self.position += self.rng.normal(0, tremble, self.position.shape)
        mature = self.size > 0.7 * self.grown
        self.phase += mature * self.rng.uniform(0.5, 1.5, len(mature)) * rate
        self._bud(np.flatnonzero(self.phase >= 1))
        self.push_apart(12)
        self.keep_near_the_frame(self.culture.diameter)

    def _bud(self, mothers: np.ndarray) -> None:
        self.phase[mothers] = 0
        buds = self.add_copies(mothers)
        pole = self.axis[mothers] * self.rng.choice([-1, 1], (len(buds), 1))
        self.axis[buds] = unit(pole + self.rng.normal(0, 0.7, pole.shape))
        self.size[buds], self.phase[buds] = NEW_BUD, 0.3
        self.grown[buds] = self.rng.lognormal(0, 0.1, len(buds))
        self.stretch[buds] = self.rng.uniform(1, 1.25, len(buds))
        self.brightness[buds] *= self.rng.lognormal(0, 0.15, len(buds))
        radius = self.radius
        self.position[buds] += self.axis[buds] * (radius[mothers] + radius[buds])[:, None]

    def draw(self) -> np.ndarray:
        return self.draw_with(1.02 * self.radius)
