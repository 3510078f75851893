"""How the cells of this movie move, grow, divide, appear and vanish, by its surer links.

A hypothesis is then measured against the movie's own links and divisions, and not only against
those that the linker was fitted on.
"""

import math
from collections.abc import Callable

import numpy as np

from ctc.keys import rows_of, take_or
from ctc.track.detections import AREA, CONTRAST, ELONGATION
from ctc.track.features import Features, arcsinh
from ctc.track.flow import Flow
from ctc.track.guess import Guess
from ctc.track.hiding import hiding_place
from ctc.track.scene import Scene, length

SAMPLE = 2000  # of each kind of event
SURER = 0.7
FEW = 8  # events: a habit that rests on so few counts half
LEAST_SPREAD = 0.02

Measures = dict[str, np.ndarray]


class Habit:
    """The median and spread of some measures, over the events that were seen."""

    def __init__(self, measure: Callable[..., Measures], *events: np.ndarray) -> None:
        seen = measure(*(_thinned(cells) for cells in events))
        values = np.column_stack([*seen.values()]) if len(events[0]) else np.zeros((1, len(seen)))
        median = np.median(values, axis=0)
        spread = np.abs(values - median).mean(axis=0) + LEAST_SPREAD
        self.measure, self.median = measure, dict(zip(seen, median, strict=True))
        self.spread = dict(zip(seen, spread, strict=True))
        self.evidence = len(events[0]) / (len(events[0]) + FEW)

    def surprise(self, name: str, values: np.ndarray) -> np.ndarray:
        return arcsinh((values - self.median[name]) / self.spread[name])

    def compared(self, *events: np.ndarray) -> Measures:
        return self.judged(self.measure(*events))

    def judged(self, measures: Measures) -> Measures:
        """Each measure, how unusual it is, and what is usual."""
        count = len(next(iter(measures.values())))
        columns = {"evidence": np.full(count, self.evidence)}
        for name, values in measures.items():
            spread = self.spread[name]
            columns[name] = arcsinh(3 * values)
            columns[f"{name}.surprise"] = self.evidence * self.surprise(name, values)
            columns[f"{name}.spread"] = np.full(count, self.evidence * np.log(spread / 0.2))
        return columns


