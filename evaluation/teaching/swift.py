"""Makes `swift` weights that do what a slower model does.

python -m evaluation.teaching.swift TEACHER WEIGHTS MINUTES SET... [--from WEIGHTS] [--seed N]

TEACHER is a `sizing` model, whose recipe also gives the scale. Each SET has the share that it has
in the general pool. Of a challenge dataset only sequence 01 is used.
"""

import argparse
import tempfile
from dataclasses import replace
from itertools import batched
from pathlib import Path
from statistics import fmean

from ctc.parallel import stream_map
from ctc.recipe import find_recipe, read_recipe
from ctc.segment.network import DMNet
from ctc.train import derive
from ctc.train.examples import Example, example_of
from ctc.train.loop import weights_with_ranges
from ctc.train.patches import Patches
from ctc.train.pool import DataOptions, read_pool
from evaluation.general.train import CHALLENGE, FIRST_STAGE, SIMULATED, STILLS
from evaluation.teaching.loop import teach

SHARES = STILLS | CHALLENGE | SIMULATED
STEPS_BETWEEN_SAVES = 2000
WIDE = {"patch": 224, "batch": 6}
FRESH = {"patch": 128, "batch": 16, "learning_rate": 3e-3, "finish": 0.3}
ONWARD = FRESH | {"learning_rate": 1e-3, "finish": 0.7}


def examples_of(folder: Path, model: Path, cache: Path) -> list[Example]:
    options = DataOptions(drawn="all", sequences=["01"], only="network")
    (own,) = read_pool([folder], model, {}, options, "cpu")
    recipe = derive.with_sizes(own.recipe, own.training)
    frames = {frame.digest: frame for frame in own.training}.values()
    return [
        *stream_map(lambda f: example_of(f, derive.factor_of(f, recipe), own.border, cache), frames)
    ]


def write_taught(
    model: Path, weights: Path, minutes: float, sets: dict, start: Path | None, seed: int
) -> None:
    recipe = read_recipe(model)
    teacher, student = DMNet(recipe.network), DMNet("swift")
    teacher.load_weights(recipe.weights)
    if start:
        student.load_weights(start)
    is_general = recipe.segment.resize is None
    settings = FIRST_STAGE if is_general else recipe.train
    settings = settings.model_copy(update=ONWARD if start else FRESH)
    narrow = Patches([*sets.values()], [SHARES[name] for name in sets], settings, is_general)
    wide = replace(narrow, settings=settings.model_copy(update=WIDE))
    steps = teach(student, teacher, narrow, wide, minutes, seed)
    for losses in batched(steps, STEPS_BETWEEN_SAVES, strict=False):
        weights.write_bytes(weights_with_ranges(student, wide))
        print(f"saved after {len(losses)} more steps, with a loss of {fmean(losses):.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("teacher", type=find_recipe)
    parser.add_argument("weights", type=Path)
    parser.add_argument("minutes", type=float)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--from", type=Path, dest="start")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as cache:
        sets = {each.name: examples_of(each, given.teacher, Path(cache)) for each in given.sets}
        write_taught(given.teacher, given.weights, given.minutes, sets, given.start, given.seed)
