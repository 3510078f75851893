"""Mothers for the cells that came from nowhere: a bud, or the third of three daughters.

The mother already goes on in one detection or two, so level 2 cannot give her these.
"""

import numpy as np

from ctc.keys import take_or
from ctc.track.detections import AREA
from ctc.track.features import Features, arcsinh, log_ratio, look_columns
from ctc.track.habits import Habits
from ctc.track.history import SMALL_CELL, SOON, course_of
from ctc.track.pairs import Pairs
from ctc.track.scene import length


def adoptions(habits: Habits) -> Pairs:
    """An orphan's neighbours would be its sisters, and so lead to its possible mothers."""
    scene, guess = habits.scene, habits.guess
    cells, look, position = scene.cells, scene.look, scene.position
    orphans = np.flatnonzero((guess.previous < 0) & (cells.frame > 0))
    grown = course_of(scene, orphans, guess.later, scene.last_frame).furthest
    had_no_time = (cells.frame[grown] == scene.last_frame) & (cells.size[grown] >= SMALL_CELL)
    orphans = orphans[~cells.is_speck[grown] | had_no_time]
    sister = scene.neighbours[orphans, :6].ravel()
    orphan, mother = np.repeat(orphans, 6), take_or(guess.previous, sister, -1)
    possible = (mother >= 0) & (cells.frame[mother] == cells.frame[orphan] - 1)
    possible &= length(position[orphan] - position[sister]) < scene.motion.gate
    possible &= ~cells.is_speck[mother]
    # Of two sisters with one mother, the nearer stands for both.
    _, rows = np.unique([mother[possible], orphan[possible]], axis=1, return_index=True)
    mother, orphan, sister = (each[possible][rows] for each in (mother, orphan, sister))

    own, sisters = (course_of(scene, c, guess.later, scene.last_frame) for c in (orphan, sister))
    past = course_of(scene, mother, guess.earlier, 0)
    area, linked = np.exp(cells.look[:, AREA]), guess.linked
    family_area = np.bincount(guess.previous[linked], area[linked], len(cells))[mother]
    moved = position[orphan] - position[mother] - habits.flow.moves[mother]
    apart = position[orphan] - position[sister]
    # Both must be there, to say how far apart they are later.
    soon = [course.soon for course in (own, sisters)]
    together = cells.frame[soon[0]] == cells.frame[soon[1]]
    later = np.where(together, soon, [orphan, sister])
    columns = {
        "children": guess.children[mother],
        "balance_without": log_ratio(np.log(family_area / area[mother])),
        "balance_with": log_ratio(np.log((family_area + area[orphan]) / area[mother])),
        "distance_to_mother": arcsinh(2 * length(moved) / cells.size[mother]),
        "gap_to_sister": scene.gap(orphan, sister),
        "gap_to_sister_soon": scene.gap(*later),
        "seen_together": together * (cells.frame[later[0]] - cells.frame[orphan]) / SOON,
        "mother_flatness": scene.flatness(mother, moved),
        "own_flatness": scene.flatness(orphan, apart),
        "own_flatness_soon": scene.flatness(own.soon, apart),
        "sister_probability": guess.probability[sister],
        "margin": scene.relative_margin(orphan, 0 * moved),
        "exposure": scene.exposure[orphan],
        "like_starts": habits.starts.compared(orphan)["area.surprise"],
        **look_columns("own_{}", look[orphan]),
        **look_columns("mother_{}", look[mother]),
        **look_columns("{}_against_sister", log_ratio(look[orphan] - look[sister])),
    }
    features = Features.side_by_side(
        Features.of(columns),
        own.features.prefixed("future"),
        past.features.prefixed("past"),
        habits.of_movie(mother),
    )
    return Pairs(mother, orphan, features.prefixed("context"))
