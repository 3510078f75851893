"""Cultures of every kind and pace, as masks alone, for the linker to learn from."""

import math
from dataclasses import replace

import numpy as np
from scipy import ndimage

from ctc.lineage import Lineage
from ctc.regions import Regions
from ctc.simulation.epithelium import Epithelium
from ctc.simulation.movie import POPULATIONS, Genealogy
from ctc.simulation.nuclei import Nuclei
from ctc.simulation.population import Culture, Population, grain, log_uniform, unit
from ctc.simulation.sheet import Sheet

SKIPPED = 0.1  # the share of the frames that come after twice the usual time


def microbes(kind: str, rng: np.random.Generator) -> tuple[Lineage, list[Regions]]:
    """Of `rods`, `channels` or `yeast`."""
    cycle = log_uniform(rng, 3.5, 14 if kind == "channels" else 22)
    size = rng.uniform(16, 26) if kind == "yeast" else rng.uniform(6, 10)
    side = round(size * (rng.uniform(8, 12) if kind == "yeast" else rng.uniform(16, 36)))
    if kind == "channels":
        cells = int(rng.integers(1, 7))
        shape, frames = (side, round(cells * size * rng.uniform(1.8, 5))), min(5 * cycle, 45)
    else:
        cells = round(2 ** rng.uniform(0, math.log2(max(2, 2.5 * cycle - 6))))
        shape, frames = (side, side), min(cycle * math.log2(rng.uniform(50, 130) / cells), 36)
    population = POPULATIONS[kind](rng, Culture(shape, cells, size, rng.uniform(0, 0.4), cycle))
    observer = Observer(population, clears_border=kind != "channels" and rng.random() < 0.4)
    for _ in range(round(frames)):
        observer.look()
        population.step()
    return observer.genealogy.tracks()


def animal_cells(kind: str, rng: np.random.Generator) -> tuple[Lineage, list[Regions]]:
    """Of a `sheet`, of `nuclei`, or of a `few` of those."""
    culture, frames = _few(rng) if kind == "few" else _many(rng, is_sheet=kind == "sheet")
    # In a tissue, much happens between two frames.
    steps = int(rng.integers(1, 4)) if kind == "sheet" else 1
    speed, cycle, death = culture.speed / steps, culture.cycle * steps, culture.death / steps
    culture = replace(culture, speed=speed, cycle=cycle, death=death)
    population = (Sheet if kind == "sheet" else Nuclei)(rng, culture)
    if isinstance(population, Sheet):
        population.spread = rng.uniform(1.1, 2.4)
    parting = _let_two_meet(population) if kind == "few" and rng.random() < 0.6 else None
    observer, unrest = Observer(population, clears_border=rng.random() < 0.4), Unrest(population)
    if kind != "sheet" and rng.random() < 0.4:
        observer.wobble = unrest.reshaping = 0
        unrest.pushes *= rng.choice([0, 1])
    for frame in range(frames):
        observer.look()
        if frame == parting and len(population.position) > 1:
            population.velocity[:2] = _apart(population)
        unrest.advance(2 * steps if rng.random() < SKIPPED else steps)
    return observer.genealogy.tracks()


def epithelium(rng: np.random.Generator) -> tuple[Lineage, list[Regions]]:
    size, sheds = rng.uniform(14, 18), rng.random() < 0.85
    cycle = log_uniform(rng, 3.5 if sheds else 12, 25)
    side, speed = round(size * rng.uniform(9, 12)), log_uniform(rng, 0.01, 0.2)
    culture = Culture((side, side), 0, size, speed, cycle, death=sheds / cycle)
    tissue = Epithelium(rng, culture)
    observer = Observer(tissue, clears_border=rng.random() < 0.6)
    observer.wobble /= 2
    tissue.step()
    for _ in range(rng.integers(6, 13)):
        observer.look()
        tissue.step(2 if rng.random() < SKIPPED else rng.lognormal(0, 0.2))
    return observer.genealogy.tracks()


def _few(rng: np.random.Generator) -> tuple[Culture, int]:
    """And the number of frames to show."""
    size, speed = rng.uniform(14, 24), 0.3 * rng.random() ** 2
    side, cells = round(size * rng.uniform(5, 8)), round(log_uniform(rng, 2, 12))
    cycle, death, tripolar = log_uniform(rng, 12, 200), rng.choice([0, 0.03]), rng.choice([0, 0.3])
    culture = Culture((side, side), cells, size, speed, cycle, death, tripolar)
    return culture, int(rng.integers(6, 18))