class Habits:
    def __init__(self, scene: Scene, guess: Guess) -> None:
        self.scene, self.guess = scene, guess
        cells, previous = scene.cells, guess.previous
        sure = (guess.probability > SURER) & ~cells.is_speck
        steps = np.flatnonzero(sure & (guess.earlier >= 0))
        self.flow = Flow(scene, guess, previous[_thinned(steps)])
        self.steps = Habit(self._step, previous[steps], steps)
        one, other = (each[sure[guess.daughters[0]]] for each in guess.daughters)
        self.divisions = Habit(self._division, previous[one], one, other)

        inner = ~cells.is_speck & scene.is_inner
        starts = np.flatnonzero(inner & (previous < 0) & (cells.frame > 0))
        ends = np.flatnonzero(inner & (guess.children == 0) & (cells.frame < scene.last_frame))
        self.starts, self.ends = Habit(self._cell, starts), Habit(self._cell, ends)
        gaps = cells.frame[steps] - cells.frame[previous[steps]] > 1
        doubts = 1 - guess.probability[(previous >= 0) & ~cells.is_speck]
        # Frames can be unevenly spaced, and cells can divide in waves.
        counts = np.bincount(cells.frame[inner], minlength=scene.last_frame + 1)
        self.rates_by_frame = {
            name: _log_rate(np.bincount(cells.frame[c], minlength=len(counts)), counts)
            for name, c in (("vanishing_now", ends), ("dividing_now", previous[one]))
        }
        self.rates = {
            "knows_divisions": float(guess.knows_divisions),
            "appearing": _log_rate(len(starts), inner.sum()),
            "vanishing": _log_rate(len(ends), inner.sum()),
            "dividing": _log_rate(len(one), len(steps)),
            "skipping": _log_rate(gaps.sum(), len(steps)),
            "doubting": _log_rate(doubts.sum(), len(doubts)),
            "following_neighbours": self.flow.mix[0],
            "keeping_course": self.flow.mix[1],
            "growing": math.asinh(10 * self.steps.median["growth"]),
            "size_of_starts": self.starts.evidence * self.starts.median["area"],
            "size_of_ends": self.ends.evidence * self.ends.median["area"],
        }

    def of_links(self, source: np.ndarray, target: np.ndarray) -> Features:
        scene, frame = self.scene, self.scene.cells.frame
        lapse = (frame[target] - frame[source])[:, None]
        stage = scene.motion.drift[frame[target]] - scene.motion.drift[frame[source]]
        own_move = self.flow.expected_move(source) * lapse
        move, neighbours = own_move + stage, scene.neighbours[source, :5]
        columns = self.steps.compared(source, target) | {
            "margin_ahead": scene.relative_margin(source, move),
            "margin_behind": scene.relative_margin(target, -move),
            "expected_move": arcsinh(4 * length(own_move) / scene.motion.diameter),
            "neighbours_sureness": take_or(self.flow.sureness, neighbours, 1).mean(axis=1),
            "spreading": arcsinh(10 * self.flow.spreading(source)),
            "source_exposure": scene.exposure[source],
            "target_exposure": scene.exposure[target],
            "source_like_ends": self.ends.compared(source)["area.surprise"],
            "target_like_starts": self.starts.compared(target)["area.surprise"],
        }
        skips = lapse[:, 0] > 1
        for side, cell, forward in ("after", source, True), ("before", target, False):
            for name, values in hiding_place(scene, self.guess, cell[skips], forward).items():
                columns[key := f"{name}_{side}"] = np.zeros(len(cell))
                columns[key][skips] = values
        return Features.of(columns)

    def of_divisions(self, mother: np.ndarray, one: np.ndarray, other: np.ndarray) -> Features:
        """They are compared with the movie's divisions, and as one whole with its other links."""
        columns = self.divisions.judged(measures := self._division(mother, one, other))
        for name in ("growth", "miss", "misfit"):
            columns[f"{name}.surprise_for_a_step"] = self.steps.surprise(name, measures[name])
        return Features.of(columns)

    def of_movie(self, source: np.ndarray) -> Features:
        frame = self.scene.cells.frame[source]
        always = {name: np.full(len(source), rate) for name, rate in self.rates.items()}
        return Features.of(always | {name: by[frame] for name, by in self.rates_by_frame.items()})

    def _cell(self, cell: np.ndarray) -> Measures:
        return {"area": self.scene.look[cell, AREA]}

    def _step(self, source: np.ndarray, target: np.ndarray) -> Measures:
        scene = self.scene
        change = scene.look_change(source, target)
        return self._cover(source, target) | {
            "contrast_change": change[:, CONTRAST],
            "elongation_change": change[:, ELONGATION],
        }

    def _division(self, mother: np.ndarray, one: np.ndarray, other: np.ndarray) -> Measures:
        scene, look = self.scene, self.scene.look
        apart = scene.move(other, one)
        return self._cover(mother, one, other) | {
            "mother_area": look[mother, AREA],
            "mother_elongation": look[mother, ELONGATION],
            "mother_contrast": look[mother, CONTRAST],
            "asymmetry": np.abs(look[one, AREA] - look[other, AREA]),
            "separation": length(apart) / scene.cells.size[mother],
            "flatness": scene.flatness(mother, apart),
            "daughter_flatness": (scene.flatness(one, apart) + scene.flatness(other, apart)) / 2,
        }

    def _cover(self, source: np.ndarray, *targets: np.ndarray) -> Measures:
        """How well the targets together cover the source, once it has moved as expected."""
        scene, cells = self.scene, self.scene.cells
        area, centre, spread = scene.union(*targets)
        lapse = (cells.frame[targets[0]] - cells.frame[source])[:, None]
        miss = (centre - scene.position[source]) - self.flow.expected_move(source) * lapse
        miss /= np.sqrt(lapse)
        inverse = rows_of(cells.inverse_spread, source)
        stretch = np.einsum("nij,nji->n", inverse, spread) / centre.shape[1]
        swell = np.linalg.det(spread) / np.linalg.det(rows_of(cells.spread, source))
        return {
            "growth": np.log(area) - cells.look[source, AREA],
            "miss": length(miss) / scene.motion.diameter,
            # 0 for one shape at any size, and more as the two differ in elongation or direction.
            "misfit": np.sqrt(np.abs(np.log(stretch) - np.log(swell) / centre.shape[1])),
            "miss_within_source": scene.within_shape(source, miss) / 4,
        }


def _thinned(cells: np.ndarray) -> np.ndarray:
    return cells[:: len(cells) // SAMPLE + 1]


def _log_rate(events: np.ndarray | float, chances: np.ndarray | float) -> np.ndarray:
    """A short movie says little, and gets a rate of about one in a hundred."""
    return np.asarray(np.log((events + 0.3) / (chances + 30)))
