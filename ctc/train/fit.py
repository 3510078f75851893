"""From annotated images to a model folder."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Literal

import numpy as np

from ctc.atomic import claim_output, write_file
from ctc.cores import using_threads
from ctc.errors import InputError
from ctc.frames.channels import Channel
from ctc.paths import absolute
from ctc.recipe import GENERAL, Recipe, find_recipe, read_recipe
from ctc.track.costs import read_linker
from ctc.train import derive, folder
from ctc.train.challenge_layout import Kinds
from ctc.train.linker import fit_linker
from ctc.train.loop import Length
from ctc.train.network_fit import NetworkFit, Start
from ctc.train.pool import DataOptions, Drawn, TrainingSet, read_pool
from ctc.train.team import joined_team, torch_within_cores

DETAIL = 1.5  # a model of one set shrinks large cells less than a general one


def train_model(
    datasets: Sequence[Path | str] | Path | str,
    output: Path | str,
    *,
    masks: Path | str | None = None,
    drawn: Drawn | None = None,
    channel: Channel = None,
    axes: str | None = None,
    shares: Mapping[str, float] | None = None,
    model: Path | str | None = None,
    sequences: Sequence[str] = (),
    annotation: Kinds = "GT+ST",
    minutes: float | None = None,
    epochs: int | None = None,
    start: Start = "model",
    only: Literal["network", "linker"] | None = None,
    seed: int = 0,
    device: str | None = None,
    threads: int | None = None,
) -> Path:
    """Trains on the pooled datasets and returns `output`, a folder that `run` takes as its model.

    A dataset is a folder of images beside their masks or ROI sets, a folder in the challenge's
    layout, or a movie whose outlines are `masks`. `shares` weighs datasets by name.

    The linker is refitted where there is a gold lineage. Called again with the same data and
    `output`, training resumes from its checkpoint.
    """
    if (minutes is not None and not minutes > 0) or (epochs is not None and epochs < 1):
        raise InputError("minutes and epochs must be above 0")
    if minutes and epochs:
        raise InputError("give either minutes or epochs, not both")
    paths = [absolute(d) for d in ([datasets] if isinstance(datasets, Path | str) else datasets)]
    outlines = absolute(masks) if masks else None
    options = DataOptions(outlines, drawn, channel, axes, sequences, annotation, only)
    output = Path(output)
    with (
        using_threads(threads),
        torch_within_cores(),
        joined_team(device) as team,
        claim_output(output) if team.leads else nullcontext(),
    ):
        folder.check_is_free(output)
        pool = read_pool(paths, model, shares or {}, options, str(team.device))
        movies = [movie for own in pool for movie in own.movies]
        if only == "linker" and not movies:
            raise InputError(f"{paths[0]}: the linker needs 01_GT/TRA for 8 or more whole frames")
        recipes = _recipes(pool, derive.as_in_the_paper(read_recipe(find_recipe(model))))
        main = recipes[GENERAL]
        if only != "linker":
            length = Length(minutes, epochs or main.train.epochs)
            NetworkFit(pool, recipes, output, start, seed, team).run(length)
        if team.leads and movies:
            afresh = (only, start) == ("linker", "random")
            before = None if afresh else read_linker(main.track.weights)
            weights = fit_linker(movies, before, main.train.linker_steps, seed)
            output.mkdir(parents=True, exist_ok=True)
            write_file(output / folder.LINKER, weights)
            folder.complete(output, recipes)
    return output


def _recipes(pool: list[TrainingSet], general: Recipe) -> dict[str, Recipe]:
    """Completes each set's recipe. A pool's general recipe stays free to fit any movie."""
    is_pool, lengths = len(pool) > 1, [np.zeros(1)]
    for own in (own for own in pool if own.training):
        sized = derive.with_sizes(own.recipe, own.training, 1 if is_pool else DETAIL)
        own.recipe = derive.with_motion(sized, own.movies)
        lengths += [frame.lengths * derive.factor_of(frame, own.recipe) for frame in own.training]
    main = general if is_pool else pool[0].recipe
    settings = derive.with_patch(main.train, np.concatenate(lengths))
    of_sets = {own.name: own.recipe for own in pool} if is_pool else {}
    return of_sets | {GENERAL: main.model_copy(update={"train": settings})}
