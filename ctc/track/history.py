"""Evidence that needs a tracklet's past and future: for joining two, and for a division."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ctc.keys import distinct, pack_keys
from ctc.regions import ranges
from ctc.track.choice import Hypotheses
from ctc.track.detections import AREA, CONTRAST
from ctc.track.features import Features, arcsinh, log_ratio, look_columns
from ctc.track.habits import Habits
from ctc.track.level1 import rank_in_group
from ctc.track.pairs import Pairs
from ctc.track.scene import Scene, length

HORIZON = 24  # frames: a cell that old is as ready to divide as any
SOON = 3  # links
# Any two candidates may be sisters, so their number is bounded; the nearest are kept.
MAX_DAUGHTERS = 12
SMALL_CELL = 6  # pixels across: from here on a speck may be a smaller kind of cell, and divide
PAIRS_AT_ONCE = 5000  # bounds the memory that features take


class Options(NamedTuple):
    """Level 2's hypotheses: first the links, then the divisions."""

    hypotheses: Hypotheses
    links: Features
    divisions: Features
    daughter_links: tuple[np.ndarray, np.ndarray]  # each division's two rows of `links`


class Course(NamedTuple):
    """What becomes of each cell along the links so far, into the past or the future."""

    features: Features
    velocity: np.ndarray
    soon: np.ndarray  # the detection `SOON` links on
    furthest: np.ndarray  # and `HORIZON` links on


def in_batches(open_pairs: list[Pairs]) -> Iterator[Pairs]:
    """Of about `PAIRS_AT_ONCE` each."""
    batch: list[Pairs] = []
    size = 0
    for frame_pairs in open_pairs:
        for piece in _cut_between_sources(frame_pairs):
            batch.append(piece)
            size += len(piece.source)
            if size >= PAIRS_AT_ONCE:
                yield Pairs.joined(batch)
                batch, size = [], 0
    if size:
        yield Pairs.joined(batch)


def _cut_between_sources(pairs: Pairs) -> Iterator[Pairs]:
    """A source's pairs stay in one piece, since two of them make a division."""
    cuts = distinct(np.searchsorted(pairs.source, pairs.source[::PAIRS_AT_ONCE]))
    return (pairs.take(slice(start, stop)) for start, stop in pairwise([*cuts, None]))


def options_of(habits: Habits, pairs: Pairs) -> Options:
    scene, guess = habits.scene, habits.guess
    source, target, frame = pairs.source, pairs.target, scene.cells.frame
    past = course_of(scene, source, guess.earlier, last_frame=frame[0])
    future = course_of(scene, target, guess.later, last_frame=frame[-1])
    movie = habits.of_movie(source).prefixed("context")
    of_source = Features.side_by_side(past.features.prefixed("past"), movie)
    joins = Features.side_by_side(
        pairs.features,
        future.features.prefixed("future"),
        _continuity(scene, pairs, past, future),
        habits.of_links(source, target).prefixed("context"),
    )

    one, other = _sister_rows(scene, pairs)
    mother, daughters = source[one], (target[one], target[other])
    # The mean and the difference do not depend on which daughter is named first.
    first, second = joins.take(one).values, joins.take(other).values
    mean = Features(joins.names, (first + second) / 2)
    difference = Features(joins.names, np.abs(first - second))
    divisions = Features.side_by_side(
        _sisterhood(scene, mother, daughters, (future.soon[one], future.soon[other])),
        of_source.take(one),
        mean.prefixed("mean"),
        difference.prefixed("difference"),
        habits.of_divisions(mother, *daughters).prefixed("context"),
    )
    hypotheses = Hypotheses.joined([pairs.hypotheses, Hypotheses(mother, *daughters)])
    return Options(hypotheses, Features.side_by_side(joins, of_source), divisions, (one, other))


