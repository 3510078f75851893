"""From a folder of frames, or of masks, to a result folder."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from ctc import __version__
from ctc.challenge.datasets import BORDERS, absolute, dataset_of, in_field
from ctc.errors import InputError
from ctc.frames.files import image_files
from ctc.frames.images import read_mask, size_text
from ctc.frames.movie import Movie, open_movie
from ctc.frames.spool import Spool
from ctc.parallel import stream_map
from ctc.progress import log, progress
from ctc.recipe import Recipe, find_recipe, read_recipe, with_settings
from ctc.regions import Regions
from ctc.track.costs import load_costs
from ctc.track.m2track import observe, track
from ctc.tracking import Tracking
from ctc.write.result import check_output, default_output, write_result


@dataclass(frozen=True)
class Result:
    folder: Path
    tracking: Tracking


def run(
    sequence: Path | str,
    output: Path | str | None = None,
    *,
    model: Path | str | None = None,
    device: str | None = None,
    repair: bool = True,
    overwrite: bool = False,
    **settings: object,
) -> Result:
    """Segments and tracks a folder of frames. `X/01` goes to `X/01_RES`.

    A challenge dataset's folder name picks its recipe and field of interest. `settings` override
    keys of the recipe's `[segment]` and `[track]` tables.
    """
    sequence, settings = absolute(sequence), settings if repair else settings | {"repairs": ()}
    job = _Job.of(sequence, open_movie(sequence), output, model, overwrite, settings)
    from ctc.segment.segmenter import Segmenter  # torch is slow to load: bad input comes first

    segmenter = Segmenter(job.recipe, device)
    if job.recipe.segment.resize is None:
        factor = segmenter.fit_scale(job.movie)
        log.info(f"resize {factor:g}, from the size of the cells found")
        job = replace(job, recipe=with_settings(job.recipe, {"resize": factor}))
    found = segmenter(job.movie)
    inside = ((cells.select(in_field(cells, job.border)), frame) for cells, frame in found)
    # A frame in which DMNet finds nothing is blank, and no place to fill cells in.
    return job.finish(inside, "segmenting", sequence, keep_empty=True)


def link(
    masks: Path | str,
    output: Path | str | None = None,
    *,
    images: Path | str | None = None,
    model: Path | str | None = None,
    repair: bool = False,
    overwrite: bool = False,
    **settings: object,
) -> Result:
    """Tracks a folder of masks from any segmenter. Without `repair`, regions are only renumbered.

    `images` are the frames that the masks were made from: they make divisions surer.
    """
    masks, settings = absolute(masks), settings if repair else settings | {"repairs": ()}
    prefix = "mask" if image_files(masks, "mask") else ""
    job = _Job.of(masks, open_movie(masks, read_mask, prefix), output, model, overwrite, settings)
    frames = None
    if images:
        images = absolute(images)
        frames = open_movie(images)
        check_output(job.output, [images], overwrite)
        sizes = [f"{len(each)} frames of {size_text(each.shape)}" for each in (frames, job.movie)]
        if sizes[0] != sizes[1]:
            raise InputError(f"{images}: has {sizes[0]}, but {masks} has {sizes[1]}")

    def read(t: int) -> tuple[Regions, np.ndarray | None]:
        return Regions.of(job.movie[t]), frames[t] if frames else None

    return job.finish(stream_map(read, range(len(job.movie))), "reading", images, keep_empty=False)


@dataclass(frozen=True)
class _Job:
    source: Path
    movie: Movie
    output: Path
    model: Path
    recipe: Recipe
    border: int

    @classmethod
    def of(
        cls,
        source: Path,
        movie: Movie,
        output: Path | str | None,
        model: Path | str | None,
        overwrite: bool,
        settings: dict[str, object],
    ) -> "_Job":
        output = Path(output or default_output(source))
        check_output(output, [source], overwrite)
        model = find_recipe(model, dataset_of(source))
        recipe = with_settings(read_recipe(model), settings)
        border = BORDERS.get(dataset_of(source), 0)
        log.info(f"{source}: {len(movie)} frames of {size_text(movie.shape)}, recipe {model.stem}")
        return cls(source, movie, output, model, recipe, border)

    def finish(
        self,
        frames: Iterable[tuple[Regions, np.ndarray | None]],
        task: str,
        images: object,
        keep_empty: bool,
    ) -> Result:
        settings, costs = self.recipe.track, load_costs(self.recipe.track)
        with Spool() as masks:
            scene = observe(progress(frames, task, len(self.movie)), masks, settings)
            tracking = track(scene, masks, costs, settings, self.border, keep_empty)
            drift = scene.motion.drift.round(2).tolist()
            facts = {
                "package": f"dmnet-ctc {__version__}",
                "input": self.source,
                "images": images,
                "model": absolute(self.model),
                "recipe": self.recipe.model_dump(mode="json", exclude={"train"}),
                "border": self.border,
                "calibration": asdict(scene.motion) | {"drift": drift},
            }
            write_result(self.output, masks, tracking, self.movie.digits, facts)
        return Result(self.output, tracking)
