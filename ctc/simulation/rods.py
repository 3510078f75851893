"""Rod-shaped bacteria that lengthen, divide in the middle and push each other."""

import numpy as np
from scipy.spatial import KDTree

from ctc.simulation.population import Canvas, Culture, Population, unit

PUSHES_A_DOUBLING = 150


class Rods(Population):
    """Colonies on a pad. A rod is all that lies within half a width of its spine."""

    def __init__(self, rng: np.random.Generator, culture: Culture) -> None:
        super().__init__(rng, culture)
        self.width, count = culture.diameter, culture.cells
        self.longest = rng.uniform(3.6, 8) * self.width  # a typical length at division
        self.position = rng.uniform(0.2, 0.8, (count, 2)) * culture.shape
        self.angle = rng.uniform(0, np.pi, count)
        self.length = rng.uniform(0.5, 0.95, count) * self.longest
        self.limit = self._limits(count)
        self.thickness = rng.uniform(0.88, 1, count)
        self.bend = rng.normal(0, 0.15, count)
        self.brightness = rng.lognormal(0, 0.3, count)
        self._push_apart(20)

    def _limits(self, count: int) -> np.ndarray:
        return self.longest * self.rng.lognormal(0, 0.1, count)

    @property
    def axis(self) -> np.ndarray:
        return np.column_stack([np.cos(self.angle), np.sin(self.angle)])

    @property
    def half_spine(self) -> np.ndarray:
        return np.maximum(self.length - self.width, 0) / 2

    def step(self) -> None:
        rate = self.rng.uniform(0.8, 1.2, len(self.length)) / self.culture.cycle
        self.length *= 2**rate
        self._divide(np.flatnonzero(self.length > self.limit))
        self._push_apart(int(PUSHES_A_DOUBLING / self.culture.cycle) + 3)
        self.keep_near_the_frame(self.longest / 2)

    def _divide(self, mothers: np.ndarray) -> None:
        whole, axis = self.length[mothers], self.axis[mothers]
        share = self.rng.normal(0.5, 0.025, len(mothers))
        sisters = self.add_copies(mothers)
        for rows, own, side in (mothers, share, 1), (sisters, 1 - share, -1):
            self.position[rows] += side * axis * (whole * (1 - own) / 2)[:, None]
            self.length[rows], self.limit[rows] = whole * own, self._limits(len(rows))
            self.angle[rows] += self.rng.normal(0, 0.07, len(rows))
            self.thickness[rows] = self.rng.uniform(0.88, 1, len(rows))
            self.bend[rows] = self.rng.normal(0, 0.15, len(rows))
            self.brightness[rows] *= self.rng.lognormal(0, 0.1, len(rows))

    def _push_apart(self, rounds: int) -> None:
        for done in range(rounds):
            if done % 5 == 0:  # neighbours change slowly
                reach = self.length.max(initial=0)
                a, b = KDTree(self.position).query_pairs(reach, output_type="ndarray").T
            axis, half = self.axis, self.half_spine
            between = self.position[a] - self.position[b]
            on_a, on_b = _nearest_points(between, axis[a], axis[b], half[a], half[b])
            apart = between + on_a[:, None] * axis[a] - on_b[:, None] * axis[b]
            overlap = np.maximum(self.width - np.linalg.norm(apart, axis=1), 0)
            push = 0.45 * unit(apart) * overlap[:, None]
            for rows, arm, force in (a, on_a, push), (b, on_b, -push):
                torque = arm * (axis[rows, 0] * force[:, 1] - axis[rows, 1] * force[:, 0])
                np.add.at(self.position, rows, force)
                np.add.at(self.angle, rows, 5 * torque / self.length[rows] ** 2)

    def draw(self) -> np.ndarray:
        canvas = Canvas(self.culture.shape)
        # A rod pinches in before it divides.
        pinch = 0.25 * np.clip((self.length / self.limit - 0.88) / 0.12, 0, 1)
        for row, (axis, half) in enumerate(zip(self.axis, self.half_spine, strict=True)):
            box, (y, x) = canvas.around(self.position[row], self.length[row] / 2 + 1)
            along, across = y * axis[0] + x * axis[1], x * axis[0] - y * axis[1]
            across += self.bend[row] * self.width * ((2 * along / self.length[row]) ** 2 - 0.4)
            waist = 1 - pinch[row] * np.exp(-((3 * along / self.width) ** 2))
            radius = self.thickness[row] * waist * self.width / 2
            beyond = np.maximum(np.abs(along) - half, 0) / (self.width / 2)
            canvas.paint(box, np.hypot(beyond, across / radius), row + 1)
        return canvas.mask


class Channels(Rods):
    """A mother machine: single files in dead-end channels, which push their last cells out."""

    def __init__(self, rng: np.random.Generator, culture: Culture) -> None:
        pitch = culture.shape[1] / max(culture.cells, 1)
        self.channel = (np.arange(culture.cells) + 0.5) * pitch  # its x
        super().__init__(rng, culture)

    def _push_apart(self, rounds: int) -> None:
        """Lines the rods up from the closed end, at the top."""
        for x in np.unique(self.channel):
            rows = np.flatnonzero(self.channel == x)
            rows = rows[np.argsort(self.position[rows, 0])]
            ends = self.width + np.cumsum(self.length[rows])
            self.position[rows, 0] = ends - self.length[rows] / 2
        self.position[:, 1] = self.channel + self.rng.normal(0, 0.04 * self.width, len(self.angle))
        self.angle = self.rng.normal(0, 0.03, len(self.angle))

    def walls(self) -> np.ndarray:
        """Where the device is solid."""
        y, x = np.ogrid[: self.culture.shape[0], : self.culture.shape[1]]
        off_centre = np.abs(x[..., None] - np.unique(self.channel)).min(axis=-1, initial=np.inf)
        return (off_centre > 0.72 * self.width) | (y < 0.8 * self.width)


def _nearest_points(
    between: np.ndarray, u: np.ndarray, v: np.ndarray, half_u: np.ndarray, half_v: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where two spines come closest, as distances from their middles, which lie `between` apart."""
    cosine, along_u, along_v = (
        np.einsum("ij,ij->i", *p) for p in ((u, v), (u, between), (v, between))
    )
    on_u = np.clip((cosine * along_v - along_u) / (1.001 - cosine**2), -half_u, half_u)
    on_v = np.clip(cosine * on_u + along_v, -half_v, half_v)
    return np.clip(cosine * on_v - along_u, -half_u, half_u), on_v
