"""Weighs a run's signs into a verdict. `python -m evaluation.general.verdict` fits the weights."""

import math
from typing import NamedTuple

from ctc.verdict import LEVELS, Level, Verdict


class Sign(NamedTuple):
    weight: float
    reason: str  # `{}` is the sign as a percentage


_VIEW = "when the picture is turned and resized"

# Trust in the outlines is the logistic function of the bias less these.
OUTLINE_BIAS = 6.25
OUTLINE_SIGNS = {
    "changed": Sign(6.64, f"{{}} of the cells vanish, split or merge {_VIEW}."),
    "wavering": Sign(19.35, f"Outlines move by {{}} of a cell {_VIEW}."),
    "unclaimed": Sign(2.78, "{} of what looks like cells is left without an outline."),
    "blurred": Sign(7.67, "The cells' edges are blurred."),
    "few": Sign(6.54, "Few cells were found: each may be a clump, or others may be missed."),
}
GOOD_TRUST, POOR_TRUST = 0.8, 0.6

# These add up to the wrong and missing links that are expected for each true one.
LINEAGE_SIGNS = {
    "from_nowhere": Sign(3.55, "In each frame, {} of the cells appear from nowhere in mid-field."),
    "vanishing": Sign(0, "In each frame, {} of the cells vanish in mid-field."),
    "flickering": Sign(0.28, "Cells flicker: {} are missed or merged, and then come back."),
    "hasty_divisions": Sign(4, "In each frame, {} of the cells divide right after their birth."),
    "doubtful_links": Sign(2.17, "About {} of the links could as well lead to another cell."),
}
GOOD_LINK_ERRORS, POOR_LINK_ERRORS = 0.12, 0.3

NO_CELLS = Verdict(
    "poor",
    ("No cell was found.",),
    "check that this is the cells' --channel, and give their width in pixels with --cell-size. "
    "If there are still none, outline a few frames in `ctc review`, and run `ctc train`.",
)
BLANK_MASKS = Verdict("poor", ("Every mask is blank.",), "check that these are the right files.")
IF_GOOD = "look through the doubtful links in `ctc review`."
IF_BAD_OUTLINES = (
    "look at the outlines in `ctc review`. If they are of clumps or of parts of cells, give the "
    "cells' width in pixels with --cell-size. If that does not mend them, correct a few frames "
    "there, mark them as checked, and run `ctc train` on the result."
)
IF_BAD_LINEAGE = (
    "follow a few cells in `ctc review`. If outlines come and go, they need a better model. If "
    "cells are swapped, give their usual move in pixels with --step, or film more often."
)


def judge(signs: dict[str, float]) -> Verdict:
    """The worse of the verdicts on the outlines and on the lineage, of those that have signs."""
    parts = []
    if OUTLINE_SIGNS.keys() <= signs.keys():
        parts.append(_judge_outlines(signs))
    if LINEAGE_SIGNS.keys() <= signs.keys():
        parts.append(_judge_lineage(signs))
    if not parts:
        return Verdict("good", ("One frame of masks leaves nothing to link.",), IF_GOOD)
    shown = [part for part in parts if part.level != "good"] or parts
    level = max((part.level for part in shown), key=LEVELS.index)
    reasons = tuple(reason for part in shown for reason in part.reasons)
    return Verdict(level, reasons, shown[0].next_step, signs)


def _judge_outlines(signs: dict[str, float]) -> Verdict:
    weighed = _weighed(OUTLINE_SIGNS, signs)
    trust = 1 / (1 + math.exp(sum(weighed.values()) - OUTLINE_BIAS))
    if trust >= GOOD_TRUST:
        steady = f"{_percent(1 - signs['changed'])} of the cells stay the same {_VIEW}."
        return Verdict("good", (steady,), IF_GOOD)
    level: Level = "check" if trust >= POOR_TRUST else "poor"
    return Verdict(level, _reasons(OUTLINE_SIGNS, signs), IF_BAD_OUTLINES)


def _judge_lineage(signs: dict[str, float]) -> Verdict:
    link_errors = sum(_weighed(LINEAGE_SIGNS, signs).values())
    if link_errors <= GOOD_LINK_ERRORS:
        return Verdict("good", ("Few cells appear from nowhere, vanish or swap.",), IF_GOOD)
    level: Level = "check" if link_errors <= POOR_LINK_ERRORS else "poor"
    return Verdict(level, _reasons(LINEAGE_SIGNS, signs), IF_BAD_LINEAGE)


def _weighed(known: dict[str, Sign], signs: dict[str, float]) -> dict[str, float]:
    return {name: sign.weight * signs[name] for name, sign in known.items()}


def _reasons(known: dict[str, Sign], signs: dict[str, float]) -> tuple[str, ...]:
    """Of the signs that weigh at least half as much as the heaviest, which comes first."""
    weighed = _weighed(known, signs)
    heavy = [name for name in known if weighed[name] >= max(weighed.values()) / 2]
    heavy.sort(key=weighed.__getitem__, reverse=True)
    return tuple(known[name].reason.format(_percent(signs[name])) for name in heavy)


def _percent(share: float) -> str:
    return f"{min(share, 1):.0%}" if share >= 0.01 else "under 1%"
