"""Writes a result in the Graph Exchange File Format."""

from pathlib import Path
from typing import Any

import numpy as np
from geff.core_io import write_arrays
from geff_spec import Axis, GeffMetadata

from ctc.results.cell_table import predecessors
from ctc.results.result import Result


def write_geff(path: Path, result: Result) -> None:
    """A node per row of the table. Positions are in pixels and frames; the axes scale them."""
    table, calibration = result.table, result.calibration
    previous = predecessors(table, result.lineage)
    linked = np.flatnonzero(previous >= 0)
    names = [axis for axis in "zyx" if axis in table]
    microns = calibration.microns(len(names)) or [0.0] * len(names)
    axes = [_axis("frame", "time", "frame", calibration.interval, "minute")]
    axes += [
        _axis(n, "space", "pixel", s, "micrometer") for n, s in zip(names, microns, strict=True)
    ]
    metadata = GeffMetadata(
        directed=True,
        axes=axes,
        node_props_metadata={},
        edge_props_metadata={},
        track_node_props={"tracklet": "cell", "lineage": "lineage"},
    )
    nodes = {name: _property(table[name].to_numpy()) for name in table if name != "confidence"}
    edges = np.column_stack([previous[linked], linked]).astype(np.uint64)
    confidence = {"confidence": _property(table.confidence.to_numpy()[linked])}
    write_arrays(path, np.arange(len(table), dtype=np.uint64), nodes, edges, confidence, metadata)


def _axis(name: str, kind: Any, unit: str, scale: float | None, scaled_unit: str) -> Axis:
    return Axis(
        name=name,
        type=kind,
        unit=unit,
        scale=scale or None,
        scaled_unit=scaled_unit if scale else None,
    )


def _property(values: np.ndarray) -> Any:
    missing = np.isnan(values)
    return {"values": values, "missing": missing if missing.any() else None}
