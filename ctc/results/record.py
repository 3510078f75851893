"""`ctc_record.json`: how a result was made."""

import hashlib
import json
import os
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from ctc import __version__
from ctc.calibration import Calibration
from ctc.errors import InputError
from ctc.parallel import stream_map
from ctc.recipe import Recipe, with_weights
from ctc.results.names import RECORD
from ctc.verdict import Verdict

LARGE = 200_000_000  # bytes


class Record(BaseModel):
    """Version 2 adds the frames' times, and where each link of the detections' table comes from."""

    version: Literal[1, 2] = 2
    package: str = f"dmnet-ctc {__version__}"
    command: Literal["run", "link"]
    input: Path | None
    images: Path | None
    channel: int | str | None
    axes: str | None
    names: str | None = None
    position: str | None = None
    calibration: Calibration
    border: int
    model: Path
    recipe: Recipe
    digests: dict[str, str]  # SHA-256 of the input's, the images' and the weights' files
    found: dict[str, Any] = {}  # what was estimated from the movie

    @property
    def verdict(self) -> Verdict | None:
        return Verdict.of_found(self.found)

    @property
    def images_digest(self) -> str | None:
        return self.digests.get("input" if self.command == "run" else "images")

    def same_job(self, other: Record) -> bool:
        """Whether the two lead to one result. Files count by their content, not by their place."""
        ignored = {"version", "input", "images", "model", "recipe", "found"}
        mine, theirs = (
            (each.model_dump(exclude=ignored), with_weights(each.recipe, None, None))
            for each in (self, other)
        )
        return mine == theirs


def digest(paths: Iterable[Path]) -> str:
    def of_file(path: Path) -> bytes:
        if not path.is_file():
            raise InputError(f"{path}: no such file")
        size, changed = (facts := path.stat()).st_size, facts.st_ctime_ns
        return _remembered(path, size, changed) if size > LARGE else _sha256(path)

    return hashlib.sha256(b"".join(stream_map(of_file, paths))).hexdigest()


def _sha256(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


@lru_cache(maxsize=256)
def _remembered(path: Path, size: int, changed: int) -> bytes:
    """Each position of one file is a run of its own."""
    return _sha256(path)


def read_record(folder: Path) -> Record | None:
    """None for a result from another program."""
    if not (path := folder / RECORD).is_file():
        return None
    try:
        return Record.model_validate(json.loads(path.read_text(encoding="utf-8-sig")))
    except (ValidationError, ValueError) as error:
        raise InputError(f"{path}: not version 1 or 2 of a result's record ({error})") from error


def write_record(folder: Path, record: Record) -> None:
    # Unlike pydantic's own JSON, Python's can hold a path whose bytes are not UTF-8.
    text = json.dumps(record.model_dump(), indent=2, default=os.fspath)
    (folder / RECORD).write_text(text + "\n", encoding="utf-8")
