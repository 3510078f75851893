"""Writes a result in the Graph Exchange File Format."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from geff.core_io import write_arrays
from geff_spec import Axis, GeffMetadata, RelatedObject

from ctc.frames.movie import Movie
from ctc.progress import progress
from ctc.results.cell_table import predecessors
from ctc.results.result import Result

LABELS = "labels"  # the masks, as an array inside the GEFF's own folder
CHUNK_SIDE = 512


def write_geff(path: Path, result: Result) -> None:
    """A node per row of the table. Positions are in pixels and frames; the axes scale them."""
    table, calibration = result.table, result.calibration
    previous = predecessors(table, result.lineage)
    linked = np.flatnonzero(previous >= 0)
    names = [axis for axis in "zyx" if axis in table]
    microns = calibration.microns(len(names)) or [0.0] * len(names)
    # No scale fits unevenly spaced frames; each node has its `time_min`.
    interval = None if calibration.times else calibration.interval
    axes = [_axis("frame", "time", "frame", interval, "minute")]
    for name, side in zip(names, microns, strict=True):
        axes.append(_axis(name, "space", "pixel", side, "micrometer"))
    metadata = GeffMetadata(
        directed=True,
        axes=axes,
        node_props_metadata={},
        edge_props_metadata={},
        track_node_props={"tracklet": "cell", "lineage": "lineage"},
        related_objects=[RelatedObject(type="labels", path=LABELS, node_prop="label")],
    )
    nodes = {
        re.sub(r"[/\\:]|^[._]+", "_", name): _property(table[name].to_numpy())
        for name in table
        if name != "confidence"
    }
    edges = np.column_stack([previous[linked], linked]).astype(np.uint64)
    confidence = {"confidence": _property(table.confidence.to_numpy()[linked])}
    write_arrays(path, np.arange(len(table), dtype=np.uint64), nodes, edges, confidence, metadata)
    _write_labels(path, result.open_masks(), int(table.label.to_numpy().max(initial=0)))


def _write_labels(path: Path, masks: Movie, largest: int) -> None:
    labels = zarr.open_group(path, mode="a").create_array(
        LABELS,
        shape=(len(masks), *masks.shape),
        chunks=(1, *(min(side, CHUNK_SIDE) for side in masks.shape)),
        dtype=np.promote_types(np.uint16, np.min_scalar_type(largest)),
    )
    for t, mask in enumerate(progress(masks, "writing", len(masks))):
        labels[t] = mask


def _axis(name: str, kind: Any, unit: str, scale: float | None, scaled_unit: str) -> Axis:
    return Axis(
        name=name,
        type=kind,
        unit=unit,
        scale=scale or None,
        scaled_unit=scaled_unit if scale else None,
    )


def _property(values: np.ndarray) -> Any:
    if values.dtype == object:
        return {"values": values.astype(str), "missing": None}
    missing = np.isnan(values)
    return {"values": values, "missing": missing if missing.any() else None}
