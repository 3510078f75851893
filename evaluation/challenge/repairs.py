"""Shows what each repair of `ctc run` gains: alone, or else what is lost without it.

python -m evaluation.challenge.repairs [--without] [--model MODEL] DATASET/02...
"""

import argparse
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np

import ctc
from ctc.frames.opening import open_movie
from ctc.recipe import TrackSettings, find_recipe, read_recipe
from ctc.segment.segmenter import Segmenter
from ctc.table import Table

EVERY = TrackSettings().repairs
ALONE = {"none": (), **{name: (name,) for name in EVERY}, "all": EVERY}
WITHOUT = {"all": EVERY} | {f"no {name}": tuple({*EVERY} - {name}) for name in EVERY}


def scores_of(sequence: Path, model: str | None, choices: dict) -> list[tuple[float, float]]:
    """The network runs once."""
    movie, recipe = open_movie(sequence), read_recipe(find_recipe(model, sequence.parent.name))
    segmenter = Segmenter(recipe, None, len(movie), movie.pixels)
    if segmenter.settings.resize is None:
        segmenter.fit_scale(movie)
    offered, scores = list(segmenter.with_candidates(movie)), []
    cached = {
        "with_candidates": lambda *_: iter(offered),
        "__call__": lambda *_: ((cells, frame) for cells, _, frame in offered),
    }
    with (
        tempfile.TemporaryDirectory() as scratch,
        patch.multiple(Segmenter, **cached),
        patch("ctc.pipeline.stages.judge_result"),
    ):
        for name, repairs in choices.items():
            ctc.run(sequence, Path(scratch, name), model=model, repairs=repairs)
            found = ctc.score(Path(scratch, name), f"{sequence}_GT")
            scores.append((found["AOGM"], found["BIO"]))
    return scores


def main(sequences: list[Path], model: str | None, without: bool) -> None:
    choices = WITHOUT if without else ALONE
    scores = {each.parent.name: scores_of(each, model, choices) for each in sequences}
    scores["mean"] = np.mean([*scores.values()], axis=0).tolist()
    rows = [[name, *(f"{a:.0f} / {bio:.3f}" for a, bio in own)] for name, own in scores.items()]
    print(Table(["AOGM / BIO", *choices], rows).markdown())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("sequences", nargs="+", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--without", action="store_true")
    main(**vars(parser.parse_args()))
