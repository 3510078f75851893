"""The biological measures: whole tracks, divisions and cell cycles."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ctc.evaluate.matching import Matching
from ctc.keys import take_or
from ctc.lineage import Lineage, Track


class Stretch(NamedTuple):
    """Consecutive frames in which one result label matches one true track, and nothing else."""

    result_label: int
    true_label: int
    frames: int


def matched_stretches(matching: Matching) -> list[Stretch]:
    """Sorted by result label and then by true label."""
    order = np.argsort(matching.truth.label, kind="stable")
    true = matching.truth.label[order]
    own = take_or(matching.result.label, matching.sole_partner[order], 0)
    changes = (np.diff(true, prepend=0) != 0) | (np.diff(own, prepend=0) != 0)
    starts = np.flatnonzero(changes)
    lengths = np.diff(starts, append=len(true))
    rows = np.column_stack([own[starts], true[starts], lengths])
    return sorted(Stretch(*row) for row in rows[own[starts] > 0].tolist())


def complete_tracks(stretches: list[Stretch], truth: Lineage, result: Lineage) -> float | None:
    """CT = 2 × complete tracks / (true + result tracks)."""
    true, own = _lengths(truth), _lengths(result)
    complete = sum(true[s.true_label] == s.frames == own[s.result_label] for s in stretches)
    return 2 * complete / (len(truth) + len(result)) if truth else None


def track_fractions(stretches: list[Stretch], truth: Lineage) -> float | None:
    """TF: over the true tracks with any match, the mean share of the longest stretch."""
    lengths = _lengths(truth)
    best: dict[int, float] = defaultdict(float)
    finished = set()
    for result_label, true_label, frames in stretches:
        # The organisers' program stops looking at a result track once it completes a true one.
        if result_label not in finished:
            best[true_label] = max(best[true_label], frames / lengths[true_label])
            if frames == lengths[true_label]:
                finished.add(result_label)
    return sum(best.values()) / max(len(best), 1) if truth else None


def branching_correctness(
    matching: Matching, truth: Lineage, result: Lineage, tolerances: list[int]
) -> dict[int, float | None]:
    """BC(i) for each tolerance i: the F1 score of divisions that are at most i frames off."""
    if not truth.divisions:
        return dict.fromkeys(tolerances)
    labels = take_or(matching.result.label, matching.sole_partner, 0)

    def label_at(frame: int, true: Track) -> int:
        node = int(matching.truth.find(frame, true.label))
        return int(labels[node]) if node >= 0 else 0

    def offset(true: Track, candidates: tuple[Track, ...]) -> float:
        """By how many frames the daughter's counterpart is born early or late."""
        same = [c for c in candidates if label_at(max(true.begin, c.begin), true) == c.label]
        return min((abs(true.begin - c.begin) for c in same), default=np.inf)

    own = {mother.label: (mother, daughters) for mother, daughters in result.divisions}
    offsets = []
    for true_mother, true_daughters in truth.divisions:
        last_frames = range(true_mother.end - max(tolerances), true_mother.end + 1)
        for label in {label_at(frame, true_mother) for frame in last_frames} & own.keys():
            mother, daughters = own[label]
            last_shared = min(mother.end, true_mother.end)
            if (
                len(daughters) == len(true_daughters)
                and label_at(last_shared, true_mother) == label
            ):
                births = [offset(daughter, daughters) for daughter in true_daughters]
                offsets.append(max(abs(mother.end - true_mother.end), *births))
    total = len(truth.divisions) + len(result.divisions)
    return {i: 2 * sum(each <= i for each in offsets) / total for i in tolerances}


def cell_cycle_accuracy(truth: Lineage, result: Lineage) -> float | None:
    """CCA = 1 - the largest gap between the cumulative distributions of cycle length."""
    true, own = _cycle_lengths(truth), _cycle_lengths(result)
    if not true or not own:
        return 0.0 if true else None
    shares = [np.searchsorted(each, true + own, side="right") / len(each) for each in (true, own)]
    return 1 - float(np.abs(shares[0] - shares[1]).max())


def _lengths(lineage: Lineage) -> dict[int, int]:
    return {track.label: track.end - track.begin + 1 for track in lineage}


def _cycle_lengths(lineage: Lineage) -> list[int]:
    mothers = {mother.label: mother for mother, _ in lineage.divisions}
    return sorted(m.end - m.begin for m in mothers.values() if m.parent in mothers)
