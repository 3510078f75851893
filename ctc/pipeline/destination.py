"""Where a movie's result goes, and whether it is already there."""

from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path

from ctc.errors import InputError
from ctc.frames.movie import Movie
from ctc.frames.opening import open_masks
from ctc.frames.spool import Spool
from ctc.paths import absolute
from ctc.progress import log
from ctc.results.loading import is_corrected, load
from ctc.results.names import EDITS, default_output, result_files
from ctc.results.reading import read_result
from ctc.results.record import Record, read_record
from ctc.results.result import Result
from ctc.results.writing import claim_result, track_labels, write_result
from ctc.tracked_cells import Tracking


@dataclass(frozen=True)
class Destination:
    output: Path | str | None  # as the user gave it
    source: Movie  # the frames of `run`, or the masks of `link`
    images: Movie | None

    @property
    def folder(self) -> Path | None:
        """None keeps the result in memory."""
        if self.output:
            return Path(self.output)
        if self.source.path is None:
            return None
        return default_output(self.source.path) / (self.source.position or "")

    @property
    def _inputs(self) -> list[Path | None]:
        return [movie.path for movie in (self.source, self.images) if movie]

    def claim(self) -> AbstractContextManager[None]:
        """Keeps other runs out of the folder."""
        folder = self.folder
        return claim_result(folder, filter(None, self._inputs)) if folder else nullcontext()

    def finished_result(self, record: Record) -> Result | None:
        """What an earlier run of the same job left in the folder. Any other result is refused."""
        folder = self.folder
        if folder is None or not result_files(folder):
            return None
        earlier = read_record(folder)
        comparable = all(self._inputs)  # an array has no digest
        if not (comparable and earlier and earlier.same_job(record)):
            raise InputError(
                f"{folder}: holds an earlier result from other input or settings; "
                "replace it with --overwrite"
            )
        try:
            result = read_result(absolute(folder), self.images)
        except InputError as error:
            raise InputError(f"{error}\nreplace that earlier result with --overwrite") from error
        return replace(result, images=self.images, reused=True)

    def store(self, masks: Spool, tracking: Tracking, record: Record) -> Result:
        folder = self.folder
        facts = self.images, record.calibration, record.verdict, record.border
        if folder is None:
            in_memory = open_masks(
                [cells.paint(own) for cells, own in track_labels(masks, tracking)]
            )
            return Result(None, tracking, lambda: in_memory, *facts)
        _set_aside_edits_of_another_movie(folder, record)
        write_result(folder, masks, tracking, self.source.digits, record)
        from_folder = partial(open_masks, absolute(folder))
        return Result(folder, tracking, from_folder, *facts)

    def with_edits(self, result: Result) -> Result:
        """Applies those that were made to the folder's earlier result. It is no longer claimed."""
        if not (result.folder and is_corrected(result.folder)):
            return result
        corrected = load(result.folder, self.images)
        return replace(result, tracking=corrected.tracking, open_masks=corrected.open_masks)


def _set_aside_edits_of_another_movie(folder: Path, record: Record) -> None:
    earlier = None
    with suppress(InputError):  # a damaged record is no reason to refuse `--overwrite`
        earlier = read_record(folder) if (folder / EDITS).is_file() else None
    if not (earlier and earlier.images_digest and record.images_digest):
        return
    if (earlier.images_digest, earlier.position) != (record.images_digest, record.position):
        names = (folder / f"ctc_edits_earlier_{n}.csv" for n in count(1))
        kept = (folder / EDITS).rename(next(path for path in names if not path.exists()))
        log.warning(
            f"{kept}: these edits were of another movie; `ctc correct` can still apply them"
        )
