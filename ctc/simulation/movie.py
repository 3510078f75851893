"""Movies of dividing, touching, moving cells, with their exact truth."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ctc.lineage import Lineage, lineage_of_links
from ctc.regions import Regions


@dataclass(frozen=True)
class Simulation:
    frames: np.ndarray  # (t, [z,] y, x)
    masks: np.ndarray  # the same shape, labelled by track
    lineage: Lineage


def simulate(
    frames: int = 30,
    shape: tuple[int, ...] = (256, 256),
    cells: int = 12,
    *,
    diameter: float = 24,
    speed: float = 0.08,
    cycle: float = 25,
    noise: float = 0.06,
    texture: float = 0.15,
    blur: float = 1.0,
    seed: int = 0,
) -> Simulation:
    """Fluorescent nuclei in 2D or 3D, which can leave the frame and enter it.

    `speed` is in diameters per frame, and `cycle` the mean number of frames between divisions.
    `noise` and `texture` are relative to a typical cell's contrast; `blur` is in pixels.
    """
    rng = np.random.default_rng(seed)
    colony = _Colony(rng, shape, cells, diameter, speed, cycle)
    images = np.zeros((frames, *shape), np.uint16)
    masks = np.zeros((frames, *shape), np.uint32)
    frame_of: list[int] = []
    previous: list[int] = []
    for t in range(frames):
        masks[t] = colony.draw()
        light = np.append(0, colony.brightness).astype(np.float32)[masks[t]]
        images[t] = _photograph(rng, light, noise, texture, blur)
        visible = Regions.of(masks[t]).labels - 1
        previous += colony.last_seen[visible].tolist()
        colony.last_seen[:] = -1
        colony.last_seen[visible] = len(frame_of) + np.arange(len(visible))
        frame_of += [t] * len(visible)
        colony.step()
    frame = np.array(frame_of, int)
    lineage, label = lineage_of_links(frame, np.array(previous, int))
    for t in range(frames):
        masks[t] = Regions.of(masks[t]).paint(label[frame == t])
    return Simulation(images, masks, lineage)


def _photograph(
    rng: np.random.Generator, light: np.ndarray, noise: float, texture: float, blur: float
) -> np.ndarray:
    if texture:
        grain = ndimage.gaussian_filter(rng.standard_normal(light.shape, np.float32), 1.5)
        light = light * np.exp(texture * grain / grain.std())
    light = ndimage.gaussian_filter(light, blur)
    if noise:
        light += noise * rng.standard_normal(light.shape, np.float32)
    return np.clip(8000 + 1500 * light, 0, 65535)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


class _Colony:
    """Ellipsoids that wander, push each other, double in size and split along their long axis."""

    def __init__(
        self,
        rng: np.random.Generator,
        shape: tuple[int, ...],
        cells: int,
        diameter: float,
        speed: float,
        cycle: float,
    ) -> None:
        self.rng, self.shape, self.cycle = rng, shape, cycle
        self.diameter, self.speed = diameter, speed * diameter
        self.position = rng.uniform(0.1, 0.9, (cells, len(shape))) * shape
        self.velocity = rng.normal(0, self.speed, self.position.shape)
        self.axis = _unit(rng.normal(size=self.position.shape))
        self.stretch = rng.uniform(1, 1.35, cells)
        self.size = rng.uniform(0.88, 1.12, cells)
        self.brightness = rng.lognormal(0, 0.3, cells)
        self.phase = rng.uniform(0, 1, cells)  # 0 at birth and 1 at division
        self.last_seen = np.full(cells, -1)  # the detection in the frame before
        for _ in range(10):
            self._push_apart()

    @property
    def radius(self) -> np.ndarray:
        return self.size * self.diameter / 2 * ((1 + self.phase) / 1.5) ** (1 / len(self.shape))

    def step(self) -> None:
        kick = self.rng.normal(0, self.speed, self.position.shape)
        self.velocity = 0.8 * self.velocity + 0.6 * kick
        self.position += self.velocity
        self.axis = _unit(self.axis + self.rng.normal(0, 0.06, self.axis.shape))
        self.phase += self.rng.uniform(0.5, 1.5, len(self.phase)) / self.cycle
        self._divide(np.flatnonzero(self.phase >= 1))
        for _ in range(3):
            self._push_apart()
        # Cells do not wander far out of view, so the density stays as it was asked for.
        self.position = np.clip(self.position, -self.diameter, np.add(self.shape, self.diameter))

    def _divide(self, mothers: np.ndarray) -> None:
        self.phase[mothers] = 0
        offset = self.axis[mothers] * (1.2 * self.radius[mothers])[:, None]
        sisters = self.position[mothers] - offset
        self.position[mothers] += offset
        self.position = np.concatenate([self.position, sisters])
        for name in ("velocity", "axis", "stretch", "size", "brightness", "phase", "last_seen"):
            values = getattr(self, name)
            setattr(self, name, np.concatenate([values, values[mothers]]))

    def _push_apart(self) -> None:
        a, b = KDTree(self.position).query_pairs(1.5 * self.diameter, output_type="ndarray").T
        apart, radius = self.position[a] - self.position[b], self.radius
        overlap = np.maximum(0.97 * (radius[a] + radius[b]) - np.linalg.norm(apart, axis=1), 0)
        push = _unit(apart) * overlap[:, None] / 2
        np.add.at(self.position, a, push)
        np.add.at(self.position, b, -push)

    def draw(self) -> np.ndarray:
        """Labels each pixel with the cell that it is deepest in."""
        mask = np.zeros(self.shape, np.uint32)
        nearest = np.ones(self.shape, np.float32)
        cells = zip(self.position, self.axis, self.radius, self.stretch, strict=True)
        for label, (centre, axis, radius, stretch) in enumerate(cells, 1):
            low = np.clip(centre - radius * stretch, 0, self.shape).astype(int)
            high = np.clip(centre + radius * stretch + 1, 0, self.shape).astype(int)
            box = tuple(map(slice, low, high))
            offsets = [(grid - c) / radius for grid, c in zip(np.ogrid[box], centre, strict=True)]
            along = sum(offset * a for offset, a in zip(offsets, axis, strict=True)) ** 2
            across = sum(offset**2 for offset in offsets) - along
            distance = along / stretch**2 + across * stretch ** (2 / (len(centre) - 1))
            inside = distance < nearest[box]
            mask[box][inside], nearest[box][inside] = label, distance[inside]
        return mask
