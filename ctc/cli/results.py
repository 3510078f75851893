"""`ctc report` and `ctc export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ctc
from ctc.cli import options

Folder = Annotated[Path, Argument(help="A folder of masks with res_track.txt, from any tracker.")]
Images = Annotated[Path | None, Option(help="The movie. Default: the one that was tracked.")]
Replace = Annotated[bool, Option("--overwrite", help="Replace the output if it exists.")]


def report(
    result: Folder,
    output: Annotated[
        Path | None, Option("-o", "--output", help="Default: ctc_report.html in the result.")
    ] = None,
    images: Images = None,
    truth: options.Truth = None,
    overwrite: Replace = False,
    channel: options.Channel = None,
    axes: options.Axes = None,
    pixel_size: options.PixelSize = None,
    interval: options.Interval = None,
) -> None:
    """Write one HTML page with the movie, the lineage trees and what to check."""
    loaded = ctc.load(
        result, images, channel=channel, axes=axes, pixel_size=pixel_size, interval=interval
    )
    print(ctc.write_report(loaded, output, truth=truth, overwrite=overwrite))


def export(
    result: Folder,
    output: Annotated[Path, Option("-o", "--output", help="A .csv, .geff or TrackMate .xml.")],
    images: Images = None,
    overwrite: Replace = False,
    channel: options.Channel = None,
    axes: options.Axes = None,
    pixel_size: options.PixelSize = None,
    interval: options.Interval = None,
) -> None:
    """Write a table with a row per cell and frame, or the tracks for another tool."""
    loaded = ctc.load(
        result, images, channel=channel, axes=axes, pixel_size=pixel_size, interval=interval
    )
    print(ctc.write_export(loaded, output, overwrite=overwrite))
