"""Simulated clips for the linker, from lone cells to colonies and tissues."""

from collections.abc import Iterator

import numpy as np

from ctc.regions import Regions
from ctc.simulation.movie import simulate
from ctc.simulation.population import log_uniform
from ctc.train import linker_mask_errors as faults
from ctc.train.linker_clips import AnnotatedMovie, Clip, View
from ctc.train.linker_cultures import animal_cells, epithelium, microbes

# Each kind's share of the clips.
KINDS = {"imaged": 2, "few": 10, "nuclei": 3, "sheet": 1.5, "epithelium": 3.5}
KINDS |= {"rods": 2, "channels": 2, "yeast": 1}


def simulated_clips(kind: str, count: int, rng: np.random.Generator) -> Iterator[Clip]:
    rates = {"imaged": [0, 0.03, 0.08], "few": [0, 0, 0.04]}.get(kind, [0, 0, 0, 0.003, 0.02])
    for _ in range(count):
        movie = _imaged_nuclei(rng) if kind == "imaged" else _outlined_cells(kind, rng)
        yield movie.clip(View(error_rate=rng.choice(rates), with_images=rng.random() < 0.7), rng)


def _imaged_nuclei(rng: np.random.Generator) -> AnnotatedMovie:
    """From still to fast and from two cells to crowds, in 2D and 3D."""
    is_volume = rng.random() < 0.15
    side = 72 if is_volume else int(rng.choice([96, 160, 224]))
    speed = log_uniform(rng, 0.005, 1.5)
    size = rng.uniform(8, 12) if is_volume or speed > 0.4 else rng.uniform(10, 22)
    room = (side / size / (1 + 3 * speed)) ** 2  # cells: fast ones need more each
    movie = simulate(
        frames=int(rng.integers(6, 30)),
        shape=(24, side, side) if is_volume else (side, side),
        cells=max(2, round(room * log_uniform(rng, 0.02, min(1.2, 0.3 + 2 * speed)))),
        diameter=size,
        speed=speed,
        cycle=float(rng.choice([15, 30, 60, 1000])),
        texture=float(rng.choice([0, 0.15])),
        seed=int(rng.integers(2**31)),
    )
    masks = [Regions.of(mask) for mask in movie.masks]
    return AnnotatedMovie(movie.frames, masks, masks, movie.lineage)


def _outlined_cells(kind: str, rng: np.random.Generator) -> AnnotatedMovie:
    is_animal = kind in ("few", "nuclei", "sheet")
    if kind == "epithelium":
        lineage, true = epithelium(rng)
    else:
        lineage, true = (animal_cells if is_animal else microbes)(kind, rng)
    seen = true
    if is_animal and rng.random() < (0.3 if kind == "few" else 0.12):
        diameter = rng.uniform(14, 22) if kind == "few" else rng.uniform(6, 13)
        seen = true = faults.as_discs(true, diameter)
    elif kind in ("few", "nuclei") and rng.random() < 0.7:
        seen = faults.with_fragments(true, lineage, rng)
    chances = {
        faults.merged_where_they_touch: 0.7 if kind == "few" else 0,
        faults.partly_dark: 0.15,
        faults.with_specks: 0.15,
    }
    for spoil, chance in chances.items():
        seen = spoil(seen, rng) if rng.random() < chance else seen
    return AnnotatedMovie(None, seen, true, lineage)
