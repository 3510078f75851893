"""From dataset folders to a model folder."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, get_args

import torch

from ctc.atomic import write_file
from ctc.datasets import BORDERS
from ctc.errors import InputError
from ctc.parallel import stream_map
from ctc.paths import absolute
from ctc.progress import log, progress
from ctc.recipe import GENERAL, Recipe, find_recipe, read_recipe
from ctc.segment.network import DMNet
from ctc.track.costs import read_linker
from ctc.train import derive, folder
from ctc.train.annotations import AnnotatedFrame, Kinds, annotated_frames, sequences_of
from ctc.train.curves import curves_png
from ctc.train.examples import Example, example_of
from ctc.train.held_out import Trial
from ctc.train.imagenet import load_imagenet
from ctc.train.linker import AnnotatedMovie, annotated_movie, fit_linker
from ctc.train.loop import Training, read_checkpoint
from ctc.train.patches import Patches
from ctc.train.team import Team, joined_team

Start = Literal["model", "imagenet", "random"]


@dataclass
class _Dataset:
    path: Path
    recipe: Recipe
    training: list[AnnotatedFrame]
    held_out: list[AnnotatedFrame]
    movies: list[AnnotatedMovie]

    @property
    def border(self) -> int:
        return BORDERS.get(self.path.name, 0)

    def examples(self, frames: list[AnnotatedFrame]) -> list[Example]:
        prepare = partial(example_of, factor=self.recipe.segment.resize or 1, border=self.border)
        prepared = progress(stream_map(prepare, frames), f"reading {self.path.name}", len(frames))
        return [example for example in prepared if example]


def train_model(
    datasets: Sequence[Path | str] | Path | str,
    output: Path | str,
    *,
    model: Path | str | None = None,
    sequences: Sequence[str] = (),
    annotation: Kinds = "GT+ST",
    minutes: float | None = None,
    epochs: int | None = None,
    start: Start = "model",
    only: Literal["network", "linker"] | None = None,
    seed: int = 0,
    device: str | None = None,
) -> Path:
    """Trains on the pooled datasets and returns `output`, a folder that `run` takes as its model.

    The linker is refitted where there is a gold lineage. Called again with the same data and
    `output`, training resumes from its checkpoint.
    """
    if (minutes is not None and not minutes > 0) or (epochs is not None and epochs < 1):
        raise InputError("minutes and epochs must be above 0")
    if minutes and epochs:
        raise InputError("give either minutes or epochs, not both")
    if annotation not in get_args(Kinds):
        raise InputError(f"annotation must be one of {', '.join(get_args(Kinds))}")
    paths = [absolute(d) for d in ([datasets] if isinstance(datasets, Path | str) else datasets)]
    if len({path.name for path in paths}) < len(paths):
        raise InputError("two datasets have the same name, which their recipes would share")
    folder.check_is_free(output := Path(output))
    pool = [_dataset(path, model, sequences, annotation, only) for path in paths]
    movies = [movie for dataset in pool for movie in dataset.movies]
    if only == "linker" and not movies:
        raise InputError(f"{paths[0]}: the linker needs 01_GT/TRA for 8 or more whole frames")
    recipes = _recipes(pool, read_recipe(find_recipe(model)))
    main = recipes[GENERAL]

    with joined_team(device) as team:
        if only != "linker":
            training = _training(pool, main, output, start, seed, team)
            for _ in training.run(minutes, epochs or main.train.epochs):
                if team.rank == 0:
                    _save(training, output, recipes)
    if team.rank == 0 and only != "linker":
        for dataset in pool:
            _fit_thresholds(dataset, find_recipe(output, dataset.path.name), device)
    if team.rank == 0 and movies:
        afresh = (only, start) == ("linker", "random")
        before = None if afresh else read_linker(main.track.weights)
        weights = fit_linker(movies, before, main.train.linker_steps, seed)
        output.mkdir(parents=True, exist_ok=True)
        write_file(output / folder.LINKER, weights)
        folder.complete(output, recipes)
    return output


def _dataset(
    path: Path, model: Path | str | None, sequences: Sequence[str], kinds: Kinds, only: str | None
) -> _Dataset:
    names = sequences_of(path, sequences)
    frames = ([], []) if only == "linker" else annotated_frames(path, names, kinds)
    lineages = only != "network" and "GT" in kinds
    movies = [annotated_movie(path / name, "ST" in kinds) for name in names if lineages]
    recipe = read_recipe(find_recipe(model, path.name))
    return _Dataset(path, recipe, *frames, [movie for movie in movies if movie])


def _recipes(pool: list[_Dataset], general: Recipe) -> dict[str, Recipe]:
    """Completes each dataset's recipe. A pool's general recipe stays free to fit any movie."""
    resized = []
    for dataset in pool:
        if cells := derive.sampled_cells(dataset.training):
            volumes = dataset.training[0].read()[1] is not None
            sized = derive.with_sizes(dataset.recipe, cells, volumes)
            dataset.recipe = derive.with_motion(sized, dataset.movies)
        resized.append((cells, dataset.recipe.segment.resize or 1))
    main = pool[0].recipe if len(pool) == 1 else general
    main = main.model_copy(update={"train": derive.with_patch(main.train, resized)})
    return {dataset.path.name: dataset.recipe for dataset in pool if len(pool) > 1} | {
        GENERAL: main
    }


def _training(
    pool: list[_Dataset], main: Recipe, output: Path, start: Start, seed: int, team: Team
) -> Training:
    data = [
        [each.path.name, each.recipe.segment.resize]
        + [
            sum(bool(getattr(frame, kind)) for frame in each.training)
            for kind in ("gold", "silver")
        ]
        for each in pool
    ]
    settings = main.train.model_dump(exclude={"epochs", "linker_steps"})
    plan = json.dumps([main.network, settings, seed, *data])
    checkpoint = output / folder.CHECKPOINT
    state = read_checkpoint(checkpoint, plan) if checkpoint.exists() else None
    torch.manual_seed(seed)
    network = DMNet(main.network)
    if state is None and start == "model" and main.weights:
        network.load_weights(main.weights)
    if state is None and start == "imagenet":
        load_imagenet(network)
    examples = [dataset.examples(dataset.training) for dataset in pool]
    for dataset, own in zip(pool, examples, strict=True):
        if not own:
            raise InputError(f"{dataset.path}: every annotation is blank")
    held_out = [own for dataset in pool if (own := dataset.examples(dataset.held_out))]
    plain = main.train.model_copy(update={"distort": 0})
    patches = Patches(examples, main.train), Patches(held_out, plain)
    training = Training(network, *patches, team, seed, plan)
    if state:
        training.resume(state)
        log.info(f"resuming after {training.seconds / 60:.1f} minutes of training")
    return training


def _save(training: Training, output: Path, recipes: dict[str, Recipe]) -> None:
    output.mkdir(parents=True, exist_ok=True)
    training.save(output / folder.CHECKPOINT)
    write_file(output / folder.NETWORK, training.network.weights_file())
    write_file(output / folder.CURVES, curves_png(training.losses, training.held_out_losses))
    folder.complete(output, recipes)


def _fit_thresholds(dataset: _Dataset, path: Path, device: str | None) -> None:
    recipe = read_recipe(path)
    trial = Trial(dataset.held_out or dataset.training, recipe, dataset.border, device)
    folder.update_unedited(path, dataset.recipe, trial.best_thresholds(recipe.segment))
    where = "held-out frames" if dataset.held_out else "its training frames: too few to hold out"
    log.info(f"{dataset.path.name}: {trial.scores(read_recipe(path).segment)} on {where}")
