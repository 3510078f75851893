"""`ctc report`, `ctc review`, `ctc correct` and `ctc export`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Context, Option

import ctc
from ctc.cli import options

Folder = Annotated[Path, Argument(help="A folder of masks with res_track.txt, from any tracker.")]
Folders = Annotated[list[Path], Argument(help="Results of any tracker, or a folder of them.")]
Images = Annotated[Path | None, Option(help="The movie. Default: the one that was tracked.")]
Layout = Annotated[Path | None, Option(help="A .csv that says what is in each well or movie.")]


@options.also_takes(options.READING, options.UNITS)
def report(
    results: Folders,
    output: Annotated[
        Path | None, Option("-o", "--output", help="Default: ctc_report.html in the folder.")
    ] = None,
    images: Images = None,
    truth: options.Truth = None,
    layout: Layout = None,
    by: Annotated[
        str | None, Option(help="The layout's columns to compare by. Default: condition.")
    ] = None,
    control: Annotated[
        str | None, Option(help="The condition to compare with. Default: the first well's.")
    ] = None,
    overwrite: options.Overwrite = False,
    **shared: Any,
) -> None:
    """Write one HTML page with the movie and its lineage, or one that compares a plate's wells."""
    from ctc.results.folders import results_within  # not needed for `--help`

    plate: dict[str, Any] = {"layout": layout, "by": by, "control": control}
    if [*map(Path.absolute, results)] == results_within(results[0].absolute()) and not any(
        plate.values()
    ):
        loaded = ctc.load(results[0], images, **shared)
        print(ctc.write_report(loaded, output, truth=truth, overwrite=overwrite))
    elif truth:
        raise ctc.InputError("--gt is the truth of one result")
    else:
        print(
            ctc.write_plate_report(
                results, output, overwrite=overwrite, images=images, **plate, **shared
            )
        )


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
    context: Context,
    result: Folders,
    output: Annotated[
        Path,
        Option("-o", "--output", help="A .csv, .geff, TrackMate .xml, .mp4, .svg, .pdf or .png."),
    ],
    per: Annotated[
        Literal["detection", "cell", "movie"] | None,
        Option(help="What a table's row is. Default: a cell in one frame."),
    ] = None,
    layout: Layout = None,
    figure: Annotated[
        Literal["trees", "charts", "frame"] | None, Option(help="What is drawn. Default: trees.")
    ] = None,
    colour_by: Annotated[
        str | None, Option("--colour-by", "--color-by", help="The trees' colour: any column.")
    ] = None,
    frame: Annotated[int | None, Option(help="The frame to draw. Default: the last.")] = None,
    images: Images = None,
    overwrite: options.Overwrite = False,
    **shared: Any,
) -> None:
    """Write a table, a video, a figure, or the tracks for another tool."""
    print(ctc.write_export(**context.params))
