"""`ctc report` and `ctc export`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import ctc
from ctc.cli import options

Folder = Annotated[Path, Argument(help="A folder of masks with res_track.txt, from any tracker.")]
Images = Annotated[Path | None, Option(help="The movie. Default: the one that was tracked.")]


@options.also_takes(options.READING, options.UNITS)
def report(
    result: Folder,
    output: Annotated[
        Path | None, Option("-o", "--output", help="Default: ctc_report.html in the result.")
    ] = None,
    images: Images = None,
    truth: options.Truth = None,
    overwrite: options.Overwrite = False,
    **shared: Any,
) -> None:
    """Write one HTML page with the movie, the lineage trees and what to check."""
    loaded = ctc.load(result, images, **shared)
    print(ctc.write_report(loaded, output, truth=truth, overwrite=overwrite))


@options.also_takes(options.READING, options.UNITS)
def export(
    result: Folder,
    output: Annotated[Path, Option("-o", "--output", help="A .csv, .geff or TrackMate .xml.")],
    images: Images = None,
    overwrite: options.Overwrite = False,
    **shared: Any,
) -> None:
    """Write a table with a row per cell and frame, or the tracks for another tool."""
    loaded = ctc.load(result, images, **shared)
    print(ctc.write_export(loaded, output, overwrite=overwrite))
