"""The result as it was before any edit, to which the edits are applied."""

import zipfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ctc.calibration import Calibration
from ctc.errors import InputError
from ctc.frames.spool import Spool
from ctc.keys import pack_keys
from ctc.nodes import Nodes
from ctc.parallel import stream_map
from ctc.progress import progress
from ctc.regions import Regions, diameter, voxel_size
from ctc.results.common_motion import common_steps
from ctc.results.names import ORIGINAL
from ctc.results.result import Result

VERSION = 1
FROM_TRACKING = ["frame", "label", "original_label", "centre", "confidence", "repaired"]
FROM_TRACKING += ["alternative", "alternative_probability", "link_edit", "mask_edit"]


def cell_type(ndim: int) -> np.dtype:
    """What is known of a detection. Its number is its place in an array of these."""
    kinds = {
        "i8": ("frame", "label", "original_label", "previous", "alternative", "area"),
        "f8": ("confidence", "alternative_probability"),
        "i1": ("link_edit", "mask_edit"),
        "?": ("repaired", "kept"),
    }
    simple = [(name, kind) for kind, names in kinds.items() for name in names]
    return np.dtype([*simple, ("centre", "f8", ndim)])


@dataclass(frozen=True)
class Original:
    cells: np.ndarray
    masks: Spool  # labelled with the detections' numbers plus 1
    calibration: Calibration
    border: int

    @classmethod
    def of(cls, result: Result, masks: Spool) -> Original:
        """`result` was read from its folder, and so is in the order of frames and labels."""
        tracking, movie = result.tracking, result.open_masks()
        cells = np.zeros(len(tracking.frame), cell_type(len(movie.shape)))
        for name in FROM_TRACKING:
            cells[name] = getattr(tracking, name)
        nodes = Nodes(pack_keys(tracking.frame, tracking.label))
        cells["previous"], cells["kept"] = nodes.previous(tracking.lineage), True
        frames = stream_map(lambda t: Regions.of(movie[t]), range(len(movie)), movie.pixels)
        for t, regions in enumerate(progress(frames, "reading", len(movie))):
            numbers = nodes.find(t, regions.labels)
            cells["area"][numbers] = regions.areas
            masks.append(regions.labelled(numbers + 1))
        return cls(cells, masks, result.calibration, result.border)

    @classmethod
    def stored(cls, folder: Path, result: Result, masks: Spool) -> Original:
        movie = result.open_masks()
        with np.load(folder / ORIGINAL) as file:
            cells = file["cells"]
            for t in range(len(movie)):
                numbers = np.flatnonzero(cells["frame"] == t)
                owner, step, length = file[f"runs{t}"].astype(np.int64)
                start = step.cumsum()
                masks.append(Regions(movie.shape, numbers + 1, owner, start, start + length))
        return cls(cells, masks, result.calibration, result.border)

    def write(self, folder: Path, **digests: str) -> None:
        with zipfile.ZipFile(folder / ORIGINAL, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:

            def add(name: str, value: Any) -> None:
                with file.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, value)

            for name, value in {"version": VERSION, "cells": self.cells, **digests}.items():
                add(name, value)
            for t, mask in enumerate(self.masks):
                runs = mask.owner, np.diff(mask.start, prepend=0), mask.stop - mask.start
                add(f"runs{t}", np.array(runs, np.uint32))

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return self.masks[0].shape

    @cached_property
    def voxel(self) -> np.ndarray:
        return voxel_size(len(self.shape), self.calibration.spacing)

    def size_of(self, area: np.ndarray | float) -> np.ndarray:
        return diameter(area * self.voxel.prod(), len(self.shape))

    @cached_property
    def cell_size(self) -> float:
        return float(self.size_of(np.median(self.cells["area"]))) if len(self.cells) else 20

    @cached_property
    def motion(self) -> tuple[np.ndarray, float]:
        """Where the field's common motion has led by each frame, and a cell's usual own move."""
        frame, previous, centre = (self.cells[name] for name in ("frame", "previous", "centre"))
        linked = np.flatnonzero((previous >= 0) & (frame[previous] == frame - 1))
        moves = (centre[linked] - centre[previous[linked]]) * self.voxel
        steps = common_steps(frame[linked], moves, len(self.masks))
        own = np.linalg.norm(moves - steps[frame[linked]], axis=1)
        return steps.cumsum(axis=0), float(np.median(own)) if len(own) else 0


def stored_digests(folder: Path) -> dict[str, str]:
    """Of the `edits` that were applied, and of the `result` that they gave. None if none were."""
    if not (path := folder / ORIGINAL).is_file():
        return {}
    try:
        with np.load(path) as file:
            if file["version"] != VERSION:
                raise ValueError(f"version {file['version']}")
            return {name: str(file[name]) for name in ("edits", "result")}
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path}: is not version {VERSION} of an uncorrected result ({error}); restore it, or "
            "delete it to go on from the result as it is"
        ) from error
