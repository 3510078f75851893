"""Against the logs of the organisers' own programs."""

import re
from collections import Counter
from pathlib import Path

import pytest

import ctc

CASES = Path(__file__).parents[3] / "shared" / "scorer-cases"
pytestmark = pytest.mark.skipif(not CASES.is_dir(), reason="the official cases are not here")


@pytest.mark.parametrize("case", ["official-self-test/03_RES", "ipsc/02_RES"])
def test_values_and_error_lists(case):
    scores = ctc.score(CASES / case, errors=True)
    for name in ("DET", "TRA"):
        log = (CASES / case / f"{name}_log.txt").read_text()
        assert f"{name} measure: {scores[name]:.6f}" in log

    logged = Counter()
    sections = re.split(r"-{10}.+-{10}", log)[1:]
    for kind, section in zip(["NS", "FN", "FP", "ED", "EA", "EC"], sections, strict=True):
        lines = [line for line in section.splitlines() if "T=" in line]
        logged.update((kind, *map(int, re.findall(r"=(\d+)", line))) for line in lines)
        assert scores[kind] == len(lines)
    assert logged == Counter(
        (e.kind, *(e.from_frame, e.from_label) * (e.from_frame is not None), e.frame, e.label)
        for e in scores.errors
    )


def test_the_organisers_track_fraction():
    assert ctc.score(CASES / "ipsc/02_RES")["TF"] == pytest.approx(0.8496, abs=5e-5)
