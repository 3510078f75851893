"""Writes a result as the XML file of Fiji's TrackMate, where its tracks can be corrected.

TrackMate draws a spot at its position divided by the calibration of the image that it opens, and
takes frames from that image's time axis. So the file names a hyperstack that agrees with it.
"""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np
import pandas as pd

from ctc import __version__
from ctc.atomic import new_file
from ctc.errors import InputError
from ctc.export.hyperstack import Grid, is_hyperstack_on, write_hyperstack
from ctc.paths import absolute, printable
from ctc.progress import log
from ctc.regions import diameter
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
UNKNOWN_COST = -1  # what TrackMate gives a link that was made by hand


def write_trackmate(path: Path, result: Result, output: Path, overwrite: bool) -> None:
    """Writes to `path` what will become `output`. A TrackMate track is a whole lineage."""
    table, grid = result.track_table, Grid.of(result)
    root = Element("TrackMate", version="7.11.1")
    _add(root, "Log").text = f"Tracked and exported by dmnet-ctc {__version__}."
    timeunits = "min" if "time_min" in table else "frame"
    model = _add(root, "Model", spatialunits=grid.unit, timeunits=timeunits)
    _declare_features(model)
    _add_settings(root, _hyperstack(result, grid, output, overwrite), grid)
    _add(root, "GUIState", state="ConfigureViews")
    _add(root, "DisplaySettings")  # empty: the user's own defaults
    indent(root)
    # The spots and the links, which are all numbers, are too many to hold as elements.
    before, end, after = tostring(root, "unicode").partition("</Model>")
    with path.open("w", encoding="utf-8") as file:
        file.write(f'<?xml version="1.0" encoding="UTF-8"?>\n{before}')
        file.writelines(_spots(table, grid))
        file.writelines(_tracks(table, predecessors(table, result.lineage)))
        file.write(end + after)


def _hyperstack(result: Result, grid: Grid, output: Path, overwrite: bool) -> Path:
    """The movie's own file if that will do. Otherwise a copy, or the masks, beside `output`."""
    own = absolute(result.images.path) if result.images and result.images.path else None
    if own and printable(own) == str(own) and is_hyperstack_on(own, grid):
        return own
    copy = absolute(output).with_name(f"{printable(output.stem)}_trackmate.tif")
    if own and own.resolve() == copy.resolve():
        raise InputError(f"{copy}: is the movie itself; give {output.name} another name")
    with new_file(copy, overwrite) as path:
        write_hyperstack(path, result.images or result.open_masks(), grid)
    log.info(f"{copy}: the {'movie' if result.images else 'masks'}, calibrated for TrackMate")
    return copy


def _add(parent: Element, tag: str, /, **attributes: object) -> Element:
    return SubElement(parent, tag, {name: str(value) for name, value in attributes.items()})


def _declare_features(model: Element) -> None:
    declarations = _add(model, "FeatureDeclarations")
    for group, features in FEATURES.items():
        parent = _add(declarations, group)
        for name, dimension in features.items():
            kind = {"dimension": dimension or "NONE", "isint": "false" if dimension else "true"}
            _add(parent, "Feature", feature=name, name=name, shortname=name, **kind)


def _spots(table: pd.DataFrame, grid: Grid) -> Iterator[str]:
    ndim, pixels = (3, table["volume"]) if "volume" in table else (2, table["area"])
    size = pixels.to_numpy() * np.prod(grid.voxel[-ndim:])
    depth, height, width = grid.voxel
    features = pd.DataFrame(
        {
            "POSITION_X": table.x * width,
            "POSITION_Y": table.y * height,
            "POSITION_Z": table.get("z", 0) * depth,
            "POSITION_T": table.get("time_min", table.frame),
            "FRAME": table.frame,
            "RADIUS": diameter(size, ndim) / 2,
            "QUALITY": 1.0,
            "VISIBILITY": 1,
            "LABEL": table.label,
        }
    ).round(6)
    line = (
        '<Spot ID="{}" name="cell {}" ' + " ".join(f'{name}="{{}}"' for name in features) + " />\n"
    )
    yield f'<AllSpots nspots="{len(table)}">\n'
    for frame, rows in pd.concat([table.cell, features], axis=1).groupby("FRAME"):
        yield f'<SpotsInFrame frame="{frame}">\n'
        yield from (line.format(*spot) for spot in rows.itertuples(name=None))
        yield "</SpotsInFrame>\n"
    yield "</AllSpots>\n"


def _tracks(table: pd.DataFrame, previous: np.ndarray) -> Iterator[str]:
    costs = (1 - table.confidence).fillna(UNKNOWN_COST).round(6).to_numpy()
    lineages = table.lineage[previous >= 0]
    tracks = lineages.groupby(lineages).groups
    yield "<AllTracks>\n"
    for index, (founder, rows) in enumerate(tracks.items()):
        yield f'<Track name="lineage {founder}" TRACK_ID="{index}" TRACK_INDEX="{index}">\n'
        for source, row, cost in zip(
            previous[rows].tolist(), rows, costs[rows].tolist(), strict=True
        ):
            yield f'<Edge SPOT_SOURCE_ID="{source}" SPOT_TARGET_ID="{row}" LINK_COST="{cost}" />\n'
        yield "</Track>\n"
    yield "</AllTracks>\n<FilteredTracks>\n"
    yield from (f'<TrackID TRACK_ID="{index}" />\n' for index in range(len(tracks)))
    yield "</FilteredTracks>\n"


def _add_settings(root: Element, stack: Path, grid: Grid) -> None:
    (slices, height, width), (dz, dy, dx) = grid.shape, grid.voxel
    settings = _add(root, "Settings")
    # Where XML cannot spell the folder, TrackMate goes on to look beside the XML file.
    file = {"filename": stack.name, "folder": printable(stack.parent)}
    sizes = {"width": width, "height": height, "nslices": slices, "nframes": grid.frames}
    steps = {"pixelwidth": dx, "pixelheight": dy, "voxeldepth": dz}
    _add(settings, "ImageData", **file, **sizes, **steps, timeinterval=grid.interval or 1.0)
    ends = {"xend": width - 1, "yend": height - 1, "zend": slices - 1, "tend": grid.frames - 1}
    _add(settings, "BasicSettings", xstart=0, ystart=0, zstart=0, tstart=0, **ends)
    _add(settings, "DetectorSettings", DETECTOR_NAME="MANUAL_DETECTOR", RADIUS=10 * dx)
    _add(settings, "InitialSpotFilter", feature="QUALITY", value=0.0, isabove="true")
    _add(settings, "SpotFilterCollection")
    _add(settings, "TrackerSettings", TRACKER_NAME="MANUAL_TRACKER")
    _add(settings, "TrackFilterCollection")
    analyzers = _add(settings, "AnalyzerCollection")
    _add(analyzers, "SpotAnalyzers")
    _add(_add(analyzers, "EdgeAnalyzers"), "Analyzer", key="Edge target")
    _add(_add(analyzers, "TrackAnalyzers"), "Analyzer", key="Track index")
