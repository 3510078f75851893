"""From dataset folders to a model folder."""

import json
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import torch

from ctc.challenge.datasets import BORDERS, absolute
from ctc.errors import InputError
from ctc.parallel import stream_map
from ctc.progress import log, progress
from ctc.recipe import (
    GENERAL,
    Recipe,
    find_recipe,
    read_recipe,
    with_settings,
    with_weights,
    write_recipe,
)
from ctc.regions import Regions
from ctc.segment.device import pick_device
from ctc.segment.network import DMNet
from ctc.segment.scale import resize_for
from ctc.track.costs import SHIPPED_LINKER, read_linker
from ctc.train.annotations import AnnotatedFrame, annotated_frames, sequences_of
from ctc.train.examples import Example, example_of
from ctc.train.held_out import held_out_seg
from ctc.train.imagenet import load_imagenet
from ctc.train.linker import annotated_movie, fit_linker
from ctc.train.loop import Training, read_checkpoint
from ctc.train.patches import Patches
from ctc.train.targets import merged_cells
from ctc.write.atomic import write_file

NETWORK, LINKER, CHECKPOINT = "network.safetensors", "linker.safetensors", "checkpoint.pt"
Start = Literal["model", "imagenet", "random"]


def train_model(
    datasets: Sequence[Path | str] | Path | str,
    output: Path | str,
    *,
    model: Path | str | None = None,
    sequences: Sequence[str] = (),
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
    folders = [absolute(d) for d in ([datasets] if isinstance(datasets, Path | str) else datasets)]
    output = Path(output)
    if any(output.glob("[!.]*")) and not (output / CHECKPOINT).exists():
        raise InputError(f"{output}: is not empty and has no checkpoint; choose a new folder")
    recipes = {folder: read_recipe(find_recipe(model, folder.name)) for folder in folders}
    main = recipes[folders[0]] if len(folders) == 1 else read_recipe(find_recipe(model))
    chosen = {folder: sequences_of(folder, sequences) for folder in folders}
    paths = [folder / name for folder in folders for name in chosen[folder]]
    movies = [] if only == "network" else [m for m in map(annotated_movie, paths) if m]

    if only == "linker" and not movies:
        raise InputError(f"{folders[0]}: the linker needs 01_GT/TRA for 8 or more whole frames")
    if only != "linker":
        frames = {folder: annotated_frames(folder, chosen[folder]) for folder in folders}
        recipes = {folder: _sized(recipes[folder], frames[folder][0]) for folder in folders}
        main = recipes[folders[0]] if len(folders) == 1 else main
        training = _training(frames, recipes, main, output, start, seed, device)
        for _ in training.run(minutes, epochs or main.train.epochs):
            output.mkdir(parents=True, exist_ok=True)
            training.save(output / CHECKPOINT)
            write_file(output / NETWORK, training.network.weights_file())
            _complete(output, recipes, main)
        for folder in folders:
            recipe = read_recipe(find_recipe(output, folder.name))
            if (seg := held_out_seg(frames[folder][1], recipe, device)) is not None:
                log.info(f"{folder.name}: SEG {seg:.3f} on held-out frames")
    if movies:
        afresh = (only, start) == ("linker", "random")
        before = None if afresh else read_linker(main.track.weights)
        weights = fit_linker(movies, before, main.train.linker_steps, seed)
        output.mkdir(parents=True, exist_ok=True)
        write_file(output / LINKER, weights)
        _complete(output, recipes, main)
    return output


def _sized(recipe: Recipe, frames: list[AnnotatedFrame]) -> Recipe:
    """A recipe without a resize factor gets the one that suits the outlined cells."""
    if recipe.segment.resize:
        return recipe
    outlines = (merged_cells(frame.read()[2]) for frame in frames[:: len(frames) // 40 + 1])
    areas = np.concatenate([Regions.of(cells).areas for cells in outlines])
    return with_settings(recipe, {"resize": resize_for(areas)})


def _training(
    frames: dict[Path, tuple[list[AnnotatedFrame], list[AnnotatedFrame]]],
    recipes: dict[Path, Recipe],
    main: Recipe,
    output: Path,
    start: Start,
    seed: int,
    device: str | None,
) -> Training:
    data = [[f.name, recipes[f].segment.resize, len(frames[f][0])] for f in frames]
    settings = main.train.model_dump(exclude={"epochs", "linker_steps"})
    plan = json.dumps([main.network, settings, seed, *data])
    state = read_checkpoint(output / CHECKPOINT, plan) if (output / CHECKPOINT).exists() else None
    torch.manual_seed(seed)
    network, hardware = DMNet(main.network), pick_device(device)
    if state is None and start == "model" and main.weights:
        network.load_weights(main.weights)
    if state is None and start == "imagenet":
        load_imagenet(network)
    examples = [_examples(folder, frames[folder][0], recipes[folder]) for folder in frames]
    training = Training(network, Patches(examples, main.train), hardware, seed, plan)
    if state:
        training.resume(state)
        log.info(f"resuming after {training.seconds / 60:.1f} minutes of training")
    return training


def _examples(folder: Path, frames: list[AnnotatedFrame], recipe: Recipe) -> list[Example]:
    prepare = partial(
        example_of, factor=recipe.segment.resize or 1, border=BORDERS.get(folder.name, 0)
    )
    prepared = progress(stream_map(prepare, frames), f"reading {folder.name}", len(frames))
    examples = [example for example in prepared if example]
    if not examples:
        raise InputError(f"{folder}: every annotation is blank")
    return examples


def _complete(output: Path, recipes: dict[Path, Recipe], main: Recipe) -> None:
    """Adds what the folder lacks to stand alone. Recipes that are there may have been edited."""
    for name, source in (NETWORK, main.weights), (LINKER, main.track.weights or SHIPPED_LINKER):
        if source and source.exists() and not (output / name).exists():
            shutil.copyfile(source, output / name)
    network = Path(NETWORK) if (output / NETWORK).exists() else None
    named = {folder.name: recipe for folder, recipe in recipes.items() if recipe != main}
    for name, recipe in (named | {GENERAL: main}).items():
        if not (path := output / f"{name}.toml").exists():
            trained = recipe.model_copy(update={"network": main.network, "train": main.train})
            write_recipe(with_weights(trained, network, Path(LINKER)), path)
