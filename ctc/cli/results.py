"""`ctc report`, `ctc review`, `ctc correct` and `ctc export`."""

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
def review(
    result: Folder,
    images: Images = None,
    port: Annotated[int, Option(help="On this computer. Default: any that is free.")] = 0,
    browser: Annotated[bool, Option(help="Open the page, as well as printing its address.")] = True,
    **shared: Any,
) -> None:
    """Check and correct a result in the browser."""
    ctc.serve_review(result, images, port=port, browser=browser, **shared)


@options.also_takes(options.READING)
def correct(
    result: Folder,
    edits: Annotated[
        Path | None, Argument(help="Rows of action,frame,y,x,to_frame,to_y,to_x.")
    ] = None,
    images: Images = None,
    **shared: Any,
) -> None:
    """Apply a table of edits to a result, in place."""
    corrected = ctc.correct(result, edits or (), images=images, **shared)
    print(f"{corrected.lineage.summary} in {result}")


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
