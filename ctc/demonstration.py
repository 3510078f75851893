"""The whole path on a simulated movie, offline."""

import tempfile
from pathlib import Path

from ctc.errors import InputError
from ctc.evaluate.scoring import Scores, score
from ctc.pipeline.one import run
from ctc.results.result import Result
from ctc.results.truth import write_sequence
from ctc.review.page import write_report
from ctc.simulation.movie import simulate


def demo(
    output: Path | str | None = None, *, device: str | None = None
) -> tuple[Result, Scores, Path]:
    """Simulates, tracks, scores and reports a movie in `output`, or in a new temporary folder."""
    folder = Path(output or tempfile.mkdtemp(prefix="ctc-demo-"))
    if folder.exists() and any(folder.glob("01*")):
        raise InputError(f"{folder}: already holds a sequence 01; choose a new folder")
    write_sequence(simulate(frames=40, shape=(384, 384), cells=16), folder / "01")
    result = run(folder / "01", model="general", device=device)
    return result, score(folder / "01_RES"), write_report(result)
