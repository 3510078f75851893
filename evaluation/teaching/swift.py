"""Makes `swift` weights that do what a slower model does. The batches are sized for a GPU.

python -m evaluation.teaching.swift TEACHER WEIGHTS MINUTES SET... [--from WEIGHTS] [--seed N]

TEACHER is a `sizing` model, whose recipe also gives the scale. Each SET has the share that it has
in the general pool. Of a challenge dataset only sequence 01 is used.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import fmean

import torch

from ctc.atomic import write_file
from ctc.recipe import find_recipe, read_recipe
from ctc.segment.network import DMNet
from ctc.train import derive
from ctc.train.examples import Example, examples_of
from ctc.train.loop import weights_with_ranges
from ctc.train.patches import Patches
from ctc.train.pool import DataOptions, read_pool
from ctc.train.team import joined_team
from evaluation.general.train import CHALLENGE, FIRST_STAGE, SIMULATED, STILLS
from evaluation.teaching.loop import teach

SHARES = STILLS | CHALLENGE | SIMULATED
GENERAL = {"patch": 256, "batch": 96, "learning_rate": 3e-3, "finish": 0.05}
ONE_DATASET = GENERAL | {"learning_rate": 1e-3, "finish": 0.2}
STEPS_BETWEEN_REPORTS = 500


def prepared(folder: Path, model: Path, cache: Path) -> list[Example]:
    options = DataOptions(drawn="all", sequences=["01"], only="network")
    (own,) = read_pool([folder], model, {}, options, "cpu")
    own.recipe = derive.with_sizes(own.recipe, own.training)
    return examples_of(own, own.training, cache)


def write_taught(
    model: Path, weights: Path, minutes: float, sets: dict, start: Path | None, seed: int
) -> None:
    recipe = read_recipe(model)
    teacher, student = DMNet(recipe.network), DMNet("swift")
    teacher.load_weights(recipe.weights)
    if start:
        student.load_weights(start)
    is_general = recipe.segment.resize is None
    settings, own = (FIRST_STAGE, GENERAL) if is_general else (recipe.train, ONE_DATASET)
    shares = [SHARES[name] for name in sets]
    patches = Patches([*sets.values()], shares, settings.model_copy(update=own), is_general)
    torch.backends.cudnn.benchmark = True
    with joined_team(None) as team:
        losses = []
        for step, loss in enumerate(teach(student, teacher, patches, team, minutes, seed), 1):
            losses.append(loss)
            if step % STEPS_BETWEEN_REPORTS == 0:
                print(f"step {step}: loss {fmean(torch.stack(losses).tolist()):.3f}", flush=True)
                losses = []
    write_file(weights, weights_with_ranges(student, patches))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("teacher", type=find_recipe)
    parser.add_argument("weights", type=Path)
    parser.add_argument("minutes", type=float)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--from", type=Path, dest="start")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    if strangers := [each.name for each in given.sets if each.name not in SHARES]:
        parser.error(f"{strangers[0]} has no share in the general pool")
    with tempfile.TemporaryDirectory() as cache:
        sets = {each.name: prepared(each, given.teacher, Path(cache)) for each in given.sets}
        write_taught(given.teacher, given.weights, given.minutes, sets, given.start, given.seed)