def _many(rng: np.random.Generator, is_sheet: bool) -> tuple[Culture, int]:
    size, across = rng.uniform(12, 17), rng.uniform(9, 15)
    if is_sheet:
        cycle, speed = log_uniform(rng, 7, 40), log_uniform(rng, 0.01, 0.1)
        cover, usual_deaths, frames = rng.uniform(1, 1.3), 1.3, rng.uniform(5, 10)
    else:
        cycle, speed = log_uniform(rng, 7, 150), log_uniform(rng, 0.01, 0.25)
        cover, usual_deaths, frames = rng.uniform(0.1, 0.6), 0.3, min(cycle, rng.uniform(8, 22))
    death = rng.choice([0, rng.uniform(0, 1.5), usual_deaths]) / cycle
    side, cells, tripolar = round(across * size), round(cover * across**2), rng.choice([0, 0, 0.15])
    return Culture((side, side), cells, size, speed, cycle, death, tripolar), int(frames)


def _let_two_meet(population: Nuclei) -> int:
    """Gives the frame after which they part again."""
    culture = population.culture
    heading = np.outer([1, -1], population.axis[0]) * culture.diameter
    population.velocity[:2] = culture.speed * heading
    population.position[:2] = np.divide(culture.shape, 2) - (0.5 + 2 * culture.speed) * heading
    return int(population.rng.integers(3, 6))


def _apart(population: Nuclei) -> np.ndarray:
    away = unit(population.position[:2] - population.position[1::-1])
    return 1.3 * population.culture.speed * population.culture.diameter * away


class Observer:
    """Outlines a population a little differently each time.

    Like many segmenters and annotators, it may leave out the cells that touch the frame's edge.
    """

    def __init__(self, population: Population, clears_border: bool) -> None:
        self.population, self.genealogy = population, Genealogy(population)
        self.clears_border = clears_border
        self.wobble = log_uniform(population.rng, 0.01, 0.25)  # in diameters

    def look(self) -> None:
        rng, size = self.population.rng, self.population.culture.diameter
        mask, reach = self.population.draw(), size * min(self.wobble * rng.lognormal(0, 0.5), 0.4)
        places = np.indices(mask.shape, np.float32)
        for width, share in (3, 1), (0.5, rng.uniform(0.1, 0.45)):
            places += [share * reach * grain(rng, mask.shape, width * size) for _ in "yx"]
        mask = ndimage.map_coordinates(mask, places, order=0, mode="nearest")
        if self.clears_border:
            mask *= ~np.isin(mask, np.append(mask[[0, -1]], mask[:, [0, -1]]))
        self.genealogy.note(mask)


class Unrest:
    """Real cells drift in currents, change their shape, divide early, and are born unequal."""

    def __init__(self, population: Nuclei) -> None:
        self.population, rng, size = population, population.rng, population.culture.diameter
        self.reshaping, self.at_birth = rng.uniform(0, 0.14), rng.uniform(0.88, 1.22)
        self.hurry = rng.choice([0, 1, 2]) / population.culture.cycle
        # The current is four waves, which change slowly.
        speed = rng.choice([0, log_uniform(rng, 0.02, 0.4)])
        self.waves = rng.normal(0, 1 / (size * rng.uniform(3, 10)), (4, 2))
        self.pushes = rng.normal(0, speed * size / 2, (4, 2))
        self.phases, self.turns = rng.uniform(0, 2 * np.pi, 4), rng.normal(0, rng.uniform(0, 1), 4)

    def advance(self, steps: int) -> None:
        cells, rng = self.population, self.population.rng
        self.phases += self.turns
        cells.position += np.sin(cells.position @ self.waves.T + self.phases) @ self.pushes
        count = len(cells.size)
        cells.size = cells.size**0.75 * rng.lognormal(0, 0.7 * self.reshaping, count)
        cells.stretch = np.clip(cells.stretch + rng.normal(0, self.reshaping, count), 1, 1.7)
        cells.axis = unit(cells.axis + rng.normal(0, 3 * self.reshaping, (count, 2)))
        for _ in range(steps):
            early = (rng.random(len(cells.phase)) < self.hurry * cells.phase) & ~cells.dying
            cells.size[early] *= ((1 + cells.phase[early]) / 2) ** 0.3
            cells.phase[early] = 1
            cells.step()
            born = cells.phase == 0
            cells.size[born] *= self.at_birth * rng.lognormal(0, 0.06, born.sum())
