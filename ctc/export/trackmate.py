"""Writes a result as the XML file of Fiji's TrackMate, where its tracks can be corrected."""

from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import numpy as np
import pandas as pd

from ctc.regions import diameter, voxel_size
from ctc.results.cell_table import predecessors
from ctc.results.result import Result

# Each feature's dimension, or None for a whole number.
FEATURES: dict[str, dict[str, str | None]] = {
    "SpotFeatures": {
        "QUALITY": "QUALITY",
        **{f"POSITION_{axis}": "POSITION" for axis in "XYZ"},
        "POSITION_T": "TIME",
        "FRAME": None,
        "RADIUS": "LENGTH",
        "VISIBILITY": None,
        "LABEL": None,
    },
    "EdgeFeatures": {"SPOT_SOURCE_ID": None, "SPOT_TARGET_ID": None, "LINK_COST": "COST"},
    "TrackFeatures": {"TRACK_INDEX": None, "TRACK_ID": None},
}


def write_trackmate(path: Path, result: Result) -> None:
    """A TrackMate track is a whole lineage. A link's cost is 1 less its confidence."""
    table, shape, calibration = result.table, result.open_masks().shape, result.calibration
    microns = calibration.microns(len(shape))
    voxel = np.array(microns or voxel_size(len(shape), calibration.spacing))
    root = Element("TrackMate", version="7.11.1")
    units = {"spatialunits": "micron" if microns else "pixel"}
    model = _add(root, "Model", **units, timeunits="min" if calibration.interval else "frame")
    declarations = _add(model, "FeatureDeclarations")
    for group, features in FEATURES.items():
        parent = _add(declarations, group)
        for name, dimension in features.items():
            kind = {"dimension": dimension or "NONE", "isint": str(not dimension).lower()}
            _add(parent, "Feature", feature=name, name=name, shortname=name, **kind)
    _add_spots(model, table, voxel, calibration.interval or 1)
    _add_tracks(model, table, predecessors(table, result.lineage))
    _add_settings(root, result, voxel)
    _add(root, "GUIState", state="ConfigureViews")
    indent(root)
    ElementTree(root).write(path, "UTF-8", xml_declaration=True)


def _add(parent: Element, tag: str, /, **attributes: object) -> Element:
    return SubElement(parent, tag, {name: str(value) for name, value in attributes.items()})


def _add_spots(model: Element, table: pd.DataFrame, voxel: np.ndarray, interval: float) -> None:
    position = table.filter(["z", "y", "x"]).to_numpy() * voxel
    position = np.pad(position, [(0, 0), (3 - len(voxel), 0)]).round(4)
    size = table.filter(["area", "volume"]).to_numpy()[:, 0] * voxel.prod()
    radius = (diameter(size, len(voxel)) / 2).round(4)
    spots, frames = _add(model, "AllSpots", nspots=len(table)), {}
    columns = table.frame, table.label, table.cell, position.tolist(), radius.tolist()
    for row, (frame, label, cell, (z, y, x), own) in enumerate(zip(*columns, strict=True)):
        if frame not in frames:
            frames[frame] = _add(spots, "SpotsInFrame", frame=frame)
        place = {"POSITION_X": x, "POSITION_Y": y, "POSITION_Z": z, "POSITION_T": frame * interval}
        facts = {"FRAME": frame, "RADIUS": own, "QUALITY": 1.0, "VISIBILITY": 1, "LABEL": label}
        _add(frames[frame], "Spot", ID=row, name=f"cell {cell}", **place, **facts)


def _add_tracks(model: Element, table: pd.DataFrame, previous: np.ndarray) -> None:
    tracks, shown = _add(model, "AllTracks"), _add(model, "FilteredTracks")
    cost = (
        (1 - table.confidence).fillna(-1).round(6).tolist()
    )  # -1 is TrackMate's "not linked by me"
    for index, (founder, rows) in enumerate(table[previous >= 0].groupby("lineage")):
        track = _add(tracks, "Track", name=f"lineage {founder}", TRACK_ID=index, TRACK_INDEX=index)
        _add(shown, "TrackID", TRACK_ID=index)
        for row in rows.index:
            _add(
                track, "Edge", SPOT_SOURCE_ID=previous[row], SPOT_TARGET_ID=row, LINK_COST=cost[row]
            )


def _add_settings(root: Element, result: Result, voxel: np.ndarray) -> None:
    masks, settings = result.open_masks(), _add(root, "Settings")
    (depth, height, width), (dz, dy, dx) = (1, *masks.shape)[-3:], (1.0, *voxel)[-3:]
    stack = result.images and result.images.path
    file = {"filename": stack.name, "folder": stack.parent} if stack and stack.is_file() else {}
    sizes = {"width": width, "height": height, "nslices": depth, "nframes": len(masks)}
    steps = {"pixelwidth": dx, "pixelheight": dy, "voxeldepth": dz}
    image = {"filename": "", "folder": ""} | file | sizes | steps
    _add(settings, "ImageData", **image, timeinterval=result.calibration.interval or 1.0)
    ends = {f"{axis}end": side - 1 for axis, side in zip("xyzt", sizes.values(), strict=True)}
    _add(settings, "BasicSettings", **{f"{axis}start": 0 for axis in "xyzt"}, **ends)
    _add(settings, "DetectorSettings", DETECTOR_NAME="MANUAL_DETECTOR", RADIUS=10 * dx)
    _add(settings, "InitialSpotFilter", feature="QUALITY", value=0.0, isabove="true")
    _add(settings, "SpotFilterCollection")
    _add(settings, "TrackerSettings", TRACKER_NAME="MANUAL_TRACKER")
    _add(settings, "TrackFilterCollection")
    analyzers = _add(settings, "AnalyzerCollection")
    _add(analyzers, "SpotAnalyzers")
    _add(_add(analyzers, "EdgeAnalyzers"), "Analyzer", key="Edge target")
    _add(_add(analyzers, "TrackAnalyzers"), "Analyzer", key="Track index")
