"""What a result holds beside the challenge's files: how it was made, and a row per detection."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, ValidationError

from ctc import __version__
from ctc.calibration import Calibration
from ctc.errors import InputError
from ctc.parallel import stream_map
from ctc.recipe import Recipe, with_weights
from ctc.tracking import Tracking

RECORD, DETECTIONS, REPORT = "ctc_record.json", "ctc_detections.csv", "ctc_report.html"


class Record(BaseModel):
    version: Literal[1] = 1
    package: str = f"dmnet-ctc {__version__}"
    command: Literal["run", "link"]
    input: Path | None
    images: Path | None
    channel: int | str | None
    axes: str | None
    calibration: Calibration
    border: int
    model: Path
    recipe: Recipe
    digests: dict[str, str]  # SHA-256 of the input's, the images' and the weights' files
    found: dict[str, object] = {}  # what was estimated from the movie

    def same_job(self, other: "Record") -> bool:
        """Whether the two lead to one result. Files count by their content, not by their place."""
        ignored = {"input", "images", "model", "recipe", "found"}
        mine, theirs = (
            (each.model_dump(exclude=ignored), with_weights(each.recipe, None, None))
            for each in (self, other)
        )
        return mine == theirs


def digest(paths: Iterable[Path]) -> str:
    def of_file(path: Path) -> bytes:
        if not path.is_file():
            raise InputError(f"{path}: no such file")
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()

    return hashlib.sha256(b"".join(stream_map(of_file, paths))).hexdigest()


def read_record(folder: Path) -> Record | None:
    """None for a result from another program."""
    if not (path := folder / RECORD).is_file():
        return None
    try:
        return Record.model_validate(json.loads(path.read_text(encoding="utf-8-sig")))
    except (ValidationError, ValueError) as error:
        raise InputError(f"{path}: not version 1 of a result's record ({error})") from error


def write_record(folder: Path, tracking: Tracking, record: Record) -> None:
    text = json.dumps(record.model_dump(mode="json"), indent=2)
    (folder / RECORD).write_text(text + "\n", encoding="utf-8")

    axes = ["z", "y", "x"][-tracking.centre.shape[1] :]
    order = np.lexsort((tracking.label, tracking.frame))
    columns = [tracking.frame, tracking.label, tracking.original_label, *tracking.centre.T]
    columns += [tracking.confidence, tracking.repaired]
    row = "%d," * 3 + "%.2f," * len(axes) + "%.6f,%d\n"
    with (folder / DETECTIONS).open("w", encoding="utf-8", newline="") as file:
        file.write(f"frame,label,original_label,{','.join(axes)},confidence,repaired\n")
        for rows in np.array_split(order, len(order) // 50_000 + 1):
            values = zip(*(column[rows].tolist() for column in columns), strict=True)
            file.write("".join(map(row.__mod__, values)).replace("nan", ""))