def course_of(scene: Scene, cells: np.ndarray, onward: np.ndarray, last_frame: int) -> Course:
    """Follows each cell along `onward`, in which direction the movie ends at `last_frame`."""
    frame = scene.cells.frame
    path = [cells]  # `path[n]` is `n` links on, or at the track's end
    for _ in range(HORIZON):
        next_cells = onward[path[-1]]
        path.append(np.where(next_cells >= 0, next_cells, path[-1]))
    soon, furthest = path[SOON], path[HORIZON]
    span = np.minimum(np.abs(frame[furthest] - frame[cells]), HORIZON)
    elapsed = frame[soon] - frame[cells]
    velocity = scene.move(cells, soon)
    velocity /= np.where(elapsed == 0, 1, elapsed)[:, None]
    # A track that the movie cuts short may be of any age.
    cut_short = frame[furthest] == last_frame
    features = {
        "log_span": np.log1p(np.where(cut_short, HORIZON, span)),
        "unseen_span": np.where(cut_short, 1 - np.log1p(span) / np.log1p(HORIZON), 0),
        "speed": arcsinh(length(velocity) / scene.motion.step),
    }
    for links in (1, SOON, 8):
        change = log_ratio(scene.look_change(cells, path[links]))
        features |= look_columns("{}_change_in_" + str(links), change)
    return Course(Features.of(features), velocity, soon, furthest)


def _continuity(scene: Scene, pairs: Pairs, past: Course, future: Course) -> Features:
    """How well the source's past and the target's future make one track."""
    frame, step = scene.cells.frame, scene.motion.step
    lapse = (frame[pairs.target] - frame[pairs.source])[:, None]
    moved = scene.move(pairs.source, pairs.target)
    usual_move = step * np.sqrt(lapse[:, 0])
    lasting_change = np.abs(scene.look_change(past.soon, future.soon))
    return Features.of(
        {
            "forward_error": arcsinh(length(moved - past.velocity * lapse) / usual_move),
            "backward_error": arcsinh(length(moved - future.velocity * lapse) / usual_move),
            "velocity_change": arcsinh(length(past.velocity - future.velocity) / step),
            **look_columns("lasting_{}_change", log_ratio(lasting_change)),
        }
    )


def _sister_rows(scene: Scene, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
    """Every two candidates of one source whose targets share a frame, tiny specks aside."""
    family = pack_keys(pairs.source, scene.cells.frame[pairs.target])
    cells, distance = scene.cells, pairs.features["move_in_radii"]
    ends = np.array([pairs.source, pairs.target])
    too_small = cells.is_speck[ends] & (cells.size[ends] < SMALL_CELL)
    rows = np.flatnonzero(~too_small.any(axis=0))
    rows = rows[rank_in_group(family[rows], distance[rows]) < MAX_DAUGHTERS]
    rows = rows[np.argsort(family[rows], kind="stable")]
    family_end = np.searchsorted(family[rows], family[rows], side="right")
    one, other = ranges(np.arange(len(rows)) + 1, family_end)  # each with all that come after it
    return rows[one], rows[other]


def _sisterhood(
    scene: Scene,
    mother: np.ndarray,
    daughters: tuple[np.ndarray, np.ndarray],
    daughters_soon: tuple[np.ndarray, np.ndarray],
) -> Features:
    """Daughters share their mother's area and light, look alike, and part from where she was."""
    (one, other), (one_soon, other_soon) = daughters, daughters_soon
    look, position, size = scene.look, scene.position, scene.cells.size
    apart = scene.move(other, one)
    apart_soon = scene.move(other_soon, one_soon)
    off_centre = length((position[one] + position[other]) / 2 - position[mother])

    def balance(*factors: int) -> np.ndarray:
        """The daughters' sum against the mother's, of the product of these columns of `look`."""
        first, second, whole = (look[c][:, factors].sum(axis=1) for c in (one, other, mother))
        return log_ratio(np.logaddexp(first, second) - whole)

    return Features.of(
        {
            "area_balance": balance(AREA),
            **look_columns("{}_asymmetry", log_ratio(np.abs(scene.look_change(other, one)))),
            **look_columns(
                "{}_asymmetry_soon", log_ratio(np.abs(scene.look_change(other_soon, one_soon)))
            ),
            "light_balance": balance(AREA, CONTRAST) * scene.cells.has_intensity,
            "separation": arcsinh(2 * length(apart) / size[mother]),
            "separation_soon": arcsinh(2 * length(apart_soon) / size[mother]),
            "off_centre_by_size": arcsinh(4 * off_centre / size[mother]),
            "off_centre_in_steps": arcsinh(off_centre / scene.motion.step),
            "off_centre_by_separation": arcsinh(2 * off_centre / (length(apart) + 1e-6)),
            "mother_flatness": scene.flatness(mother, apart),
            "daughter_flatness": (scene.flatness(one, apart) + scene.flatness(other, apart)) / 2,
            "shape_asymmetry": scene.shape_difference(one, other),
        }
    )
