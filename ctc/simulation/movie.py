"""Movies of dividing, touching, moving cells, with their exact truth."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from scipy import ndimage

from ctc.errors import InputError
from ctc.lineage import Lineage, lineage_of_links
from ctc.regions import Regions
from ctc.simulation.microscope import Imaging, Microscope, Specimen
from ctc.simulation.nuclei import Nuclei
from ctc.simulation.population import Culture, Population
from ctc.simulation.rods import Channels, Rods
from ctc.simulation.sheet import Sheet
from ctc.simulation.yeast import Yeast

Kind = Literal["nuclei", "rods", "channels", "yeast", "sheet"]
POPULATIONS: dict[str, type[Population]] = {
    "nuclei": Nuclei,
    "rods": Rods,
    "channels": Channels,
    "yeast": Yeast,
    "sheet": Sheet,
}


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
    kind: Kind = "nuclei",
    imaging: Imaging | None = None,
    diameter: float = 24,
    speed: float = 0.08,
    cycle: float = 25,
    noise: float = 0.06,
    texture: float = 0.15,
    blur: float = 1.0,
    seed: int = 0,
) -> Simulation:
    """Starts with `cells` of one `kind`, which can leave the frame. Only nuclei can be 3D.

    `diameter` is a rod's width, `speed` is in diameters per frame, and `cycle` is the mean number
    of frames between divisions. `noise` and `texture` are relative to a typical cell's contrast;
    `blur` is in pixels. Without `imaging` the cells glow evenly; with it, the seed also picks the
    microscope's settings.
    """
    if kind not in POPULATIONS or imaging not in (None, *get_args(Imaging)):
        kinds, imagings = (", ".join(get_args(each)) for each in (Kind, Imaging))
        raise InputError(f"kind is one of {kinds}, and imaging one of {imagings}")
    if len(shape) != 2 and (imaging or kind != "nuclei"):
        raise InputError("a volume can only be simulated of nuclei, and without imaging")
    rng = np.random.default_rng(seed)
    population = POPULATIONS[kind](rng, Culture(shape, cells, diameter, speed, cycle))
    microscope = Microscope(imaging, texture, seed) if imaging else None
    images = np.zeros((frames, *shape), np.uint16)
    masks = np.zeros((frames, *shape), np.uint32)
    genealogy = Genealogy(population)
    for t in range(frames):
        specimen = specimen_of(population, kind)
        light = microscope(rng, specimen) if microscope else _even_glow(rng, specimen, texture)
        images[t] = photograph(rng, light, noise, blur)
        genealogy.note(specimen.mask)
        population.step()
    lineage, tracked = genealogy.tracks()
    for t, regions in enumerate(tracked):
        masks[t] = regions.paint(regions.labels)
    return Simulation(images, masks, lineage)


class Genealogy:
    """Follows the cells of a population through the frames in which they are seen."""

    def __init__(self, population: Population) -> None:
        self.population = population
        self.masks: list[Regions] = []
        self.previous: list[int] = []

    def note(self, mask: np.ndarray) -> None:
        """`mask` is labelled as the population draws it."""
        self.masks.append(regions := Regions.of(mask))
        last_seen, visible = self.population.last_seen, regions.labels - 1
        before = last_seen[visible].tolist()
        last_seen[:] = -1
        last_seen[visible] = len(self.previous) + np.arange(len(visible))
        self.previous += before

    def tracks(self) -> tuple[Lineage, list[Regions]]:
        """The lineage, and the masks labelled by track."""
        frame = np.repeat(np.arange(len(self.masks)), [*map(len, self.masks)])
        lineage, label = lineage_of_links(frame, np.array(self.previous, int))
        painted = (regions.paint(label[frame == t]) for t, regions in enumerate(self.masks))
        return lineage, [*map(Regions.of, painted)]


def specimen_of(population: Population, kind: str) -> Specimen:
    walls = population.walls() if isinstance(population, Channels) else None
    diameter = population.culture.diameter
    return Specimen(population.draw(), population.brightness.copy(), kind, diameter, walls)


def photograph(
    rng: np.random.Generator, light: np.ndarray, noise: float, blur: float
) -> np.ndarray:
    light = ndimage.gaussian_filter(light, blur)
    if noise:
        light += noise * rng.standard_normal(light.shape, np.float32)
    return np.clip(8000 + 1500 * light, 0, 65535)


def _even_glow(rng: np.random.Generator, specimen: Specimen, texture: float) -> np.ndarray:
    light = np.append(0, specimen.brightness).astype(np.float32)[specimen.mask]
    if not texture:
        return light
    grain = ndimage.gaussian_filter(rng.standard_normal(light.shape, np.float32), 1.5)
    return light * np.exp(texture * grain / grain.std())
