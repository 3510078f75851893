"""One movie on its way to a result: what it is tracked with, and whether it already has been."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from ctc.calibration import Calibration
from ctc.datasets import BORDERS, dataset_of, in_field, known_calibration
from ctc.errors import InputError
from ctc.frames.channels import Channel
from ctc.frames.movie import Movie, open_masks
from ctc.frames.spool import Spool
from ctc.paths import absolute
from ctc.progress import log, progress
from ctc.recipe import Recipe, find_recipe, read_recipe, with_settings
from ctc.regions import Regions, voxel_size
from ctc.results.loading import load
from ctc.results.record import Record, digest, read_record
from ctc.results.result import Result
from ctc.results.writing import check_output, default_output, painted, result_files, write_result
from ctc.track.costs import SHIPPED_LINKER, load_costs
from ctc.track.m2track import observe, track

Cells = Iterable[tuple[Regions, np.ndarray | None]]


@dataclass(frozen=True)
class Given:
    model: Path | str | None
    repair: bool
    channel: Channel
    axes: str | None
    calibration: Calibration
    settings: dict[str, object]

    def calibration_of(self, recipe: Recipe, movies: list[Movie]) -> Calibration:
        """What the user gives, then what the files say, then the recipe and the dataset."""
        spacing = Calibration(spacing=recipe.track.spacing)
        known = self.calibration | spacing if self.settings.get("spacing") else self.calibration
        for movie in movies:
            known |= movie.calibration
        return known | spacing | known_calibration(movies[0].path)


@dataclass(frozen=True)
class Job:
    movie: Movie
    images: Movie | None
    output: Path | None
    record: Record

    @classmethod
    def of(
        cls,
        command: Literal["run", "link"],
        movie: Movie,
        images: Movie | None,
        output: Path | str | None,
        given: Given,
    ) -> "Job":
        dataset = dataset_of(movie.path) if movie.path else ""
        model = find_recipe(given.model, dataset)
        recipe = with_settings(read_recipe(model), given.settings)
        calibration = given.calibration_of(recipe, [each for each in (images, movie) if each])
        repairs = None if given.repair else ()
        recipe = with_settings(recipe, {"spacing": calibration.spacing, "repairs": repairs})
        files = {
            "input": movie.files,
            "images": images.files if images and images is not movie else (),
            "network": [recipe.weights] if recipe.weights and command == "run" else [],
            "linker": [recipe.track.weights or SHIPPED_LINKER],
        }
        record = Record(
            command=command,
            input=movie.path,
            images=images.path if images else None,
            channel=given.channel,
            axes=given.axes,
            calibration=calibration,
            border=BORDERS.get(dataset, 0),
            model=absolute(model),
            recipe=recipe,
            digests={name: digest(paths) for name, paths in files.items() if paths},
        )
        channel = "" if given.channel is None else f", channel {given.channel}"
        log.info(f"{movie.name}: {movie.extent}{channel}; {calibration}; recipe {model.stem}")
        if len(movie.shape) == 3:
            step = f"{voxel_size(3, calibration.spacing)[0]:.3g} pixel widths apart"
            log.info(f"slices are {step}" + " (assumed; see --spacing)" * (not calibration.spacing))
        folder = Path(output) if output else movie.path and default_output(movie.path)
        return cls(movie, images, folder, record)

    def earlier(self, overwrite: bool) -> Result | None:
        """The result that this job has already left in the output folder, if it may be kept."""
        if self.output is None:
            return None
        inputs = [each.path for each in (self.movie, self.images) if each and each.path]
        check_output(self.output, inputs)
        if overwrite or not result_files(self.output):
            return None
        from_files = all(each.path for each in (self.movie, self.images) if each)
        record = read_record(self.output)
        if not (from_files and record and record.same_job(self.record)):
            raise InputError(
                f"{self.output}: holds an earlier result from other input or settings; "
                "replace it with --overwrite"
            )
        try:
            result = load(self.output, self.images)
        except InputError as error:
            raise InputError(f"{error}\nreplace that earlier result with --overwrite") from error
        return replace(result, images=self.images, reused=True)

    def segmented(self, device: str | None) -> Cells:
        from ctc.segment.segmenter import Segmenter

        segmenter = Segmenter(self.record.recipe, device)
        if segmenter.settings.resize is None:
            self.record.found["resize"] = factor = segmenter.fit_scale(self.movie)
            log.info(f"resize {factor:g}, from the size of the cells found")
        border = self.record.border
        return ((cells.select(in_field(cells, border)), f) for cells, f in segmenter(self.movie))

    def finish(self, cells: Cells, task: str) -> Result:
        record, settings = self.record, self.record.recipe.track
        costs, shown = load_costs(settings), (self.images, record.calibration)
        with Spool() as masks:
            scene = observe(progress(cells, task, len(self.movie)), masks, settings)
            # A frame in which DMNet finds nothing is blank, and no place to fill cells in.
            tracking = track(scene, masks, costs, settings, record.border, record.command == "run")
            if self.output is None:
                in_memory = open_masks([*painted(masks, tracking)])
                return Result(None, tracking, lambda: in_memory, *shown)
            record.found |= asdict(scene.motion) | {"drift": scene.motion.drift.round(2).tolist()}
            write_result(self.output, masks, tracking, self.movie.digits, record)
        return Result(self.output, tracking, partial(open_masks, absolute(self.output)), *shown)
