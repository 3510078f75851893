"""Settles what a movie is tracked with, as the record that its result will carry."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ctc.calibration import Calibration
from ctc.datasets import BORDERS, dataset_of, known_calibration
from ctc.frames.channels import Channel
from ctc.frames.movie import Movie
from ctc.paths import absolute
from ctc.progress import log
from ctc.recipe import Recipe, find_recipe, read_recipe, with_settings
from ctc.regions import voxel_size
from ctc.results.record import Record, digest
from ctc.shipped import MODELS
from ctc.track.costs import SHIPPED_LINKER


@dataclass(frozen=True)
class UserChoices:
    model: Path | str | None
    repair: bool
    channel: Channel
    axes: str | None
    names: str | None
    calibration: Calibration
    settings: dict[str, object]  # keys of the recipe's `[segment]` and `[track]`


def plan_record(
    command: Literal["run", "link"], source: Movie, images: Movie | None, choices: UserChoices
) -> Record:
    """`source` is what the command was given: the frames of `run`, or the masks of `link`."""
    dataset = dataset_of(source.path) if source.path else ""
    model = find_recipe(choices.model, dataset)
    recipe = with_settings(read_recipe(model), choices.settings)
    calibration = _calibration(choices, recipe, [movie for movie in (images, source) if movie])
    repairs = None if choices.repair else ()  # None keeps the recipe's
    recipe = with_settings(recipe, {"spacing": calibration.spacing, "repairs": repairs})
    files = {
        "input": source.files,
        "images": images.files if images and command == "link" else (),
        "network": [recipe.weights] if recipe.weights and command == "run" else [],
        "linker": [recipe.track.weights or SHIPPED_LINKER],
    }
    record = Record(
        command=command,
        input=source.path,
        images=images.path if images else None,
        channel=choices.channel,
        axes=choices.axes,
        names=choices.names,
        position=(images or source).position,
        calibration=calibration,
        border=BORDERS.get(dataset, 0),
        model=absolute(model),
        recipe=recipe,
        digests={name: digest(paths) for name, paths in files.items() if paths},
    )
    _announce(source, record)
    return record


def _calibration(choices: UserChoices, recipe: Recipe, movies: list[Movie]) -> Calibration:
    """What the user gives, then what the files say, then the recipe and the dataset."""
    known, spacing = choices.calibration, Calibration(spacing=recipe.track.spacing)
    if choices.settings.get("spacing"):
        known |= spacing
    for movie in movies:
        known |= movie.calibration
    return known | spacing | known_calibration(movies[0].path)


def _announce(source: Movie, record: Record) -> None:
    calibration = record.calibration
    channel = "" if record.channel is None else f", channel {record.channel}"
    # A trained folder's recipe is also called `general`.
    recipe = record.model.stem if record.model.parent == absolute(MODELS) else record.model
    log.info(f"{source.name}: {source.extent}{channel}; {calibration}; recipe {recipe}")
    if len(source.shape) == 3:
        step = voxel_size(3, calibration.spacing)[0]
        doubt = "" if calibration.spacing else " (assumed; see --spacing)"
        log.info(f"slices are {step:.3g} pixel widths apart{doubt}")
