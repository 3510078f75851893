"""Evidence that needs a tracklet's past and future: for joining two, and for a division."""

from typing import NamedTuple

import numpy as np

from ctc.regions import ranges
from ctc.track.choice import Hypotheses
from ctc.track.detections import AREA, CONTRAST
from ctc.track.pairs import Pairs, Scene, length

HORIZON = 24  # frames: a cell that old is as ready to divide as any
AREA_BALANCE, AREA_ASYMMETRY = range(2)  # the division features that rules read


class Options(NamedTuple):
    """Level 2's hypotheses: first the links, then the divisions."""

    hypotheses: Hypotheses
    links: np.ndarray  # their features
    divisions: np.ndarray


class _Course(NamedTuple):
    features: np.ndarray
    velocity: np.ndarray
    soon: np.ndarray  # the detection three links on


def options_of(scene: Scene, pairs: Pairs, previous: np.ndarray) -> Options:
    """`previous` holds level 1's assignment, sure or not."""
    following = np.full(len(previous), -1)
    following[previous[previous >= 0]] = np.flatnonzero(previous >= 0)
    a, b = pairs.source, pairs.target
    past, future = _course(scene, a, previous, 0), _course(scene, b, following, -1)
    lapse = (scene.cells.frame[b] - scene.cells.frame[a])[:, None]
    moved, reach = scene.position[b] - scene.position[a], scene.motion.step * np.sqrt(lapse[:, 0])
    links = np.column_stack(
        [
            pairs.features,
            future.features,
            np.arcsinh(length(moved - past.velocity * lapse) / reach),
            np.arcsinh(length(moved - future.velocity * lapse) / reach),
            np.arcsinh(length(past.velocity - future.velocity) / scene.motion.step),
            np.arcsinh(4 * np.abs(scene.look[future.soon] - scene.look[past.soon])),
        ]
    ).astype(np.float32)

    one, other = _sister_rows(scene, pairs)
    sisters = _sisters(scene, a[one], b[one], b[other], future.soon[one], future.soon[other])
    # The mean and the difference do not depend on which daughter is named first.
    both = [(links[one] + links[other]) / 2, np.abs(links[one] - links[other])]
    divisions = np.column_stack([sisters, past.features[one], *both]).astype(np.float32)
    hypotheses = Hypotheses(
        np.r_[a, a[one]], np.r_[b, b[one]], np.r_[np.full(len(a), -1), b[other]]
    )
    return Options(hypotheses, np.column_stack([links, past.features]), divisions)


def _course(scene: Scene, cells: np.ndarray, onward: np.ndarray, movie_end: int) -> _Course:
    """Follows each cell along `onward`, toward the movie's first (0) or last (-1) detection."""
    frame = scene.cells.frame
    path = [cells]
    for _ in range(HORIZON):
        path.append(np.where(onward[path[-1]] >= 0, onward[path[-1]], path[-1]))
    span = np.minimum(np.abs(frame[path[-1]] - frame[cells]), HORIZON)
    elapsed = frame[path[3]] - frame[cells]
    velocity = scene.position[path[3]] - scene.position[cells]
    velocity /= np.where(elapsed, elapsed, 1)[:, None]
    # A track that the movie cuts short may be of any age.
    cut_short = frame[path[-1]] == frame[movie_end]
    features = [
        np.log1p(np.where(cut_short, HORIZON, span)),
        cut_short * (1 - np.log1p(span) / np.log1p(HORIZON)),
        np.arcsinh(length(velocity) / scene.motion.step),
        *(np.arcsinh(4 * (scene.look[path[k]] - scene.look[cells])) for k in (1, 3, 8)),
    ]
    return _Course(np.column_stack(features).astype(np.float32), velocity, path[3])


def _sister_rows(scene: Scene, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
    """Every two candidates of one source whose targets share a frame."""
    key = pairs.source << 32 | scene.cells.frame[pairs.target]
    order = np.argsort(key, kind="stable")
    one, other = ranges(np.arange(len(key)) + 1, np.searchsorted(key[order], key[order], "right"))
    return order[one], order[other]


def _sisters(
    scene: Scene,
    mother: np.ndarray,
    one: np.ndarray,
    other: np.ndarray,
    one_soon: np.ndarray,
    other_soon: np.ndarray,
) -> np.ndarray:
    look, position, size = scene.look, scene.position, scene.size[mother]
    apart = position[one] - position[other]
    off_centre = (position[one] + position[other]) / 2 - position[mother]
    light = look[:, AREA] + look[:, CONTRAST]
    direction = apart / np.maximum(length(apart), 1e-6)[:, None]
    axes = [
        np.log(scene.within_shape(c, direction) * scene.size[c] / 4 + 0.1)
        for c in (mother, one, other)
    ]
    features = [
        np.arcsinh(4 * (np.logaddexp(look[one, AREA], look[other, AREA]) - look[mother, AREA])),
        np.arcsinh(4 * np.abs(look[one] - look[other])),
        np.arcsinh(4 * np.abs(look[one_soon] - look[other_soon])),
        np.arcsinh(4 * (np.logaddexp(light[one], light[other]) - light[mother]))
        * scene.cells.has_intensity,
        np.arcsinh(2 * length(apart) / size),
        np.arcsinh(2 * length(position[one_soon] - position[other_soon]) / size),
        np.arcsinh(4 * length(off_centre) / size),
        np.arcsinh(length(off_centre) / scene.motion.step),
        np.arcsinh(2 * length(off_centre) / (length(apart) + 1e-6)),
        axes[0],
        (axes[1] + axes[2]) / 2,
        scene.shape_difference(one, other),
    ]
    return np.column_stack(features)
