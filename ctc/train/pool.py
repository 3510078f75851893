"""The sets that a model is trained on, from whatever form their annotation has."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, get_args

from ctc.datasets import BORDERS
from ctc.errors import InputError
from ctc.frames.channels import Channel
from ctc.parallel import stream_map
from ctc.progress import log, progress
from ctc.recipe import Recipe, find_recipe, read_recipe
from ctc.results.names import TRACK_TABLE
from ctc.train.annotations import AnnotatedFrame
from ctc.train.challenge_layout import (
    Kinds,
    annotated_sequences,
    chosen_sequences,
    frames_of_sequence,
)
from ctc.train.checked import checked_frames
from ctc.train.derive import as_in_the_paper
from ctc.train.drawn import only_some_are_drawn
from ctc.train.linker_clips import AnnotatedMovie, annotated_movie
from ctc.train.pairs import drawn_frames, paired_files, report_left_out
from ctc.train.survey import Surveyed, hold_out

Drawn = Literal["all", "some"]
MAX_MOVIE_FRAMES = 150  # more are near copies


@dataclass(frozen=True)
class DataOptions:
    """How the user's files are to be understood."""

    masks: Path | None = None
    drawn: Drawn | None = None
    channel: Channel = None
    axes: str | None = None
    sequences: Sequence[str] = ()
    annotation: Kinds = "GT+ST"
    only: str | None = None

    def __post_init__(self) -> None:
        if self.annotation not in get_args(Kinds):
            raise InputError(f"annotation must be one of {', '.join(get_args(Kinds))}")
        if self.drawn not in (None, *get_args(Drawn)):
            raise InputError("drawn must be all or some")


@dataclass
class TrainingSet:
    name: str
    recipe: Recipe
    start: Recipe  # as it was before anything was worked out
    share: float
    has_challenge_layout: bool
    training: list[Surveyed] = field(default_factory=list)
    held_out: list[Surveyed] = field(default_factory=list)
    movies: list[AnnotatedMovie] = field(default_factory=list)

    @property
    def border(self) -> int:
        return BORDERS.get(self.name, 0) if self.has_challenge_layout else 0

    def add(self, frames: list[AnnotatedFrame]) -> None:
        read = progress(stream_map(Surveyed.of, frames), f"reading {self.name}", len(frames))
        surveyed = list(read)
        blank = [each.frame.image.name for each in surveyed if not len(each.areas)]
        report_left_out(blank, self.name, "as nothing is drawn")
        training, held_out = hold_out([each for each in surveyed if len(each.areas)])
        self.training += training
        self.held_out += held_out


def read_pool(
    paths: list[Path],
    model: Path | str | None,
    shares: Mapping[str, float],
    options: DataOptions,
    device: str | None,
) -> list[TrainingSet]:
    names = [path.stem if path.is_file() else path.name for path in paths]
    if len({*names}) < len(names):
        raise InputError("two datasets have the same name, which their recipes would share")
    if options.masks and len(paths) != 1:
        raise InputError("--masks outlines one movie; for several, put X_masks.tif beside X.tif")
    for name, share in shares.items():
        if name not in names or not 0 < share < math.inf:
            raise InputError(f"a share is above 0 and for one of {', '.join(names)}, not {name}")
    pool = []
    for path, name in zip(paths, names, strict=True):
        if not path.exists():
            raise InputError(f"{path}: no such folder or file")
        recipe = as_in_the_paper(read_recipe(find_recipe(model, name)), name)
        is_challenge = not options.masks and bool(annotated_sequences(path))
        pool.append(own := TrainingSet(name, recipe, recipe, shares.get(name, 1), is_challenge))
        if is_challenge:
            _add_sequences(own, path, options)
        elif (path / TRACK_TABLE).is_file() and not options.masks:
            own.add(checked_frames(path, options.channel, options.axes, options.drawn == "some"))
        elif options.only != "linker":
            _add_pairs(own, path, options, device)
        if options.only != "linker" and not own.training:
            raise InputError(f"{path}: every annotation is blank")
    return pool


def _add_sequences(own: TrainingSet, dataset: Path, options: DataOptions) -> None:
    kinds, spacing = options.annotation, own.recipe.track.spacing
    for sequence in (dataset / name for name in chosen_sequences(dataset, options.sequences)):
        if options.only != "linker":
            gold, silver = frames_of_sequence(sequence, kinds, options.channel, options.axes)
            own.add(gold)
            own.add(_thinned(silver, sequence))
        if options.only != "network" and "GT" in kinds:
            movie = annotated_movie(sequence, "ST" in kinds, spacing, options.channel, options.axes)
            own.movies += [movie] if movie else []


def _add_pairs(own: TrainingSet, path: Path, options: DataOptions, device: str | None) -> None:
    if path.is_file() and not options.masks:
        raise InputError(f"{path}: give this movie's label stack or ROI set with --masks")
    pairs = [(path, options.masks)] if options.masks else paired_files(path)
    found = stream_map(lambda pair: drawn_frames(*pair, options.channel, options.axes), pairs)
    frames, blank = [], []
    for (image, _), drawn in zip(pairs, found, strict=True):
        frames += _thinned(drawn, image)
        blank += [] if drawn else [image.name]
    report_left_out(blank, own.name, "as nothing is drawn")
    if options.drawn == "some" or (
        options.drawn is None and only_some_are_drawn(frames, own.name, own.recipe, device)
    ):
        frames = [replace(frame, some=frame.every, every=None) for frame in frames]
    own.add(frames)


def _thinned(frames: list[AnnotatedFrame], movie: Path) -> list[AnnotatedFrame]:
    step = max(1, math.ceil(len(frames) / MAX_MOVIE_FRAMES))
    if step > 1:
        log.info(f"{movie}: one in {step} of its {len(frames)} drawn frames is used")
    return frames[::step]
