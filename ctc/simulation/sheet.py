"""Cells that hold on to each other: islands, or a confluent sheet if there are enough."""

import math

import numpy as np

from ctc.simulation.nuclei import Nuclei
from ctc.simulation.population import Culture


class Sheet(Nuclei):
    """A cell spreads until it meets its neighbours. A full sheet sheds as many as are born."""

    def __init__(self, rng: np.random.Generator, culture: Culture) -> None:
        super().__init__(rng, culture)
        self.spread = rng.uniform(1.02, 1.6)
        self.stretch = 1 + rng.uniform(0, 1, culture.cells) * rng.uniform(0.1, 0.6)
        self.size = rng.lognormal(0, rng.uniform(0.05, 0.25), culture.cells)
        self.push_apart(10)

    def _places(self) -> np.ndarray:
        """The places of a loose grid that are nearest to a few founders."""
        shape, cells, diameter = self.culture.shape, self.culture.cells, self.culture.diameter
        pitch = min(0.92 * diameter, math.sqrt(math.prod(shape) / max(cells, 1)))
        grid = np.mgrid[0 : shape[0] + pitch : pitch, 0 : shape[1] + pitch : pitch]
        places = grid.reshape(2, -1).T + self.rng.normal(0, 0.3 * pitch, (grid[0].size, 2))
        founders = self.rng.uniform(0.1, 0.9, (self.rng.integers(1, 9), 2)) * shape
        distance = np.linalg.norm(places[:, None] - founders, axis=2).min(axis=1)
        distance += self.rng.normal(0, 0.5 * diameter, len(places))
        return places[np.argsort(distance)[:cells]]

    def step(self) -> None:
        self.wander()
        self.grow()
        room = 1.3 * math.prod(self.culture.shape) / self.culture.diameter**2
        if (excess := len(self.position) - math.ceil(room)) > 0:
            shed = self.rng.choice(len(self.position), excess, replace=False)
            self.keep(np.delete(np.arange(len(self.position)), shed))
        self.push_apart(6)
        self.keep_near_the_frame(self.culture.diameter)

    def draw(self) -> np.ndarray:
        return self.draw_with(self.spread * self.radius)
