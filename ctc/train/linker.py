"""Fits the linker on annotated sequences, and on simulated movies for what they lack."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import torch

from ctc.progress import progress
from ctc.track.costs import LearnedCosts, read_linker
from ctc.track.linker_file import VERSION, feature_names, linker_bytes
from ctc.train.linker_clips import VIEWS, AnnotatedMovie
from ctc.train.linker_examples import Lesson, Problem
from ctc.train.linker_fit import fit_confidence, fit_perceptrons
from ctc.train.linker_simulated import KINDS, simulated_clips

STEPS_PER_SIMULATED_CLIP = 12
RATE, GENTLE_RATE = 5e-3, 1e-3
# How much more often than its size says a group is drawn. A few cells make small problems.
REAL_EMPHASIS, EMPHASES = 2.0, dict.fromkeys(KINDS, 1.0) | {"few": 2.0, "epithelium": 2.0}
HELD_OUT = 7  # one in so many simulated clips, and of a movie's frames


def fit_linker(
    movies: list[AnnotatedMovie], start: LearnedCosts | None, steps: int, seed: int = 0
) -> bytes:
    """The weights file."""
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    real = [
        _real_lessons(movie, rng) for movie in progress(movies, "reading", len(movies), "movie")
    ]
    clips = steps / STEPS_PER_SIMULATED_CLIP / sum(KINDS.values())
    simulated = [
        _simulated_lessons(kind, max(1, round(clips * share)), rng)
        for kind, share in progress(KINDS.items(), "simulating", len(KINDS), "kind")
    ]
    return linker_bytes(fitted_arrays(real, simulated, start, steps, rng))


def fitted_arrays(
    real: list[list[Lesson]],
    simulated: list[list[Lesson]],
    start: LearnedCosts | None,
    steps: int,
    rng: np.random.Generator,
) -> dict[str, np.ndarray]:
    """Each part is fitted on what the parts before it leave open."""
    groups, emphases = real + simulated, [REAL_EMPHASIS] * len(real) + [*EMPHASES.values()]
    arrays = widened(start) if start else {}
    fitted = LearnedCosts(arrays, VERSION)  # it shares the arrays, and so follows the fitting

    def problems(pose: Callable[..., Iterable[Problem]], every: int = 1) -> list[list[Problem]]:
        shown = progress(groups, "linking examples", len(groups), "movie")
        return [
            [problem for lesson in group[::every] for problem in pose(lesson)] for group in shown
        ]

    def fit(names: list[str], datasets: list[list[Problem]], share: float) -> None:
        rate = GENTLE_RATE if start else RATE
        arrays.update(
            fit_perceptrons(names, datasets, emphases, arrays, round(share * steps), rate, rng)
        )

    if not start:
        fit(["step"], problems(Lesson.level1_problems, every=5), 0.15)
    fit(["step"], problems(partial(Lesson.level1_problems, costs=fitted)), 0.4)
    first = problems(partial(Lesson.first_problems, costs=fitted))
    fit(["link", "division"], first, 0.2)
    later = problems(partial(Lesson.later_problems, costs=fitted))
    fit(["link", "division"], [a + b for a, b in zip(first, later, strict=True)], 1)
    fit(["adoption"], problems(partial(Lesson.adoption_problems, costs=fitted)), 0.3)
    held_out = [[lesson.held_out_links(fitted) for lesson in group] for group in groups]
    return arrays | {"confidence.weight": fit_confidence(held_out, arrays.get("confidence.weight"))}


def widened(start: LearnedCosts) -> dict[str, np.ndarray]:
    """A linker of version 1 gives no weight to the features that it lacks.

    It takes their scales, and the parts that it lacks, from the shipped one.
    """
    shipped = read_linker(None).arrays
    arrays = shipped | start.arrays
    for owner in ("step", "link", "division"):
        known = np.isin(feature_names()[owner], feature_names(start.version)[owner])
        for part in ("mean", "deviation"):
            key = f"{owner}.{part}"
            arrays[key] = shipped[key].copy()
            arrays[key][known] = start.arrays[key]
        weight = start.arrays[key := f"{owner}.0.weight"]
        arrays[key] = np.zeros((len(weight), len(known)), weight.dtype)
        arrays[key][:, known] = weight
    return arrays


def _real_lessons(movie: AnnotatedMovie, rng: np.random.Generator) -> list[Lesson]:
    middle, count = len(movie.masks) // 2, len(movie.masks) // HELD_OUT
    return [Lesson(movie.clip(view, rng), range(middle, middle + count)) for view in VIEWS]


def _simulated_lessons(kind: str, count: int, rng: np.random.Generator) -> list[Lesson]:
    return [
        Lesson(clip, range(0 if number % HELD_OUT else len(clip.frames)))
        for number, clip in enumerate(simulated_clips(kind, count, rng), 1)
    ]
